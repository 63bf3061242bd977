#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <QObject>
#include <QTimer>

#include "core/base/job.h"
#include "onnxscope/error.h"

namespace onnxscope::ui {

/// How a job ended. With neither a value nor an error, it was cancelled.
template <class Value>
struct Outcome {
    std::optional<Value> value;
    std::optional<Error> error;
};

/// Runs one long task at a time off the window's thread. Starting another, or destroying the
/// runner, cancels the current one and drops its result.
class JobRunner : public QObject {
    Q_OBJECT

public:
    JobRunner();
    ~JobRunner() override;

    /// `work(job)` runs in the background and must own all that it uses. `done(outcome)` runs on
    /// this object's thread.
    template <class Work, class Done>
    void start(Work work, Done done) {
        auto outcome = std::make_shared<Outcome<std::invoke_result_t<Work, const Job&>>>();
        launch([outcome, work = std::move(work)](const Job& job) { outcome->value = work(job); },
               [outcome, done = std::move(done)](std::optional<Error> error) {
                   outcome->error = std::move(error);
                   done(std::move(*outcome));
               });
    }

    /// On a runner of its own, so that nothing but the owner's end cancels it.
    template <class Work, class Done>
    static void once(QObject& owner, Work work, Done done) {
        auto* runner = new JobRunner;
        runner->setParent(&owner);
        runner->start(std::move(work), [runner, done = std::move(done)](auto outcome) {
            runner->deleteLater();
            done(std::move(outcome));
        });
    }

    /// Asks the job to stop. Its `done` still runs, and tells whether it stopped in time.
    void cancel();
    /// Cancels the job and drops its result.
    void abandon();
    bool isBusy() const { return run_ != nullptr; }

    /// Lets go of something in the background, since freeing a large graph takes a while.
    static void discard(std::shared_ptr<const void> large);

    /// The same pointer, whose last copy is let go like that.
    template <class Large>
    static std::shared_ptr<Large> discarding(std::shared_ptr<Large> large) {
        Large* pointer = large.get();
        return {pointer, [held = std::move(large)](Large*) mutable { discard(std::move(held)); }};
    }

    /// For the end of the program: waits for every job, abandoned ones too.
    static void waitForAll();

signals:
    /// At most once in a few frames, however often the job reports.
    void progressed(const onnxscope::Progress& progress);
    void busyChanged(bool isBusy);

private:
    struct Run;

    void launch(std::function<void(const Job&)> work,
                std::function<void(std::optional<Error>)> done);
    void finish(const Run& run);

    std::shared_ptr<Run> run_;
    std::function<void(std::optional<Error>)> done_;
    QTimer progressTimer_;
};

}  // namespace onnxscope::ui
