#include "ui/widgets/output_table.h"

#include "core/base/text.h"
#include "core/model/elements.h"
#include "ui/theme/theme.h"
#include "ui/widgets/figure_table.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

QTreeWidget* outputTable() {
    QTreeWidget* table = figureTable(QTreeWidget::tr("Outputs"),
                                     {QTreeWidget::tr("Output"), QTreeWidget::tr("Absolute"),
                                      QTreeWidget::tr("Relative"), QTreeWidget::tr("Result")});
    table->setObjectName("outputs");
    return table;
}

void addOutputs(QTreeWidget& table, const OutputCheck& check, bool withShapes) {
    constexpr int kDigits = 3;
    constexpr std::size_t kMaxNameLength = 200;
    for (const ValueDifference& output : check.outputs) {
        const auto figure = [&](double error) {
            return output.verdict <= Verdict::NotANumber ? toQt(formatNumber(error, kDigits))
                                                         : QString();
        };
        const std::string name =
            cat(printable(output.name, kMaxNameLength), withShapes ? " · " + output.shape : "");
        QTreeWidgetItem* row =
            addFigures(table, {toQt(name), figure(output.absolute), figure(output.relative),
                               toQt(output.verdictText())});
        row->setIcon(0, output.verdict == Verdict::Same && check.uncovered.empty()
                            ? icon("done", &Theme::success)
                        : output.verdict == Verdict::Same || output.verdict == Verdict::Uncompared
                            ? icon("warning", &Theme::warning)
                            : icon("error", &Theme::error));
        row->setToolTip(0, plainToolTip(toQt(output.shape)));
    }
}

}  // namespace onnxscope::ui
