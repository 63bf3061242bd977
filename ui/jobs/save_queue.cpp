#include "ui/jobs/save_queue.h"

#include <QCoreApplication>
#include <QPointer>

#include "core/base/os/file_system.h"
#include "core/model/held_files.h"

namespace onnxscope::ui {

SaveSource SaveSource::loaded(const Job& job) const {
    if (model) return *this;
    const Stopwatch stopwatch;
    ModelPtr fresh = loadModel(path, loadOptions, job);
    return {path, loadOptions, std::move(fresh), stopwatch.seconds()};
}

Path BatchRequest::folder() const {
    std::vector<Path> targets;
    for (const BatchItem& item : items) targets.push_back(item.target);
    return commonFolderOf(targets);
}

SaveQueue::SaveQueue() {
    connect(&runner_, &JobRunner::progressed, this, &SaveQueue::progressed);
}

void SaveQueue::add(Task task) {
    tasks_.push_back(std::move(task));
    startNext();
}

void SaveQueue::cancelAll() {
    if (isBusy()) tasks_.resize(1);
    runner_.cancel();
    emit changed();
}

const SaveRequest* SaveQueue::runningSave() const {
    return isBusy() ? std::get_if<SaveRequest>(&tasks_.front()) : nullptr;
}

const BatchRequest* SaveQueue::runningBatch() const {
    return isBusy() ? std::get_if<BatchRequest>(&tasks_.front()) : nullptr;
}

std::vector<Path> SaveQueue::targets() const {
    std::vector<Path> paths;
    for (const Task& task : tasks_) {
        if (const auto* request = std::get_if<SaveRequest>(&task)) paths.push_back(request->target);
        if (const auto* batch = std::get_if<BatchRequest>(&task)) {
            for (const BatchItem& item : batch->items) paths.push_back(item.target);
        }
    }
    return paths;
}

void SaveQueue::startNext() {
    if (!runner_.isBusy() && isBusy()) {
        std::visit([this](const auto& task) { start(task); }, tasks_.front());
    }
    emit changed();
}

void SaveQueue::start(const SaveRequest& request) {
    emit progressed({});
    runner_.start(
        [request](const Job& job) {
            const SaveSource source = request.source.loaded(job);
            const HeldFiles held(source.filesOfHistory);
            TimedSave save = saveAndTime(*source.model, source.loadSeconds, request.target,
                                         request.options, History(), job);
            held.keepReplaced(save.summary);
            return save;
        },
        [this, request](const Outcome<TimedSave>& outcome) {
            tasks_.pop_front();
            emit saveEnded(request, outcome);
            startNext();
        });
}

void SaveQueue::start(const BatchRequest& request) {
    emit progressed({});
    runner_.start(
        [request](const Job& job) {
            const HeldFiles held(request.filesOfHistory);
            BatchResults results = saveBatch(request.items, request.options, History(), job);
            for (const BatchResult& result : results) {
                if (result.save) held.keepReplaced(result.save->summary);
            }
            return results;
        },
        [this, request](const Outcome<BatchResults>& outcome) {
            tasks_.pop_front();
            emit batchEnded(request, outcome);
            startNext();
        });
}

void SaveQueue::start(const ComparisonOptions& options) {
    emit comparisonAdvanced({.stage = tr("Planning").toStdString()});
    const auto tell = [queue = QPointer(this)](const ComparisonState& state) {
        const auto deliver = [queue, state] {
            if (queue) emit queue->comparisonAdvanced(state);
        };
        QMetaObject::invokeMethod(QCoreApplication::instance(), deliver, Qt::QueuedConnection);
    };
    runner_.start(
        [options, tell](const Job& job) { return compareSaves(options, History(), tell, job); },
        [this](const Outcome<ComparisonState>& outcome) {
            tasks_.pop_front();
            emit comparisonEnded(outcome);
            startNext();
        });
}

}  // namespace onnxscope::ui
