#include "ui/convert/convert_form.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/view/properties.h"
#include "ui/document/names.h"
#include "ui/theme/theme.h"
#include "ui/widgets/browse_button.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

namespace {

QString shapeText(const ModelInput& input) {
    constexpr std::size_t kMaxLength = 80;
    std::vector<std::string> sizes;
    for (const ModelInput::Axis& axis : input.axes)
        sizes.push_back(axis.symbol.empty() ? cat(axis.size) : axis.symbol);
    return toQt(
        printable(input.hasShape && sizes.empty() ? "scalar" : join(sizes, ", "), kMaxLength));
}

std::vector<NodeId> selectedNodes(const Document& document) {
    const ScopeGraph& graph = *document.graph();
    std::vector<NodeId> nodes;
    for (const int node : nodesOfSelections(graph, document.selections()))
        nodes.push_back(graph.node(node));
    return nodes;
}

QStringList checkedTexts(const QMenu& menu) {
    QStringList texts;
    for (const QAction* action : menu.actions()) {
        if (action->isChecked()) texts << action->text();
    }
    return texts;
}

}  // namespace

bool ConvertForm::PassControls::isChosen() const {
    Arguments given;
    for (const Reader& read : main) read(given);
    return !given.empty();
}

ConvertForm::ConvertForm(const Document& document)
    : document_(document), form_(new QFormLayout(this)) {
    form_->setContentsMargins(0, 0, kSpaceM, 0);
    form_->setHorizontalSpacing(kSpaceL);
    form_->setVerticalSpacing(kSpaceS + 2);
    for (const auto& [section, title] :
         {std::pair(Section::Graph, tr("Graph")), std::pair(Section::Precision, tr("Precision")),
          std::pair(Section::Inputs, tr("Inputs")), std::pair(Section::Tidying, tr("Tidying"))}) {
        QLabel* heading = plainLabel(title, "strong");
        heading->setContentsMargins(0, form_->rowCount() == 0 ? 0 : kSpaceM, 0, 0);
        form_->addRow(heading);
        for (const Pass* pass : passesOf(section)) addPass(*pass);
    }
    connect(this, &ConvertForm::changed, this, &ConvertForm::enableOptions);
    enableOptions();
}

void ConvertForm::addPass(const Pass& pass) {
    PassControls& controls = passes_.emplace_back();
    std::string_view lastGroup;
    for (const Parameter& parameter : pass.parameters) {
        const std::string_view group = parameter.oneOf;
        if (*parameter.label == '\0' ||
            (!group.empty() && std::exchange(lastGroup, group) == group))
            continue;
        const int firstRow = form_->rowCount();
        (parameter.isOption ? controls.options : controls.main)
            .push_back(group.empty() ? addControl(parameter) : addOneOf(pass, parameter));
        for (int row = firstRow; parameter.isOption && row < form_->rowCount(); ++row)
            controls.optionRows.push_back(row);
    }
}

ConvertForm::Reader ConvertForm::addControl(const Parameter& parameter) {
    switch (parameter.kind) {
        case Parameter::Kind::Switch:
            return [&parameter, box = addSwitch(parameter.label, parameter.help, parameter.flag)](
                       Arguments& given) {
                if (box->isChecked()) given[parameter.flag];
            };
        case Parameter::Kind::Folder: return addFolder(parameter);
        case Parameter::Kind::Nodes: return addNodes(parameter);
        case Parameter::Kind::PerInput: return addPerInput(parameter);
        default:
            if (parameter.choices == nullptr) return addList(parameter);
            return parameter.kind == Parameter::Kind::Choice ? addChoice(parameter)
                                                             : addChecklist(parameter);
    }
}

ConvertForm::Reader ConvertForm::addOneOf(const Pass& pass, const Parameter& first) {
    QComboBox* box = addComboBox(first.oneOf, first.flag, tr("Keep"));
    for (const Parameter& parameter : pass.parameters) {
        if (std::string_view(parameter.oneOf) == first.oneOf)
            box->addItem(parameter.label, parameter.flag);
    }
    return [box](Arguments& given) {
        if (box->currentIndex() > 0) given[box->currentData().toString().toStdString()];
    };
}

ConvertForm::Reader ConvertForm::addChoice(const Parameter& parameter) {
    QComboBox* box = addComboBox(parameter.label, parameter.flag, placeholderOf(parameter));
    for (const std::string& choice : parameter.choices(*document_.snapshot()->model))
        box->addItem(toQt(choice));
    return [&parameter, box](Arguments& given) {
        if (box->currentIndex() > 0) given[parameter.flag] = {box->currentText().toStdString()};
    };
}

ConvertForm::Reader ConvertForm::addChecklist(const Parameter& parameter) {
    const QString placeholder = placeholderOf(parameter);
    auto* button = new QPushButton(placeholder);
    button->setObjectName(parameter.flag);
    button->setAccessibleName(parameter.label);
    button->setAutoDefault(false);
    auto* menu = new QMenu(button);
    for (const std::string& choice : parameter.choices(*document_.snapshot()->model))
        menu->addAction(toQt(choice))->setCheckable(true);
    button->setMenu(menu);
    connect(menu, &QMenu::triggered, this, [this, button, menu, placeholder] {
        const QStringList texts = checkedTexts(*menu);
        button->setText(texts.size() > 1 ? tr("%1 and %2 more").arg(texts[0]).arg(texts.size() - 1)
                                         : texts.value(0, placeholder));
        emit changed();
    });
    form_->addRow(parameter.label, button);
    return [&parameter, menu](Arguments& given) {
        for (const QString& text : checkedTexts(*menu))
            given[parameter.flag].emplace_back(text.toStdString());
    };
}

