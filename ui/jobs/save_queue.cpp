#include "ui/jobs/save_queue.h"

namespace onnxscope::ui {

SaveSource SaveSource::loaded(const Job& job) const {
    if (model) return *this;
    const Stopwatch stopwatch;
    ModelPtr fresh = loadModel(path, loadOptions, job);
    return {path, loadOptions, std::move(fresh), stopwatch.seconds()};
}

SaveQueue::SaveQueue() {
    connect(&runner_, &JobRunner::progressed, this, &SaveQueue::progressed);
}

void SaveQueue::add(SaveRequest request) {
    requests_.push_back(std::move(request));
    startNext();
    emit changed();
}

void SaveQueue::cancelAll() {
    if (isBusy()) requests_.resize(1);
    runner_.cancel();
    emit changed();
}

std::vector<Path> SaveQueue::targets() const {
    std::vector<Path> paths;
    paths.reserve(requests_.size());
    for (const SaveRequest& request : requests_) paths.push_back(request.target);
    return paths;
}

void SaveQueue::startNext() {
    if (runner_.isBusy() || requests_.empty()) return;
    emit progressed({});
    runner_.start(
        [request = requests_.front()](const Job& job) {
            const SaveSource source = request.source.loaded(job);
            SaveSummary summary = saveModel(*source.model, request.target, request.options, job);
            summary.seconds[Phase::Load] = source.loadSeconds;
            return summary;
        },
        [this](const Outcome<SaveSummary>& outcome) {
            const SaveRequest request = std::move(requests_.front());
            requests_.pop_front();
            emit finished(request, outcome);
            startNext();
            emit changed();
        });
}

}  // namespace onnxscope::ui
