#include "ui/pytorch/import_monitor.h"

#include <deque>
#include <mutex>

#include <QBoxLayout>
#include <QFontDatabase>
#include <QHeaderView>
#include <QLabel>
#include <QPlainTextEdit>
#include <QTextBlock>

#include "core/base/text.h"
#include "core/base/units.h"
#include "ui/theme/theme.h"
#include "ui/widgets/figure_table.h"
#include "ui/widgets/output_table.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

constexpr int kMaxLogLines = 5000;
constexpr int kMaxLinesAtOnce = 200;

QPlainTextEdit* textView(const char* name, const QString& accessibleName) {
    auto* view = new QPlainTextEdit;
    view->setObjectName(name);
    view->setAccessibleName(accessibleName);
    view->setReadOnly(true);
    view->setUndoRedoEnabled(false);
    view->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    view->setMaximumBlockCount(kMaxLogLines);
    view->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    return view;
}

}  // namespace

struct ImportMonitor::Mailbox {
    std::mutex mutex;
    std::optional<ImportState> state;
    std::deque<std::pair<std::string, bool>> lines;
    std::string traceback;
};

ImportMonitor::ImportMonitor()
    : stages_(figureTable(tr("Stages"), {tr("Stage"), tr("Time")})),
      outputs_(outputTable()),
      current_(createCodeLine("currentLine")),
      own_(createCodeLine("ownLine")),
      logTitle_(plainLabel({}, "strong")),
      log_(textView("log", tr("Python's log"))),
      tracebackView_(textView("traceback", tr("Traceback"))) {
    constexpr int kRefreshMilliseconds = 100;
    constexpr int kTableHeight = 292;
    setProperty("role", "surface");
    timer_.setInterval(kRefreshMilliseconds);
    connect(&timer_, &QTimer::timeout, this, &ImportMonitor::collect);
    stages_->setObjectName("stages");
    stages_->setMaximumHeight(kTableHeight);

    auto* right = new QVBoxLayout;
    right->setSpacing(kSpaceL);
    right->addLayout(createFigures());
    right->addWidget(current_.box);
    right->addWidget(own_.box);
    right->addWidget(outputs_, 1);
    right->addStretch();
    auto* top = new QWidget;
    top->setMaximumHeight(kTableHeight);
    auto* row = new QHBoxLayout(top);
    row->setContentsMargins({});
    row->setSpacing(kSpaceXL);
    row->addWidget(stages_, 2);
    row->addLayout(right, 3);

    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(kSpaceXL, kSpaceXL, kSpaceXL, kSpaceXL);
    column->setSpacing(kSpaceM);
    column->addWidget(top, 3);
    column->addSpacing(kSpaceM);
    column->addWidget(logTitle_);
    column->addWidget(log_, 2);
    column->addWidget(tracebackView_, 2);
}

QLayout* ImportMonitor::createFigures() {
    auto* grid = new QGridLayout;
    grid->setVerticalSpacing(0);
    int column = 0;
    const auto add = [&](const char* name, QLabel* title) {
        QLabel* figure = plainLabel({}, "title");
        figure->setObjectName(name);
        grid->addWidget(title, 0, column);
        grid->addWidget(figure, 1, column);
        grid->setColumnStretch(column++, 1);
        return figure;
    };
    elapsed_ = add("elapsed", plainLabel(tr("Elapsed"), "muted"));
    cpu_ = add("cpu", plainLabel(tr("Python's CPU"), "muted"));
    memory_ = add("memory", memoryTitle_ = plainLabel({}, "muted"));
    return grid;
}

ImportMonitor::CodeLine ImportMonitor::createCodeLine(const char* name) {
    const CodeLine line{new QWidget, messageLabel({}, "muted"), messageLabel()};
    line.box->setObjectName(name);
    line.code->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    auto* column = new QVBoxLayout(line.box);
    column->setContentsMargins({});
    column->setSpacing(kSpaceS);
    for (QLabel* label : {line.place, line.code}) {
        label->setAlignment(Qt::AlignTop);
        label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        column->addWidget(label);
    }
    column->addStretch();
    // So that nothing jumps about as the text changes.
    line.box->setFixedHeight(5 * fontMetrics().lineSpacing());
    return line;
}

ImportWatcher ImportMonitor::start() {
    mailbox_ = std::make_shared<Mailbox>();
    state_ = {};
    traceback_.clear();
    progress_.clear();
    lastLineIsTransient_ = false;
    stages_->clear();
    outputs_->clear();
    outputs_->hide();
    log_->clear();
    showTraceback(false);
    memoryTitle_->setText(tr("Python's memory"));
    timer_.start();
    collect();
    return {[box = mailbox_](const ImportState& state) {
                const std::scoped_lock lock(box->mutex);
                box->state = state;
            },
            [box = mailbox_](const std::string& line, bool isTransient) {
                const std::scoped_lock lock(box->mutex);
                if (!box->lines.empty() && box->lines.back().second) box->lines.pop_back();
                box->lines.emplace_back(line, isTransient);
                if (box->lines.size() > kMaxLogLines) box->lines.pop_front();
            },
            [box = mailbox_](const std::string& text) {
                const std::scoped_lock lock(box->mutex);
                box->traceback = text;
            }};
}

