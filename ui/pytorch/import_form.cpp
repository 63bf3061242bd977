#include "ui/pytorch/import_form.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QRegularExpression>

#include "core/base/text.h"
#include "core/graph/operators.h"
#include "core/passes/convert.h"
#include "ui/save/save_options_form.h"
#include "ui/settings/settings.h"
#include "ui/theme/theme.h"
#include "ui/widgets/browse_button.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

/// Spaces part two words, and so do commas, except between sizes that have no "x" between them.
QStringList wordsIn(QString text, bool areShapes) {
    static const QRegularExpression kPadding(R"(\s*([,:=])\s*|(?<=\d)\s*([x×])\s*(?=\d))");
    static const QRegularExpression kProduct(R"(\d[x×]\d)");
    static const QRegularExpression kGap(R"([\s;]+|,(?=\D))");
    text.replace(kPadding, "\\1\\2");
    if (!areShapes || text.contains(kProduct)) text.replace(',', ' ');
    return text.split(kGap, Qt::SkipEmptyParts);
}

template <class Parse>
auto readField(const QLineEdit& field, const QString& text, const Parse& parse) {
    try {
        return parse(text.toStdString());
    } catch (const Error& error) {
        throw Error(error.kind(), cat(field.accessibleName().toStdString(), ": ", error.cause()),
                    error.remedy());
    }
}

}  // namespace

ImportForm::ImportForm(TorchSource source, SaveLayout layout)
    : source_(std::move(source)), form_(new QFormLayout(this)) {
    form_->setContentsMargins(kSpaceL, kSpaceL, kSpaceL, kSpaceL);
    form_->setHorizontalSpacing(kSpaceL);
    form_->setVerticalSpacing(kSpaceM);
    addSourceFields();
    addModelFields();
    addSaveFields(layout);
    finder_.start([](const Job&) { return findPythons(); },
                  [this](Outcome<std::vector<FoundPython>> outcome) {
                      showPythons(outcome.value.value_or(std::vector<FoundPython>()));
                  });
}

void ImportForm::addHeading(const QString& text) {
    QLabel* heading = plainLabel(text, "strong");
    heading->setContentsMargins(0, form_->rowCount() == 0 ? 0 : kSpaceM, 0, 0);
    form_->addRow(heading);
}

QLineEdit* ImportForm::textField(const char* name, const QString& label,
                                 const QString& placeholder) {
    auto* field = new QLineEdit;
    field->setObjectName(name);
    field->setAccessibleName(label);
    field->setPlaceholderText(placeholder);
    connect(field, &QLineEdit::textChanged, this, &ImportForm::changed);
    return field;
}

QComboBox* ImportForm::editableList(const char* name, const QString& label) {
    auto* list = new QComboBox;
    list->setLineEdit(textField(name, label, {}));
    list->setAccessibleName(label);
    list->setInsertPolicy(QComboBox::NoInsert);
    list->setCompleter(nullptr);
    list->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    return list;
}

QCheckBox* ImportForm::addSwitch(const char* name, const QString& label, const QString& help) {
    auto* box = new QCheckBox(label);
    box->setObjectName(name);
    box->setToolTip(help);
    form_->addRow(QString(), box);
    return box;
}

void ImportForm::addSourceFields() {
    addHeading(tr("Python"));
    python_ = editableList("python", tr("Python"));
    python_->setEditText(pathText(settings::importPython()));
    form_->addRow(
        withBrowseButton(python_, python_->lineEdit(), tr("Choose a Python"), BrowseFor::File));
    pythonNote_ = plainLabel({}, "muted");
    form_->addRow(pythonNote_);
    connect(python_, &QComboBox::editTextChanged, this, &ImportForm::describePython);
    addHeading(tr("Model"));
    if (source_.kind == TorchKind::Script) {
        function_ = editableList("function", tr("Function"));
        function_->setToolTip(tr("It takes no arguments and returns (model, example inputs)."));
        for (const std::string& name : source_.functions) function_->addItem(toQt(printable(name)));
        if (!source_.function.empty()) function_->setEditText(toQt(source_.function));
        form_->addRow(tr("Function"), function_);
    }
    const QString example = tr("Such as 1x3x224x224 mask=1x128:int64");
    inputs_ = textField("inputs", tr("Example inputs"),
                        source_.kind == TorchKind::Program  ? tr("From the .pt2 file")
                        : source_.kind == TorchKind::Script ? tr("Those that the function returns")
                                                            : example);
    inputs_->setToolTip(
        tr("A shape for each input, with spaces between them, and a type if that "
           "is not float32. A keyword may come first. A traced model may bring its own.") +
        '\n' + example);
    form_->addRow(tr("Example inputs"), inputs_);
    setFocusProxy(inputs_);
}

