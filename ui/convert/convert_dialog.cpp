#include "ui/convert/convert_dialog.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QScreen>
#include <QScrollArea>
#include <QTabWidget>

#include "core/passes/name_finder.h"
#include "ui/convert/change_view.h"
#include "ui/convert/convert_form.h"
#include "ui/convert/output_check_pane.h"
#include "ui/convert/quantize_page.h"
#include "ui/diff/diff_page.h"
#include "ui/jobs/task_bar.h"
#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

ConvertDialog::ConvertDialog(Document& document, QWidget* parent)
    : QDialog(parent),
      document_(document),
      source_(document.snapshot()),
      form_(new ConvertForm(document)),
      change_(new ChangeView),
      check_(new OutputCheckPane(source_->loaded, document.inputsAtSizes())),
      pages_(new QTabWidget),
      showChanges_(new QPushButton(tr("Show changes"))),
      apply_(new QPushButton),
      save_(new QPushButton) {
    constexpr int kTypingMilliseconds = 150;
    setWindowTitle(tr("Convert %1").arg(shownName(document.path())));
    arrange();
    delay_.setSingleShot(true);
    delay_.setInterval(kTypingMilliseconds);
    connect(&delay_, &QTimer::timeout, this, &ConvertDialog::startPreview);
    connect(form_, &ConvertForm::changed, this, &ConvertDialog::schedulePreview);
    connect(pages_, &QTabWidget::currentChanged, this, &ConvertDialog::switchPage);
    connect(check_, &OutputCheckPane::stateChanged, this, &ConvertDialog::updateButtons);
    connect(check_, &OutputCheckPane::valueChosen, this, [this](const std::string& name) {
        if (apply()) emit valueChosen(name);
    });
    connect(showChanges_, &QPushButton::clicked, this, &ConvertDialog::showChanges);
    connect(apply_, &QPushButton::clicked, this, &ConvertDialog::apply);
    connect(save_, &QPushButton::clicked, this, [this] {
        if (apply()) emit saveRequested();
    });
    // What is shown here was made from a snapshot that is no longer the document's.
    connect(&document, &Document::loadEnded, this, [this] {
        delay_.stop();
        if (!result_ || document_.snapshot() != result_) reject();
    });
    updateButtons();
    startPreview();
}

void ConvertDialog::arrange() {
    auto* scroller = new QScrollArea;
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setFocusPolicy(Qt::NoFocus);
    scroller->setWidgetResizable(true);
    scroller->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    scroller->setWidget(form_);
    auto* result = new QVBoxLayout;
    result->setSpacing(kSpaceM);
    result->addWidget(plainLabel(tr("What changes"), "strong"));
    result->addWidget(change_, 1);
    result->addWidget(check_);
    pages_->setObjectName("convertPages");
    for (const QString& title : {tr("Passes"), tr("Quantize")}) {
        auto* page = new QWidget;
        (new QHBoxLayout(page))->setContentsMargins(0, kSpaceL, 0, 0);
        pages_->addTab(page, title);
    }
    auto* middle = static_cast<QHBoxLayout*>(pages_->widget(0)->layout());
    middle->setSpacing(kSpaceL);
    middle->addWidget(scroller, 4);
    middle->addLayout(result, 5);

    auto* cancel = new QPushButton(tr("Cancel"));
    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    apply_->setToolTip(tr("Show the result in this tab. It can be undone, and no file changes."));
    for (QPushButton* button : {showChanges_, cancel, apply_, save_}) button->setAutoDefault(false);
    // As wide as their longest words, so that a result does not move them.
    for (QPushButton* button : {apply_, save_})
        button->setMinimumWidth(fontMetrics().horizontalAdvance(tr("Save anyway…")) + 2 * kSpaceXL);
    auto* bottom = new QHBoxLayout;
    bottom->setSpacing(kSpaceM);
    bottom->addWidget(showChanges_);
    bottom->addWidget(new TaskBar(runner_, tr("Converting")));
    bottom->addStretch();
    bottom->addWidget(cancel);
    bottom->addWidget(apply_);
    bottom->addWidget(save_);

    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(kSpaceXL, kSpaceXL, kSpaceXL, kSpaceXL);
    column->setSpacing(kSpaceS);
    column->addWidget(plainLabel(tr("Convert"), "title"));
    column->addWidget(messageLabel(shownPath(document_.path()), "muted"));
    column->addWidget(pages_, 1);
    column->addSpacing(kSpaceL);
    column->addLayout(bottom);
    resize(QSize(940, 760).boundedTo(screen()->availableSize() * 0.94));
}

void ConvertDialog::showQuantizing() {
    pages_->setCurrentIndex(1);
}

