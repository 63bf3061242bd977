#include "ui/graph/scene_painter.h"

#include <algorithm>
#include <cmath>

#include <QPainter>

#include "ui/graph/card_fonts.h"
#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

using namespace card_metrics;

constexpr double kRadius = 6;
constexpr double kArrowLength = 6.5;
constexpr double kSmallestZoomForText = 0.4;
constexpr double kSmallestZoomForShapes = 0.2;

QColor colourOf(const Card& card) {
    return card.kind == CardKind::Operator ? theme().colourOf(card.family) : theme().control;
}

class ScenePainter {
public:
    ScenePainter(QPainter& painter, const Scene& scene, const Camera& camera, QSizeF size,
                 const Highlight& highlight)
        : painter_(painter),
          scene_(scene),
          camera_(camera),
          area_(camera.area(size)),
          highlight_(highlight) {}

    void paintInDetail() {
        painter_.setRenderHint(QPainter::Antialiasing);
        // Half a pixel puts lines of whole width on the pixel grid.
        painter_.translate(0.5, 0.5);
        painter_.scale(camera_.zoom, camera_.zoom);
        constexpr double kOverhang = 8;
        const Box reach{area_.left - kOverhang, area_.top - kOverhang, area_.right + kOverhang,
                        area_.bottom + kOverhang};
        std::vector<int> litEdges;
        scene_.edgeIndex.query(reach, 0, [&](int edge, const Box&) {
            if (isLit(scene_.edges[edge])) {
                litEdges.push_back(edge);
            } else {
                paintEdge(edge, theme().edge, 1);
            }
        });
        for (const int edge : litEdges) paintEdge(edge, theme().accent, 2);
        scene_.cardIndex.query(reach, 0, [&](int card, const Box&) { paintCard(card); });
    }

    /// Boxes and hairlines, with whatever shares a few pixels drawn as one mark.
    void paintFromAfar() {
        const double grain = 3 / camera_.zoom;
        QList<QLineF> lines;
        scene_.edgeIndex.query(area_, grain, [&](int edge, const Box& box) {
            if (box.height() < grain && box.width() < grain) {
                lines.append({camera_.toPixel({box.left, box.top}),
                              camera_.toPixel({box.left, box.bottom})});
                return;
            }
            const std::span<const Point> route = scene_.layout.route(edge);
            for (std::size_t i = 1; i < route.size(); ++i) {
                lines.append({camera_.toPixel(route[i - 1]), camera_.toPixel(route[i])});
            }
        });
        painter_.setPen(QPen(theme().faint, 0));
        painter_.drawLines(lines);
        scene_.cardIndex.query(area_, grain, [&](int card, const Box& joint) {
            const bool isCluster = joint.height() < grain && joint.width() < grain;
            mark(isCluster ? joint : scene_.layout.boxes[card], 1, colourOf(scene_.cards[card]));
        });
        for (const int card : highlight_.cards) {
            if (scene_.layout.boxes[card].touches(area_))
                mark(scene_.layout.boxes[card], 6, theme().accent);
        }
    }

private:
    void mark(const Box& box, double leastPixels, const QColor& colour) {
        QRectF rect(0, 0, std::max(leastPixels, box.width() * camera_.zoom),
                    std::max(leastPixels, box.height() * camera_.zoom));
        rect.moveCenter(camera_.toPixel(box.centre()));
        painter_.fillRect(rect, colour);
    }

    bool isLit(const SceneEdge& edge) const {
        if (highlight_.value != kNone) return edge.value == highlight_.value;
        return highlight_.tensor == kNone &&
               (highlight_.cards.contains(edge.from) || highlight_.cards.contains(edge.to));
    }

    QPointF local(Point point) const { return {point.x - area_.left, point.y - area_.top}; }

    void paintEdge(int edge, const QColor& colour, double width) {
        painter_.strokePath(edgePath(scene_, edge, area_),
                            QPen(colour, width, Qt::SolidLine, Qt::FlatCap));
        const Point end = scene_.layout.route(edge).back();
        if (!Box::around(end, kArrowLength).touches(area_)) return;
        const QPointF tip = local(end);
        const std::array arrow{tip, tip + QPointF(-3.2, -kArrowLength),
                               tip + QPointF(3.2, -kArrowLength)};
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(colour);
        painter_.drawConvexPolygon(arrow.data(), arrow.size());
    }

    void paintCard(int index) {
        const Card& card = scene_.cards[index];
        const Box& box = scene_.layout.boxes[index];
        const QRectF rect(local({box.left, box.top}), QSizeF(box.width(), box.height()));
        if (highlight_.cards.contains(index)) {
            painter_.setPen(QPen(theme().accent, 2));
            painter_.setBrush(theme().selection);
            painter_.drawRoundedRect(rect.adjusted(-3.5, -3.5, 3.5, 3.5), kRadius + 3, kRadius + 3);
        }
        if (card.kind == CardKind::Operator) {
            paintOperator(card, rect);
        } else {
            paintValue(card, rect);
        }
        const QRectF label(rect.center().x() + card.edgeLabelOffset, rect.bottom() + 3, 1,
                           kEdgeLabelHeight);
        text(card.edgeLabel, label, TextStyle::RowText, theme().muted, Qt::AlignLeft);
    }

