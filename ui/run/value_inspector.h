#pragma once

#include "core/view/readings/readings.h"
#include "ui/run/run_state.h"
#include "ui/weights/tensor_pane.h"

namespace onnxscope::ui {

class ReadingPage;

/// The inside of the selected value in the last run: an edge's, or what a node or a group makes.
/// With nothing selected, it is the first output.
class ValueInspector : public TensorPane {
    Q_OBJECT

public:
    explicit ValueInspector(RunState& state);

    /// Of a sequence, until another value is selected.
    void choosePart(const std::string& name);
    /// None if there is nothing to show.
    ValueId selectedValue() const;

protected:
    void showEvent(QShowEvent* event) override;

private:
    const RunValue* find(ValueId id) const;
    void follow();
    void showMissing(ValueId id);
    void fetch(const RunValue& value);
    void showValue(const RunValue& value);

    RunState& state_;
    std::string part_;
    /// What is shown, or is being fetched.
    const RunValue* shown_ = nullptr;
    std::shared_ptr<const Run> run_;
    std::shared_ptr<const RunState::Inside> inside_;
    /// By Reading.
    std::vector<ReadingPage*> pages_;
    std::vector<Reading> readings_;
    JobRunner fetcher_;
};

}  // namespace onnxscope::ui
