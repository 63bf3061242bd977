#include "core/model/model.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/base/text.h"
#include "core/model/structure.h"

namespace onnxscope {

std::string_view formatName(ModelFormat format) {
    constexpr std::array kNames{"binary", "textproto", "json", "onnxtxt", "safetensors"};
    return kNames[static_cast<std::size_t>(format)];
}

std::string_view roleName(TensorRole role) {
    constexpr std::array kNames{"initializer",   "constant",       "attribute",
                                "sparse values", "sparse indices", "function default"};
    return kNames[static_cast<std::size_t>(role)];
}

std::string Tensor::label() const {
    if (role == TensorRole::Attribute && attribute != nullptr)
        return cat(name, "#", attribute->name());
    if (role == TensorRole::SparseValues) return cat(name, "#values");
    if (role == TensorRole::SparseIndices) return cat(name, "#indices");
    return std::string(name);
}

std::uint64_t Model::tensorBytes() const {
    std::uint64_t total = 0;
    for (const Tensor& tensor : tensors) total += tensor.bytes;
    return total;
}

std::uint64_t Model::fileBytes() const {
    std::set<FileId> seen;
    std::uint64_t total = 0;
    for (const SourceFile& file : files) {
        if (seen.insert(file.version.id).second) total += file.version.size;
    }
    return total;
}

std::string Model::titleOf(const Tensor& tensor) const {
    return tensor.scope == 0 ? tensor.label()
                             : cat(tensor.label(), " (", scopes[tensor.scope].name, ")");
}

std::string_view Model::storedIn(const Tensor& tensor) const {
    if (tensor.payload.storage == Storage::Computed) return "unsaved";
    return tensor.isExternal() ? std::string_view(files[tensor.payload.file].location) : "inline";
}

bool SourceFile::hasChanged() const {
    if (state == FileState::Missing) return statusOf(entry).has_value();
    if (state != FileState::Available) return false;
    if (const auto file = held()) {
        // Losing its name has moved its change time.
        const FileVersion now = file->status().version;
        return now.size != version.size || now.modifiedNs != version.modifiedNs;
    }
    const auto now = statusOf(entry);
    return !now || !isSameVersion(entry, version, now->version);
}

const SourceFile* Model::changedFile() const {
    const auto changed = std::ranges::find_if(files, &SourceFile::hasChanged);
    return changed == files.end() ? nullptr : &*changed;
}

void Model::throwIfChanged() const {
    if (const SourceFile* file = changedFile()) throw sourceChangedError(*file);
}

Error sourceChangedError(const SourceFile& file) {
    return {ErrorKind::SourceChanged,
            cat(quoteName(file.entry), " has changed on disk since the model was opened."),
            "Reload the model and try again."};
}

Error pastLimitError(const Path& path, std::string_view what) {
    return {ErrorKind::PastLimit,
            cat(quoteName(path), " is past a limit of onnxscope: ", what, "."),
            "No usual export comes near this limit, so check the tool that wrote the file."};
}

std::string formatDims(std::span<const std::int64_t> dims) {
    if (dims.empty()) return "scalar";
    constexpr std::size_t kMaxShown = 32;
    std::string out;
    for (const std::int64_t dim : dims.first(std::min(dims.size(), kMaxShown))) {
        out += cat(out.empty() ? "" : "×", dim);
    }
    return dims.size() > kMaxShown ? out + "×…" : out;
}

}  // namespace onnxscope
