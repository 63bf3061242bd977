#include "ui/graph/card_painter.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <QPainter>

#include "ui/graph/card_fonts.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

using namespace card_metrics;

constexpr double kRadius = 6;

QColor textColourOn(const QColor& background) {
    return qGray(background.rgb()) < 140 ? QColor(Qt::white) : QColor(0x1b1f27);
}

}  // namespace

double titleShift(const Scene& scene, const Card& frame, double width, double hidden) {
    if (!scene.horizontal) return 0;  // There it would run into the edges that come in.
    const TextWidth& textWidth = cardFonts().textWidth;
    const double title =
        textWidth(frame.title, TextStyle::RowLabel) + textWidth(frame.caption, TextStyle::RowText);
    return std::max(0.0, std::min(hidden, width - title - kToggleWidth - 2 * kSidePadding));
}

void CardPainter::paintCard(int index, const QRectF& rect) {
    const Card& card = scene_.cards[index];
    const bool isStack = card.kind == CardKind::Group &&
                         scene_.graph->hierarchy.groups[card.group].kind == GroupKind::Stack;
    if (look_.isHighlighted(index)) {
        const double stack = isStack ? 6 : 0;
        painter_.setPen(QPen(colours_.accent, 2));
        painter_.setBrush(colours_.selection);
        painter_.drawRoundedRect(rect.adjusted(-3.5, -3.5, 3.5 + stack, 3.5 + stack), kRadius + 3,
                                 kRadius + 3);
    }
    for (double shift = isStack ? 6 : 0; shift > 0; shift -= 3) {
        painter_.setPen(QPen(colours_.faint, 1));
        painter_.setBrush(colours_.surface);
        painter_.drawRoundedRect(rect.translated(shift, shift), kRadius, kRadius);
    }
    if (card.value != kNone) {
        paintValue(card, rect);
    } else {
        paintBlock(card, rect);
        if (look_.overlay) paintAmount(look_.overlay->ofCard[index].text, rect);
    }
    const double gap = isStack ? 9 : 3;
    const double half = kEdgeLabelHeight / 2;
    text(card.edgeLabel,
         scene_.horizontal
             ? QPointF(rect.right() + gap + 2, rect.center().y() + card.edgeLabelOffset + half)
             : QPointF(rect.center().x() + card.edgeLabelOffset, rect.bottom() + gap + half),
         TextStyle::RowText, colours_.muted);
}

void CardPainter::paintValue(const Card& card, const QRectF& rect) {
    const bool isStub = card.kind == CardKind::Stub;
    const bool isSolid = card.kind == CardKind::Input || card.kind == CardKind::Output;
    painter_.setPen(QPen(card.kind == CardKind::Undefined ? colours_.error : colours_.faint, 1,
                         isSolid ? Qt::SolidLine : Qt::DashLine));
    painter_.setBrush(isStub ? colours_.canvas : colours_.hover);
    painter_.drawRoundedRect(rect, rect.height() / 2, rect.height() / 2);
    const TextStyle style = isStub ? TextStyle::RowText : TextStyle::Title;
    paintTitle(card, rect.center() - QPointF(titleWidth(card, style) / 2, 0), style,
               isStub ? colours_.muted : colours_.text);
}

void CardPainter::paintBlock(const Card& card, const QRectF& rect) {
    const bool isGroup = card.kind == CardKind::Group;
    const QColor colour = look_.colourOf(scene_, card);
    const QRectF title(rect.topLeft(), QSizeF(rect.width(), kTitleHeight));
    painter_.setPen(Qt::NoPen);
    if (card.rowCount > 0) {
        painter_.setBrush(colours_.surface);
        painter_.drawRoundedRect(rect, kRadius, kRadius);
        painter_.fillRect(title.adjusted(0, kRadius, 0, 0), colour);
    }
    painter_.setBrush(colour);
    painter_.drawRoundedRect(title, kRadius, kRadius);
    paintRows(card, rect);
    // Beside a time, the share of the weights would be read as one of the time.
    const std::string share =
        look_.overlay && look_.overlay->isMeasured ? "" : scene_.shareOf(card);
    if (!share.empty() && card.rowCount > 0) paintShareBar(card, rect);
    const bool isPale = look_.overlay || colour == colours_.group || colour == colours_.hover;
    painter_.setPen(QPen(isPale ? colours_.faint : colour, 1));
    painter_.setBrush(Qt::NoBrush);
    painter_.drawRoundedRect(rect, kRadius, kRadius);

    double left = isGroup ? kToggleWidth : kSidePadding;
    if (card.rowCount == 0 && !isGroup && share.empty())
        left = (rect.width() - titleWidth(card, TextStyle::Title)) / 2;
    const QColor ink = textColourOn(colour);
    paintTitle(card, {rect.left() + left, title.center().y()}, TextStyle::Title, ink);
    text(share,
         {rect.right() - kSidePadding - cardFonts().textWidth(share, TextStyle::RowLabel),
          title.center().y() + 1},
         TextStyle::RowLabel, ink);
    if (isGroup) paintToggle(rect.topLeft(), false, ink);
}

/// Along the bottom, as long as the card's share of the weights.
void CardPainter::paintShareBar(const Card& card, const QRectF& rect) {
    constexpr double kThickness = 3;
    const double share = std::min(
        1.0, static_cast<double>(card.weightBytes) / static_cast<double>(scene_.weightBytes));
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(colours_.accent);
    painter_.drawRect(QRectF(rect.left() + kRadius, rect.bottom() - kThickness,
                             share * (rect.width() - 2 * kRadius), kThickness));
}

