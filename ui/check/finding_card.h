#pragma once

#include <QFrame>

#include "core/check/findings.h"
#include "ui/widgets/action.h"

class QHBoxLayout;
class QLabel;
class QToolButton;

namespace onnxscope::ui {

/// One finding, with a way to each of its places.
class FindingCard : public QFrame {
    Q_OBJECT

public:
    /// `fix` may have no label, for none.
    FindingCard(Finding finding, const Action& fix);

signals:
    void placeChosen(const onnxscope::FindingPlace& place);

protected:
    void mouseReleaseEvent(QMouseEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    QHBoxLayout* createPlaceRow();
    void showPlace();
    void visit(int steps);

    Finding finding_;
    int current_ = 0;
    QLabel* message_;
    QToolButton* place_ = nullptr;
    QLabel* position_ = nullptr;
};

}  // namespace onnxscope::ui
