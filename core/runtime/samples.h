#pragma once

// Inputs that the user gives as files.

#include <map>

#include "core/runtime/array.h"
#include "core/shapes/input_sizes.h"

namespace onnxscope {

/// By the input's name.
using Feeds = std::map<std::string, Array>;

/// A folder's .npy and .npz files in the order of their names, or else the file itself.
/// Throws Error if there is none.
std::vector<Path> listSamples(const Path& path);

/// A .npy file for a model with one input, or an .npz by input name. Throws Error.
Feeds readSample(const Path& path, const std::vector<ModelInput>& inputs);
/// The values of one input. Throws Error.
Array readInput(const Path& path, const std::string& name, const std::vector<ModelInput>& inputs);

/// Throws Error if the input's type cannot hold the values.
Array inTypeOf(const ModelInput& input, Array array);
/// Binds the input's open dimensions. Throws Error if the shape does not fit.
void adoptSizes(const ModelInput& input, const std::vector<std::int64_t>& dims, Binding& sizes);

}  // namespace onnxscope
