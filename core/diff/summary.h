#pragma once

#include "core/diff/diff.h"

namespace onnxscope {

/// Printable sentences: the figures, and then each kind of change once, the commonest first. Empty
/// if nothing differs. It infers both models' shapes, for their multiply-adds.
std::vector<std::string> summarizeDiff(const ModelDiff& diff, const Job& job = {});

/// The interface, the summary, whether the models are the same or that is not known, and the notes.
std::vector<std::string> allSentences(const ModelDiff& diff,
                                      const std::vector<std::string>& summary);

/// Printable: "pads: [0, 0] → [1, 1]; input 1 is new".
std::string changeText(const NodeChange& change);
/// Printable: "float32 8×3 → int8 8×3, transposed".
std::string changeText(const TensorDifference& difference);

}  // namespace onnxscope
