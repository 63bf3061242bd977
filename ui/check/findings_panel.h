#pragma once

#include <QFrame>

#include "ui/document/document.h"
#include "ui/widgets/action.h"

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
    explicit FindingsPanel(Document& document);

signals:
    void placeChosen(const onnxscope::FindingPlace& place);
    void splitRequested();

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    QWidget* createHeader();
    void showState();
    void showFindings();
    Action fixOf(const Finding& finding);

    Document& document_;
    Checker& checker_;
    QLabel* summary_;
    QPushButton* scan_;
    QPushButton* again_;
    QStackedWidget* stack_;
    MessagePage* message_;
    QScrollArea* list_;
};

}  // namespace onnxscope::ui
