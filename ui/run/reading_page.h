#pragma once

#include <QWidget>

#include "core/view/readings/readings.h"
#include "ui/jobs/job_runner.h"

class QHBoxLayout;
class QLabel;

namespace onnxscope::ui {

/// One reading of a value, under a line that says what it shows. It reads only while it is shown.
class ReadingPage : public QWidget {
    Q_OBJECT

public:
    /// `value` is a model's only tensor.
    void setValue(ModelPtr value, const Planes& planes);

signals:
    /// Counted through the whole tensor.
    void elementChosen(std::uint64_t element);

protected:
    explicit ReadingPage(QWidget* content);

    /// Starts the reading of value(), in the background.
    virtual void read() = 0;
    /// For a value that replaces another.
    virtual void clear() = 0;

    template <class Work, class Show>
    void start(Work work, Show show) {
        runner_.start(std::move(work), [this, show](auto outcome) {
            if (outcome.error) showError(*outcome.error);
            if (outcome.value) show(std::move(*outcome.value));
        });
    }
    void addControl(QWidget* control);
    void setCaption(const QString& text);
    const ModelPtr& value() const { return value_; }
    const Planes& planes() const { return planes_; }

    void showEvent(QShowEvent* event) override;

private:
    void showError(const Error& error);

    ModelPtr value_;
    Planes planes_;
    bool isRead_ = true;
    QHBoxLayout* bar_;
    QLabel* caption_;
    JobRunner runner_;
};

}  // namespace onnxscope::ui
