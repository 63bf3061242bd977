#pragma once

#include <QRectF>

#include "ui/graph/look.h"

class QPainter;

namespace onnxscope::ui {

/// How far a frame's title has slid along to stay in view, when `hidden` of its width is out of it.
double titleShift(const Scene& scene, const Card& frame, double width, double hidden);

/// Draws single cards and frames, in the painter's coordinates.
class CardPainter {
public:
    CardPainter(QPainter& painter, const Scene& scene, const Look& look, bool withText)
        : painter_(painter),
          scene_(scene),
          look_(look),
          colours_(look.colours),
          withText_(withText) {}

    void paintCard(int index, const QRectF& rect);
    /// Only the part in `visible`, since a frame may be millions of pixels long.
    void paintFrame(int index, const QRectF& rect, const QRectF& visible);
    void paintMark(const EdgeMark& mark, QPointF place);
    QColor fillOfFrame(const Card& card) const;

private:
    void paintValue(const Card& card, const QRectF& rect);
    void paintBlock(const Card& card, const QRectF& rect);
    void paintShareBar(const Card& card, const QRectF& rect);
    void paintAmount(const std::string& words, const QRectF& rect);
    void paintRows(const Card& card, const QRectF& rect);
    void paintToggle(QPointF corner, bool isOpen, const QColor& colour);
    void paintTitle(const Card& card, QPointF start, TextStyle style, const QColor& colour);
    double titleWidth(const Card& card, TextStyle style) const;
    /// `start` is at the left, half way up.
    void text(const std::string& words, QPointF start, TextStyle style, const QColor& colour);

    QPainter& painter_;
    const Scene& scene_;
    const Look& look_;
    const Theme& colours_;
    bool withText_;
};

}  // namespace onnxscope::ui
