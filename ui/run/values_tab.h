#pragma once

#include <QWidget>

#include "core/run/value_amounts.h"
#include "ui/run/run_state.h"

class QComboBox;

namespace onnxscope::ui {

class RowTable;

/// A run's outputs and then all its other values, and what to colour the graph by.
class ValuesTab : public QWidget {
    Q_OBJECT

public:
    explicit ValuesTab(RunState& state);

    /// Null for the operators' own colours.
    const std::shared_ptr<const NodeAmounts>& amounts() const { return amounts_; }
    void colourBy(ValueMeasure measure);
    void showValue(ValueId id);

signals:
    void amountsChanged();
    void valueChosen(onnxscope::ValueId id, const std::string& name);

private:
    void showRun();
    void measure();
    void save();

    RunState& state_;
    std::vector<const RunValue*> listed_;
    std::shared_ptr<const Run> run_;
    std::shared_ptr<const RunState::Inside> inside_;
    std::shared_ptr<const NodeAmounts> amounts_;
    QComboBox* colours_;
    QWidget* save_;
    RowTable* table_;
    JobRunner saver_;
};

}  // namespace onnxscope::ui
