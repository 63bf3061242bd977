#pragma once

#include "core/run/breakdown.h"
#include "core/run/latency.h"

namespace onnxscope {

struct Profile {
    /// Printable. It tells the sides of a comparison apart.
    std::string label;
    /// These two are empty for a profile that was made elsewhere.
    Run run;
    Latency latency;
    Breakdown breakdown;
    /// The graph that the runtime really runs, in the run's folder. Empty if it cannot write that.
    Path optimisedModel;
    /// Printable sentences.
    std::vector<std::string> notes;
};

/// One model with one set of options.
struct Contender {
    GraphPtr graph;
    RuntimeOptions options;
};

/// Times one model, or two in turns on the same inputs, and then profiles each in a process of its
/// own. With `repeat` 0 each is timed for about two seconds. Throws Error.
std::vector<Profile> profileModels(const std::vector<Contender>& contenders,
                                   const InputChoices& choices, unsigned repeat,
                                   const Job& job = {});

/// One sentence on which of the two is faster, if the runs show that.
std::string verdictOn(const Profile& first, const Profile& second);

/// A row of the first profile that has it, with the time that each has under its name.
struct PairedRow {
    TimeRow row;
    std::array<std::optional<double>, 2> seconds;
};

/// Of one profile or two, with the slowest in either first.
std::vector<PairedRow> pairedRows(const std::vector<Profile>& profiles, Breakdown::Level level);

/// Reads a profile that was made elsewhere. `sizes` are those that it was made at. Throws Error.
Profile importProfile(const GraphPtr& graph, const Path& file, const Binding& sizes,
                      const Job& job = {});

}  // namespace onnxscope
