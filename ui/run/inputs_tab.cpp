#include "ui/run/inputs_tab.h"

#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

#include "core/base/text.h"
#include "core/runtime/samples.h"
#include "ui/run/preparation_form.h"
#include "ui/run/sample_files.h"
#include "ui/run/tile_view.h"
#include "ui/theme/theme.h"
#include "ui/widgets/browse_button.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

QHBoxLayout* tightRow() {
    auto* row = new QHBoxLayout;
    row->setSpacing(kSpaceS);
    return row;
}

}  // namespace

InputsTab::InputsTab(RunState& state)
    : state_(state),
      rowColumn_(new QVBoxLayout),
      form_(new PreparationForm),
      preview_(new TileView(tr("What the model gets"))),
      sample_(new QLineEdit),
      sampleNumber_(new QSpinBox),
      sizes_(linkButton(tr("Input sizes…"), this, [this] { emit inputSizesRequested(); })) {
    auto* content = new QFrame;
    content->setProperty("role", "surface");
    auto* column = new QVBoxLayout(content);
    column->setContentsMargins(kSpaceL, kSpaceL, kSpaceL, kSpaceL);
    column->setSpacing(kSpaceL);
    rowColumn_->setSpacing(kSpaceM);
    column->addLayout(rowColumn_);
    column->addWidget(preparation_ = createPreparation());
    column->addLayout(createSampleRow());
    column->addStretch(1);
    setWidget(content);
    setWidgetResizable(true);
    setFrameShape(NoFrame);
    setFocusPolicy(Qt::NoFocus);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    connect(&state, &RunState::inputsChanged, this, &InputsTab::showInputs);
    connect(&state, &RunState::changed, this, &InputsTab::showRun);
    showInputs();
}

QWidget* InputsTab::createPreparation() {
    constexpr int kLeastPreview = 120;
    preview_->setObjectName("inputPreview");
    preview_->setMinimumSize(kLeastPreview, kLeastPreview);
    auto* both = new QWidget;
    auto* row = new QHBoxLayout(both);
    row->setContentsMargins({});
    row->setSpacing(kSpaceL);
    row->addWidget(form_, 4, Qt::AlignTop);
    row->addWidget(preview_, 3);
    connect(form_, &PreparationForm::changed, this, [this](const Preparation& preparation) {
        InputChoices choices = state_.document().inputs();
        choices.preparation = preparation;
        state_.setInputs(choices);
    });
    connect(form_, &PreparationForm::refused, this, [this](const Error& error) {
        state_.document().report(tr("The inputs stay as they were."), error);
    });
    return both;
}

QLayout* InputsTab::createSampleRow() {
    sample_->setObjectName("sample");
    sample_->setAccessibleName(tr("All inputs from"));
    sample_->setPlaceholderText(tr("An .npz file, ONNX test data, or a folder of samples"));
    sample_->setAcceptDrops(false);
    sample_->setClearButtonEnabled(true);
    connect(sample_, &QLineEdit::editingFinished, this, [this] {
        if (sample_->isModified()) giveSample(typedPath(sample_->text()));
    });
    connect(sample_, &QLineEdit::textEdited, this, [this](const QString& text) {
        if (text.isEmpty()) giveSample({});
    });
    sampleNumber_->setObjectName("sampleNumber");
    sampleNumber_->setAccessibleName(tr("Which sample to run"));
    sampleNumber_->setButtonSymbols(QAbstractSpinBox::NoButtons);
    sampleNumber_->setKeyboardTracking(false);
    sampleNumber_->setToolTip(tr("Scroll, or use the arrow keys"));
    connect(sampleNumber_, &QSpinBox::valueChanged, this,
            [this](int number) { state_.chooseSample(number - 1); });
    const auto browse = [this](const QString& filter) {
        askForPath(this, tr("Samples"), state_.document().path().parent_path(), filter,
                   [this](const Path& path) { giveSample(path); });
    };
    QHBoxLayout* title = tightRow();
    title->addWidget(plainLabel(tr("Or all inputs from"), "muted"), 1);
    title->addWidget(sizes_);
    QHBoxLayout* row = tightRow();
    row->addWidget(sample_, 1);
    row->addWidget(sampleNumber_);
    row->addWidget(linkButton(tr("File…"), this, [browse] { browse(sampleFileFilter()); }));
    row->addWidget(linkButton(tr("Folder…"), this, [browse] { browse({}); }));
    auto* both = new QVBoxLayout;
    both->setSpacing(kSpaceS);
    both->addLayout(title);
    both->addLayout(row);
    return both;
}

