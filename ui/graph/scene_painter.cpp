#include "ui/graph/scene_painter.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <QPainter>

#include "ui/graph/card_fonts.h"
#include "ui/graph/card_painter.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

constexpr double kArrowLength = 6.5;
constexpr double kMinZoomForText = 0.4;
constexpr double kMinZoomForShapes = 0.25;
constexpr double kDimOpacity = 0.2;
/// How far a card's shadow, ring or arrowhead reaches beyond its box.
constexpr double kOverhang = 12;

bool endsInArrow(const Scene& scene, int edge) {
    return scene.cards[scene.edges[edge].to].kind != CardKind::Frame;
}

/// Outer ones first. Those that share a few pixels are left out.
std::vector<int> framesIn(const Scene& scene, const Box& area, double grain) {
    std::vector<int> frames;
    scene.frameIndex.query(area, grain, [&](int frame, const Box& box) {
        if (std::min(box.width(), box.height()) >= grain) frames.push_back(frame);
    });
    std::ranges::sort(frames);
    for (int& frame : frames) frame = scene.frames[frame];
    return frames;
}

/// Paints an area of a scene with its corner at the painter's origin, in the scene's units.
class DetailPainter {
public:
    DetailPainter(QPainter& painter, const Scene& scene, const Box& area, const Look& look,
                  bool withText)
        : painter_(painter),
          scene_(scene),
          area_(area),
          look_(look),
          cards_(painter, scene, look, withText) {}

    std::size_t paintFrames() {
        const std::vector<int> frames = framesIn(scene_, area_, 0);
        for (const int card : frames)
            cards_.paintFrame(card, rectOf(card), {0, 0, area_.width(), area_.height()});
        return frames.size();
    }

    std::size_t paintEdges() {
        std::size_t count = 0;
        std::vector<int> highlighted;
        scene_.edgeIndex.query(area_.grown(kOverhang), 0, [&](int edge, const Box&) {
            ++count;
            if (look_.isHighlighted(scene_, scene_.edges[edge])) return highlighted.push_back(edge);
            dim(look_.isDim(scene_, scene_.edges[edge]));
            paintEdge(edge, look_.colours.edge, 1);
        });
        dim(false);
        for (const int edge : highlighted) paintEdge(edge, look_.colours.accent, 2);
        return count;
    }

    std::size_t paintCards() {
        std::size_t count = 0;
        scene_.cardIndex.query(area_.grown(kOverhang), 0, [&](int card, const Box&) {
            ++count;
            dim(look_.isDim(scene_.cards[card]) && !look_.isHighlighted(card));
            cards_.paintCard(card, rectOf(card));
        });
        dim(false);
        return count;
    }

private:
    void dim(bool isDim) {
        if (look_.dimming) painter_.setOpacity(isDim ? kDimOpacity : 1);
    }

    QRectF rectOf(int card) const {
        const Box& box = scene_.layout.boxes[card];
        return {box.left - area_.left, box.top - area_.top, box.width(), box.height()};
    }

    void paintEdge(int edge, QColor colour, double width) {
        const QPainterPath path = edgePath(scene_, edge, area_);
        const bool isGap = scene_.isGap(edge);
        if (isGap) colour = look_.colours.error;
        if (!path.isEmpty())
            painter_.strokePath(path, QPen(colour, isGap ? 2 : width,
                                           isGap ? Qt::DotLine : Qt::SolidLine, Qt::FlatCap));
        const Point end = scene_.layout.route(edge).back();
        if (!endsInArrow(scene_, edge) || !Box::around(end, kArrowLength).touches(area_)) return;
        const QPointF tip(end.x - area_.left, end.y - area_.top);
        const auto wing = [&](double side) {
            const QPointF back(side, -kArrowLength);
            return tip + (scene_.horizontal ? back.transposed() : back);
        };
        const std::array arrow{tip, wing(-3.2), wing(3.2)};
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(colour);
        painter_.drawConvexPolygon(arrow.data(), arrow.size());
        if (const EdgeMark* mark = scene_.markOf(edge)) {
            const Point place = scene_.placeOf(*mark);
            cards_.paintMark(*mark, {place.x - area_.left, place.y - area_.top});
        }
    }

    QPainter& painter_;
    const Scene& scene_;
    Box area_;
    const Look& look_;
    CardPainter cards_;
};

