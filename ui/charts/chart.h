#pragma once

// Slow to compile, and under the GPL: only ui/charts includes it.

#include <qcustomplot.h>

namespace onnxscope::ui {

/// A plot in the theme's colours. It says at once what is under the cursor.
class Chart : public QCustomPlot {
    Q_OBJECT

public:
    /// Plain text with the exact values; empty if there is nothing.
    virtual QString describeAt(QPoint pixel) const = 0;

protected:
    static constexpr int kHeaderHeight = 34;
    static constexpr int kAxisHeight = 26;

    explicit Chart(const QString& accessibleName);

    /// Builds the plot from the data and the theme.
    virtual void rebuild() = 0;
    /// Text that keeps to fixed places, so that it cannot collide. Drawn over the plot.
    virtual void paintLabels(QPainter& painter) = 0;

    /// Rebuilds, and draws soon.
    void refresh();
    void style(QCPAxis& axis, bool hasGrid) const;
    QFont strongFont() const;
    /// Cut in the middle if it does not fit.
    static void drawLabel(QPainter& painter, const QRectF& box, const QString& text,
                          const QColor& colour, Qt::Alignment alignment = Qt::AlignLeft);
    void drawTitle(QPainter& painter, const QString& title) const;
    /// For a chart with nothing to show.
    void drawHint(QPainter& painter, const QString& hint) const;

    void mouseMoveEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    class LabelLayer;
};

/// Round values in one unit: "0", "0.5 s", "1 s" or "0", "200 ms".
QSharedPointer<QCPAxisTicker> durationTicker();
/// To the microsecond.
QString exactSeconds(double seconds);

}  // namespace onnxscope::ui
