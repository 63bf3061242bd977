#pragma once

#include <deque>
#include <variant>
#include <vector>

#include "core/bench/batch_save.h"
#include "core/bench/comparison.h"
#include "core/bench/timed_save.h"
#include "ui/jobs/job_runner.h"

namespace onnxscope::ui {

/// A model to save, which may not be loaded yet.
struct SaveSource {
    Path path;
    LoadOptions loadOptions;
    ModelPtr model;
    double loadSeconds = 0;
    /// How the model differs from its file, as printable sentences.
    std::vector<std::string> changes;
    /// Where an edit may have broken it: the model before, whose own faults do not count.
    ModelPtr unbroken;
    /// What its undo history reads. Those that the save replaces stay readable.
    std::vector<SourceFile> filesOfHistory;

    /// The same with its model.
    SaveSource loaded(const Job& job) const;
};

struct SaveRequest {
    SaveSource source;
    Path target;
    SaveOptions options;
};

struct BatchRequest {
    std::vector<BatchItem> items;
    SaveOptions options;
    std::vector<SourceFile> filesOfHistory;

    /// That which holds all the targets.
    Path folder() const;
};
/// One for each item.
using BatchResults = std::vector<BatchResult>;

/// Runs saves and comparisons one after another, since side by side they would share the disk.
class SaveQueue : public QObject {
    Q_OBJECT

public:
    using Task = std::variant<SaveRequest, BatchRequest, ComparisonOptions>;

    SaveQueue();

    void add(Task task);
    void cancelCurrent() { runner_.cancel(); }
    void cancelAll();

    /// With the running one.
    std::size_t taskCount() const { return tasks_.size(); }
    bool isBusy() const { return !tasks_.empty(); }
    /// Null unless a save runs.
    const SaveRequest* runningSave() const;
    const BatchRequest* runningBatch() const;
    std::vector<Path> targets() const;

signals:
    void changed();
    /// Of the running save, also when that is part of a comparison.
    void progressed(const onnxscope::Progress& progress);
    void saveEnded(const onnxscope::ui::SaveRequest& request,
                   const onnxscope::ui::Outcome<onnxscope::TimedSave>& outcome);
    void batchEnded(const onnxscope::ui::BatchRequest& request,
                    const onnxscope::ui::Outcome<onnxscope::ui::BatchResults>& outcome);
    void comparisonAdvanced(const onnxscope::ComparisonState& state);
    void comparisonEnded(const onnxscope::ui::Outcome<onnxscope::ComparisonState>& outcome);

private:
    void startNext();
    void start(const SaveRequest& request);
    void start(const BatchRequest& request);
    void start(const ComparisonOptions& options);

    std::deque<Task> tasks_;
    JobRunner runner_;
};

}  // namespace onnxscope::ui