/// Boxes and hairlines in pixels, with whatever shares a few of them drawn as one mark.
class DistantPainter {
public:
    DistantPainter(QPainter& painter, const Scene& scene, const Camera& camera, QSizeF size,
                   const Look& look)
        : painter_(painter),
          scene_(scene),
          camera_(camera),
          view_(QPointF(-2, -2), size + QSizeF(4, 4)),
          area_(camera.area(size)),
          grain_(3 / camera.zoom),
          look_(look) {}

    std::size_t paint() {
        const CardPainter cards(painter_, scene_, look_, false);
        painter_.setPen(QPen(look_.colours.border, 0));
        for (const int card : framesIn(scene_, area_, 2 * grain_)) {
            painter_.setBrush(cards.fillOfFrame(scene_.cards[card]));
            painter_.drawRect(pixelsOf(scene_.layout.boxes[card], 1).toRect());
            ++count_;
        }
        paintEdges();
        scene_.cardIndex.query(area_, grain_, [&](int index, const Box& joint) {
            const Card& card = scene_.cards[index];
            QColor colour = look_.colourOf(scene_, card);
            if (look_.isDim(card)) colour.setAlphaF(static_cast<float>(kDimOpacity));
            painter_.fillRect(pixelsOf(isGrain(joint) ? joint : scene_.layout.boxes[index], 1),
                              colour);
            ++count_;
        });
        paintHighlightedCards();
        return count_;
    }

    /// Names frames in the margin before them, where there is room, in a size that can be read.
    void nameFrames() {
        constexpr double kLineHeight = 16;
        if (scene_.horizontal) return;
        painter_.setFont(cardFonts()[TextStyle::RowLabel]);
        painter_.setPen(look_.colours.muted);
        std::vector<QRectF> taken;
        for (const int card : framesIn(scene_, area_, 2 * grain_)) {
            const QRectF frame = pixelsOf(scene_.layout.boxes[card], 1);
            if (frame.height() < 1.5 * kLineHeight) continue;
            const std::string& title = scene_.cards[card].title;
            const double width = cardFonts().textWidth(title, TextStyle::RowLabel) + kSpaceM;
            QRectF label(frame.left() - width, frame.top(), width, kLineHeight);
            const auto meets = [&label](const QRectF& other) { return other.intersects(label); };
            while (std::ranges::any_of(taken, meets)) label.translate(0, kLineHeight);
            const Point corner = camera_.toScene(label.topLeft());
            bool coversACard = false;
            scene_.cardIndex.query({corner.x, corner.y, corner.x + width / camera_.zoom,
                                    corner.y + kLineHeight / camera_.zoom},
                                   grain_, [&](int, const Box&) { coversACard = true; });
            if (coversACard || label.bottom() > frame.bottom()) continue;
            painter_.drawText(label, Qt::AlignVCenter | Qt::TextDontClip, toQt(title));
            taken.push_back(label);
        }
    }

    /// A ring and an exclamation mark, of one size at any zoom.
    void markBrokenCards() {
        constexpr double kBadge = 8;
        painter_.save();
        painter_.setRenderHint(QPainter::Antialiasing);
        for (const int card : look_.brokenCards) {
            if (!scene_.layout.boxes[card].touches(area_)) continue;
            const QRectF rect = pixelsOf(scene_.layout.boxes[card], 2).adjusted(-2, -2, 3, 3);
            painter_.setPen(QPen(look_.colours.error, 2));
            painter_.setBrush(Qt::NoBrush);
            painter_.drawRoundedRect(rect, kBadge, kBadge);
            painter_.setBrush(look_.colours.error);
            const QPointF centre = rect.topRight();
            painter_.drawEllipse(centre, kBadge - 1, kBadge - 1);
            painter_.setPen(QPen(look_.colours.canvas, 2, Qt::SolidLine, Qt::RoundCap));
            painter_.drawLine(centre - QPointF(0, 4), centre + QPointF(0, 0.5));
            painter_.drawPoint(centre + QPointF(0, 4));
        }
        painter_.restore();
    }

private:
    bool isGrain(const Box& box) const { return box.height() < grain_ && box.width() < grain_; }

    QRectF pixelsOf(const Box& box, double least) const {
        QRectF rect(0, 0, std::max(least, box.width() * camera_.zoom),
                    std::max(least, box.height() * camera_.zoom));
        rect.moveCenter(camera_.toPixel(box.centre()));
        return rect & view_;
    }

