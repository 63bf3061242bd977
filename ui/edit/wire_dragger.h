#pragma once

#include <QWidget>

#include "core/passes/edits/candidates.h"
#include "ui/graph/graph_view.h"

namespace onnxscope::ui {

/// Lies over the graph. It puts a handle where each edge reaches the selected node or output.
/// Dragging one to another card or edge connects that instead, and meanwhile those that fit are
/// marked.
class WireDragger : public QWidget {
    Q_OBJECT

public:
    WireDragger(Document& document, GraphNavigator& navigator, GraphView& view);

    struct Handle {
        QPointF pixel;
        Socket socket;
    };
    std::vector<Handle> handles() const;

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    std::optional<Handle> handleAt(QPointF pixel) const;
    void begin(const Handle& handle);
    void drop(QPointF pixel);
    Value valueOfCard(int card) const;
    Value valueAt(QPointF pixel) const;
    void paintTargets(QPainter& painter) const;

    Document& document_;
    GraphNavigator& navigator_;
    GraphView& view_;
    std::optional<Socket> dragged_;
    /// In the scene, since the wheel still scrolls.
    Point start_;
    QPointF cursor_;
    ValueMap<bool> fits_;
};

}  // namespace onnxscope::ui
