#include "ui/run/run_state.h"

#include "core/base/units.h"
#include "core/run/model_files.h"
#include "core/runtime/samples.h"
#include "ui/settings/settings.h"

namespace onnxscope::ui {
namespace {

/// Its files take a while to remove.
std::shared_ptr<const Run> forTheWindow(Run run) {
    run.folder = JobRunner::discarding(run.folder);
    return std::make_shared<const Run>(std::move(run));
}

}  // namespace

RunState::RunState(Document& document, QObject* parent) : QObject(parent), document_(document) {
    const auto follow = [this] {
        const GraphPtr graph = document_.hasGraph() ? document_.snapshot()->graph : nullptr;
        if (std::exchange(graph_, graph) == graph) return;
        files_ = JobRunner::discarding(std::make_shared<ModelFiles>(graph));
        hasStarted_ = false;
        listTheSamples(false);
        emit inputsChanged();
    };
    connect(&document, &Document::loadEnded, this, follow);
    connect(&document.checker(), &Checker::optionsChanged, this, [this] {
        const Binding sizes = document_.inputsAtSizes().sizes;
        if (hasStarted_ && sizes != sizes_) start();
    });
    follow();
}

InputChoices RunState::choices() const {
    InputChoices chosen = document_.inputsAtSizes();
    if (graph_) chosen.dropStrangers(inputsOf(graph_->model()));
    if (sample_ < samples_.size()) chosen.samples = {samples_[sample_]};
    return chosen;
}

void RunState::setInputs(const InputChoices& inputs) {
    if (inputs == document_.inputs()) return;
    if (inputs.samples != document_.inputs().samples) {
        samples_.clear();
        sample_ = 0;
    }
    document_.setInputs(inputs);
    listTheSamples(hasStarted_);
    emit inputsChanged();
}

void RunState::chooseSample(std::size_t which) {
    if (std::exchange(sample_, which) != which) listTheSamples(hasStarted_);
}

void RunState::start() {
    hasStarted_ = true;
    sizes_ = document_.inputsAtSizes().sizes;
    listTheSamples(true);
}

void RunState::stop() {
    runner_.abandon();
    emit changed();
}

void RunState::forget() {
    runner_.abandon();
    run_.reset();
    inside_.reset();
    error_.reset();
}

template <class Work, class Take>
void RunState::runStage(Work work, Take take) {
    // A stage that has ended all the same must not start the next.
    const auto unlessCancelled = [work](const Job& job) {
        auto result = work(job);
        job.throwIfCancelled();
        return result;
    };
    runner_.start(unlessCancelled, [this, take](auto outcome) {
        error_ = outcome.error;
        if (outcome.value) take(std::move(*outcome.value));
        emit changed();
    });
}

/// What is given is read first, so that it can be seen even if the model then fails or is slow.
void RunState::listTheSamples(bool runs) {
    forget();
    const auto readGiven = [this, runs](std::vector<Path> samples) {
        samples_ = std::move(samples);
        if (sample_ >= samples_.size()) sample_ = 0;
        runStage(
            [graph = graph_, chosen = choices(), options = settings::runtime()](const Job& job) {
                return forTheWindow(readInputs(graph, chosen, options, job));
            },
            [this, runs](std::shared_ptr<const Run> given) {
                run_ = std::move(given);
                if (runs) runModelItself();
            });
    };
    if (graph_ && choices().givesAny()) {
        runStage([paths = document_.inputs().samples](
                     const Job&) { return paths.size() == 1 ? listSamples(paths[0]) : paths; },
                 readGiven);
    } else if (graph_ && runs) {
        runModelItself();
    }
    emit changed();
}

void RunState::runModelItself() {
    runStage([files = files_, chosen = choices(), options = settings::runtime()](
                 const Job& job) { return forTheWindow(runModel(files, chosen, options, job)); },
             [this](std::shared_ptr<const Run> run) {
                 run_ = std::move(run);
                 lookInside();
             });
}

void RunState::lookInside() {
    // The first values are kept, so that most clicks need no further run.
    constexpr std::uint64_t kKeptBytes = 256 * kMiB;
    runStage(
        [run = run_](const Job& job) {
            Inside inside{watchValues(*run, {.spareBytes = kKeptBytes}, job)};
            inside.trouble = firstNonFinite(*run, inside.activations);
            if (!inside.trouble || inside.trouble->kind == Trouble::Kind::Mask) {
                if (auto overflow = firstHalfOverflow(*run, inside.activations))
                    inside.trouble = overflow;
            }
            return JobRunner::discarding(std::make_shared<const Inside>(std::move(inside)));
        },
        [this](std::shared_ptr<const Inside> inside) { inside_ = std::move(inside); });
}

}  // namespace onnxscope::ui
