#pragma once

#include <QScrollArea>

#include "ui/run/run_state.h"

class QLabel;
class QLineEdit;
class QSpinBox;
class QVBoxLayout;

namespace onnxscope::ui {

class PreparationForm;
class TileView;

/// Where each input comes from, and what the model gets of a picture.
class InputsTab : public QScrollArea {
    Q_OBJECT

public:
    explicit InputsTab(RunState& state);

    /// The input whose row is there, or empty.
    std::string inputAt(QPoint globalPosition) const;
    /// Takes what is still being typed.
    void finishEditing();

signals:
    void inputSizesRequested();

private:
    struct Row {
        ModelInput input;
        QWidget* widget;
        QLabel* shape;
        QLineEdit* field;
    };

    QWidget* createPreparation();
    QLayout* createSampleRow();
    Row createRow(const ModelInput& input);
    void give(const std::string& input, const QString& text);
    void giveSample(const Path& path);
    void showInputs();
    void showRun();
    void showPreview(const RunValue* picture);

    RunState& state_;
    GraphPtr graph_;
    std::vector<Row> rows_;
    QVBoxLayout* rowColumn_;
    QWidget* preparation_ = nullptr;
    PreparationForm* form_;
    TileView* preview_;
    QLineEdit* sample_;
    QSpinBox* sampleNumber_;
    QWidget* sizes_;
    /// The run whose input the preview has.
    std::weak_ptr<const Run> previewed_;
    JobRunner painter_;
};

}  // namespace onnxscope::ui