bool ConvertDialog::isQuantizing() const {
    return pages_->currentIndex() == 1;
}

void ConvertDialog::switchPage() {
    if (quantizing_ == nullptr) {
        quantizing_ = new QuantizePage(document_);
        pages_->widget(1)->layout()->addWidget(quantizing_);
        connect(quantizing_, &QuantizePage::changed, this, &ConvertDialog::schedulePreview);
        QRect larger({},
                     size().expandedTo({1180, 820}).boundedTo(screen()->availableSize() * 0.94));
        larger.moveCenter(screen()->availableGeometry().center());
        setGeometry(larger);
    }
    schedulePreview();
}

void ConvertDialog::schedulePreview() {
    runner_.abandon();
    JobRunner::discard(std::exchange(result_, nullptr));
    change_->setEnabled(false);
    check_->setConverted(nullptr);
    delay_.start();
}

void ConvertDialog::startPreview() {
    Arguments arguments = isQuantizing() ? quantizing_->arguments() : form_->arguments();
    if (isQuantizing() && arguments.empty()) return;
    if (!isQuantizing() && arguments.contains("calibration"))
        arguments["prepare"] = {document_.inputs().preparation.text()};
    if (arguments.empty()) {
        showPreview({});
        return change_->showMessage(
            tr("Choose what to do."),
            tr("The result is shown here first. No file changes until you save."));
    }
    runner_.start(
        [source = source_, shapes = document_.checker().formulas(), arguments](const Job& job) {
            const Conversion result =
                convertModel(source->graph, pipelineOf(arguments), job, shapes);
            return Preview{result.graph != source->graph
                               ? editedSnapshot(*source, result.graph, result.shapes, job)
                               : nullptr,
                           describeChange(*source->model, *result.model()),
                           result.notes,
                           result.rules,
                           checkOptionsFor(*source->loaded, result, arguments,
                                           source->model == source->loaded),
                           result.provenance,
                           NameFinder(*source->graph).withoutIds(arguments),
                           result.quantization};
        },
        [this](Outcome<Preview> outcome) { showPreview(std::move(outcome)); });
}

void ConvertDialog::showPreview(Outcome<Preview> outcome) {
    if (outcome.value) {
        result_ = std::move(outcome.value->snapshot);
        provenance_ = outcome.value->provenance;
        step_ = outcome.value->step;
    }
    if (isQuantizing()) {
        outcome.value ? quantizing_->showResult(outcome.value->quantization, outcome.value->notes)
                      : quantizing_->showFailure(outcome.error);
        return updateButtons();
    }
    change_->setEnabled(true);
    if (outcome.value) {
        change_->showChange(outcome.value->change, outcome.value->notes, outcome.value->rules);
    } else {
        outcome.error ? change_->showError(*outcome.error)
                      : change_->showMessage(tr("The conversion was cancelled."),
                                             tr("Change an option to start again."));
    }
    // With no pass chosen, the tab's own edits can be checked.
    const bool hasOnlyEdits = !outcome.error && source_->model->isDerived;
    check_->setConverted(result_        ? result_->model
                         : hasOnlyEdits ? source_->model
                                        : nullptr,
                         outcome.value
                             ? outcome.value->check
                             : checkOptionsFor(*source_->loaded, {source_->graph}, {}, false));
}

void ConvertDialog::updateButtons() {
    using State = OutputCheckPane::State;
    const State state = check_->state();
    const bool isInDoubt = isQuantizing() ? quantizing_->missesAllowedError()
                                          : state == State::Different || state == State::NotRun;
    apply_->setText(isInDoubt ? tr("&Apply anyway") : tr("&Apply"));
    save_->setText(isInDoubt ? tr("Sa&ve anyway…") : tr("Sa&ve As…"));
    // Going on after a failed check takes a click, never just Enter.
    save_->setDefault(!isInDoubt);
    showChanges_->setEnabled(result_ != nullptr);
    for (QPushButton* button : {apply_, save_})
        button->setEnabled(result_ && state != State::Running);
}

void ConvertDialog::showChanges() {
    auto* dialog = new QDialog(this);
    auto* page = new DiffPage(
        {{{{.snapshot = source_}, {.snapshot = result_}}}, provenance_, document_.inputsAtSizes()});
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(page->title());
    auto* column = new QVBoxLayout(dialog);
    column->setContentsMargins({});
    column->addWidget(page);
    dialog->resize(parentWidget()->window()->size());
    dialog->open();
}

bool ConvertDialog::apply() {
    if (result_ &&
        !document_.push({isQuantizing() ? tr("Quantize") : tr("Convert"), step_}, result_))
        return false;
    accept();
    return true;
}

}  // namespace onnxscope::ui
