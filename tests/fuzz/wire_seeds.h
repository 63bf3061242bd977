#pragma once

#include <map>
#include <string>

namespace onnxscope::test {

/// Small models in every odd encoding that protobuf accepts, by name.
std::map<std::string, std::string> wireSeeds();

}  // namespace onnxscope::test
