#pragma once

#include "core/base/json.h"
#include "core/runtime/array.h"
#include "core/runtime/output_check.h"

namespace onnxscope {

/// Of two values, each a tensor or the tensors of a sequence. The names are left empty.
ValueDifference differenceOf(const std::vector<Array>& first, const std::vector<Array>& second,
                             Tolerance tolerance);

/// docs/command-line.md lists the fields.
Json toJson(const OutputCheck& check);
OutputCheck outputCheckFrom(const Json& json);

}  // namespace onnxscope
