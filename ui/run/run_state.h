#pragma once

#include "core/run/non_finite.h"
#include "ui/document/document.h"

namespace onnxscope::ui {

/// Runs a document's model in the background: first as it is deployed, for its outputs, and then
/// with every value watched. It forgets all when the model changes.
class RunState : public QObject {
    Q_OBJECT

public:
    struct Inside {
        Activations activations;
        std::optional<Trouble> trouble;
    };

    RunState(Document& document, QObject* parent);

    Document& document() const { return document_; }
    JobRunner& runner() { return runner_; }
    /// The document's, with the one sample that is chosen.
    InputChoices choices() const;
    /// Runs again if it has run before.
    void setInputs(const InputChoices& inputs);
    /// Of the samples in the chosen folder.
    void chooseSample(std::size_t which);
    void start();
    /// What has been found so far stays.
    void stop();

    /// Each is null until its stage has ended. The first has only the inputs, until the model has
    /// run.
    const std::shared_ptr<const Run>& run() const { return run_; }
    const std::shared_ptr<const Inside>& inside() const { return inside_; }
    bool hasOutputs() const { return run_ && !run_->modelFile.empty(); }
    const std::optional<Error>& error() const { return error_; }
    const std::vector<Path>& samples() const { return samples_; }
    std::size_t sample() const { return sample_; }

signals:
    void changed();
    /// The model's inputs, or what is chosen for them.
    void inputsChanged();

private:
    template <class Work, class Take>
    void runStage(Work work, Take take);
    void forget();
    void listTheSamples(bool runs);
    void runModelItself();
    void lookInside();

    Document& document_;
    GraphPtr graph_;
    std::shared_ptr<ModelFiles> files_;
    std::vector<Path> samples_;
    std::size_t sample_ = 0;
    std::shared_ptr<const Run> run_;
    std::shared_ptr<const Inside> inside_;
    std::optional<Error> error_;
    bool hasStarted_ = false;
    /// The input sizes that were chosen when it started.
    Binding sizes_;
    JobRunner runner_;
};

}  // namespace onnxscope::ui
