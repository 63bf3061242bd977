#pragma once

#include <string>

#include "core/base/job.h"
#include "core/model/model.h"

namespace onnxscope {

/// Writes a NumPy array if the name ends in .npy, and else the raw little-endian bytes. A type that
/// NumPy lacks is widened exactly, and the returned note says so. The file appears whole or not at
/// all, and is never one of the model's own.
std::string exportTensor(const Model& model, int index, const Path& target, bool overwrite,
                         const Job& job = {});

/// Letters, digits, dots, hyphens and underscores, to name a tensor's file by.
std::string fileStemFor(std::string_view label);

/// Throws if writing to `target` would replace the model or one of its data files.
void requireNoSourceOf(const Model& model, const Path& target);

/// The tensor with this label, or with "scope:label" where several share one. Throws Error.
int tensorNamed(const Model& model, std::string_view name);

}  // namespace onnxscope
