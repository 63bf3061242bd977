#include "ui/check/findings_panel.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QPushButton>
#include <QScrollArea>
#include <QStackedWidget>

#include "core/base/units.h"
#include "core/passes/fixes.h"
#include "ui/check/finding_card.h"
#include "ui/jobs/task_bar.h"
#include "ui/theme/theme.h"
#include "ui/widgets/focus_ring.h"
#include "ui/widgets/message_page.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

using State = Checker::State;

FindingsPanel::FindingsPanel(Document& document)
    : document_(document),
      checker_(document.checker()),
      summary_(elidedLabel({}, "muted")),
      scan_(new QPushButton(tr("Scan weights"))),
      again_(new QPushButton(tr("Check again"))),
      stack_(new QStackedWidget),
      message_(new MessagePage),
      list_(new QScrollArea) {
    setProperty("role", "surface");
    list_->setObjectName("findings");
    list_->setAccessibleName(tr("Findings"));
    list_->setFrameShape(QFrame::NoFrame);
    list_->setWidgetResizable(true);
    new FocusRing(list_);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    stack_->addWidget(message_);
    stack_->addWidget(list_);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(createHeader());
    column->addWidget(stack_, 1);
    connect(&checker_, &Checker::stateChanged, this, &FindingsPanel::showState);
    connect(&checker_, &Checker::findingsChanged, this, &FindingsPanel::showFindings);
    showFindings();
}

QWidget* FindingsPanel::createHeader() {
    summary_->setObjectName("findingsSummary");
    scan_->setToolTip(tr("Read every weight, and report NaN and infinity"));
    connect(scan_, &QPushButton::clicked, &checker_, &Checker::scanWeights);
    connect(again_, &QPushButton::clicked, &checker_, &Checker::restart);
    auto* header = new QFrame;
    header->setProperty("role", "header");
    header->setMinimumHeight(scan_->sizeHint().height() + 2 * kSpaceS + 1);
    auto* row = new QHBoxLayout(header);
    row->setContentsMargins(kSpaceL, kSpaceS, kSpaceM, kSpaceS);
    row->setSpacing(kSpaceM);
    row->addWidget(plainLabel(tr("Findings"), "strong"));
    row->addWidget(summary_, 1);
    row->addWidget(new TaskBar(checker_.runner(), {}));
    row->addWidget(again_);
    row->addWidget(scan_);
    return header;
}

void FindingsPanel::showState() {
    const State state = checker_.state();
    const bool hasStopped = state == State::Cancelled || state == State::Failed;
    scan_->setVisible(state == State::Done && !checker_.options().scans);
    again_->setVisible(hasStopped);
    if (state == State::Done) {
        summary_->setText(checker_.findings().empty() ? ""
                                                      : toQt(countFindings(checker_.findings())));
        message_->setText(tr("No problem found."),
                          checker_.options().scans ? tr("Every weight is finite, too.")
                                                   : tr("The weights' values have not been read."));
    } else if (hasStopped) {
        const auto& error = checker_.error();
        summary_->setText(error ? tr("The check failed") : tr("The check was cancelled"));
        message_->setText(error ? toQt(error->cause()) : tr("The model has not been checked."),
                          error ? toQt(error->remedy()) : "");
    } else {
        summary_->setText(state == State::Scanning ? tr("Scanning…") : tr("Checking…"));
        message_->setText(tr("Checking the model"));
    }
    // What was found for other input sizes must not pass for the answer.
    const bool showsList = !hasStopped && !checker_.findings().empty();
    stack_->setCurrentWidget(showsList ? static_cast<QWidget*>(list_) : message_);
    setFocusProxy(showsList ? list_ : nullptr);
}

void FindingsPanel::showFindings() {
    constexpr std::size_t kMaxCards = 200;
    const std::vector<Finding>& findings = checker_.findings();
    auto* cards = new QFrame;
    cards->setProperty("role", "surface");
    auto* column = new QVBoxLayout(cards);
    column->setContentsMargins({});
    column->setSpacing(0);
    for (const Finding& finding : std::span(findings).first(std::min(kMaxCards, findings.size()))) {
        auto* card = new FindingCard(finding, fixOf(finding));
        connect(card, &FindingCard::placeChosen, this, &FindingsPanel::placeChosen);
        column->addWidget(card);
    }
    if (findings.size() > kMaxCards) {
        QLabel* rest =
            messageLabel(tr("Once these are fixed, %1 will be listed.")
                             .arg(toQt(countOf(findings.size() - kMaxCards, "more finding"))),
                         "muted");
        rest->setMargin(kSpaceL);
        column->addWidget(rest);
    }
    column->addStretch(1);
    list_->setWidget(cards);
    showState();
}

Action FindingsPanel::fixOf(const Finding& finding) {
    const auto fix = fixFor(finding, *document_.snapshot()->model, checker_.options().tensorRt);
    if (!fix) return {};
    const QString title = toQt(fix->title);
    if (fix->arguments.empty()) return {title, [this] { emit splitRequested(); }};
    return {title, [this, title, arguments = fix->arguments] { document_.edit(title, arguments); }};
}

void FindingsPanel::keyPressEvent(QKeyEvent* event) {
    event->key() == Qt::Key_Escape ? checker_.cancel() : QFrame::keyPressEvent(event);
}

}  // namespace onnxscope::ui
