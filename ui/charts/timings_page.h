#pragma once

#include <QStackedWidget>

#include "core/io/save.h"

namespace onnxscope::ui {

class TimingChart;

/// The saves made since the window opened.
class TimingsPage : public QStackedWidget {
    Q_OBJECT

public:
    explicit TimingsPage(QWidget* parent);

    void addSave(const SaveSummary& summary, const SaveOptions& options);

private:
    void createChart();

    /// Made with the first save, to keep it out of start-up.
    TimingChart* chart_ = nullptr;
};

}  // namespace onnxscope::ui