InputsTab::Row InputsTab::createRow(const ModelInput& input) {
    constexpr std::size_t kLongestName = 32;
    constexpr int kLongestList = 1 << 22;
    const Row row{input, new QWidget, elidedLabel({}, "muted"), new QLineEdit};
    const QString name = toQt(printable(input.name, kLongestName));
    row.field->setObjectName("input");
    row.field->setAccessibleName(name);
    row.field->setAcceptDrops(false);
    row.field->setClearButtonEnabled(true);
    row.field->setMaxLength(kLongestList);
    connect(row.field, &QLineEdit::editingFinished, this, [this, row] {
        if (row.field->isModified()) give(row.input.name, row.field->text());
    });
    connect(row.field, &QLineEdit::textEdited, this, [this, row](const QString& text) {
        if (text.isEmpty()) give(row.input.name, text);
    });
    QHBoxLayout* title = tightRow();
    title->addWidget(plainLabel(name, "strong"));
    title->addWidget(row.shape, 1);
    QHBoxLayout* source = tightRow();
    source->addWidget(row.field, 1);
    source->addWidget(linkButton(tr("File…"), this, [this, row] {
        askForPath(
            this, tr("An input"), state_.document().path().parent_path(), sampleFileFilter(),
            [this, input = row.input.name](const Path& file) { give(input, pathText(file)); });
    }));
    auto* column = new QVBoxLayout(row.widget);
    column->setContentsMargins({});
    column->setSpacing(kSpaceS);
    column->addLayout(title);
    column->addLayout(source);
    return row;
}

void InputsTab::give(const std::string& input, const QString& text) {
    InputChoices choices = state_.document().inputs();
    choices.give(input,
                 text.startsWith("~/") ? toUtf8(typedPath(text)) : text.trimmed().toStdString());
    state_.setInputs(choices);
}

void InputsTab::giveSample(const Path& path) {
    InputChoices choices = state_.document().inputs();
    if (!path.empty()) choices = {.preparation = choices.preparation};
    choices.samples.assign(path.empty() ? 0 : 1, path);
    state_.setInputs(choices);
}

void InputsTab::finishEditing() {
    for (QLineEdit* field : findChildren<QLineEdit*>()) {
        if (field->isModified()) emit field->editingFinished();
    }
}

std::string InputsTab::inputAt(QPoint globalPosition) const {
    for (const Row& row : rows_) {
        if (row.widget->visibleRegion().contains(row.widget->mapFromGlobal(globalPosition)))
            return row.input.name;
    }
    return {};
}

