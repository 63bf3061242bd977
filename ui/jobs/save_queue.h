#pragma once

#include <deque>
#include <vector>

#include "core/io/load.h"
#include "core/io/save.h"
#include "ui/jobs/job_runner.h"

namespace onnxscope::ui {

/// A model to save, which may not be loaded yet.
struct SaveSource {
    Path path;
    LoadOptions loadOptions;
    ModelPtr model;
    double loadSeconds = 0;

    /// The same with its model.
    SaveSource loaded(const Job& job) const;
};

struct SaveRequest {
    SaveSource source;
    Path target;
    SaveOptions options;
};

/// Runs saves one after another, since side by side they would only share the disk.
class SaveQueue : public QObject {
    Q_OBJECT

public:
    SaveQueue();

    void add(SaveRequest request);
    void cancelCurrent() { runner_.cancel(); }
    void cancelAll();

    /// The running save first.
    const std::deque<SaveRequest>& requests() const { return requests_; }
    bool isBusy() const { return !requests_.empty(); }
    std::vector<Path> targets() const;

signals:
    void changed();
    void progressed(const onnxscope::Progress& progress);
    void finished(const onnxscope::ui::SaveRequest& request,
                  const onnxscope::ui::Outcome<onnxscope::SaveSummary>& outcome);

private:
    void startNext();

    std::deque<SaveRequest> requests_;
    JobRunner runner_;
};

}  // namespace onnxscope::ui
