#pragma once

#include <string>
#include <string_view>

#include "tests/support/files.h"

namespace onnxscope::test {

/// Loads bytes as a model and holds the result against protobuf's own parser.
class WireCheck {
public:
    /// How the two disagree; empty if they do not.
    std::string disagreementOn(std::string_view bytes);

private:
    TempFolder folder_;
    File file_ = File::openOrCreate(folder_ / "input.onnx");
};

}  // namespace onnxscope::test
