#pragma once

// Slow to compile: only sources, and headers that say the same, include it.

#include <nlohmann/json.hpp>

#include <string>

namespace onnxscope {

using Json = nlohmann::ordered_json;

/// ASCII only, so that no name can steer a terminal. Bytes that are not UTF-8 become U+FFFD.
inline std::string jsonText(const Json& json, int indent = -1) {
    return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

}  // namespace onnxscope
