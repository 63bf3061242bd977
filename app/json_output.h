#pragma once

#include "app/terminal.h"
#include "core/base/json.h"

namespace onnxscope::cli {

inline void printJson(const Json& json) {
    printResult(jsonText(json, 2) + "\n");
}

}  // namespace onnxscope::cli
