#pragma once

#include <nlohmann/json.hpp>

#include "app/terminal.h"

namespace onnxscope::cli {

using Json = nlohmann::ordered_json;

/// ASCII only, so that no name can steer a terminal. Bytes that are not UTF-8 become U+FFFD.
inline void printJson(const Json& json) {
    printResult(json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n");
}

}  // namespace onnxscope::cli
