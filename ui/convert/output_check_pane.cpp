#include "ui/convert/output_check_pane.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QStyle>
#include <QTreeWidget>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/elements.h"
#include "ui/run/sample_files.h"
#include "ui/theme/theme.h"
#include "ui/widgets/file_dialog.h"
#include "ui/widgets/output_table.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

/// The input sizes may be just those that the source fails at, and that an edit has fixed.
OutputCheck checkAtSizesThatRun(const ModelPtr& source, const ModelPtr& result,
                                OutputCheckOptions options, const Job& job) {
    try {
        return checkOutputs(source, result, options, job);
    } catch (const Error& error) {
        if (options.inputs.sizes.empty() || error.kind() != ErrorKind::ReferenceFailed) throw;
    }
    options.inputs.sizes.clear();
    OutputCheck check = checkOutputs(source, result, options, job);
    check.notes.push_back(cat("The source fails at the chosen input sizes, so both ran on ",
                              join(check.inputs, ", "), "."));
    return check;
}

}  // namespace

OutputCheckPane::OutputCheckPane(ModelPtr source, InputChoices inputs)
    : source_(std::move(source)),
      choices_(std::move(inputs)),
      wanted_(new QCheckBox(tr("Chec&k outputs against the file"))),
      intermediates_(new QCheckBox(tr("Intermediates too"))),
      tolerance_(new QLineEdit),
      inputs_(new QPushButton(tr("Inputs…"))),
      verdict_(messageLabel()),
      outputs_(outputTable()),
      goTo_(new QPushButton(tr("Apply and go to that node"))),
      details_(new QWidget) {
    choices_.dropStrangers(inputsOf(*source_));
    wanted_->setObjectName("checkOutputs");
    wanted_->setToolTip(
        tr("Run the model in the file and the result, with any earlier edits, in ONNX Runtime"));
    verdict_->setObjectName("verdict");
    verdict_->setMinimumWidth(1);
    outputs_->setFixedHeight(4 * kSpaceXL - kSpaceM);
    goTo_->setAutoDefault(false);
    auto* inner = new QVBoxLayout(details_);
    inner->setContentsMargins({});
    inner->setSpacing(kSpaceM);
    inner->addLayout(createOptions());
    inner->addWidget(outputs_);
    inner->addWidget(verdict_, 1);
    inner->addWidget(goTo_, 0, Qt::AlignLeft);
    // Room for a result is kept, so that the controls above stay put when it arrives.
    constexpr int kVerdictLines = 5;
    verdict_->setAlignment(Qt::AlignTop);
    details_->setMinimumHeight(inputs_->sizeHint().height() + outputs_->maximumHeight() +
                               kVerdictLines * fontMetrics().lineSpacing() +
                               goTo_->sizeHint().height() + 3 * kSpaceM);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(kSpaceM);
    column->addWidget(wanted_);
    column->addWidget(details_);
    connect(wanted_, &QCheckBox::toggled, this, &OutputCheckPane::run);
    connect(goTo_, &QPushButton::clicked, this, [this] { emit valueChosen(divergentValue_); });
    run();
}

QLayout* OutputCheckPane::createOptions() {
    intermediates_->setObjectName("intermediates");
    tolerance_->setObjectName("tolerance");
    tolerance_->setAccessibleName(tr("Tolerance"));
    tolerance_->setToolTip(tr("Both absolute and relative"));
    tolerance_->setFixedWidth(3 * kSpaceXL);
    inputs_->setAutoDefault(false);
    inputs_->setToolTip(
        tr("Choose files with one sample each, or files that are named after the inputs. Until "
           "then, those of the Run view are used."));
    connect(intermediates_, &QCheckBox::toggled, this, &OutputCheckPane::run);
    connect(tolerance_, &QLineEdit::textChanged, this, &OutputCheckPane::run);
    connect(inputs_, &QPushButton::clicked, this, &OutputCheckPane::chooseInputs);
    auto* row = new QHBoxLayout;
    row->setSpacing(kSpaceM);
    row->addWidget(intermediates_, 1);
    row->addWidget(plainLabel(tr("Tolerance")));
    row->addWidget(tolerance_);
    row->addWidget(inputs_);
    return row;
}

