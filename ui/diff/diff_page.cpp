#include "ui/diff/diff_page.h"

#include <QBoxLayout>
#include <QShortcut>
#include <QTabWidget>
#include <QTextBrowser>

#include "core/base/text.h"
#include "core/base/units.h"
#include "ui/diff/nodes_tab.h"
#include "ui/diff/outputs_tab.h"
#include "ui/diff/twin_graphs.h"
#include "ui/diff/weights_tab.h"
#include "ui/jobs/task_bar.h"
#include "ui/settings/splitter.h"
#include "ui/theme/theme.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/message_page.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

DiffPage::DiffPage(DiffRequest request) : request_(std::move(request)), message_(new MessagePage) {
    message_->addControl(new TaskBar(runner_, tr("Comparing")));
    addWidget(message_);
    start();
}

QString DiffPage::title() const {
    const auto nameOf = [](const DiffRequest::Source& source) {
        return shownName(source.snapshot ? source.snapshot->model->path : source.path);
    };
    const QString first = nameOf(request_.sources[0]);
    const QString second = nameOf(request_.sources[1]);
    return first == second ? tr("Changes in %1").arg(first) : tr("%1 → %2").arg(first, second);
}

void DiffPage::start() {
    message_->setText(tr("Comparing the models"));
    message_->setActions({});
    runner_.start([request = request_](const Job& job) { return makeDiff(request, job); },
                  [this](const Outcome<DiffResultPtr>& outcome) {
                      if (outcome.value) {
                          QWidget* views = createViews(*outcome.value);
                          setCurrentIndex(addWidget(views));
                          // Else the Find box gets the keyboard, and its help covers the graph.
                          if (isVisible()) views->setFocus();
                          return;
                      }
                      outcome.error ? message_->setText(toQt(outcome.error->cause()),
                                                        toQt(outcome.error->remedy()))
                                    : message_->setText(tr("The comparison was cancelled."));
                      message_->setActions({{tr("Try again"), [this] { start(); }}});
                  });
}

QWidget* DiffPage::createViews(const DiffResultPtr& result) {
    auto* graphs = new TwinGraphs(result);
    auto* summary = new QTextBrowser;
    summary->setObjectName("diffSummary");
    summary->setAccessibleName(tr("Summary"));
    summary->document()->setDocumentMargin(kSpaceL);
    summary->setPlainText(toQt(join(result->summary, "\n")));
    QTextBlockFormat spaced;
    spaced.setBottomMargin(kSpaceS);
    QTextCursor all(summary->document());
    all.select(QTextCursor::Document);
    all.mergeBlockFormat(spaced);
    auto* nodes = new NodesTab(result, *graphs);
    auto* weights = new WeightsTab(result, *graphs);
    auto* outputs = new OutputsTab(result, request_.inputs, *graphs);

    auto* tabs = new QTabWidget;
    tabs->setObjectName("diffTabs");
    tabs->setAccessibleName(tr("What differs"));
    tabs->addTab(summary, tr("Summary"));
    tabs->addTab(nodes, tr("Nodes · %1").arg(toQt(formatCount(nodes->changeCount()))));
    tabs->addTab(weights, tr("Weights · %1").arg(toQt(formatCount(weights->changeCount()))));
    tabs->addTab(outputs, tr("Outputs"));
    auto* corner = new QWidget;
    auto* row = new QHBoxLayout(corner);
    row->setContentsMargins(0, 0, kSpaceS, kSpaceS);
    for (const auto& [text, keys, steps] : {std::tuple(tr("Previous change"), "Shift+F7", -1),
                                            std::tuple(tr("Next change"), "F7", 1)}) {
        QToolButton* button = linkButton(text, this, [tabs, nodes, weights, by = steps] {
            const bool isOfWeights =
                nodes->changeCount() == 0 ||
                (tabs->currentWidget() == weights && weights->changeCount() > 0);
            tabs->setCurrentWidget(isOfWeights ? weights : static_cast<QWidget*>(nodes));
            isOfWeights ? weights->step(by) : nodes->step(by);
        });
        // A button's own shortcut drops presses that come quickly.
        new QShortcut(QKeySequence(keys), button, button, [button] { button->click(); });
        button->setToolTip(keys);
        button->setEnabled(nodes->changeCount() + weights->changeCount() > 0);
        row->addWidget(button);
    }
    tabs->setCornerWidget(corner);
    const auto colour = [=] {
        const QWidget* shown = tabs->currentWidget();
        graphs->setAmounts(shown == weights                            ? result->weightErrors
                           : shown == outputs && outputs->amounts()[0] ? outputs->amounts()
                                                                       : result->changes);
    };
    connect(tabs, &QTabWidget::currentChanged, graphs, colour);
    connect(outputs, &OutputsTab::amountsChanged, graphs, colour);
    colour();

    auto* lower = new QFrame;
    lower->setProperty("role", "surface");
    auto* column = new QVBoxLayout(lower);
    column->setContentsMargins({});
    column->addWidget(tabs);
    lower->setMinimumHeight(7 * kSpaceXL);
    QWidget* views = splitter("diff", Qt::Vertical, graphs, lower, 62);
    views->setFocusProxy(graphs);
    return views;
}

}  // namespace onnxscope::ui