    void paintEdges() {
        QList<QLineF> lines;
        scene_.edgeIndex.query(area_, grain_, [&](int edge, const Box& box) {
            if (isGrain(box) || look_.isDim(scene_, scene_.edges[edge])) return;
            const std::span<const Point> route = scene_.layout.route(edge);
            for (std::size_t from = 0, to = 1; to < route.size(); ++to) {
                const Box step = Box::around(route[from]).united(Box::around(route[to]));
                if (isGrain(step) && to + 1 < route.size()) continue;
                if (step.touches(area_))
                    lines.append({camera_.toPixel(route[from]), camera_.toPixel(route[to])});
                from = to;
            }
        });
        painter_.setPen(QPen(look_.colours.faint, 0));
        painter_.drawLines(lines);
        count_ += lines.size();
    }

    void paintHighlightedCards() {
        QRect last;
        painter_.setPen(QPen(look_.colours.accent, 2));
        for (const int card : look_.highlightedCards) {
            if (!scene_.layout.boxes[card].touches(area_)) continue;
            const QRect mark = pixelsOf(scene_.layout.boxes[card], 5).toRect();
            if (std::exchange(last, mark) == mark) continue;
            painter_.setBrush(scene_.cards[card].kind == CardKind::Frame ? QBrush()
                                                                         : look_.colours.accent);
            painter_.drawRect(mark);
        }
    }

    QPainter& painter_;
    const Scene& scene_;
    const Camera& camera_;
    QRectF view_;
    Box area_;
    double grain_;
    const Look& look_;
    std::size_t count_ = 0;
};

}  // namespace

QPainterPath edgePath(const Scene& scene, int edge, const Box& sceneArea) {
    // Worked out for a flow downwards.
    const auto oriented = [&scene](const auto& shape) {
        return scene.horizontal ? shape.transposed() : shape;
    };
    const std::span<const Point> route = scene.layout.route(edge);
    const Box area = oriented(sceneArea);
    const auto local = [&](double x, double y) {
        return oriented(QPointF(x - area.left, y - area.top));
    };
    QPainterPath path;
    for (std::size_t i = 1; i < route.size(); ++i) {
        const Point from = oriented(route[i - 1]);
        Point to = oriented(route[i]);
        // The line ends where its arrowhead begins.
        if (i + 1 == route.size() && endsInArrow(scene, edge)) to.y -= kArrowLength - 1;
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

std::size_t paintScene(QPainter& painter, const Scene& scene, const Camera& camera, QSizeF size,
                       const Look& look) {
    std::size_t count = 0;
    DistantPainter distant(painter, scene, camera, size, look);
    painter.save();
    if (camera.zoom < kMinZoomForShapes) {
        count = distant.paint();
    } else {
        painter.setRenderHint(QPainter::Antialiasing);
        // Half a pixel puts lines of whole width on the pixel grid.
        painter.translate(0.5, 0.5);
        painter.scale(camera.zoom, camera.zoom);
        DetailPainter detail(painter, scene, camera.area(size), look,
                             camera.zoom >= kMinZoomForText);
        count += detail.paintFrames();
        count += detail.paintEdges();
        count += detail.paintCards();
    }
    painter.restore();
    if (camera.zoom < kMinZoomForText) distant.nameFrames();
    distant.markBrokenCards();
    return count;
}

void paintWholeScene(QPainter& painter, const Scene& scene, const Box& area, const Look& look,
                     const Job& job) {
    // An SVG has six digits for a number, so things are placed relative to strips with round
    // offsets.
    constexpr std::uint64_t kStrip = 10'000;
    painter.setRenderHint(QPainter::Antialiasing);
    DetailPainter(painter, scene, area, look, true).paintFrames();
    const auto length = static_cast<std::uint64_t>(scene.horizontal ? area.width() : area.height());
    ProgressMeter meter(job, Phase::Write, 2 * length);
    for (const auto paint : {&DetailPainter::paintEdges, &DetailPainter::paintCards}) {
        for (std::uint64_t done = 0; done < length; done += kStrip) {
            const auto offset = static_cast<double>(done);
            Box strip = scene.horizontal ? area.transposed() : area;
            strip.top += offset;
            strip.bottom = std::min(strip.bottom, strip.top + kStrip);
            painter.save();
            painter.translate(scene.horizontal ? QPointF(offset, 0) : QPointF(0, offset));
            DetailPainter detail(painter, scene, scene.horizontal ? strip.transposed() : strip,
                                 look, true);
            (detail.*paint)();
            painter.restore();
            meter.advance(static_cast<std::uint64_t>(strip.height()));
        }
    }
}

}  // namespace onnxscope::ui
