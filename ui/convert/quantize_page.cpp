#include "ui/convert/quantize_page.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QStackedWidget>
#include <QTextBrowser>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/elements.h"
#include "core/passes/quantize/notes.h"
#include "core/passes/quantize/options.h"
#include "ui/charts/tradeoff_view.h"
#include "ui/convert/layer_switches.h"
#include "ui/convert/notes_view.h"
#include "ui/convert/quantize_form.h"
#include "ui/theme/theme.h"
#include "ui/widgets/figure_table.h"
#include "ui/widgets/message_page.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

QuantizePage::QuantizePage(const Document& document)
    : source_(document.snapshot()),
      form_(new QuantizeForm(document)),
      stack_(new QStackedWidget),
      message_(new MessagePage),
      start_(new QPushButton(tr("&Quantize"))),
      error_(new MessagePage(icon("error", &Theme::error))),
      figures_(figureTable(tr("Before and after"), {{}, tr("Before"), tr("After"), {}})),
      notes_(notesView("quantizeNotes")),
      chart_(new TradeoffView),
      layers_(new LayerSwitches(source_)) {
    constexpr int kFormWidth = 290;
    form_->setFixedWidth(kFormWidth);
    start_->setProperty("role", "primary");
    start_->setAutoDefault(false);
    message_->addControl(start_);
    connect(start_, &QPushButton::clicked, this, &QuantizePage::start);
    stack_->addWidget(createResult());
    stack_->addWidget(message_);
    stack_->addWidget(error_);
    auto* left = new QVBoxLayout;
    left->setSpacing(kSpaceL);
    left->addWidget(form_);
    left->addWidget(notes_, 1);
    notes_->setFixedWidth(kFormWidth);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(kSpaceXL);
    row->addLayout(left);
    row->addWidget(stack_, 1);

    connect(form_, &QuantizeForm::changed, this, &QuantizePage::startOver);
    connect(chart_, &TradeoffView::pointChosen, this,
            [this](std::size_t index) { choose(found_->points[index].precisions); });
    connect(layers_, &LayerSwitches::switched, this,
            [this](std::size_t weight, Precision precision) {
                std::vector<Precision> precisions = chosen_;
                precisions[weight] = precision;
                choose(std::move(precisions));
            });
    startOver();
}

QWidget* QuantizePage::createResult() {
    figures_->setObjectName("quantizeFigures");
    figures_->setSizeAdjustPolicy(QAbstractScrollArea::AdjustToContents);
    figures_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    auto* result = new QWidget;
    auto* column = new QVBoxLayout(result);
    column->setContentsMargins({});
    column->setSpacing(kSpaceM);
    column->addWidget(figures_);
    column->addWidget(chart_, 2);
    column->addWidget(layers_, 3);
    return result;
}

void QuantizePage::startOver() {
    isAsked_ = missesAllowedError_ = false;
    found_ = nullptr;
    notes_->clear();
    const bool lacksSamples = form_->scheme() == Scheme::Int8 && !form_->hasSamples();
    message_->setText(
        tr("From %1 to %2")
            .arg(toQt(formatBytes(source_->model->tensorBytes())),
                 form_->expectedSize(form_->scheme())),
        form_->hasSamples()
            ? tr("Each layer is tried on the samples, and those that do the most "
                 "harm are kept at higher precision. That adds to the size, and may take minutes.")
        : lacksSamples
            ? tr("int8 needs samples, since the range of each activation can only be "
                 "measured on real inputs. Choose a folder of them, or give them to the "
                 "Run view.")
            : tr("Without samples, only each weight's own error can be measured. Choose a "
                 "folder of real inputs to know what happens to the outputs."));
    start_->setVisible(!lacksSamples);
    stack_->setCurrentWidget(message_);
    emit changed();
}

void QuantizePage::start() {
    isAsked_ = true;
    message_->setText(tr("Quantizing…"), tr("No file changes until you save."));
    start_->hide();
    stack_->setCurrentWidget(message_);
    emit changed();
}

void QuantizePage::choose(std::vector<Precision> precisions) {
    chosen_ = std::move(precisions);
    layers_->showPrecisions(chosen_);
    for (QWidget* stale : std::array<QWidget*, 2>{figures_, notes_}) stale->setEnabled(false);
    emit changed();
}

Arguments QuantizePage::arguments() const {
    if (!isAsked_) return {};
    Arguments given = form_->arguments();
    if (found_) given.merge(argumentsToChoose(*found_, chosen_));
    return given;
}

void QuantizePage::showResult(const std::shared_ptr<const QuantizationReport>& report,
                              const std::vector<std::string>& notes) {
    if (!found_) layers_->showLayers(found_ = report);
    chosen_ = report->precisions();
    missesAllowedError_ = report->missesAllowedError();
    layers_->showResult(*report);
    chart_->setVisible(found_->wasSearched());
    chart_->showPoints(*found_, *report);
    showFigures(*report);
    showNotes(*notes_, notes);
    for (QWidget* fresh : std::array<QWidget*, 2>{figures_, notes_}) fresh->setEnabled(true);
    stack_->setCurrentIndex(0);
}

void QuantizePage::showFigures(const QuantizationReport& report) {
    const auto add = [this](const QStringList& cells, bool isBad) {
        QTreeWidgetItem* row = addFigures(*figures_, cells);
        for (int column = 2; isBad && column < cells.size(); ++column)
            row->setForeground(column, theme().error);
    };
    figures_->clear();
    add({tr("Size of the tensors"), toQt(formatBytes(report.bytesBefore)),
         toQt(formatBytes(report.bytesAfter)),
         toQt(formatShare(report.bytesAfter, report.bytesBefore))},
        report.bytesAfter > report.bytesBefore);
    if (!report.measured)
        return add(
            {tr("Error of the outputs, and latency"), {}, {}, tr("not measured on real data")},
            false);
    const QuantizationReport::Measurement& measured = *report.measured;
    add({tr("Error of the outputs"), "0", toQt(formatNumber(measured.error, 2)),
         (missesAllowedError_ ? tr("above %1") : tr("within %1"))
             .arg(toQt(formatNumber(report.allowedError, 2)))},
        missesAllowedError_);
    add({tr("Latency in ONNX Runtime on this CPU"), toQt(formatLatency(measured.secondsBefore)),
         toQt(formatLatency(measured.secondsAfter)), toQt(speedText(measured))},
        measured.isSlower());
}

void QuantizePage::showFailure(const std::optional<Error>& error) {
    if (found_) {
        // The search may have taken minutes, so it stays for the next choice.
        notes_->setEnabled(true);
        return showNotes(
            *notes_, {error ? cat(error->cause(), " ", error->remedy())
                            : tr("Cancelled. Pick a point or a switch to go on.").toStdString()});
    }
    startOver();
    if (!error) return;
    error_->setText(toQt(error->cause()), toQt(error->remedy()));
    error_->setActions({{tr("Try again"), [this] { start(); }}});
    stack_->setCurrentWidget(error_);
}

}  // namespace onnxscope::ui
