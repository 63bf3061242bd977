#pragma once

#include "core/run/profile.h"
#include "ui/run/run_state.h"

namespace onnxscope::ui {

/// Profiles a document's model in the background, on the inputs of its Run view.
class ProfileState : public QObject {
    Q_OBJECT

public:
    /// What the model is timed in turns with.
    struct Rival {
        /// One of the two, or neither for none.
        std::optional<Contender> known;
        Path file;
    };

    explicit ProfileState(RunState& runs);

    JobRunner& runner() { return runner_; }
    void start(const RuntimeOptions& options, const Rival& rival);
    void readFile(const Path& file);
    void sweep();

    /// The document's own is first. Empty until there is one, and again once the model changes.
    const std::vector<Profile>& profiles() const { return *profiles_; }
    const std::vector<Sweep>& byBatch() const { return sweeps_.first; }
    const std::vector<Sweep>& byThreads() const { return sweeps_.second; }
    /// The model and the options of the last one that was timed by itself, also after an edit.
    const std::optional<Contender>& last() const { return last_; }
    const std::optional<Error>& error() const { return error_; }

signals:
    void changed();

private:
    using Sweeps = std::pair<std::vector<Sweep>, std::vector<Sweep>>;

    void forget();
    void take(Outcome<std::vector<Profile>> outcome);

    RunState& runs_;
    std::shared_ptr<const std::vector<Profile>> profiles_;
    Sweeps sweeps_;
    /// Of the one that is being timed or was. None for one that was read.
    std::optional<InputChoices> choices_;
    std::optional<Contender> last_;
    std::optional<Error> error_;
    JobRunner runner_;
};

}  // namespace onnxscope::ui
