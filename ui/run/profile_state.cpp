#include "ui/run/profile_state.h"

#include "core/io/load.h"

namespace onnxscope::ui {

ProfileState::ProfileState(RunState& runs) : QObject(&runs), runs_(runs) {
    forget();
    connect(&runs.document(), &Document::loadEnded, this, [this] {
        forget();
        emit changed();
    });
    // A run would share the cores, and other inputs would take other times.
    connect(&runs.runner(), &JobRunner::busyChanged, this, [this](bool isBusy) {
        if (isBusy) runner_.cancel();
    });
    const auto followInputs = [this] {
        if (!choices_ || choices_ == runs_.choices()) return;
        forget();
        emit changed();
    };
    connect(&runs, &RunState::changed, this, followInputs);
    connect(&runs.document().checker(), &Checker::optionsChanged, this, followInputs);
}

void ProfileState::forget() {
    runner_.abandon();
    profiles_ = std::make_shared<const std::vector<Profile>>();
    choices_.reset();
    sweeps_ = {};
    error_.reset();
}

void ProfileState::start(const RuntimeOptions& options, const Rival& rival) {
    forget();
    runs_.stop();
    choices_ = runs_.choices();
    runner_.start(
        [own = Contender{runs_.document().snapshot()->graph, options}, rival,
         choices = runs_.choices()](const Job& job) {
            std::vector<Contender> contenders{own};
            if (rival.known) contenders.push_back(*rival.known);
            if (!rival.file.empty())
                contenders.push_back(
                    {buildGraph(loadModel(rival.file, {}, job), job), own.options});
            return profileModels(contenders, choices, 0, job);
        },
        [this](Outcome<std::vector<Profile>> outcome) { take(std::move(outcome)); });
    emit changed();
}

void ProfileState::readFile(const Path& file) {
    forget();
    runner_.start(
        [graph = runs_.document().snapshot()->graph, file, sizes = runs_.choices().sizes](
            const Job& job) { return std::vector{importProfile(graph, file, sizes, job)}; },
        [this](Outcome<std::vector<Profile>> outcome) { take(std::move(outcome)); });
    emit changed();
}

void ProfileState::take(Outcome<std::vector<Profile>> outcome) {
    error_ = outcome.error;
    if (outcome.value) {
        profiles_ = JobRunner::discarding(
            std::make_shared<const std::vector<Profile>>(std::move(*outcome.value)));
        // A comparison leaves its baseline for the next.
        if (const Run& run = profiles()[0].run; run.graph && (profiles().size() == 1 || !last_))
            last_ = {run.graph, run.options};
    }
    emit changed();
}

void ProfileState::sweep() {
    runs_.stop();
    runner_.start(
        [timed = profiles_](const Job& job) {
            Sweeps sweeps;
            for (const Profile& profile : *timed) {
                sweeps.first.push_back(sweepBatch(profile.run, {}, 0, job));
                sweeps.second.push_back(sweepThreads(profile.run, {}, 0, job));
            }
            return sweeps;
        },
        [this](const Outcome<Sweeps>& outcome) {
            error_ = outcome.error;
            sweeps_ = outcome.value.value_or(sweeps_);
            emit changed();
        });
    emit changed();
}

}  // namespace onnxscope::ui