void OutputCheckPane::chooseInputs() {
    QFileDialog* dialog = fileDialog(this, tr("Input values"),
                                     pathText(source_->path.parent_path()), sampleFileFilter());
    dialog->setFileMode(QFileDialog::ExistingFiles);
    connect(dialog, &QFileDialog::filesSelected, this, [this](const QStringList& names) {
        std::vector<Path> files;
        for (const QString& name : names) files.push_back(toPath(name));
        hasOwnFiles_ = true;
        choices_ = {.preparation = choices_.preparation, .sizes = choices_.sizes};
        choices_.giveFiles(files, inputsOf(*source_));
        run();
    });
    dialog->open();
}

void OutputCheckPane::setConverted(ModelPtr converted, OutputCheckOptions known) {
    known_ = std::move(known);
    converted_ = std::move(converted);
    run();
}

OutputCheckOptions OutputCheckPane::options() {
    OutputCheckOptions chosen = known_;
    chosen.inputs = choices_;
    if (!hasOwnFiles_ && known_.inputs.givesAny()) chosen.inputs = known_.inputs;
    chosen.inputs.sizes = choices_.sizes;
    chosen.comparesIntermediates = intermediates_->isChecked();
    tolerance_->setPlaceholderText(toQt(formatNumber(chosen.tolerance.absolute)));
    if (!tolerance_->text().isEmpty()) {
        const double given = parseAmount(tolerance_->text().toStdString());
        chosen.tolerance = {given, given};
    }
    return chosen;
}

void OutputCheckPane::run() {
    runner_.abandon();
    outputs_->clear();
    goTo_->hide();
    details_->setVisible(wanted_->isChecked());
    if (!wanted_->isChecked()) return setState(State::Off, {});
    if (!converted_) return setState(State::Waiting, tr("Waiting for a conversion."));
    const auto showError = [this](const Error& error) {
        setState(State::NotRun, toQt(cat(error.cause(), " ", error.remedy())));
    };
    try {
        runner_.start(
            [first = source_, second = converted_, chosen = options()](const Job& job) {
                return checkAtSizesThatRun(first, second, chosen, job);
            },
            [this, showError](const Outcome<OutputCheck>& outcome) {
                if (outcome.error) showError(*outcome.error);
                if (outcome.value) showCheck(*outcome.value);
            });
        setState(State::Running, tr("Running both models…"));
    } catch (const Error& error) {
        showError(error);
    }
}

void OutputCheckPane::showCheck(const OutputCheck& check) {
    addOutputs(*outputs_, check, false);
    verdict_->setToolTip(plainToolTip(toQt(join(check.inputs, "\n"))));
    if (check.firstDivergence)
        divergentValue_ = check.firstNonFinite.value_or(*check.firstDivergence).name;
    goTo_->setVisible(check.firstDivergence.has_value());
    setState(check.isSame() ? State::Same : State::Different,
             toQt(cat(check.headline(), " ", join(check.uncovered, " "), " ",
                      check.intermediatesText(), " ", join(check.notes, " "),
                      !hasOwnFiles_ && !known_.inputs.givesAny() && choices_.givesAny()
                          ? " It ran on the inputs of the Run view."
                          : ""))
                 .simplified());
}

void OutputCheckPane::setState(State state, const QString& text) {
    state_ = state;
    verdict_->setText(text);
    verdict_->setProperty("role", state > State::Same    ? "problem"
                                  : state == State::Same ? ""
                                                         : "muted");
    verdict_->style()->polish(verdict_);
    outputs_->setVisible(state != State::NotRun);
    emit stateChanged();
}

}  // namespace onnxscope::ui