/// Astride the top right corner, clear of the edges that arrive in the middle.
void CardPainter::paintAmount(const std::string& words, const QRectF& rect) {
    if (words.empty() || !withText_) return;
    const double width = cardFonts().textWidth(words, TextStyle::RowText) + kSidePadding;
    const QRectF badge(std::max(rect.center().x() + kSidePadding, rect.right() - width + kRadius),
                       rect.top() - kEdgeLabelHeight + 3, width, kEdgeLabelHeight + 1);
    painter_.setPen(QPen(colours_.faint, 1));
    painter_.setBrush(colours_.surface);
    painter_.drawRoundedRect(badge, kRadius, kRadius);
    text(words, {badge.left() + kSidePadding / 2, badge.center().y()}, TextStyle::RowText,
         colours_.text);
}

void CardPainter::paintMark(const EdgeMark& mark, QPointF place) {
    constexpr double kReach = 4;
    const QColor colour = mark.node == look_.highlightedNode ? colours_.accent : colours_.warning;
    const std::array diamond{place + QPointF(0, -kReach), place + QPointF(kReach, 0),
                             place + QPointF(0, kReach), place + QPointF(-kReach, 0)};
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(colour);
    painter_.drawConvexPolygon(diamond.data(), diamond.size());
    const double width = cardFonts().textWidth(mark.text, TextStyle::RowText);
    text(mark.text,
         place - (scene_.horizontal ? QPointF(width - kReach, 3 * kReach)
                                    : QPointF(width + 2 * kReach, 0)),
         TextStyle::RowText, colour);
}

void CardPainter::paintRows(const Card& card, const QRectF& rect) {
    QRectF line(rect.left(), rect.top() + kTitleHeight + kRowPadding, rect.width(), kRowHeight);
    for (const CardRow& row : scene_.rowsOf(card)) {
        if ((row.tensor != kNone && row.tensor == look_.highlightedTensor) ||
            (row.node != kNone && row.node == look_.highlightedNode))
            painter_.fillRect(line, colours_.selection);
        const QPointF start(line.left() + kSidePadding, line.center().y());
        const QColor& plain = row.scope != kNone             ? colours_.accent
                              : card.kind == CardKind::Group ? colours_.text
                                                             : colours_.muted;
        text(row.label, start, TextStyle::RowLabel, colours_.text);
        text(row.text, start + QPointF(card.labelColumn, 0), TextStyle::RowText,
             row.isUnreadable ? colours_.error : plain);
        line.translate(0, kRowHeight);
    }
}

QColor CardPainter::fillOfFrame(const Card& card) const {
    bool isOdd = false;
    for (int group = card.group; group > 0; group = scene_.graph->hierarchy.groups[group].parent)
        isOdd = !isOdd;
    return isOdd ? colours_.frame : colours_.canvas;
}

void CardPainter::paintFrame(int index, const QRectF& rect, const QRectF& visible) {
    constexpr double kClipMargin = 3 * kRadius;
    const Card& card = scene_.cards[index];
    painter_.setPen(look_.isHighlighted(index) ? QPen(colours_.accent, 2)
                                               : QPen(colours_.control, 1));
    painter_.setBrush(fillOfFrame(card));
    painter_.drawRoundedRect(
        rect & visible.adjusted(-kClipMargin, -kClipMargin, kClipMargin, kClipMargin), kRadius + 2,
        kRadius + 2);
    if (rect.top() + kTitleHeight < visible.top()) return;
    const QPointF corner =
        rect.topLeft() +
        QPointF(titleShift(scene_, card, rect.width(), visible.left() - rect.left()), 0);
    paintToggle(corner, true, colours_.muted);
    paintTitle(card, corner + QPointF(kToggleWidth, kTitleHeight / 2), TextStyle::RowLabel,
               colours_.muted);
}

void CardPainter::paintToggle(QPointF corner, bool isOpen, const QColor& colour) {
    if (!withText_) return;
    constexpr double kArm = 3;
    const QPointF middle = corner + QPointF(kToggleWidth / 2 + 1, kTitleHeight / 2);
    painter_.setPen(QPen(colour, 1));
    painter_.setBrush(Qt::NoBrush);
    painter_.drawRoundedRect(QRectF(middle - QPointF(6, 6), QSizeF(12, 12)), 3, 3);
    painter_.drawLine(middle - QPointF(kArm, 0), middle + QPointF(kArm, 0));
    if (!isOpen) painter_.drawLine(middle - QPointF(0, kArm), middle + QPointF(0, kArm));
}

double CardPainter::titleWidth(const Card& card, TextStyle style) const {
    const TextWidth& width = cardFonts().textWidth;
    return width(card.title, style) +
           (card.caption.empty() ? 0 : kColumnGap + width(card.caption, TextStyle::RowText));
}

void CardPainter::paintTitle(const Card& card, QPointF start, TextStyle style,
                             const QColor& colour) {
    text(card.title, start, style, colour);
    if (card.caption.empty()) return;
    QColor lighter = colour;
    lighter.setAlphaF(0.8F);
    const double drop = style == TextStyle::Title ? 1 : 0;
    text(card.caption, start + QPointF(cardFonts().textWidth(card.title, style) + kColumnGap, drop),
         TextStyle::RowText, lighter);
}

void CardPainter::text(const std::string& words, QPointF start, TextStyle style,
                       const QColor& colour) {
    if (words.empty() || !withText_) return;
    constexpr double kHalfCapital = 0.36;
    const QFont& font = cardFonts()[style];
    painter_.setFont(font);
    painter_.setPen(colour);
    painter_.drawText(
        QPointF(start.x(), start.y() + std::round(kHalfCapital * font.pixelSize()) - 0.5),
        toQt(words));
}

}  // namespace onnxscope::ui
