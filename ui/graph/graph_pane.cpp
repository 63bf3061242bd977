#include "ui/graph/graph_pane.h"

#include <QGridLayout>
#include <QToolButton>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/view/properties.h"
#include "core/view/shape_labels.h"
#include "ui/graph/amount_legend.h"
#include "ui/graph/branch_switch.h"
#include "ui/graph/breadcrumbs.h"
#include "ui/graph/find_box.h"
#include "ui/graph/graph_picture.h"
#include "ui/graph/graph_view.h"
#include "ui/graph/input_sizes_panel.h"
#include "ui/graph/minimap.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/export_dialog.h"
#include "ui/widgets/message_page.h"
#include "ui/widgets/picture_file.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

/// Each has a key and a menu item, so it takes no focus.
QToolButton* iconButton(const char* iconName, const QString& text) {
    auto* button = new QToolButton;
    button->setIcon(icon(iconName, &Theme::muted));
    button->setText(text);
    button->setToolTip(text);
    button->setFocusPolicy(Qt::NoFocus);
    return button;
}

}  // namespace

GraphPane::GraphPane(Document& document, GraphNavigator& navigator)
    : document_(document),
      navigator_(navigator),
      view_(new GraphView(document, navigator)),
      find_(new FindBox(document, navigator)),
      back_(iconButton("back", tr("Back"))),
      status_(elidedLabel({}, "muted")),
      stop_(new QToolButton),
      inputSizes_(new QToolButton),
      everyNode_(new QToolButton),
      sizesPanel_(new InputSizesPanel(document.checker())),
      legend_(new AmountLegend) {
    setFocusProxy(view_);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(createHeader());
    column->addWidget(view_, 1);
    column->addWidget(createFooter());
    auto* corners = new QGridLayout(view_);
    corners->setContentsMargins(kSpaceM, kSpaceS, kSpaceM, kSpaceM);
    corners->setSizeConstraint(QLayout::SetNoConstraint);
    corners->addWidget(new Minimap(navigator, *view_), 0, 0, Qt::AlignRight | Qt::AlignBottom);
    corners->addWidget(legend_, 0, 0, Qt::AlignLeft | Qt::AlignBottom);
    corners->addWidget(sizesPanel_, 0, 0, Qt::AlignRight | Qt::AlignBottom);
    corners->addWidget(createFailurePage(), 0, 0);
    corners->addWidget(find_->panel(), 0, 0, Qt::AlignRight | Qt::AlignTop);

    constexpr int kDelayMilliseconds = 150;
    busyDelay_.setSingleShot(true);
    busyDelay_.setInterval(kDelayMilliseconds);
    connect(&busyDelay_, &QTimer::timeout, this, &GraphPane::showStatus);
    connect(&navigator, &GraphNavigator::busyChanged, this,
            [this] { navigator_.isBusy() ? busyDelay_.start() : showStatus(); });
    connect(find_, &FindBox::left, view_, qOverload<>(&QWidget::setFocus));
    connect(sizesPanel_, &InputSizesPanel::closed, view_, qOverload<>(&QWidget::setFocus));
    connect(&document, &Document::selectionChanged, this, [this] {
        if (!navigator_.isBusy()) showStatus();
    });
    connect(&document.checker(), &Checker::inputsChanged, this, &GraphPane::showInputSizes);
    connect(&navigator, &GraphNavigator::sceneChanged, this, &GraphPane::showInputSizes);
    showStatus();
    showInputSizes();
}

QWidget* GraphPane::createHeader() {
    connect(back_, &QToolButton::clicked, &navigator_, &GraphNavigator::goBack);
    find_->setFixedWidth(220);
    QToolButton* side = iconButton("side-pane", tr("Show or hide the side pane (F9)"));
    side->setObjectName("sidePane");
    connect(side, &QToolButton::clicked, this, &GraphPane::sidePaneToggled);
    auto* header = new QFrame;
    header->setProperty("role", "header");
    auto* row = new QHBoxLayout(header);
    row->setContentsMargins(kSpaceS, kSpaceS, kSpaceS, kSpaceS);
    row->setSpacing(kSpaceS);
    row->addWidget(back_);
    row->addWidget(new Breadcrumbs(document_, navigator_), 1);
    row->addWidget(new BranchSwitch(navigator_));
    row->addWidget(find_);
    row->addWidget(side);
    return header;
}

