#include "ui/run/planes_page.h"

#include <QSpinBox>

#include "core/model/elements.h"
#include "ui/run/tile_view.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

constexpr std::array kPlanesOnPage{1, 16, 64};

}  // namespace

PlanesPage::PlanesPage(Reading reading, const QString& title)
    : PlanesPage(reading, new TileView(title)) {}

PlanesPage::PlanesPage(Reading reading, TileView* view)
    : ReadingPage(view),
      reading_(reading),
      view_(view),
      first_(new QSpinBox),
      count_(choiceBox("planesOnPage", tr("How many to show"),
                       {tr("One"), tr("16 at a time"), tr("64 at a time")})) {
    first_->setPrefix(tr("From "));
    first_->setAccessibleName(tr("The first to show"));
    first_->setButtonSymbols(QAbstractSpinBox::NoButtons);
    first_->setKeyboardTracking(false);
    count_->setCurrentIndex(1);
    const auto turn = [this](int pages) {
        first_->setValue(first_->value() + pages * first_->singleStep());
    };
    const std::array<QWidget*, 4> controls{
        linkButton(tr("Previous"), this, [turn] { turn(-1); }), first_,
        linkButton(tr("Next"), this, [turn] { turn(1); }), count_};
    for (QWidget* control : controls) {
        addControl(control);
        control->setVisible(isGrid());
    }
    connect(first_, &QSpinBox::valueChanged, this, &PlanesPage::read);
    connect(count_, &QComboBox::currentIndexChanged, this, &PlanesPage::read);
    connect(view, &TileView::elementChosen, this,
            [this](std::uint64_t plane, std::uint64_t row, std::uint64_t column) {
                if (view_->images().size() == 1)
                    return emit elementChosen(planes().elementAt(plane, row, column));
                first_->setValue(static_cast<int>(plane));
                count_->setCurrentIndex(0);
            });
}

void PlanesPage::clear() {
    view_->showImages({});
    const QSignalBlocker blocker(first_);
    first_->setRange(0, static_cast<int>(std::min<std::uint64_t>(planes().count - 1, INT_MAX)));
    first_->setValue(0);
}

void PlanesPage::read() {
    if (!value()) return;
    const int count = kPlanesOnPage[count_->currentIndex()];
    first_->setSingleStep(count);
    start([shown = value(), reading = reading_, all = planes(), first = first_->value(),
           count](const Job& job) { return imagesOf(*shown, reading, all, first, count, job); },
          [this](std::vector<TileImage> images) {
              setCaption(captionFor(images));
              view_->showImages(std::move(images), !isGrid() ? QString()
                                                   : reading_ == Reading::FeatureMaps
                                                       ? tr("Channel")
                                                       : tr("Head"));
          });
}

QString PlanesPage::captionFor(const std::vector<TileImage>& images) const {
    const Planes& all = planes();
    const QString low = toQt(formatNumber(images[0].low, 3));
    const QString high = toQt(formatNumber(images[0].high, 3));
    QString text = reading_ == Reading::Picture ? tr("Black is %1 and white is %2.").arg(low, high)
                   : reading_ == Reading::FeatureMaps
                       ? tr("%1 channels, each on its own scale from dark to light.").arg(all.count)
                   : reading_ == Reading::AttentionHeads
                       ? tr("%1 heads, with queries down and keys across.").arg(all.count)
                   : all.count > 1 ? tr("A colour for the highest of %1 channels.").arg(all.count)
                                   : tr("A colour for each number from %1 to %2.").arg(low, high);
    if (const std::uint64_t samples =
            value()->tensors[0].elements / (all.count * all.height * all.width);
        samples > 1)
        text += tr(" The first of %1 samples.").arg(samples);
    return text;
}

}  // namespace onnxscope::ui
