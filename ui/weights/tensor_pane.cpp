#include "ui/weights/tensor_pane.h"

#include <QBoxLayout>
#include <QLabel>
#include <QLocale>
#include <QMenu>
#include <QStyle>
#include <QTabWidget>
#include <QToolButton>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/tensor_export.h"
#include "core/model/elements.h"
#include "ui/charts/tensor_charts.h"
#include "ui/jobs/task_bar.h"
#include "ui/theme/theme.h"
#include "ui/weights/value_grid.h"
#include "ui/widgets/export_dialog.h"
#include "ui/widgets/message_page.h"
#include "ui/widgets/plain_text.h"
#include "ui/widgets/progress_bar.h"

namespace onnxscope::ui {
namespace {

constexpr int kFiguresWidth = 236;

}  // namespace

TensorPane::TensorPane(Document& document)
    : document_(document),
      message_(new MessagePage),
      name_(plainLabel({}, "strong")),
      kind_(messageLabel({}, "muted")),
      controls_(new QVBoxLayout),
      measure_(messageLabel({}, "muted")),
      tabs_(new QTabWidget),
      chartPages_(new QStackedWidget),
      charts_(new TensorCharts),
      grid_(new ValueGrid) {
    auto* content = new QFrame;
    content->setProperty("role", "surface");
    auto* row = new QHBoxLayout(content);
    row->setContentsMargins({});
    row->setSpacing(0);
    row->addWidget(createFigures());
    row->addWidget(createTabs(), 1);
    addWidget(message_);
    addWidget(content);

    connect(&grid_->values(), &ValueModel::failed, this, &TensorPane::showProblem);
    connect(&grid_->values(), &ValueModel::copyFailed, this,
            [this](const Error& error) { document_.report(tr("Nothing was copied."), error); });
    connect(charts_, &TensorCharts::elementChosen, this, &TensorPane::goToElement);
}

QWidget* TensorPane::createFigures() {
    const QStringList titles{tr("Minimum"),
                             tr("Maximum"),
                             tr("Mean"),
                             tr("Std. deviation"),
                             tr("Zeros"),
                             tr("NaN"),
                             tr("Infinities"),
                             tr("float16 overflows"),
                             tr("float16 underflows")};
    auto* panel = new QFrame;
    panel->setProperty("role", "sidebar");
    panel->setFixedWidth(kFiguresWidth);
    auto* grid = new QGridLayout(panel);
    grid->setContentsMargins(kSpaceL, kSpaceM, kSpaceL, kSpaceS);
    grid->setVerticalSpacing(kSpaceS);
    grid->addWidget(name_, 0, 0, 1, 2);
    grid->addWidget(kind_, 1, 0, 1, 2);
    grid->addLayout(controls_, 2, 0, 1, 2);
    grid->setRowMinimumHeight(2, kSpaceS);
    for (int i = 0; i < titles.size(); ++i) {
        figures_[i] = plainLabel();
        figures_[i]->setObjectName(kFigures[i].key);
        figures_[i]->setTextInteractionFlags(Qt::TextSelectableByMouse);
        figures_[i]->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
        // Each line shares out its own room, so that a long figure is not cut for a long title.
        auto* line = new QHBoxLayout;
        line->addWidget(plainLabel(titles[i], "muted"));
        line->addWidget(figures_[i], 1);
        grid->addLayout(line, 3 + i, 0, 1, 2);
    }
    grid->addWidget(measure_, grid->rowCount(), 0, 1, 2);
    grid->setRowStretch(grid->rowCount(), 1);
    return panel;
}

QWidget* TensorPane::createTabs() {
    auto* reading = new MessagePage;
    auto* bar = new ProgressBar;
    reading->setText(tr("Reading the tensor"));
    reading->addControl(bar);
    connect(&scanner_, &JobRunner::progressed, bar, &ProgressBar::setProgress);
    connect(&scanner_, &JobRunner::busyChanged, bar, [bar] { bar->setProgress({}); });
    // A small tensor is read before this would have been seen, so it does not flicker.
    connect(&scanner_, &JobRunner::progressed, this, [this] { chartPages_->setCurrentIndex(0); });
    chartPages_->addWidget(reading);
    chartPages_->addWidget(charts_);

    auto* exportButton = new QToolButton;
    exportButton->setText(tr("Export the tensor"));
    exportButton->setProperty("role", "link");
    exportButton->setPopupMode(QToolButton::InstantPopup);
    exportButton->setMenu(new QMenu(exportButton));
    exportButton->menu()->addAction(tr("As a NumPy array…"), this,
                                    [this] { chooseExport(".npy"); });
    exportButton->menu()->addAction(tr("As raw bytes…"), this, [this] { chooseExport(".bin"); });
    connect(&exporter_, &JobRunner::busyChanged, exportButton, &QWidget::setDisabled);
    tabs_->setObjectName("inspectorTabs");
    tabs_->setAccessibleName(tr("Inside the tensor"));
    tabs_->addTab(chartPages_, tr("Charts"));
    tabs_->addTab(grid_, tr("Values"));
    tabs_->setCornerWidget(exportButton);

    auto* exporting = new TaskBar(exporter_, tr("Exporting"));
    exporting->setContentsMargins(kSpaceL, kSpaceS, kSpaceL, kSpaceS);
    auto* both = new QWidget;
    auto* column = new QVBoxLayout(both);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(tabs_, 1);
    column->addWidget(exporting);
    return both;
}

void TensorPane::addControl(QWidget* control) {
    controls_->addWidget(control);
}

void TensorPane::goToElement(std::uint64_t element) {
    tabs_->setCurrentWidget(grid_);
    grid_->goTo(element);
}

void TensorPane::showMessage(const QString& headline, const QString& detail) {
    scanner_.abandon();
    grid_->setTensor(nullptr, kNone);
    model_.reset();
    message_->setText(headline, detail);
    setCurrentWidget(message_);
}

void TensorPane::showTensor(const ModelPtr& model, int index, const std::string& title,
                            const std::string& kind) {
    scanner_.abandon();
    model_ = model;
    tensor_ = index;
    if (const auto problem = decodingProblem(*model_, model_->tensors[tensor_]))
        return showProblem(*problem);
    constexpr std::size_t kMaxNameLength = 500;
    const QString name = toQt(printable(title, kMaxNameLength));
    name_->ensurePolished();
    name_->setText(
        name_->fontMetrics().elidedText(name, Qt::ElideMiddle, kFiguresWidth - 2 * kSpaceL - 2));
    name_->setToolTip(plainToolTip(name));
    kind_->setText(toQt(kind));
    showFigures(nullptr);
    grid_->setTensor(model_, tensor_);
    setCurrentIndex(1);
    scanner_.start([model, index](const Job& job) { return overviewOfTensor(*model, index, job); },
                   [this](const Outcome<TensorOverview>& outcome) {
                       if (outcome.error) showProblem(*outcome.error);
                       if (!outcome.value) return;
                       showFigures(&outcome.value->scan);
                       charts_->showDistribution(*outcome.value);
                       chartPages_->setCurrentWidget(charts_);
                   });
}

void TensorPane::showFigures(const TensorScan* scan) {
    const ElementType type = model_->tensors[tensor_].type;
    for (std::size_t i = 0; i < kFigures.size(); ++i) {
        const Figure figure = kFigures[i].figure;
        const double value = scan != nullptr ? scan->figure(figure).value_or(0) : 0;
        QString text = scan != nullptr ? toQt(scan->text(figure)) : "…";
        if (figure == Figure::Zeros && value > 0)
            text += " · " + toQt(formatShare(scan->statistics.zeros, scan->statistics.count()));
        figures_[i]->setText(text.isEmpty() ? "–" : text);
        figures_[i]->setToolTip(
            text.isEmpty() ? "" : QString::number(value, 'g', QLocale::FloatingPointShortest));
        figures_[i]->setProperty("role", value > 0 && isAlarming(figure, type) ? "problem" : "");
        figures_[i]->style()->polish(figures_[i]);
    }

    QStringList notes;
    if (type.isString()) notes << tr("Statistics of the strings' lengths, in bytes.");
    if (type.isComplex()) notes << tr("Statistics of the magnitudes.");
    if (scan != nullptr && scan->statistics.finite < scan->statistics.count())
        notes << tr("The first four omit NaN and inf.");
    measure_->setText(notes.join(' '));
}

void TensorPane::showProblem(const Error& error) {
    message_->setText(toQt(error.cause()), toQt(error.remedy()));
    setCurrentWidget(message_);
}

void TensorPane::chooseExport(const std::string& extension) {
    const Path suggestion = document_.path().parent_path() /
                            (fileStemFor(model_->tensors[tensor_].label()) + extension);
    askExportTarget(this, suggestion,
                    [this, suggestion, model = model_, index = tensor_](const Path& path) {
                        exporter_.start(
                            [=](const Job& job) {
                                requireSameKind(path, suggestion);
                                return exportTensor(*model, index, path, true, job);
                            },
                            [this, path](const Outcome<std::string>& outcome) {
                                if (outcome.error)
                                    document_.report(tr("Nothing was exported."), *outcome.error);
                                if (outcome.value)
                                    emit document_.succeeded(tr("Exported %1").arg(shownPath(path)),
                                                             toQt(*outcome.value));
                            });
                    });
}

}  // namespace onnxscope::ui