QWidget* GraphPane::createFailurePage() {
    auto* page = new MessagePage(icon("error", &Theme::error));
    page->setActions({{tr("Try again"), [this] { navigator_.startOver(); }}});
    page->hide();
    connect(&navigator_, &GraphNavigator::failed, page, [this, page] {
        const Error& error = *navigator_.failure();
        page->setText(tr("The graph could not be laid out. %1").arg(toQt(error.cause())),
                      toQt(error.remedy()) + '\n' +
                          tr("The model and any changes to it are kept, and can be saved."));
        page->show();
    });
    connect(&navigator_, &GraphNavigator::busyChanged, page, [this, page] {
        if (navigator_.failure()) return;
        if (page->isAncestorOf(focusWidget())) view_->setFocus();
        page->hide();
    });
    return page;
}

QWidget* GraphPane::createFooter() {
    status_->setObjectName("graphStatus");
    stop_->setProperty("role", "link");
    stop_->setFocusPolicy(Qt::NoFocus);
    connect(stop_, &QToolButton::clicked, this, &GraphPane::stop);
    inputSizes_->setObjectName("inputSizes");
    inputSizes_->setProperty("role", "link");
    inputSizes_->setFocusPolicy(Qt::NoFocus);
    inputSizes_->setToolTip(tr("Give each symbolic dimension a size"));
    connect(inputSizes_, &QToolButton::clicked, this,
            [this] { sizesPanel_->isVisible() ? sizesPanel_->hide() : editInputSizes(); });
    everyNode_->setText(tr("Every node"));
    everyNode_->setToolTip(
        tr("The graph exactly as it is in the file, with its shape arithmetic and quantizing "
           "(Ctrl+Shift+G)"));
    everyNode_->setProperty("role", "link");
    everyNode_->setCheckable(true);
    everyNode_->setFocusPolicy(Qt::NoFocus);
    connect(everyNode_, &QToolButton::clicked, this, [this](bool isOn) {
        GraphSettings settings = navigator_.settings();
        settings.showsEveryNode = isOn;
        navigator_.setSettings(settings);
    });
    auto* footer = new QFrame;
    footer->setProperty("role", "footer");
    auto* row = new QHBoxLayout(footer);
    row->setContentsMargins(kSpaceM, 1, kSpaceS, 0);
    row->setSpacing(0);
    row->addWidget(status_, 1);
    row->addWidget(stop_);
    row->addWidget(createStepsButton());
    row->addWidget(everyNode_);
    row->addWidget(inputSizes_);
    const auto add = [&](const char* name, const QString& text, void (GraphView::*action)()) {
        QToolButton* button = iconButton(name, text);
        connect(button, &QToolButton::clicked, view_, action);
        row->addWidget(button);
    };
    add("zoom-out", tr("Zoom out"), &GraphView::zoomOut);
    add("zoom-in", tr("Zoom in"), &GraphView::zoomIn);
    add("fit", tr("Fit the whole graph"), &GraphView::zoomToFit);
    return footer;
}

QWidget* GraphPane::createStepsButton() {
    QToolButton* button = linkButton({}, this, [this] { emit stepsRequested(); });
    button->setObjectName("steps");
    button->setFocusPolicy(Qt::NoFocus);
    button->setToolTip(tr("The edits so far, to go back to or to export"));
    button->hide();
    connect(&document_.history(), &QUndoStack::indexChanged, button, [this, button] {
        button->setVisible(!document_.history().entries().empty());
        button->setText(toQt(countOf(document_.history().current().stepCount, "step")));
    });
    return button;
}

