#pragma once

#include <QStackedWidget>

#include "ui/diff/diff_result.h"
#include "ui/jobs/job_runner.h"

namespace onnxscope::ui {

class MessagePage;

/// Compares two models in the background, and then shows both graphs above what differs. The result
/// is of the models as they were at that moment.
class DiffPage : public QStackedWidget {
    Q_OBJECT

public:
    explicit DiffPage(DiffRequest request);

    /// For its tab: "a.onnx → b.onnx". Printable.
    QString title() const;

private:
    void start();
    QWidget* createViews(const DiffResultPtr& result);

    DiffRequest request_;
    MessagePage* message_;
    JobRunner runner_;
};

}  // namespace onnxscope::ui
