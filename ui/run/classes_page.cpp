#include "ui/run/classes_page.h"

#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/elements.h"
#include "ui/settings/settings.h"
#include "ui/widgets/browse_button.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/figure_table.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

// With an underlying type, lupdate loses track of the namespace.
enum ClassColumn {  // NOLINT(performance-enum-size)
    Label,
    Row,
    Class,
    Score,
    Probability,
    Bar
};

class ProbabilityBar : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QRectF bar = option.rect.adjusted(kSpaceM, kSpaceM, -kSpaceM, -kSpaceM);
        bar.setWidth(bar.width() * index.data(Qt::UserRole).toDouble());
        painter->fillRect(bar, theme().accent);
    }
};

}  // namespace

ClassesPage::ClassesPage(Document& document)
    : ClassesPage(document,
                  figureTable(tr("The best classes"), {tr("Label"), tr("Row"), tr("Class"),
                                                       tr("Score"), tr("Probability"), ""})) {}

ClassesPage::ClassesPage(Document& document, QTreeWidget* table)
    : ReadingPage(table), document_(document), table_(table) {
    table->setObjectName("classes");
    table->setItemDelegateForColumn(Bar, new ProbabilityBar(table));
    table->header()->setSectionResizeMode(Bar, QHeaderView::Stretch);
    addControl(linkButton(tr("Labels…"), this, [this] {
        askForPath(this, tr("Labels"), document_.path().parent_path(),
                   tr("Labels (*.txt *.names *.json);;All files (*)"), [this](const Path& file) {
                       settings::setLabelsOf(document_.path(), file);
                       read();
                   });
    }));
}

void ClassesPage::clear() {
    table_->clear();
}

ClassesPage::Found ClassesPage::find(const Model& value, const Path& labels, const Job& job) {
    constexpr std::size_t kBest = 10;
    constexpr std::uint64_t kMostRows = 500;
    Found found{bestClasses(value, kBest, kMostRows, job)};
    const std::uint64_t classes = value.tensors[0].elements / found.best.rowCount;
    try {
        if (!labels.empty()) found.labels = readLabels(labels);
        if (!labels.empty() && found.labels.size() != classes)
            found.problem = cat(quoteName(labels), " has ", countOf(found.labels.size(), "label"),
                                " for ", countOf(classes, "score"), ", so they are not used.");
    } catch (const Error& error) {
        found.problem = error.cause();
    }
    if (!found.problem.empty()) found.labels.clear();
    return found;
}

void ClassesPage::read() {
    start([shown = value(), labels = settings::labelsOf(document_.path())](
              const Job& job) { return find(*shown, labels, job); },
          [this](const Found& found) { showClasses(found); });
}

void ClassesPage::showClasses(const Found& found) {
    constexpr std::size_t kLongestLabel = 200;
    const BestClasses& best = found.best;
    // The more rows there are, the fewer of each.
    const std::size_t each = best.rowCount == 1 ? SIZE_MAX : best.rowCount <= 4 ? 3 : 1;
    clear();
    for (std::size_t row = 0; row < best.rows.size(); ++row) {
        for (const ScoredClass& entry :
             std::span(best.rows[row]).first(std::min(each, best.rows[row].size()))) {
            addFigures(*table_, {found.labels.empty()
                                     ? tr("Class %1").arg(entry.index)
                                     : toQt(printable(found.labels[entry.index], kLongestLabel)),
                                 QString::number(row), QString::number(entry.index),
                                 toQt(formatNumber(entry.score)),
                                 toQt(formatFixed(100 * entry.probability, 1)) + '%'})
                ->setData(Bar, Qt::UserRole, entry.probability);
        }
    }
    table_->setColumnHidden(Row, best.rowCount == 1);
    table_->setColumnHidden(Class, found.labels.empty());
    QStringList notes{toQt(found.problem)};
    if (best.rowCount > best.rows.size())
        notes << tr("The first %1 of %2 rows.").arg(best.rows.size()).arg(best.rowCount);
    notes << (best.areProbabilities ? tr("The scores are taken as probabilities.")
                                    : tr("The probabilities are the scores' softmax."));
    setCaption(notes.join(' ').trimmed());
}

}  // namespace onnxscope::ui
