#include "ui/run/tile_view.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include "core/model/elements.h"
#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

TileView::TileView(const QString& accessibleName) {
    setAccessibleName(accessibleName);
    setMouseTracking(true);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void TileView::showImages(std::vector<TileImage> images, const QString& planeName) {
    images_ = std::move(images);
    planeName_ = planeName;
    update();
}

std::vector<QRect> TileView::places() const {
    if (images_.empty()) return {};
    const int count = static_cast<int>(images_.size());
    // A sliver is drawn thicker than it is.
    constexpr int kMostOblong = 16;
    QSize own = images_[0].image.size();
    own = own.expandedTo({own.height() / kMostOblong, own.width() / kMostOblong});
    QSize best(1, 1);
    int columns = 1;
    for (int tried = 1; tried <= count; ++tried) {
        const int rows = (count + tried - 1) / tried;
        const QSize room((width() + kSpaceS) / tried - kSpaceS,
                         (height() + kSpaceS) / rows - kSpaceS);
        if (const QSize fitted = own.scaled(room, Qt::KeepAspectRatio);
            fitted.width() > best.width()) {
            best = fitted;
            columns = tried;
        }
    }
    const QSize step = best + QSize(kSpaceS, kSpaceS);
    const int left = (width() + kSpaceS - columns * step.width()) / 2;
    std::vector<QRect> all(count);
    for (int i = 0; i < count; ++i)
        all[i] = {QPoint(left + i % columns * step.width(), i / columns * step.height()), best};
    return all;
}

void TileView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    const std::vector<QRect> all = places();
    for (std::size_t i = 0; i < all.size(); ++i) {
        const QImage& image = images_[i].image;
        const QSize pixels = all[i].size() * devicePixelRatio();
        // Enlarged cells stay square, so that they can be told apart.
        painter.drawImage(
            all[i], image.width() > pixels.width()
                        ? image.scaled(pixels, Qt::IgnoreAspectRatio, Qt::SmoothTransformation)
                        : image);
        painter.setPen(theme().border);
        painter.drawRect(all[i].adjusted(0, 0, -1, -1));
        const QString number = QString::number(images_[i].tiles[0].plane);
        const QRect tag(all[i].topLeft(), fontMetrics().size(0, number) + QSize(kSpaceM, 0));
        if (planeName_.isEmpty() || all[i].height() < 2 * tag.height()) continue;
        painter.fillRect(tag, QColor(0, 0, 0, 140));
        painter.setPen(Qt::white);
        painter.drawText(tag, Qt::AlignCenter, number);
    }
}

TileView::Spot TileView::spotAt(QPoint pixel) const {
    const std::vector<QRect> all = places();
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (!all[i].contains(pixel)) continue;
        const PlaneTile& tile = images_[i].tiles[0];
        return {&images_[i], (pixel.y() - all[i].top()) * tile.height / all[i].height(),
                (pixel.x() - all[i].left()) * tile.width / all[i].width()};
    }
    return {};
}

void TileView::mouseMoveEvent(QMouseEvent* event) {
    const auto [image, row, column] = spotAt(event->position().toPoint());
    if (image == nullptr) return QToolTip::hideText();
    const PlaneTile& first = image->tiles[0];
    QStringList numbers;
    for (const PlaneTile& tile : image->tiles) {
        const float cell = tile.cells[row * tile.width + column];
        numbers << (std::isnan(cell) ? tr("not finite") : toQt(formatNumber(cell)));
    }
    QStringList lines{tr("Row %1, column %2: %3")
                          .arg(row * first.step)
                          .arg(column * first.step)
                          .arg(numbers.join(", "))};
    if (first.step > 1) lines << tr("It stands for %1×%1 elements.").arg(first.step);
    if (!planeName_.isEmpty())
        lines.prepend(tr("%1 %2, from %3 to %4")
                          .arg(planeName_)
                          .arg(first.plane)
                          .arg(toQt(formatNumber(first.low)), toQt(formatNumber(first.high))));
    QToolTip::showText(event->globalPosition().toPoint(), plainToolTip(lines.join('\n')), this);
}

void TileView::mousePressEvent(QMouseEvent* event) {
    const auto [image, row, column] = spotAt(event->position().toPoint());
    if (image == nullptr || event->button() != Qt::LeftButton) return;
    const PlaneTile& tile = image->tiles[0];
    emit elementChosen(tile.plane, row * tile.step, column * tile.step);
}

}  // namespace onnxscope::ui
