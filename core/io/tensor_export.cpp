#include "core/io/tensor_export.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <utility>

#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/save/save_plan.h"
#include "core/model/elements.h"

namespace onnxscope {
namespace {

using Type = ElementType;

/// How the elements go into the file.
struct Form {
    enum class Kind : std::uint8_t { AsStored, Floats, Bytes, Strings };

    Kind kind = Kind::AsStored;
    std::string numpyType;
    std::uint64_t count = 0;
    std::uint64_t width = 1;
};

Form numpyForm(const Tensor& tensor) {
    const Type type = tensor.type;
    if (type.isString()) {
        std::uint64_t longest = 1;
        for (std::uint64_t i = 0; i < tensor.elements; ++i)
            longest = std::max<std::uint64_t>(longest, stringAt(tensor, i).size());
        constexpr std::uint64_t kMaxGrowth = 100;
        if (tensor.elements * longest > std::max(kGiB, kMaxGrowth * tensor.bytes)) {
            throw Error(
                ErrorKind::PastLimit,
                cat("NumPy pads each string to the longest, which would make ",
                    formatBytes(tensor.elements * longest), " of ", formatBytes(tensor.bytes), "."),
                "Copy the strings from the window's value grid.");
        }
        return {Form::Kind::Strings, cat("|S", longest), tensor.elements, longest};
    }
    const std::string letter = type.name().substr(0, 1);
    if (type.isInteger() && type.bits() < 8)
        return {Form::Kind::Bytes, cat("|", letter, "1"), tensor.elements};
    const bool isNative = type.isInteger() || type.bits() > 16 || type.code == Type::kFloat16;
    if (!isNative) return {Form::Kind::Floats, "<f4", tensor.elements, sizeof(float)};
    return {Form::Kind::AsStored, cat(type.bits() == 8 ? "|" : "<", letter, type.bits() / 8),
            tensor.bytes};
}

std::string numpyHeader(const Tensor& tensor, const Form& form) {
    constexpr std::size_t kMaxAxes = 64;
    constexpr std::size_t kPrefix = 10;
    if (tensor.dims.size() > kMaxAxes) {
        throw Error(ErrorKind::PastLimit,
                    cat("NumPy has no arrays of more than ", kMaxAxes, " axes."),
                    "Export the raw bytes.");
    }
    std::string text = cat("{'descr': '", form.numpyType, "', 'fortran_order': False, 'shape': (");
    for (const std::int64_t dim : tensor.dims) text += cat(dim, ",");
    text += "), }";
    text.resize(roundUp(kPrefix + text.size() + 1, 64) - kPrefix, ' ');
    text.back() = '\n';
    const std::string versionAndLength{1, 0, static_cast<char>(text.size() & 0xff),
                                       static_cast<char>(text.size() >> 8)};
    return cat("\x93NUMPY", versionAndLength, text);
}

void writeElements(const Model& model, int index, const Form& form, File& file, std::uint64_t start,
                   const Job& job) {
    TensorReader bytes(model);
    ElementReader elements(model, bytes);
    ProgressMeter meter(job, Phase::Write, form.count * form.width);
    const std::uint64_t step = std::max<std::uint64_t>(1, kMiB / form.width);
    std::string chunk;
    for (std::uint64_t first = 0; first < form.count; first += step) {
        const std::size_t count = std::min(step, form.count - first);
        chunk.assign(count * form.width, '\0');
        switch (form.kind) {
            case Form::Kind::AsStored: bytes.read(index, first, chunk); break;
            case Form::Kind::Floats:
                std::copy_n(
                    reinterpret_cast<const char*>(elements.floats(index, first, count).data()),
                    chunk.size(), chunk.data());
                break;
            case Form::Kind::Bytes:
                std::ranges::transform(elements.floats(index, first, count), chunk.begin(),
                                       [](float value) { return static_cast<char>(value); });
                break;
            case Form::Kind::Strings:
                for (std::size_t i = 0; i < count; ++i)
                    std::ranges::copy(stringAt(model.tensors[index], first + i),
                                      &chunk[i * form.width]);
        }
        file.writeAt(start + first * form.width, chunk);
        meter.advance(chunk.size());
    }
}

void requireExportable(const Model& model, const Path& target, bool overwrite) {
    requireNoSourceOf(model, target);
    if (const auto existing = entryStatusOf(target))
        requireReplaceable(target, existing->type, overwrite);
}

std::string noteOn(const Tensor& tensor, const Form& form) {
    if (form.kind == Form::Kind::AsStored) return {};
    if (form.kind == Form::Kind::Strings)
        return "Its strings are padded with zero bytes, which NumPy drops from their ends.";
    const char* integers = form.numpyType == "|u1" ? "uint8" : "int8";
    return cat("NumPy has no ", tensor.type.name(), ", so the same values are written as ",
               form.kind == Form::Kind::Floats ? "float32" : integers, ".");
}

}  // namespace

std::string fileStemFor(std::string_view label) {
    constexpr std::size_t kMaxLength = 100;
    std::string stem(label.substr(0, kMaxLength));
    const auto isOdd = [](unsigned char letter) {
        return !absl::ascii_isalnum(letter) && letter != '.' && letter != '-';
    };
    std::ranges::replace_if(stem, isOdd, '_');
    stem.erase(0, stem.find_first_not_of("._-"));
    return stem.empty() ? "tensor" : stem;
}

void requireNoSourceOf(const Model& model, const Path& target) {
    const auto status = statusOf(target);
    const auto isTarget = [&, entry = entryPath(target)](const SourceFile& file) {
        // Asked afresh, since a file that may not be read has no known identity.
        const auto source = status ? statusOf(file.entry) : std::nullopt;
        return entryPath(file.entry) == entry ||
               (source && source->version.id == status->version.id);
    };
    if (std::ranges::none_of(model.files, isTarget)) return;
    throw Error(ErrorKind::TargetInUse, cat(quoteName(target), " is one of the model's own files."),
                "Choose another name.");
}

std::string exportTensor(const Model& model, int index, const Path& target, bool overwrite,
                         const Job& job) {
    const Tensor& tensor = model.tensors.at(index);
    const bool isNumpy = lowerExtension(target) == ".npy";
    const bool hasRawBytes = tensor.isReadable() && tensor.payload.encoding != Encoding::Opaque;
    if (const auto problem = decodingProblem(model, tensor); problem && (isNumpy || !hasRawBytes))
        throw Error(*problem);
    if (!isNumpy && !hasRawBytes)
        throw Error(ErrorKind::BadOption, "Strings have no raw form.", "End the name in .npy.");
    const Path path = checkedTarget(target);
    requireExportable(model, path, overwrite);

    const Form form = isNumpy ? numpyForm(tensor) : Form{.count = tensor.bytes};
    const std::string header = isNumpy ? numpyHeader(tensor, form) : "";
    replaceFile(path, [&](File& file) {
        file.preallocate(0, header.size() + form.count * form.width);
        file.writeAt(0, header);
        writeElements(model, index, form, file, header.size(), job);
        model.throwIfChanged();
        requireExportable(model, path, overwrite);
    });
    return noteOn(tensor, form);
}

int tensorNamed(const Model& model, std::string_view name) {
    std::vector<int> found;
    std::vector<std::string> fullNames;
    std::vector<std::string> parts;
    for (int i = 0; std::cmp_less(i, model.tensors.size()); ++i) {
        const std::string label = model.tensors[i].label();
        std::string full = cat(model.scopes[model.tensors[i].scope].label, ":", label);
        if (model.tensors[i].name == name && label != name) parts.push_back(label);
        if (label != name && full != name) continue;
        found.push_back(i);
        fullNames.push_back(std::move(full));
    }
    if (found.size() == 1) return found[0];
    if (found.empty() && !parts.empty())
        throw Error(ErrorKind::BadOption, cat(quote(name), " is sparse."),
                    cat("Name one of its parts: ", quoteSome(parts), "."));
    if (found.empty())
        throw Error(ErrorKind::BadOption, cat("The model has no tensor ", quote(name), "."),
                    "Check its spelling.")
            .withCommandHint("“onnxscope tensors” lists the names.");
    throw Error(ErrorKind::BadOption, cat(found.size(), " tensors are called ", quote(name), "."),
                fullNames.front() == fullNames.back()
                    ? "Choose one in the window, and export it there."
                    : cat("Name the scope too: ", quoteSome(fullNames), "."));
}

}  // namespace onnxscope
