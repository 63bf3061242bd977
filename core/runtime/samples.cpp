#include "core/runtime/samples.h"

#include <algorithm>

#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/elements.h"
#include "core/model/interval.h"
#include "core/runtime/numpy.h"

namespace onnxscope {

namespace {

const ModelInput& inputCalled(const std::string& name, const std::vector<ModelInput>& inputs,
                              const Path& file = {}) {
    const auto input = std::ranges::find(inputs, name, &ModelInput::name);
    if (input != inputs.end()) return *input;
    throw Error(ErrorKind::BadOption,
                cat("The model has no input ", quote(name),
                    file.empty() ? "" : " for " + quoteName(file), "."),
                cat("It has ", quoteSome(namesOf(inputs)), "."));
}

std::string shapeTextOf(const ModelInput& input) {
    std::vector<std::string> sizes;
    for (const auto& [size, symbol] : input.axes)
        sizes.push_back(symbol.empty() ? cat(size) : printable(symbol));
    return sizes.empty() ? "scalar" : join(sizes, "×");
}

Array fitted(const ModelInput& input, Array array) {
    // One sample is often saved without its batch axis.
    if (input.axes.size() > 1 && array.dims.size() + 1 == input.axes.size() &&
        (!input.axes[0].symbol.empty() || input.axes[0].size == 1))
        array.dims.insert(array.dims.begin(), 1);
    return inTypeOf(input, std::move(array));
}

using GivenInputs = std::map<std::string, GivenInput>;

bool isNumpyFile(const Path& path) {
    return lowerExtension(path) == ".npy" || lowerExtension(path) == ".npz";
}

Path testInputIn(const Path& folder, std::size_t which) {
    return folder / cat("input_", which, ".pb");
}

bool isTestData(const Path& folder) {
    return statusOf(testInputIn(folder, 0)).has_value();
}

GivenInput fromFile(const Path& path, Array array) {
    return {std::move(array), cat("from ", quoteName(path)), true};
}

GivenInput readInput(const Path& path, const ModelInput& input, const InputChoices& choices) {
    if (isPictureFile(path)) return readPicture(path, input, choices);
    if (lowerExtension(path) == ".wav") return readWave(path, input, choices);
    if (lowerExtension(path) == ".pb") return fromFile(path, readTensorFile(path).second);
    Feeds arrays = readNumpy(path, {input.name});
    const auto array = arrays.size() == 1 ? arrays.begin() : arrays.find(input.name);
    if (array == arrays.end())
        throw Error(ErrorKind::BadOption,
                    cat(quoteName(path), " holds several arrays, and none is called ",
                        quote(input.name), "."),
                    "Name them after the inputs.");
    return fromFile(path, std::move(array->second));
}

GivenInputs readArchive(const Path& path, const std::vector<ModelInput>& inputs) {
    Feeds arrays = readNumpy(path, namesOf(inputs));
    if (arrays.size() == 1 && inputs.size() == 1)
        return {{inputs[0].name, fromFile(path, std::move(arrays.begin()->second))}};
    if (arrays.contains(""))
        throw Error(ErrorKind::BadOption,
                    cat(quoteName(path), " holds one array, and the model has ",
                        countOf(inputs.size(), "input"), "."),
                    "Say which input it is for, or save them all by name with numpy.savez.");
    GivenInputs given;
    for (const ModelInput& input : inputs) {
        if (auto array = arrays.extract(input.name))
            given[input.name] = fromFile(path, std::move(array.mapped()));
    }
    // Labels may lie beside the inputs, but not in place of one.
    if (given.size() < inputs.size() && !arrays.empty())
        inputCalled(arrays.begin()->first, inputs, path);
    return given;
}

/// A tensor goes by its name, or else by its file's number.
GivenInputs readTestData(const Path& folder, const std::vector<ModelInput>& inputs) {
    GivenInputs given;
    for (std::size_t which = 0; statusOf(testInputIn(folder, which)); ++which) {
        const Path file = testInputIn(folder, which);
        auto [name, array] = readTensorFile(file);
        if (std::ranges::count(inputs, name, &ModelInput::name) == 0 && which < inputs.size())
            name = inputs[which].name;
        if (!given.emplace(inputCalled(name, inputs, file).name, fromFile(file, std::move(array)))
                 .second)
            throw Error(
                ErrorKind::BadOption,
                cat("Two files in ", quoteName(folder), " are for the input ", quote(name), "."),
                "Name each tensor after its input.");
    }
    return given;
}

/// The one input that a file without a name for it can be meant for.
const ModelInput& inputForFile(const Path& path, const InputChoices& choices,
                               const std::vector<ModelInput>& inputs) {
    if (inputs.size() == 1) return inputs[0];
    const std::string stored = lowerExtension(path) == ".pb" ? readTensorFile(path).first : "";
    std::vector<const ModelInput*> fitting;
    for (const ModelInput& input : inputs) {
        if (choices.files.contains(input.name) || choices.typed.contains(input.name)) continue;
        const bool isReal = !input.type.isInteger() || input.type.bits() == 8;
        const bool fits =
            isPictureFile(path)
                ? isReal && input.axes.size() > 2 && takesPictures(input, choices.preparation)
            : lowerExtension(path) == ".wav" ? !input.type.isInteger() && input.axes.size() <= 2
                                             : input.name == stored;
        if (fits) fitting.push_back(&input);
    }
    if (fitting.size() == 1) return *fitting[0];
    throw Error(ErrorKind::BadOption,
                cat("It is not clear which input ", quoteName(path), " is for. The model has ",
                    inputs.empty() ? "none" : quoteSome(namesOf(inputs)), "."),
                "Give it to one of them.")
        .withCommandHint("Write it as --input NAME=FILE.");
}

GivenInputs readSample(const Path& path, const InputChoices& choices,
                       const std::vector<ModelInput>& inputs) {
    if (isFolder(path)) return readTestData(path, inputs);
    if (isNumpyFile(path) || !isSampleFile(path)) return readArchive(path, inputs);
    const ModelInput& input = inputForFile(path, choices, inputs);
    return {{input.name, readInput(path, input, choices)}};
}

}  // namespace

bool isSampleFile(const Path& path) {
    return isNumpyFile(path) || isPictureFile(path) || lowerExtension(path) == ".wav" ||
           lowerExtension(path) == ".pb";
}

std::vector<Path> listSamples(const Path& path) {
    const auto status = statusOf(path);
    if (!status)
        throw Error(ErrorKind::BadOption,
                    cat("There is no file or folder ", quote(toUtf8(path)), "."),
                    "Give arrays, pictures or WAV files, one sample in each.");
    if (status->type != FileType::Folder || isTestData(path)) return {path};
    std::vector<Path> files;
    for (const std::string& name : namesIn(path)) {
        const bool isResult = name.starts_with("output_") && name.ends_with(".pb");
        if (!name.starts_with('.') && !isResult && (isSampleFile(name) || isTestData(path / name)))
            files.push_back(path / name);
    }
    // The pictures beside arrays are what those were made of.
    if (std::ranges::any_of(files, isNumpyFile)) std::erase_if(files, std::not_fn(isNumpyFile));
    if (files.empty())
        throw Error(ErrorKind::BadOption,
                    cat("The folder ", quote(toUtf8(path)), " has no samples."),
                    "Put one sample in each file: .npy for a model with one input, .npz by input "
                    "name, a picture or a WAV file.");
    return files;
}

GivenInputs readGivenInputs(const Path& sample, const InputChoices& choices,
                            const std::vector<ModelInput>& inputs) {
    GivenInputs given = sample.empty() ? GivenInputs() : readSample(sample, choices, inputs);
    for (const auto& [name, file] : choices.files)
        given[name] = readInput(file, inputCalled(name, inputs, file), choices);
    // One number fills an input as far as the others have settled its sizes.
    Binding sizes = choices.sizes;
    const auto learnSizes = [&](const ModelInput& input, Array& array) {
        array = fitted(input, std::move(array));
        for (std::size_t i = 0; i < input.axes.size() && input.axes.size() == array.dims.size();
             ++i) {
            if (!input.axes[i].symbol.empty())
                sizes.try_emplace(input.axes[i].symbol, array.dims[i]);
        }
    };
    for (auto& [name, input] : given) {
        if (!choices.typed.contains(name)) learnSizes(inputCalled(name, inputs), input.array);
        if (input.isArray && choices.preparation != Preparation()) input.origin += ", not prepared";
    }
    for (const bool isSingle : {false, true}) {
        for (const auto& [name, text] : choices.typed) {
            if ((trim(text).find_first_of(",; \t\n") == std::string::npos) != isSingle) continue;
            const ModelInput& input = inputCalled(name, inputs);
            given[name] = {parseTypedInput(text, input, sizes), "as typed"};
            learnSizes(input, given[name].array);
        }
    }
    return given;
}

std::int64_t sizeOfAxis(const ModelInput::Axis& axis, const Binding& sizes) {
    if (axis.symbol.empty()) return axis.size;
    return sizes.contains(axis.symbol) ? sizes.at(axis.symbol) : 0;
}

std::string declarationOf(const ModelInput& input) {
    return cat(input.type.name(), " ", input.hasShape ? shapeTextOf(input) : "of any shape");
}

Feeds feedsOfSample(const Path& sample, const InputChoices& choices,
                    const std::vector<ModelInput>& inputs) {
    Feeds feeds;
    for (auto& [name, given] : readGivenInputs(sample, choices, inputs))
        feeds[name] = std::move(given.array);
    Binding sizes;
    for (const ModelInput& input : inputs) {
        if (!feeds.contains(input.name))
            throw Error(
                ErrorKind::BadOption,
                cat(sample.empty() ? "Nothing is given" : quoteName(sample) + " has no array",
                    " for the input ", quote(input.name), "."),
                sample.empty() ? "Give a value or a file for every input."
                               : "Save every input in it, by name.");
        try {
            adoptSizes(input, feeds.at(input.name).dims, sizes);
        } catch (const Error& error) {
            throw Error(error.kind(), cat(quoteName(sample), " does not fit. ", error.cause()),
                        error.remedy());
        }
    }
    return feeds;
}

void requireTensorInput(const ModelInput& input) {
    if (input.type.code != 0) return;
    throw Error(
        ErrorKind::Unsupported,
        cat("The input ", quote(input.name), " is not a tensor, and only tensors can be fed."),
        "Run the model in your own runtime.");
}

Array inTypeOf(const ModelInput& input, Array array) {
    const ElementType type = input.type;
    if (array.type.code == 0 && array.bytes.size() * 8 == array.count() * type.bits())
        array.type = type;
    if (array.type.code == type.code) return array;
    std::string given =
        cat("the given ", array.type.code == 0 ? "bytes" : "values of " + array.type.name());
    if (array.type.bits() > 0 && type.bits() > 0 && !array.type.isComplex() && !type.isComplex()) {
        const std::vector<double> numbers = array.numbers();
        if (!type.isInteger()) return arrayOf(type, array.dims, numbers);
        const Interval range = rangeOfIntegers(type);
        const auto misfit = std::ranges::find_if(numbers, [&](double number) {
            // A double's largest whole numbers stand for others too.
            return std::abs(number) >= 0x1p53 || number != std::round(number) ||
                   number < range.low || number > range.high;
        });
        if (misfit == numbers.end()) return arrayOf(type, array.dims, numbers);
        given += cat(", such as ", formatNumber(*misfit));
    }
    throw Error(ErrorKind::BadOption,
                cat("The input ", quote(input.name), " is ", type.name(), ", which cannot hold ",
                    given, "."),
                "Give it values of its own type.");
}

void adoptSizes(const ModelInput& input, const std::vector<std::int64_t>& dims, Binding& sizes) {
    const auto fits = [](const ModelInput::Axis& axis, std::int64_t size) {
        return !axis.symbol.empty() || axis.size == size;
    };
    if (input.hasShape && !std::ranges::equal(input.axes, dims, fits)) {
        throw Error(ErrorKind::BadOption,
                    cat("The input ", quote(input.name), " takes ",
                        input.axes.empty() ? "a scalar" : shapeTextOf(input), ", and is given ",
                        formatDims(dims), "."),
                    "Give it values of that shape.");
    }
    for (std::size_t i = 0; i < input.axes.size(); ++i) {
        if (!input.axes[i].symbol.empty()) sizes[input.axes[i].symbol] = dims[i];
    }
}

}  // namespace onnxscope
