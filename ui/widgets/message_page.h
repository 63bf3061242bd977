#pragma once

#include <QFrame>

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

private:
    QVBoxLayout* column_;
    QLabel* headline_;
    QLabel* detail_;
};

}  // namespace onnxscope::ui
