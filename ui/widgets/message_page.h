#pragma once

#include <vector>

#include <QFrame>

#include "ui/widgets/action.h"

class QHBoxLayout;
class QLabel;
class QVBoxLayout;

namespace onnxscope::ui {

/// Fills a view that has nothing to show, and says why and what to do.
class MessagePage : public QFrame {
    Q_OBJECT

public:
    explicit MessagePage(const QIcon& icon = {});

    void setText(const QString& headline, const QString& detail = {});
    /// Centred below the text.
    void addControl(QWidget* control);
    /// A row of buttons, in place of the last one.
    void setActions(const std::vector<Action>& actions);

private:
    QVBoxLayout* column_;
    QLabel* headline_;
    QLabel* detail_;
    QHBoxLayout* actions_;
};

}  // namespace onnxscope::ui
