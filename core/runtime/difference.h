#pragma once

#include "core/base/json.h"
#include "core/model/interval.h"
#include "core/runtime/array.h"
#include "core/runtime/output_check.h"

namespace onnxscope {

/// Of two values, each a tensor or the tensors of a sequence. The names are left empty.
/// An element also passes if it does once the second is clamped to `kept`.
ValueDifference differenceOf(const std::vector<Array>& first, const std::vector<Array>& second,
                             Tolerance tolerance, Interval kept = {}, bool skipsNanInBoth = false);

/// docs/command-line.md lists the fields.
Json toJson(const OutputCheck& check);
OutputCheck outputCheckFrom(const Json& json);

}  // namespace onnxscope
