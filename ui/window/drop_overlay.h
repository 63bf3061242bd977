#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <QWidget>

#include "core/base/os/file.h"

namespace onnxscope::ui {

enum class DropTarget : std::uint8_t { Open, Split, Merge, Compare };

/// Takes the drags over its parent, and covers it with targets while files hover there. Two files
/// get one more, to compare them.
class DropOverlay : public QWidget {
    Q_OBJECT

public:
    /// For files that `areInputs` says so of, it only frames its parent.
    DropOverlay(QWidget* parent, std::function<bool(const std::vector<Path>&)> areInputs);

    QRect rectOf(DropTarget target) const;

signals:
    void dropped(onnxscope::ui::DropTarget target, const std::vector<onnxscope::Path>& files);
    void inputsDropped(const std::vector<onnxscope::Path>& files, QPoint globalPosition);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    DropTarget targetAt(QPoint point) const;
    void paintTarget(QPainter& painter, DropTarget target, const char* iconName,
                     const QString& title, const QString& detail) const;

    void paintFrame(QPainter& painter) const;

    std::function<bool(const std::vector<Path>&)> areInputs_;
    std::vector<Path> files_;
    bool hasInputs_ = false;
    DropTarget hovered_ = DropTarget::Open;
};

}  // namespace onnxscope::ui