    void paintValue(const Card& card, const QRectF& rect) {
        const bool isStub = card.kind == CardKind::Stub;
        const bool isUndefined = card.kind == CardKind::Undefined;
        const QColor outline = isUndefined ? theme().error : theme().faint;
        painter_.setPen(QPen(outline, 1, isStub || isUndefined ? Qt::DashLine : Qt::SolidLine));
        painter_.setBrush(isStub ? theme().canvas : theme().hover);
        painter_.drawRoundedRect(rect, rect.height() / 2, rect.height() / 2);
        text(card.title, rect, isStub ? TextStyle::RowText : TextStyle::Title,
             isStub ? theme().muted : theme().text, Qt::AlignHCenter);
    }

    void paintOperator(const Card& card, const QRectF& rect) {
        const QColor colour = colourOf(card);
        painter_.setPen(QPen(colour, 1));
        painter_.setBrush(card.rowCount > 0 ? theme().surface : colour);
        painter_.drawRoundedRect(rect, kRadius, kRadius);
        const QRectF title(rect.topLeft(), QSizeF(rect.width(), kTitleHeight));
        if (card.rowCount == 0) {
            text(card.title, title, TextStyle::Title, Qt::white, Qt::AlignHCenter);
            return;
        }
        painter_.setBrush(colour);
        painter_.drawRoundedRect(title, kRadius, kRadius);
        painter_.drawRect(title.adjusted(0, kRadius, 0, 0));
        text(card.title, title.translated(kSidePadding, 0), TextStyle::Title, Qt::white,
             Qt::AlignLeft);

        QRectF line(rect.left() + kSidePadding, title.bottom() + kRowPadding,
                    rect.width() - 2 * kSidePadding, kRowHeight);
        for (const CardRow& row : scene_.rowsOf(card)) {
            if (row.tensor != kNone && row.tensor == highlight_.tensor) {
                painter_.fillRect(line.adjusted(1 - kSidePadding, 0, kSidePadding - 1, 0),
                                  theme().selection);
            }
            text(row.label, line, TextStyle::RowLabel, theme().text, Qt::AlignLeft);
            text(row.text, line.translated(card.labelColumn, 0), TextStyle::RowText,
                 row.isUnreadable ? theme().error : theme().muted, Qt::AlignLeft);
            line.translate(0, kRowHeight);
        }
    }

    void text(const std::string& words, const QRectF& rect, TextStyle style, const QColor& colour,
              Qt::Alignment alignment) {
        if (words.empty() || camera_.zoom < kSmallestZoomForText) return;
        const QFont& font = cardFonts()[style];
        const double x = alignment == Qt::AlignHCenter
                             ? rect.center().x() - cardFonts().textWidth(words, style) / 2
                             : rect.left();
        constexpr double kHalfCapital = 0.36;
        const double baseline = std::round(rect.center().y() + kHalfCapital * font.pixelSize());
        painter_.setFont(font);
        painter_.setPen(colour);
        painter_.drawText(QPointF(x, baseline - 0.5), toQt(words));
    }

    QPainter& painter_;
    const Scene& scene_;
    const Camera& camera_;
    Box area_;
    const Highlight& highlight_;
};

}  // namespace

QPainterPath edgePath(const Scene& scene, int edge, const Box& area) {
    const std::span<const Point> route = scene.layout.route(edge);
    const auto local = [&](double x, double y) { return QPointF(x - area.left, y - area.top); };
    QPainterPath path;
    for (std::size_t i = 1; i < route.size(); ++i) {
        const Point from = route[i - 1];
        Point to = route[i];
        // The line ends where its arrowhead begins.
        if (i + 1 == route.size()) to.y -= kArrowLength - 1;
        if (to.y < area.top || from.y > area.bottom) continue;
        if (from.x == to.x) {
            if (path.elementCount() == 0)
                path.moveTo(local(from.x, std::max(from.y, area.top - 1)));
            path.lineTo(local(to.x, std::min(to.y, area.bottom + 1)));
        } else {
            const double middle = (from.y + to.y) / 2;
            if (path.elementCount() == 0) path.moveTo(local(from.x, from.y));
            path.cubicTo(local(from.x, middle + 4), local(to.x, middle - 4), local(to.x, to.y));
        }
    }
    return path;
}

void paintScene(QPainter& painter, const Scene& scene, const Camera& camera, QSizeF size,
                const Highlight& highlight) {
    painter.save();
    ScenePainter scenePainter(painter, scene, camera, size, highlight);
    if (camera.zoom < kSmallestZoomForShapes) {
        scenePainter.paintFromAfar();
    } else {
        scenePainter.paintInDetail();
    }
    painter.restore();
}

}  // namespace onnxscope::ui