void ImportMonitor::collect() {
    std::unique_lock lock(mailbox_->mutex);
    const std::optional<ImportState> state = std::exchange(mailbox_->state, std::nullopt);
    traceback_ = toQt(mailbox_->traceback);
    // A flood is taken in helpings, so that the window stays quick.
    auto& waiting = mailbox_->lines;
    const auto end = timer_.isActive() && waiting.size() > kMaxLinesAtOnce
                         ? waiting.begin() + kMaxLinesAtOnce
                         : waiting.end();
    const std::vector lines(waiting.begin(), end);
    waiting.erase(waiting.begin(), end);
    lock.unlock();

    // The exporter marks its steps with emoji, which few fixed fonts have.
    for (const auto& [line, isTransient] : lines)
        appendToLog(toQt(line).replace(u'✅', u'✓').replace(u'❌', u'✗'), isTransient);
    const std::size_t stageCount = state_.stages.size();
    const double passed = sinceState_.lap();
    if (state) state_ = *state;
    if (!state && stageCount > 0) state_.stages.back().seconds += passed;
    if (state_.stages.size() != stageCount) progress_.clear();
    if (stageCount < 2 && state_.stages.size() >= 2) emit pyTorchStarted();
    showStages();
    showPython();
}

void ImportMonitor::appendToLog(const QString& line, bool isTransient) {
    if (!std::exchange(lastLineIsTransient_, isTransient)) return log_->appendPlainText(line);
    QTextCursor last(log_->document()->lastBlock());
    last.movePosition(QTextCursor::EndOfBlock, QTextCursor::KeepAnchor);
    last.insertText(line);
}

void ImportMonitor::showStages() {
    for (int i = 0; const StageTime& stage : state_.stages) {
        QTreeWidgetItem* row = i < stages_->topLevelItemCount() ? stages_->topLevelItem(i)
                                                                : addFigures(*stages_, {"", ""});
        const bool isLast = std::cmp_equal(++i, state_.stages.size());
        row->setText(0, toQt(stage.name));
        row->setText(1, toQt(formatSeconds(stage.seconds)));
        row->setIcon(0, isLast ? icon("running", &Theme::accent) : icon("done", &Theme::success));
    }
    elapsed_->setText(toQt(formatElapsed(totalSeconds(state_.stages))));
}

void ImportMonitor::showPython() {
    constexpr double kLongWaitSeconds = 3;
    const PythonActivity python = state_.python.value_or(PythonActivity());
    cpu_->setText(state_.python ? toQt(formatFixed(100 * python.cpuShare, 0) + "%") : "–");
    memory_->setText(state_.python ? toQt(formatBytes(python.residentBytes)) : "–");
    const QString place = toQt(python.current.place);
    current_.place->setText(
        place.isEmpty() ? progress_
        : python.secondsInLine < kLongWaitSeconds
            ? tr("Now at %1").arg(place)
            : tr("For %1 at %2").arg(toQt(formatElapsed(python.secondsInLine)), place));
    current_.code->setText(toQt(python.current.code));
    own_.place->setText(
        python.own.place.empty() ? "" : tr("Called from your %1").arg(toQt(python.own.place)));
    own_.code->setText(toQt(python.own.code));
    current_.box->setVisible(timer_.isActive());
    own_.box->setVisible(timer_.isActive());
}

void ImportMonitor::showProgress(const Progress& progress) {
    progress_ = toQt(progress.text());
}

void ImportMonitor::finish(Ending ending) {
    timer_.stop();
    collect();
    state_.python.reset();
    showPython();
    if (QTreeWidgetItem* last = stages_->topLevelItem(stages_->topLevelItemCount() - 1)) {
        last->setIcon(0, ending == Ending::Done     ? icon("done", &Theme::success)
                         : ending == Ending::Failed ? icon("error", &Theme::error)
                                                    : icon("close", &Theme::muted));
    }
}

void ImportMonitor::showResult(const ImportResult& result) {
    memoryTitle_->setText(tr("Python's peak memory"));
    memory_->setText(toQt(formatBytes(result.peakBytes)));
    for (const OutputCheck& check : result.checks) addOutputs(*outputs_, check, true);
    outputs_->setVisible(!result.checks.empty());
    for (QTreeWidgetItem* row : stages_->findItems(toQt(kComparingStage), Qt::MatchExactly)) {
        if (result.differs() || result.checkError) row->setIcon(0, icon("error", &Theme::error));
    }
}

void ImportMonitor::showTraceback(bool isShown) {
    logTitle_->setText(isShown ? tr("Traceback") : tr("Log"));
    tracebackView_->setPlainText(traceback_);
    tracebackView_->moveCursor(QTextCursor::End);
    tracebackView_->setVisible(isShown);
    log_->setVisible(!isShown);
}

}  // namespace onnxscope::ui