ConvertForm::Reader ConvertForm::addList(const Parameter& parameter) {
    QLineEdit* field = addField(parameter.label, placeholderOf(parameter), parameter.flag);
    if (parameter.kind == Parameter::Kind::Nodes)
        completeNames(*field, nodeNames(document_.snapshot()->graph), ',');
    return [&parameter, field](Arguments& given) {
        const bool isOne = parameter.kind == Parameter::Kind::Choice;
        for (const QString& entry : isOne ? QStringList{field->text()} : field->text().split(',')) {
            if (!entry.trimmed().isEmpty())
                given[parameter.flag].emplace_back(entry.trimmed().toStdString());
        }
    };
}

ConvertForm::Reader ConvertForm::addFolder(const Parameter& parameter) {
    QLineEdit* field = addField(parameter.label, placeholderOf(parameter), parameter.flag);
    auto* both = new QWidget;
    delete form_->replaceWidget(field, both);
    both->setLayout(withBrowseButton(field, field, parameter.label, BrowseFor::Folder));
    both->layout()->setContentsMargins({});
    return [&parameter, field](Arguments& given) {
        if (!field->text().isEmpty()) given[parameter.flag] = {toUtf8(toPath(field->text()))};
    };
}

ConvertForm::Reader ConvertForm::addNodes(const Parameter& parameter) {
    Reader readNames = addList(parameter);
    const std::vector<NodeId> nodes = selectedNodes(document_);
    if (nodes.empty()) return readNames;
    const QCheckBox* box = addSwitch(
        tr("%1 in the selection (%2)").arg(parameter.label, toQt(countOf(nodes.size(), "node"))),
        {}, QString("%1-selection").arg(parameter.flag));
    return [&parameter, readNames, nodes, box](Arguments& given) {
        readNames(given);
        if (box->isChecked()) std::ranges::copy(nodes, std::back_inserter(given[parameter.flag]));
    };
}

ConvertForm::Reader ConvertForm::addPerInput(const Parameter& parameter) {
    constexpr std::size_t kMaxInputs = 256;
    constexpr std::size_t kMaxNameLength = 18;
    const std::vector<ModelInput>& inputs = document_.checker().inputs();
    std::vector<std::pair<std::string, const QLineEdit*>> fields;
    for (const ModelInput& input : std::span(inputs).first(std::min(kMaxInputs, inputs.size()))) {
        QLineEdit* field = addField(toQt(printable(input.name, kMaxNameLength)), shapeText(input),
                                    QString("%1%2").arg(parameter.flag).arg(fields.size()));
        field->setToolTip(plainToolTip(toQt(printable(input.name))));
        fields.emplace_back(input.name, field);
    }
    if (inputs.size() > kMaxInputs)
        form_->addRow(
            messageLabel(tr("Only the first %1 inputs are listed.").arg(kMaxInputs), "muted"));
    return [&parameter, fields](Arguments& given) {
        for (const auto& [name, field] : fields) {
            if (field->text().trimmed().isEmpty()) continue;
            given[parameter.flag].emplace_back(name);
            given[parameter.flag].emplace_back(field->text().toStdString());
        }
    };
}

QCheckBox* ConvertForm::addSwitch(const QString& text, const QString& tip, const QString& name) {
    auto* box = new QCheckBox(text);
    box->setObjectName(name);
    box->setToolTip(tip);
    connect(box, &QCheckBox::toggled, this, &ConvertForm::changed);
    form_->addRow(box);
    return box;
}

QComboBox* ConvertForm::addComboBox(const QString& label, const QString& name,
                                    const QString& first) {
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->addItem(first);
    connect(box, &QComboBox::currentIndexChanged, this, &ConvertForm::changed);
    form_->addRow(label, box);
    return box;
}

QLineEdit* ConvertForm::addField(const QString& label, const QString& placeholder,
                                 const QString& name) {
    auto* field = new QLineEdit;
    field->setObjectName(name);
    field->setAccessibleName(label);
    field->setPlaceholderText(placeholder);
    connect(field, &QLineEdit::textChanged, this, &ConvertForm::changed);
    form_->addRow(plainLabel(label), field);
    return field;
}

QString ConvertForm::placeholderOf(const Parameter& parameter) const {
    return parameter.placeholder != nullptr
               ? toQt(parameter.placeholder(*document_.snapshot()->model))
               : QString(parameter.argument);
}

void ConvertForm::enableOptions() {
    for (const PassControls& controls : passes_) {
        for (const int row : controls.optionRows) {
            for (const auto role : {QFormLayout::LabelRole, QFormLayout::FieldRole}) {
                if (QLayoutItem* item = form_->itemAt(row, role))
                    item->widget()->setEnabled(controls.isChosen());
            }
        }
    }
}

Arguments ConvertForm::arguments() const {
    Arguments given;
    for (const PassControls& controls : passes_) {
        if (!controls.isChosen()) continue;
        for (const auto* readers : {&controls.main, &controls.options}) {
            for (const Reader& read : *readers) read(given);
        }
    }
    return given;
}

}  // namespace onnxscope::ui
