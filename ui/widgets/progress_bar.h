#pragma once

#include <QProgressBar>

#include "core/base/job.h"

namespace onnxscope::ui {

class ProgressBar : public QProgressBar {
public:
    ProgressBar() {
        setTextVisible(false);
        setFixedWidth(260);
        setProgress({});
    }

    /// Work without a measure shows as busy, never as an invented share.
    void setProgress(const Progress& progress) {
        constexpr int kSteps = 1000;
        setRange(0, progress.total == 0 ? 0 : kSteps);
        if (progress.total == 0) return;
        const double share =
            static_cast<double>(progress.done) / static_cast<double>(progress.total);
        setValue(static_cast<int>(share * kSteps));
    }
};

}  // namespace onnxscope::ui
