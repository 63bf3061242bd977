#pragma once

#include "core/runtime/array.h"
#include "core/runtime/output_check.h"

namespace onnxscope {

using Feeds = std::map<std::string, Array>;

/// The same values for two models, each under its own names and in its own types.
struct FeedPair {
    Feeds first;
    Feeds second;
    std::vector<std::string> descriptions;
};

/// Inputs are paired by name, and else by position. Throws Error.
FeedPair makeFeeds(const std::vector<ModelInput>& first, const std::vector<ModelInput>& second,
                   const OutputCheckOptions& options);

/// For each name of `second`, the position of its partner in `first`, or kNone. Those without a
/// namesake are paired in order, if both sides have equally many.
std::vector<int> pairUp(const std::vector<std::string>& first,
                        const std::vector<std::string>& second);

}  // namespace onnxscope
