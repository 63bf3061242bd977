#pragma once

namespace onnxscope::cli {

/// Parses the arguments and runs what they ask for. Returns the exit status, or throws.
int runCommandLine(int argc, char** argv);

}  // namespace onnxscope::cli
