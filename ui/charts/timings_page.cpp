#include "ui/charts/timings_page.h"

#include <QBoxLayout>
#include <QLabel>
#include <QScrollArea>

#include "core/base/text.h"
#include "core/base/units.h"
#include "ui/charts/timing_chart.h"
#include "ui/theme/theme.h"
#include "ui/widgets/message_page.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

TimingsPage::TimingsPage(QWidget* parent) : QStackedWidget(parent) {
    auto* empty = new MessagePage(icon("timings", &Theme::faint));
    empty->setText(tr("No saves yet"),
                   tr("Split or merge a model, and a bar here shows where its time went."));
    addWidget(empty);
}

void TimingsPage::addSave(const SaveSummary& summary, const SaveOptions& options) {
    if (chart_ == nullptr) createChart();
    const QString detail =
        toQt(cat(formatBytes(summary.totalBytes()), " · ", countOf(summary.files.size(), "file"),
                 " · ", countOf(summary.threads, "thread"), " · "));
    chart_->add({shownName(summary.files[0].path),
                 detail + (options.flush ? tr("flushed") : tr("not flushed")), summary.seconds});
}

void TimingsPage::createChart() {
    chart_ = new TimingChart;
    auto* content = new QFrame;
    content->setProperty("role", "surface");
    auto* column = new QVBoxLayout(content);
    column->setContentsMargins(kSpaceXL, kSpaceXL, kSpaceXL, kSpaceXL);
    column->addWidget(plainLabel(tr("Save timings"), "title"));
    column->addWidget(messageLabel(
        tr("Point at a bar for its phases. A save that is not flushed leaves the disk's "
           "work for later, so compare it only with its like."),
        "muted"));
    column->addWidget(chart_);
    column->addStretch();

    auto* scroller = new QScrollArea;
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setWidgetResizable(true);
    scroller->setWidget(content);
    setCurrentIndex(addWidget(scroller));
}

}  // namespace onnxscope::ui
