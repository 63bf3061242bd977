#pragma once

#include <QFrame>

#include "ui/check/checker.h"

class QLabel;
class QPushButton;
class QScrollArea;
class QStackedWidget;

namespace onnxscope::ui {

class MessagePage;

/// What the check found, the worst first.
class FindingsPanel : public QFrame {
    Q_OBJECT

public:
    explicit FindingsPanel(Checker& checker);

signals:
    void placeChosen(const onnxscope::FindingPlace& place);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    QWidget* createHeader();
    void showState();
    void showFindings();

    Checker& checker_;
    QLabel* summary_;
    QPushButton* scan_;
    QPushButton* again_;
    QStackedWidget* stack_;
    MessagePage* message_;
    QScrollArea* list_;
};

}  // namespace onnxscope::ui