void ImportForm::addModelFields() {
    inputNames_ = textField("inputNames", tr("Input names"), tr("The argument names"));
    form_->addRow(tr("Input names"), inputNames_);
    outputNames_ = textField("outputNames", tr("Output names"), tr("Such as boxes, scores"));
    form_->addRow(tr("Output names"), outputNames_);
    dynamicAxes_ =
        textField("dynamicAxes", tr("Dynamic axes"), tr("Such as image:2 ids:1=sequence"));
    dynamicAxes_->setToolTip(
        tr("An input, its axis from 0, and perhaps a name. Axes of one name have one size."));
    form_->addRow(tr("Dynamic axes"), dynamicAxes_);
    opset_ = new QComboBox;
    opset_->setObjectName("opset");
    opset_->addItem(tr("The exporter's default"));
    for (int opset = newestOpset(""); opset >= kOldestTargetOpset; --opset)
        opset_->addItem(QString::number(opset), opset);
    form_->addRow(tr("&Opset"), opset_);
    dynamicBatch_ = addSwitch("dynamicBatch", tr("Dynamic &batch"),
                              tr("The outputs are then compared at two batch sizes."));
    simplify_ = addSwitch("simplify", tr("&Simplify afterwards"), {});
    check_ = addSwitch("check", tr("Com&pare the outputs with PyTorch's"),
                       tr("Runs the result in ONNX Runtime on the example inputs."));
    check_->setChecked(true);
}

void ImportForm::addSaveFields(SaveLayout layout) {
    addHeading(tr("Save as"));
    target_ = textField("target", tr("Save as"), {});
    form_->addRow(withBrowseButton(target_, target_, tr("Save as"), BrowseFor::NewModel));
    saving_ = new SaveOptionsForm({.layout = layout});
    saving_->offerOnlyNewFiles();
    if (const auto defaults = settings::saveDefaults()) saving_->adoptDefaults(*defaults);
    form_->addRow(saving_);
    connect(saving_, &SaveOptionsForm::changed, this, &ImportForm::changed);
    connect(target_, &QLineEdit::textChanged, this,
            [this] { saving_->showDefaultLocation(target()); });
    target_->setText(pathText(suggestImportTarget(source_.file)));
    // Its fields line up with those above.
    form_->labelForField(inputs_)->setMinimumWidth(saving_->labelWidth());
}

void ImportForm::showPythons(std::vector<FoundPython> found) {
    pythons_ = std::move(found);
    const QString chosen = python_->currentText();
    for (const FoundPython& python : pythons_) python_->addItem(pathText(python.program));
    if (!chosen.isEmpty()) python_->setEditText(chosen);
    describePython();
}

void ImportForm::describePython() {
    const auto known =
        std::ranges::find(pythons_, typedPath(python_->currentText()), &FoundPython::program);
    pythonNote_->setText(known == pythons_.end() ? tr("It needs torch, onnx and onnxscript.")
                         : known->torchVersion.empty()
                             ? tr("No PyTorch is seen in it. Choose one that has it.")
                             : tr("It has PyTorch %1.").arg(toQt(printable(known->torchVersion))));
    python_->setToolTip(plainToolTip(python_->currentText()));
}

Path ImportForm::target() const {
    return typedModelPath(target_->text(), source_.file.parent_path());
}

ImportRequest ImportForm::request() const {
    ImportRequest request{.source = source_,
                          .python = typedPath(python_->currentText()),
                          .workingFolder = source_.file.parent_path(),
                          .inputNames = readField(*inputNames_, inputNames_->text(), parseNames),
                          .outputNames = readField(*outputNames_, outputNames_->text(), parseNames),
                          .makesBatchDynamic = dynamicBatch_->isChecked(),
                          .simplifies = simplify_->isChecked(),
                          .checksOutputs = check_->isChecked(),
                          .target = target(),
                          .save = saving_->options(),
                          .history = History()};
    if (function_ != nullptr)
        request.source.function = function_->currentText().trimmed().toStdString();
    for (const QString& word : wordsIn(inputs_->text(), true))
        request.inputs.push_back(readField(*inputs_, word, parseExampleInput));
    for (const QString& word : wordsIn(dynamicAxes_->text(), false))
        request.dynamicAxes.push_back(readField(*dynamicAxes_, word, parseDynamicAxis));
    if (opset_->currentIndex() > 0) request.opset = opset_->currentData().toInt();
    if (saving_->saveLayout() != SaveLayout::SingleFile) request.layout = saving_->saveLayout();
    return request;
}

void ImportForm::keepChoices() const {
    saving_->keepChoices();
}

}  // namespace onnxscope::ui
