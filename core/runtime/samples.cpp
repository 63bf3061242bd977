#include "core/runtime/samples.h"

#include <algorithm>

#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/runtime/numpy.h"

namespace onnxscope {

namespace {

const ModelInput& inputCalled(const std::string& name, const std::vector<ModelInput>& inputs,
                              const Path& file) {
    const auto input = std::ranges::find(inputs, name, &ModelInput::name);
    if (input != inputs.end()) return *input;
    throw Error(ErrorKind::BadOption,
                cat("The model has no input ", quote(name), " for ", quoteName(file), "."),
                cat("It has ", quoteSome(namesOf(inputs)), "."));
}

Array fitted(const ModelInput& input, Array array) {
    // One sample is often saved without its batch axis.
    if (input.axes.size() > 1 && array.dims.size() + 1 == input.axes.size() &&
        (!input.axes[0].symbol.empty() || input.axes[0].size == 1))
        array.dims.insert(array.dims.begin(), 1);
    return inTypeOf(input, std::move(array));
}

}  // namespace

std::vector<Path> listSamples(const Path& path) {
    const auto status = statusOf(path);
    if (!status)
        throw Error(ErrorKind::BadOption,
                    cat("There is no file or folder ", quote(toUtf8(path)), "."),
                    "Give .npy or .npz files, one sample in each.");
    if (status->type != FileType::Folder) return {path};
    std::vector<Path> files;
    for (const std::string& name : namesIn(path)) {
        if (!name.starts_with('.') &&
            (lowerExtension(name) == ".npy" || lowerExtension(name) == ".npz"))
            files.push_back(path / name);
    }
    if (files.empty())
        throw Error(
            ErrorKind::BadOption, cat("The folder ", quote(toUtf8(path)), " has no samples."),
            "Put one sample in each file: .npy for a model with one input, or .npz by input name.");
    return files;
}

Feeds readSample(const Path& path, const std::vector<ModelInput>& inputs) {
    Feeds arrays = readNumpy(path, namesOf(inputs));
    if (arrays.size() == 1 && inputs.size() == 1)
        return {{inputs[0].name, fitted(inputs[0], std::move(arrays.begin()->second))}};
    if (arrays.contains(""))
        throw Error(ErrorKind::BadOption,
                    cat(quoteName(path), " holds one array, and the model has ",
                        countOf(inputs.size(), "input"), "."),
                    "Save them by name with numpy.savez.");
    Feeds feeds;
    for (const ModelInput& input : inputs) {
        if (auto array = arrays.extract(input.name))
            feeds[input.name] = fitted(input, std::move(array.mapped()));
    }
    // Labels may lie beside the inputs, but not in place of one.
    if (feeds.size() < inputs.size() && !arrays.empty())
        inputCalled(arrays.begin()->first, inputs, path);
    return feeds;
}

Array readInput(const Path& path, const std::string& name, const std::vector<ModelInput>& inputs) {
    const ModelInput& input = inputCalled(name, inputs, path);
    Feeds arrays = readNumpy(path, {name});
    const auto array = arrays.size() == 1 ? arrays.begin() : arrays.find(name);
    if (array == arrays.end())
        throw Error(
            ErrorKind::BadOption,
            cat(quoteName(path), " holds several arrays, and none is called ", quote(name), "."),
            "Name them after the inputs.");
    return fitted(input, std::move(array->second));
}

Array inTypeOf(const ModelInput& input, Array array) {
    const ElementType type = input.type;
    if (array.type.code == 0 && array.bytes.size() * 8 == array.count() * type.bits())
        array.type = type;
    if (array.type.code == type.code) return array;
    if (array.type.bits() > 0 && type.bits() > 0 && !array.type.isComplex() && !type.isComplex()) {
        const std::vector<double> numbers = array.numbers();
        // A double's largest whole numbers stand for others too.
        const auto isWhole = [](double number) { return std::abs(number) < 0x1p53; };
        if (!type.isInteger()) return arrayOf(type, array.dims, numbers);
        if (std::ranges::all_of(numbers, isWhole)) {
            Array converted = arrayOf(type, array.dims, numbers);
            if (converted.numbers() == numbers) return converted;
        }
    }
    throw Error(
        ErrorKind::BadOption,
        cat("The input ", quote(input.name), " is ", type.name(), ", which cannot hold the given ",
            array.type.code == 0 ? "bytes" : "values of " + array.type.name(), "."),
        "Give it values of its own type.");
}

void adoptSizes(const ModelInput& input, const std::vector<std::int64_t>& dims, Binding& sizes) {
    const auto fits = [](const ModelInput::Axis& axis, std::int64_t size) {
        return !axis.symbol.empty() || axis.size == size;
    };
    if (input.hasShape && !std::ranges::equal(input.axes, dims, fits)) {
        std::vector<std::string> wanted;
        for (const auto& [size, symbol] : input.axes)
            wanted.push_back(symbol.empty() ? cat(size) : printable(symbol));
        throw Error(ErrorKind::BadOption,
                    cat("The input ", quote(input.name), " takes ",
                        wanted.empty() ? "a scalar" : join(wanted, "×"), ", and is given ",
                        formatDims(dims), "."),
                    "Give it values of that shape.");
    }
    for (std::size_t i = 0; i < input.axes.size(); ++i) {
        if (!input.axes[i].symbol.empty()) sizes[input.axes[i].symbol] = dims[i];
    }
}

}  // namespace onnxscope