void GraphPane::showStatus() {
    const auto& scene = navigator_.scene();
    const auto& lineage = navigator_.lineage();
    const bool isWorking = exporter_.isBusy() || (scene && navigator_.isBusy());
    back_->setEnabled(navigator_.canGoBack());
    everyNode_->setChecked(navigator_.settings().showsEveryNode);
    legend_->setVisible(navigator_.overlay() != nullptr);
    if (navigator_.overlay()) legend_->setOverlay(*navigator_.overlay());
    stop_->setVisible(isWorking || lineage);
    stop_->setText(isWorking ? tr("Cancel") : tr("Show all"));
    if (isWorking)
        return status_->setText(exporter_.isBusy() ? tr("Exporting…") : tr("Laying out…"));
    if (const std::vector<Selection> selected = document_.selections();
        selected.size() > 1 && !lineage)
        return status_->setText(
            tr("%1 selected")
                .arg(
                    toQt(countOf(nodesOfSelections(*document_.graph(), selected).size(), "node"))));
    if (!lineage) return status_->setText(scene ? toQt(coverageText(*scene)) : "");

    constexpr int kMaxNameLength = 40;
    const QString origin =
        toQt(printable(nameOfSelection(*scene->graph, lineage->origin))).right(kMaxNameLength);
    const QString side = lineage->flow == Flow::Upstream ? tr("upstream") : tr("downstream");
    status_->setText(
        (lineage->isolates ? tr("Only what is %1 of %2") : tr("Highlighting what is %1 of %2"))
            .arg(side, origin));
}

void GraphPane::showInputSizes() {
    constexpr int kMaxWidth = 220;
    const Checker& checker = document_.checker();
    const ShapeLabels labels(checker.inputs(), nullptr);
    Binding chosen;
    for (const auto& [name, size] :
         document_.shapes() != nullptr ? document_.shapes()->binding : Binding())
        chosen[labels.aliasOf(name)] = size;
    const QString sizes = toQt(bindingText(chosen));
    inputSizes_->setVisible(!symbolsOf(checker.inputs()).empty());
    inputSizes_->setText(sizes.isEmpty() ? tr("Input sizes…")
                                         : withoutShortcut(fontMetrics().elidedText(
                                               sizes, Qt::ElideRight, kMaxWidth)));
}

void GraphPane::editInputSizes() {
    sizesPanel_->open();
}

void GraphPane::stop() {
    if (exporter_.isBusy()) return exporter_.cancel();
    navigator_.isBusy() ? navigator_.cancel() : navigator_.setLineage({});
}

void GraphPane::hideSidePaneButton() {
    findChild<QWidget*>("sidePane")->hide();
}

void GraphPane::focusFind() {
    find_->setFocus();
    find_->selectAll();
}

void GraphPane::chooseExport(bool isWhole) {
    askExportTarget(this, Path(document_.path()).replace_extension(".png"),
                    [this, isWhole](const Path& path) { exportTo(path, isWhole); }, {"svg", "pdf"});
}

void GraphPane::exportTo(const Path& path, bool isWhole) {
    if (!navigator_.scene()) return;
    constexpr double kScale = 2;
    const Look& shown = view_->look();
    exporter_.start(
        [scene = navigator_.scene(), look = Look{shown.colours, shown.dimming, shown.overlay},
         camera = view_->camera(), size = view_->size(), path, isWhole](const Job& job) {
            requirePictureTarget(path);
            if (isWhole) return writeGraphPicture(*scene, look, path, kScale, job);
            writeViewPicture(*scene, look, camera, size, path, job);
            return std::string();
        },
        [this, path](const Outcome<std::string>& outcome) {
            showStatus();
            if (outcome.value)
                emit document_.succeeded(tr("Exported %1").arg(shownPath(path)),
                                         toQt(*outcome.value));
            if (outcome.error) document_.report(tr("Nothing was exported."), *outcome.error);
        });
    busyDelay_.start();
}

}  // namespace onnxscope::ui
