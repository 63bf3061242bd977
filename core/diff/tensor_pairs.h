#pragma once

#include "core/diff/matching.h"
#include "core/diff/tensor_difference.h"

namespace onnxscope {

/// Each once: the tensors that partners read in the same place, and then of other weights and of
/// those that nothing reads, the ones with equal contents or names. A tensor may be in several
/// pairs.
std::vector<std::array<StoredView, 2>> pairTensors(const Matching& matching);

}  // namespace onnxscope
