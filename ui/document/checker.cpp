#include "ui/document/checker.h"

#include <algorithm>

#include "core/shapes/footprint.h"

namespace onnxscope::ui {

Checker::Checker(QObject* parent) : QObject(parent) {}

Checker::~Checker() {
    shapes_.reset();
    graph_.reset();
    JobRunner::discard(std::move(formulas_));
}

void Checker::reset(GraphPtr graph, ShapesPtr formulas) {
    runner_.abandon();
    graph_ = std::move(graph);
    inputs_ = graph_ ? inputsOf(graph_->model()) : std::vector<ModelInput>();
    const std::vector<std::string> symbols = symbolsOf(inputs_);
    std::erase_if(options_.inputSizes, [&](const auto& entry) {
        return graph_ && std::ranges::count(symbols, entry.first) == 0;
    });
    options_.scans.reset();
    shapes_.reset();
    JobRunner::discard(std::exchange(formulas_, std::move(formulas)));
    // So the first picture after an edit has them already.
    if (formulas_ && formulas_->footprint && options_.inputSizes.empty()) shapes_ = formulas_;
    findings_.clear();
    engineNeeds_ = {};
    setState(State::Waiting);
    emit inputsChanged();
    emit findingsChanged();
}

void Checker::start() {
    if (state_ == State::Waiting) restart();
}

template <class Work, class Take>
void Checker::run(State during, Work work, Take take) {
    runner_.start(std::move(work), [this, take](auto outcome) {
        error_ = outcome.error;
        outcome.value ? take(std::move(*outcome.value))
                      : setState(error_ ? State::Failed : State::Cancelled);
    });
    setState(during);
}

void Checker::restart() {
    if (!graph_) return;
    if (!formulas_ || !formulas_->footprint) {
        return run(
            State::Checking,
            [graph = graph_, known = formulas_](const Job& job) {
                return withFootprint(
                    known ? known : inferShapes(graph, ShapeSource::Declarations, {}, job.silent()),
                    job.silent());
            },
            [this](ShapesPtr formulas) {
                formulas_ = std::move(formulas);
                restart();
            });
    }
    if (options_.inputSizes.empty()) setShapes(formulas_);
    run(
        State::Checking,
        [formulas = formulas_, options = options_](const Job& job) {
            CheckReport report = checkModel(formulas, options, job.silent());
            if (!report.shapes->footprint)
                report.shapes = withFootprint(*report.shapes, formulas, job.silent());
            return report;
        },
        [this](CheckReport report) {
            setShapes(std::move(report.shapes));
            findings_ = std::move(report.findings);
            engineNeeds_ = std::move(report.engine);
            setState(State::Done);
            emit findingsChanged();
        });
}

void Checker::scanWeights() {
    if (!graph_) return;
    run(
        State::Scanning,
        [model = graph_->sharedModel()](const Job& job) { return scanAllTensors(*model, job); },
        [this](Scans scans) {
            options_.scans = std::make_shared<const Scans>(std::move(scans));
            restart();
        });
}

void Checker::setInputSizes(InputSizes sizes) {
    if (std::exchange(options_.inputSizes, std::move(sizes)) != options_.inputSizes) takeOptions();
}

void Checker::setTensorRt(std::optional<TensorRtVersion> version) {
    if (std::exchange(options_.tensorRt, version) != version) takeOptions();
}

void Checker::setScans(Scans scans) {
    options_.scans = std::make_shared<const Scans>(std::move(scans));
    takeOptions();
}

void Checker::takeOptions() {
    emit optionsChanged();
    // A scan ends in a check anyway.
    if (state_ != State::Waiting && state_ != State::Scanning) restart();
}

void Checker::setState(State state) {
    state_ = state;
    emit stateChanged();
}

void Checker::setShapes(ShapesPtr shapes) {
    if (shapes_ && shapes_->binding == shapes->binding) return;
    shapes_ = std::move(shapes);
    emit shapesChanged();
}

}  // namespace onnxscope::ui
