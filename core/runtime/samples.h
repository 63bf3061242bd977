#pragma once

// Inputs that the user gives.

#include <map>

#include "core/base/text.h"
#include "core/runtime/given_input.h"

namespace onnxscope {

/// By the input's name.
using Feeds = std::map<std::string, Array>;

/// A folder's samples in the order of their names, or else the path itself. A sample is a file, or
/// a folder of ONNX's test data. Throws Error if there is none.
std::vector<Path> listSamples(const Path& path);
/// By its name: an array, a picture or a sound.
bool isSampleFile(const Path& path);
inline bool holdsOneValue(const Path& path) {
    return isSampleFile(path) && lowerExtension(path) != ".npz";
}

/// What one sample gives, and what the choices give for single inputs. The sample's path may be
/// empty. Throws Error.
std::map<std::string, GivenInput> readGivenInputs(const Path& sample, const InputChoices& choices,
                                                  const std::vector<ModelInput>& inputs);

/// Throws Error unless the sample and the choices give every input, in a shape that fits.
Feeds feedsOfSample(const Path& sample, const InputChoices& choices,
                    const std::vector<ModelInput>& inputs);

/// Throws Error for a sequence, a map or an optional.
void requireTensorInput(const ModelInput& input);
/// Throws Error if the input's type cannot hold the values.
Array inTypeOf(const ModelInput& input, Array array);
/// Binds the input's open dimensions. Throws Error if the shape does not fit.
void adoptSizes(const ModelInput& input, const std::vector<std::int64_t>& dims, Binding& sizes);

}  // namespace onnxscope
