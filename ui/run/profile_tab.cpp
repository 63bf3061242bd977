#include "ui/run/profile_tab.h"

#include <thread>

#include <QApplication>
#include <QBoxLayout>
#include <QHeaderView>
#include <QStackedWidget>
#include <QStandardItemModel>

#include "core/base/text.h"
#include "core/base/units.h"
#include "ui/charts/run_charts.h"
#include "ui/settings/settings.h"
#include "ui/widgets/browse_button.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/figure_table.h"
#include "ui/widgets/message_page.h"
#include "ui/widgets/plain_text.h"
#include "ui/widgets/row_table.h"

namespace onnxscope::ui {
namespace {

enum RivalChoice : std::uint8_t { NoRival, LastProfile, AnotherModel };

RowTable::Cell timeCell(std::optional<double> seconds) {
    return {seconds ? toQt(formatLatency(*seconds)) : "", seconds};
}

}  // namespace

ProfileTab::ProfileTab(Document& document, ProfileState& state)
    : document_(document),
      state_(state),
      threads_(choiceBox("threads", tr("Threads"), {tr("All threads")})),
      optimisation_(choiceBox("optimisation", tr("Optimisation"),
                              {tr("No optimisation"), tr("Basic optimisation"),
                               tr("Extended optimisation"), tr("All optimisations")})),
      rival_(choiceBox(
          "rival", tr("Compare with"),
          {tr("By itself"), tr("Against the last profile"), tr("Against another model…")})),
      latencies_(figureTable(
          tr("Latency"), {"", tr("Median"), tr("8 of 10 runs"), tr("Load"), tr("Peak memory")})),
      level_(choiceBox("level", tr("List the time by"),
                       {tr("By node"), tr("By operator"), tr("By module")})),
      optimised_(linkButton(tr("Open the optimised graph"), this, [this] { openOptimised(); })),
      table_(new RowTable(tr("Where the time goes"))),
      sweep_(
          linkButton(tr("Time other batch sizes and threads"), this, [this] { state_.sweep(); })),
      charts_(new ProfileCharts(sweep_)),
      hint_(new MessagePage),
      chartPages_(new QStackedWidget) {
    latencies_->setObjectName("latencies");
    latencies_->setProperty("role", "");
    latencies_->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    latencies_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    table_->setObjectName("times");
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(createOptions());
    column->addWidget(latencies_);
    column->addLayout(createTableBar());
    column->addWidget(table_, 1);
    chartPages_->setProperty("role", "surface");
    chartPages_->addWidget(hint_);
    chartPages_->addWidget(charts_);
    connect(&state, &ProfileState::changed, this, &ProfileTab::showProfiles);
    connect(charts_, &ProfileCharts::nodeChosen, this, &ProfileTab::nodeChosen);
    connect(table_, &RowTable::rowChosen, this, [this](int row) {
        if (rows_[row].seconds[0] && rows_[row].row.node) emit nodeChosen(rows_[row].row.node);
    });
    showProfiles();
}

QWidget* ProfileTab::charts() const {
    return chartPages_;
}

QLayout* ProfileTab::createOptions() {
    for (unsigned count = 1; count <= std::thread::hardware_concurrency(); ++count)
        threads_->addItem(toQt(countOf(count, "thread")));
    optimisation_->setCurrentIndex(static_cast<int>(Optimisation::All));
    rival_->setToolTip(
        tr("Both are timed again, alternately. The last profile keeps the options and the model "
           "that it had, without later edits."));
    connect(rival_, &QComboBox::activated, this, &ProfileTab::chooseRival);
    auto* row = new QHBoxLayout;
    row->setContentsMargins(kSpaceL, kSpaceM, kSpaceL, kSpaceS);
    row->setSpacing(kSpaceM);
    row->addWidget(threads_, 2);
    row->addWidget(optimisation_, 3);
    row->addWidget(rival_, 3);
    return row;
}

QLayout* ProfileTab::createTableBar() {
    connect(level_, &QComboBox::currentIndexChanged, this, &ProfileTab::showRows);
    QToolButton* read = linkButton(tr("Read a profile…"), this, [this] {
        askForPath(this, tr("A profile of ONNX Runtime or trtexec"), document_.path().parent_path(),
                   tr("Profiles (*.json);;All files (*)"),
                   [this](const Path& file) { state_.readFile(file); });
    });
    auto* row = new QHBoxLayout;
    row->setContentsMargins(kSpaceL, kSpaceS, kSpaceS, 0);
    row->setSpacing(0);
    row->addWidget(level_);
    row->addStretch(1);
    row->addWidget(optimised_);
    row->addWidget(read);
    return row;
}

void ProfileTab::chooseRival() {
    if (rival_->currentIndex() != AnotherModel) return;
    rival_->setCurrentIndex(NoRival);
    askForPath(this, tr("A model to compare with"), document_.path().parent_path(),
               tr("Models (*.onnx);;All files (*)"), [this](const Path& file) {
                   rivalFile_ = file;
                   rival_->setItemText(AnotherModel, tr("Against %1…").arg(shownName(file)));
                   rival_->setCurrentIndex(AnotherModel);
               });
}

void ProfileTab::start() {
    RuntimeOptions options = settings::runtime();
    options.threads = threads_->currentIndex();
    options.optimisation = static_cast<Optimisation>(optimisation_->currentIndex());
    state_.start(options, {rival_->currentIndex() == LastProfile ? state_.last() : std::nullopt,
                           rival_->currentIndex() == AnotherModel ? rivalFile_ : Path()});
}

void ProfileTab::openOptimised() {
    const Profile& profile = state_.profiles()[0];
    // Its tab may outlive this profile, so its files stay until the window closes.
    connect(window(), &QObject::destroyed, qApp, [folder = profile.run.folder] {});
    emit openRequested(profile.optimisedModel);
}

void ProfileTab::showProfiles() {
    const std::vector<Profile>& profiles = state_.profiles();
    const bool isTimed = !profiles.empty() && profiles[0].run.graph;
    qobject_cast<QStandardItemModel*>(rival_->model())
        ->item(LastProfile)
        ->setEnabled(state_.last().has_value());
    optimised_->setVisible(isTimed && !profiles[0].optimisedModel.empty());
    sweep_->setEnabled(isTimed && !state_.runner().isBusy());
    hint_->setText(state_.runner().isBusy() ? tr("Timing the model…")
                                            : tr("Profile the model to see where its time goes."),
                   tr("It runs on the same inputs. Other busy programs make it slower."));
    chartPages_->setCurrentIndex(profiles.empty() ? 0 : 1);
    charts_->showSweeps(state_.byBatch(), state_.byThreads());
    latencies_->setVisible(isTimed);
    if (isTimed) showLatencies();
    showRows();
}

void ProfileTab::showLatencies() {
    latencies_->clear();
    for (const Profile& profile : state_.profiles()) {
        const Latency& latency = profile.latency;
        QTreeWidgetItem* row =
            addFigures(*latencies_,
                       {toQt(profile.label), toQt(formatLatency(latency.median())),
                        tr("%1 to %2")
                            .arg(toQt(formatLatency(latency.spread().first)),
                                 toQt(formatLatency(latency.spread().second))),
                        toQt(formatLatency(latency.load())), toQt(formatBytes(latency.peakBytes))});
        row->setToolTip(
            0, plainToolTip(toQt(cat(profile.label, "\n", countOf(latency.seconds.size(), "run"),
                                     " in ONNX Runtime ", profile.run.runtimeVersion, "\n",
                                     join(profile.run.inputsText(), "\n")))));
    }
    latencies_->setFixedHeight(latencies_->header()->sizeHint().height() +
                               latencies_->topLevelItemCount() * latencies_->sizeHintForRow(0) + 2);
}

void ProfileTab::showRows() {
    constexpr std::size_t kLongestName = 300;
    const std::vector<Profile>& profiles = state_.profiles();
    const auto level = static_cast<Breakdown::Level>(level_->currentIndex());
    rows_ = pairedRows(profiles, level);
    charts_->showSlowest(profiles, level, rows_);
    PairedRow unplaced{{.name = tr("Not attributed to a node").toStdString(), .nodeCount = 0}};
    for (std::size_t side = 0; side < profiles.size(); ++side) {
        if (const double seconds = profiles[side].breakdown.unplacedSeconds; seconds > 0)
            unplaced.seconds.at(side) = seconds;
    }
    if (unplaced.seconds[0] || unplaced.seconds[1]) rows_.push_back(unplaced);
    const bool isPair = profiles.size() == 2;
    const bool isNodes = level == Breakdown::Nodes;
    const QStringList titles{QStringList{tr("Node"), tr("Operator"), tr("Module")}[level],
                             isNodes ? tr("Operator") : tr("Nodes"),
                             isPair ? toQt(profiles[0].label) : tr("Time"),
                             isPair ? toQt(profiles[1].label) : tr("Share"), tr("Multiply-adds/s")};
    const double total = profiles.empty() ? 0 : profiles[0].breakdown.seconds;
    table_->setRows(titles, isNodes ? 2 : 1, static_cast<int>(rows_.size()),
                    [this, isPair, isNodes, total](int index, int column) -> RowTable::Cell {
                        const auto& [row, seconds] = rows_[index];
                        if (column == 0 || (column == 1 && isNodes))
                            return {toQt(printable(column == 0 ? row.name : row.op, kLongestName))};
                        if (column == 1)
                            return {row.nodeCount == 0 ? "" : toQt(formatCount(row.nodeCount)),
                                    row.nodeCount};
                        if (column == 2 || (column == 3 && isPair))
                            return timeCell(seconds[column - 2]);
                        if (column == 3)
                            return {toQt(shareOfTime(seconds[0].value_or(0), total)), seconds[0]};
                        if (!seconds[0] || row.rateText().empty()) return {};
                        return {toQt(row.rateText()), row.multiplyAdds / row.seconds};
                    });
}

}  // namespace onnxscope::ui
