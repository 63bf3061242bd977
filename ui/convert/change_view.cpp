#include "ui/convert/change_view.h"

#include <algorithm>

#include <QBoxLayout>
#include <QTextBrowser>

#include "core/base/units.h"
#include "core/passes/simplify/rule_list.h"
#include "ui/convert/notes_view.h"
#include "ui/theme/theme.h"
#include "ui/widgets/figure_table.h"
#include "ui/widgets/message_page.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

ChangeView::ChangeView()
    : figures_(figureTable(tr("What changes"), {{}, tr("Before"), tr("After"), tr("Change")})),
      notes_(notesView("notes")),
      message_(new MessagePage),
      error_(new MessagePage(icon("error", &Theme::error))) {
    figures_->setObjectName("change");
    auto* page = new QWidget;
    auto* column = new QVBoxLayout(page);
    column->setContentsMargins({});
    column->setSpacing(kSpaceM);
    column->addWidget(figures_, 1);
    column->addWidget(notes_, 1);
    figures_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    addWidget(page);
    addWidget(message_);
    addWidget(error_);
}

void ChangeView::showChange(const Change& change, const std::vector<std::string>& notes,
                            const std::map<std::string, std::uint64_t>& rules) {
    figures_->clear();
    const std::vector<Change::Figure> figures = change.figures();
    for (std::size_t i = 0; const Change::Figure& figure : figures) {
        QTreeWidgetItem* row =
            addFigures(*figures_, {toQt(figure.name), toQt(figure.text(figure.before)),
                                   toQt(figure.text(figure.after)), toQt(figure.differenceText())});
        QFont strong = font();
        strong.setWeight(QFont::DemiBold);
        if (i++ < figures.size() - change.operators.size()) row->setFont(0, strong);
    }
    if (!rules.empty()) addRules(rules);
    // The notes first, since they have the warnings.
    std::vector<std::string> lines = notes;
    lines.insert(lines.end(), change.interface.begin(), change.interface.end());
    showNotes(*notes_, lines);
    notes_->setVisible(!lines.empty());
    setCurrentIndex(0);
}

void ChangeView::addRules(const std::map<std::string, std::uint64_t>& rules) {
    addFigures(*figures_, {tr("Rules applied"), {}, {}, {}})
        ->setFont(0, figures_->topLevelItem(0)->font(0));
    std::vector<std::pair<std::string, std::uint64_t>> counts(rules.begin(), rules.end());
    std::ranges::stable_sort(counts, std::greater(), [](const auto& rule) { return rule.second; });
    const std::vector<RuleSummary> summaries = listRules();
    for (const auto& [name, count] : counts) {
        addFigures(*figures_, {toQt(name), {}, {}, toQt(formatCount(count) + "×")})
            ->setToolTip(0, toQt(std::ranges::find(summaries, name, &RuleSummary::name)->help));
    }
}

void ChangeView::showMessage(const QString& headline, const QString& detail) {
    message_->setText(headline, detail);
    setCurrentWidget(message_);
}

void ChangeView::showError(const Error& error) {
    error_->setText(toQt(error.cause()), toQt(error.remedy()));
    setCurrentWidget(error_);
}

}  // namespace onnxscope::ui
