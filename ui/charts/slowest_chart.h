#pragma once

#include "core/run/profile.h"
#include "ui/charts/chart.h"

namespace onnxscope::ui {

/// A bar for as many of the slowest nodes, operators or modules as fit, and for each profile.
class SlowestChart : public Chart {
    Q_OBJECT

public:
    SlowestChart();

    void showProfiles(const std::vector<Profile>& profiles, Breakdown::Level level,
                      std::span<const PairedRow> rows);
    QString describeAt(QPoint pixel) const override;

signals:
    void nodeChosen(onnxscope::NodeId node);

protected:
    void rebuild() override;
    void paintLabels(QPainter& painter) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    std::size_t shownCount() const;
    const PairedRow* rowAt(QPoint pixel) const;

    QString title_;
    QStringList labels_;
    std::vector<PairedRow> rows_;
};

}  // namespace onnxscope::ui