void InputsTab::showInputs() {
    constexpr std::size_t kMostRows = 300;
    const Document& document = state_.document();
    if (const GraphPtr graph = document.hasGraph() ? document.snapshot()->graph : nullptr;
        graph != graph_) {
        graph_ = graph;
        for (const Row& row : std::exchange(rows_, {})) {
            row.field->setModified(false);
            row.widget->hide();
            row.widget->deleteLater();
        }
        const std::vector<ModelInput> inputs =
            graph ? inputsOf(graph->model()) : std::vector<ModelInput>();
        for (const ModelInput& input : std::span(inputs).first(std::min(inputs.size(), kMostRows)))
            rowColumn_->addWidget(rows_.emplace_back(createRow(input)).widget);
        sizes_->setVisible(!symbolsOf(inputs).empty());
    }
    const InputChoices& choices = document.inputs();
    for (const Row& row : rows_) {
        const std::string& name = row.input.name;
        row.field->setText(choices.files.contains(name)   ? pathText(choices.files.at(name))
                           : choices.typed.contains(name) ? toQt(choices.typed.at(name))
                                                          : "");
        row.field->setPlaceholderText(choices.samples.empty()
                                          ? tr("Made up. Drop a file, or type values.")
                                          : tr("From the sample"));
    }
    sample_->setText(choices.samples.empty() ? "" : pathText(choices.samples[0]));
    showRun();
}

void InputsTab::showRun() {
    const InputChoices choices = state_.choices();
    std::vector<Path> files = choices.samples;
    for (const auto& [name, file] : choices.files) files.push_back(file);
    const bool hasPicture = std::ranges::any_of(files, isPictureFile);
    const bool hasSound =
        std::ranges::any_of(files, [](const Path& file) { return lowerExtension(file) == ".wav"; });
    const RunValue* picture = nullptr;
    bool hasOpenSize = false;
    const std::vector<RunValue> none;
    const std::vector<RunValue>& fed = state_.run() ? state_.run()->inputs : none;
    for (const Row& row : rows_) {
        const auto value = std::ranges::find(fed, row.input.name, &RunValue::name);
        const QString declared = toQt(declarationOf(row.input));
        row.shape->setText(value == fed.end() ? declared
                                              : toQt(cat(value->typeText(), " ", value->origin)));
        row.shape->setToolTip(plainToolTip(toQt(printable(row.input.name)) + '\n' + declared));
        const auto own = choices.files.find(row.input.name);
        if (!hasPicture ||
            !(own != choices.files.end() ? isPictureFile(own->second)
                                         : !choices.samples.empty() && takesPictures(row.input)))
            continue;
        if (picture == nullptr && value != fed.end()) picture = &*value;
        hasOpenSize |= !row.input.hasShape ||
                       (row.input.axes.size() > 1 && !row.input.axes.end()[-2].symbol.empty()) ||
                       (!row.input.axes.empty() && !row.input.axes.back().symbol.empty());
    }
    // What is being typed stays.
    if (const auto* field = qobject_cast<QLineEdit*>(form_->focusWidget());
        field == nullptr || !field->hasFocus() || !field->isModified())
        form_->showPreparation(choices.preparation, hasPicture, hasOpenSize, hasSound);
    preparation_->setVisible(hasPicture || hasSound);
    preview_->setVisible(hasPicture);
    showPreview(picture);

    const QSignalBlocker blocker(sampleNumber_);
    const int count = static_cast<int>(state_.samples().size());
    sampleNumber_->setVisible(count > 1);
    sampleNumber_->setRange(1, std::max(1, count));
    sampleNumber_->setSuffix(tr(" of %1").arg(count));
    sampleNumber_->setValue(static_cast<int>(state_.sample()) + 1);
}

void InputsTab::showPreview(const RunValue* picture) {
    if (picture == nullptr && !state_.runner().isBusy()) preview_->showImages({});
    if (picture == nullptr || std::exchange(previewed_, state_.run()).lock() == state_.run())
        return;
    painter_.start(
        [run = state_.run(), picture](const Job& job) {
            const Readings readings = readingsOf(run->graph->value(picture->id), picture->type);
            if (readings.planes.width == 0) return std::vector<TileImage>();
            return imagesOf(*tensorOf(*run, *picture), Reading::Picture, readings.planes, 0, 1,
                            job);
        },
        [this](Outcome<std::vector<TileImage>> outcome) {
            preview_->showImages(std::move(outcome.value).value_or(std::vector<TileImage>()));
        });
}

}  // namespace onnxscope::ui
