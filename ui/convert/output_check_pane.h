#pragma once

#include <QWidget>

#include "core/runtime/output_check.h"
#include "ui/jobs/job_runner.h"

class QCheckBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QTreeWidget;

namespace onnxscope::ui {

/// On request, runs a model and its conversion, and shows how far their outputs differ.
class OutputCheckPane : public QWidget {
    Q_OBJECT

public:
    enum class State : std::uint8_t { Off, Waiting, Running, Same, Different, NotRun };

    OutputCheckPane(ModelPtr source, InputChoices inputs);

    /// Null while there is none. `known` has what the conversion adds to the check.
    void setConverted(ModelPtr converted, OutputCheckOptions known = {});
    State state() const { return state_; }

signals:
    void stateChanged();
    void valueChosen(const std::string& name);

private:
    QLayout* createOptions();
    void chooseInputs();
    OutputCheckOptions options();
    void run();
    void showCheck(const OutputCheck& check);
    void setState(State state, const QString& text);

    ModelPtr source_;
    ModelPtr converted_;
    InputChoices choices_;
    bool hasOwnFiles_ = false;
    OutputCheckOptions known_;
    std::string divergentValue_;
    State state_ = State::Off;
    QCheckBox* wanted_;
    QCheckBox* intermediates_;
    QLineEdit* tolerance_;
    QPushButton* inputs_;
    QLabel* verdict_;
    QTreeWidget* outputs_;
    QPushButton* goTo_;
    QWidget* details_;
    JobRunner runner_;
};

}  // namespace onnxscope::ui
