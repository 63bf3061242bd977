#include "ui/weights/storage_pane.h"

#include <QBoxLayout>
#include <QLabel>

#include "core/base/text.h"
#include "core/base/units.h"
#include "ui/theme/theme.h"
#include "ui/weights/storage_strips.h"
#include "ui/widgets/legend.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

/// "1,200 bytes in 2 files = 200 structure + 1,000 weights."
QString sumText(const StorageMap& storage) {
    std::vector<std::string> terms;
    for (const ByteUse use : kByteUses) {
        if (use != ByteUse::Missing && storage.totals[use] > 0)
            terms.push_back(cat(formatCount(storage.totals[use]), "\u00a0", byteUseName(use)));
    }
    QString text =
        StoragePane::tr("%1 on disk = %2.")
            .arg(toQt(countOf(storage.totals.onDisk(), "byte")), toQt(join(terms, " + ")));
    if (const std::uint64_t missing = storage.totals[ByteUse::Missing])
        text += StoragePane::tr(" Missing: %1.").arg(toQt(countOf(missing, "byte")));
    return text;
}

}  // namespace

StoragePane::StoragePane(Document& document, const WeightFacts& facts)
    : facts_(facts), sum_(messageLabel()), strips_(new StorageStrips(document)) {
    sum_->setToolTip(
        tr("Strings, and tensors of less than 256 bytes in the model's own file, count as "
           "structure."));
    auto* legend = new Legend([this] {
        std::vector<Legend::Entry> entries;
        for (const ByteUse use : kByteUses) {
            const std::uint64_t bytes = facts_.storage() ? facts_.storage()->totals[use] : 0;
            if (bytes > 0)
                entries.push_back({StorageStrips::colourOf(use), toQt(byteUseName(use))});
        }
        return entries;
    });
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(kSpaceM, kSpaceM, kSpaceM, kSpaceS);
    column->setSpacing(kSpaceS);
    column->addWidget(sum_);
    column->addWidget(strips_, 1);
    column->addWidget(legend);
    connect(&facts, &WeightFacts::changed, this, &StoragePane::refresh);
    connect(&facts, &WeightFacts::changed, legend, qOverload<>(&QWidget::update));
}

void StoragePane::refresh() {
    const auto& storage = facts_.storage();
    strips_->setStorage(storage ? facts_.modules()->inventory->model : nullptr, storage);
    if (storage) return sum_->setText(sumText(*storage));
    const auto& error = facts_.error();
    sum_->setText(error ? toQt(error->cause() + " " + error->remedy()) : tr("Mapping the files…"));
}

}  // namespace onnxscope::ui
