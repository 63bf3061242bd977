#pragma once

#include <QWidget>

#include "ui/run/tile_images.h"

namespace onnxscope::ui {

/// Images of one size, as large as they fit in a grid. It says what is under the cursor.
class TileView : public QWidget {
    Q_OBJECT

public:
    explicit TileView(const QString& accessibleName);

    /// `planeName` is such as "Channel". Without one, the images are not numbered.
    void showImages(std::vector<TileImage> images, const QString& planeName = {});
    const std::vector<TileImage>& images() const { return images_; }

signals:
    void elementChosen(std::uint64_t plane, std::uint64_t row, std::uint64_t column);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    struct Spot {
        const TileImage* image = nullptr;
        std::uint64_t row = 0;
        std::uint64_t column = 0;
    };

    std::vector<QRect> places() const;
    /// By its cells.
    Spot spotAt(QPoint pixel) const;

    std::vector<TileImage> images_;
    QString planeName_;
};

}  // namespace onnxscope::ui
