#pragma once

#include <vector>

#include "core/base/job.h"
#include "core/model/model.h"
#include "onnxscope/options.h"

namespace onnxscope {

/// Everything that saveModel would do, or the Error that it would refuse with. Writes nothing.
SaveSummary previewSave(const Model& model, const Path& target, const SaveOptions& options,
                        const Job& job = {});

/// Streams the model to `target`, in the form that its extension names. If it throws, the old
/// files are as they were. If the process dies, the target is the whole old or the whole new model.
SaveSummary saveModel(const Model& model, const Path& target, const SaveOptions& options,
                      const Job& job = {});

/// An unused name beside the source, such as "model-split.onnx".
Path suggestTarget(const Path& source, SaveLayout layout, const std::vector<Path>& reserved = {},
                   bool isEdited = false);

}  // namespace onnxscope
