#include "ui/convert/quantize_form.h"

#include <QButtonGroup>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QRadioButton>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/passes/quantize/options.h"
#include "ui/theme/theme.h"
#include "ui/widgets/browse_button.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

namespace {

/// Aims, as the form lists them.
constexpr int kFasterOnCpu = 1;
constexpr int kForTensorRt = 2;

/// By the aim.
constexpr std::array<std::array<Scheme, 2>, 3> kOfferedSchemes{
    {{Scheme::Int8Weights, Scheme::Int4Weights},
     {Scheme::Int8, Scheme::Int8Dynamic},
     {Scheme::Int8, Scheme::Int4Weights}}};

}  // namespace

QuantizeForm::QuantizeForm(const Document& document)
    : runInputs_(document.inputs()),
      source_(document.snapshot()),
      weights_(floatWeightsOf(*source_->graph)),
      aims_(new QButtonGroup(this)),
      schemes_(new QButtonGroup(this)),
      form_(new QFormLayout(this)),
      folder_(new QLineEdit),
      allowedError_(new QLineEdit),
      calibrating_(choiceBox("calibrate-by", tr("Ranges by"),
                             {tr("Least error"), tr("Percentile"), tr("Whole range")})),
      blockSize_(choiceBox("block-size", tr("Block size"), {})) {
    if (weights_.empty()) weights_ = floatWeightsOf(*source_->graph, true);
    form_->setContentsMargins({});
    form_->setHorizontalSpacing(kSpaceL);
    form_->setVerticalSpacing(kSpaceS + 2);
    const auto addHeading = [this](const QString& text) {
        QLabel* heading = plainLabel(text, "strong");
        heading->setContentsMargins(0, form_->rowCount() == 0 ? 0 : kSpaceM, 0, 0);
        form_->addRow(heading);
    };
    const auto addRadio = [this](QButtonGroup& group, const char* name, const QString& text) {
        auto* button = new QRadioButton(text);
        const auto id = static_cast<int>(group.buttons().size());
        button->setObjectName(QString("%1%2").arg(name).arg(id));
        button->setChecked(id == 0);
        group.addButton(button, id);
        form_->addRow(button);
    };
    addHeading(tr("Aim"));
    for (const QString& aim : {tr("A s&maller file"), tr("&Faster on a CPU"), tr("For &TensorRT")})
        addRadio(*aims_, "aim", aim);
    addHeading(tr("Scheme"));
    for (QLabel*& note : schemeNotes_) {
        addRadio(*schemes_, "scheme", {});
        note = messageLabel({}, "muted");
        note->setContentsMargins(kSpaceXL, 0, 0, 0);
        form_->addRow(note);
    }
    addHeading(tr("Samples"));
    folder_->setObjectName("samples");
    folder_->setAccessibleName(tr("Samples"));
    folder_->setPlaceholderText(runInputs_.givesAny() ? tr("The Run view's inputs")
                                                      : tr("A folder of real inputs"));
    form_->addRow(withBrowseButton(folder_, folder_, tr("Samples"), BrowseFor::Folder));
    allowedError_->setObjectName("allowed-error");
    allowedError_->setPlaceholderText(QString::number(kUsualAllowedError));
    allowedError_->setToolTip(
        tr("The error allowed in each output, relative to that output's own variation"));
    form_->addRow(tr("Allowed &error"), allowedError_);
    form_->addRow(tr("&Ranges by"), calibrating_);
    form_->addRow(tr("&Block size"), blockSize_);

    connect(aims_, &QButtonGroup::idToggled, this, [this](int, bool isOn) {
        if (isOn) offerSchemes();
    });
    connect(schemes_, &QButtonGroup::idToggled, this, &QuantizeForm::showState);
    connect(schemes_, &QButtonGroup::idClicked, this, [this] { isSchemeChosen_ = true; });
    connect(folder_, &QLineEdit::textChanged, this, &QuantizeForm::suggestScheme);
    connect(allowedError_, &QLineEdit::textChanged, this, &QuantizeForm::showState);
    for (const QComboBox* box : {calibrating_, blockSize_})
        connect(box, &QComboBox::currentIndexChanged, this, &QuantizeForm::showState);
    offerSchemes();
}

