#pragma once

#include <functional>
#include <vector>

#include <QWidget>

namespace onnxscope::ui {

/// A line of coloured squares with plain text. Those that do not fit are in its tool tip.
class Legend : public QWidget {
    Q_OBJECT

public:
    struct Entry {
        QColor colour;
        QString text;
    };

    /// Asked at each painting, so that it follows the theme.
    explicit Legend(std::function<std::vector<Entry>()> entries);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    std::function<std::vector<Entry>()> entries_;
};

}  // namespace onnxscope::ui
