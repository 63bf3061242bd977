#pragma once

#include <optional>

#include "core/timing/history.h"

namespace onnxscope {

struct TimedSave {
    SaveSummary summary;
    TimingRecord record;
};

/// saveModel, with its timings kept in the history if one is given. A failure to keep them becomes
/// a note, since the model is saved all the same.
TimedSave saveAndTime(const Model& model, double loadSeconds, const Path& target,
                      const SaveOptions& options, const std::optional<History>& history,
                      const Job& job);

}  // namespace onnxscope