void QuantizeForm::offerSchemes() {
    blockSize_->clear();
    blockSize_->addItems(isForTensorRt() ? QStringList{"64", "128"}
                                         : QStringList{"16", "32", "64", "128", "256"});
    blockSize_->setCurrentText(QString::number(usualBlockSize(isForTensorRt())));
    isSchemeChosen_ = false;
    suggestScheme();
}

void QuantizeForm::suggestScheme() {
    if (!isSchemeChosen_)
        schemes_->button(aims_->checkedId() == kFasterOnCpu && !hasSamples() ? 1 : 0)
            ->setChecked(true);
    showState();
}

void QuantizeForm::showState() {
    // In the order of the schemes.
    const std::array notes{
        tr("Convolutions and matrix multiplications run in int8. It needs calibration samples."),
        tr("Matrix multiplications run in int8, without calibration. It suits transformers."),
        tr("Only the weights are rounded, so it loses the least."),
        tr("MatMul weights and embeddings are stored in 4 bits, in blocks. It suits language "
           "models.")};
    for (int i = 0; i < 2; ++i) {
        const Scheme offered = kOfferedSchemes[aims_->checkedId()][i];
        const auto place = static_cast<std::size_t>(offered);
        schemes_->button(i)->setText(tr("%1: %2").arg(kSchemeNames[place], expectedSize(offered)));
        schemeNotes_[i]->setText(notes[place]);
    }
    allowedError_->setEnabled(hasSamples());
    form_->labelForField(allowedError_)->setEnabled(hasSamples());
    form_->setRowVisible(calibrating_, scheme() == Scheme::Int8);
    form_->setRowVisible(blockSize_, scheme() == Scheme::Int4Weights);
    emit changed();
}

Scheme QuantizeForm::scheme() const {
    return kOfferedSchemes[aims_->checkedId()][schemes_->checkedId()];
}

bool QuantizeForm::isForTensorRt() const {
    return aims_->checkedId() == kForTensorRt;
}

std::int64_t QuantizeForm::blockSize() const {
    return blockSize_->count() == 0 ? usualBlockSize(isForTensorRt())
                                    : blockSize_->currentText().toInt();
}

QString QuantizeForm::expectedSize(Scheme scheme) const {
    if (weights_.empty()) return tr("a size not known yet");
    return tr("about %1")
        .arg(toQt(formatBytes(bytesWhenQuantized(*source_->model, weights_, scheme, blockSize()))));
}

bool QuantizeForm::hasSamples() const {
    return runInputs_.givesAny() || !folder_->text().trimmed().isEmpty();
}

Arguments QuantizeForm::arguments() const {
    InputChoices inputs = runInputs_;
    if (!folder_->text().trimmed().isEmpty()) {
        inputs.samples = {typedPath(folder_->text())};
        inputs.files.clear();
    }
    Arguments given = calibrationArguments(inputs);
    if (const QString allowed = allowedError_->text().trimmed();
        !given.empty() && !allowed.isEmpty())
        given["max-error"] = {allowed.toStdString()};
    given["quantize"] = {kSchemeNames[static_cast<std::size_t>(scheme())]};
    if (isForTensorRt()) given["target"] = {"tensorrt"};
    if (scheme() == Scheme::Int4Weights) given["block-size"] = {cat(blockSize())};
    if (scheme() == Scheme::Int8 && calibrating_->currentIndex() > 0)
        given["calibrate-by"] = {kCalibratingNames[calibrating_->currentIndex()]};
    return given;
}

}  // namespace onnxscope::ui
