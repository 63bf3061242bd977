#include "ui/run/preparation_form.h"

#include <QFormLayout>
#include <QLineEdit>

#include "core/base/text.h"
#include "core/model/elements.h"
#include "ui/theme/theme.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

enum PreparationRow : std::uint8_t {
    FitRow,
    ColoursRow,
    ScaleRow,
    MeanRow,
    DeviationRow,
    SizeRow,
    RateRow
};

QString channelsAsTyped(const std::array<double, 3>& values) {
    constexpr int kDigits = 9;
    QStringList words;
    for (const double value : values) words << toQt(formatNumber(value, kDigits));
    return words.join(", ");
}

}  // namespace

PreparationForm::PreparationForm()
    : form_(new QFormLayout(this)),
      fit_(choiceBox("fit", tr("Fit"), {tr("Stretch"), tr("Crop"), tr("Letterbox")})),
      colours_(choiceBox("colours", tr("Channel order"), {"RGB", "BGR"})),
      layout_(choiceBox("layout", tr("Layout"), {tr("From the input's shape"), "NCHW", "NHWC"})),
      normalisation_(choiceBox("normalisation", tr("Normalisation"), {tr("By its type")})),
      mean_(new QLineEdit),
      deviation_(new QLineEdit),
      size_(new QLineEdit),
      rate_(new QLineEdit) {
    for (const Normalisation& each : kNormalisations) normalisation_->addItem(toQt(each.title));
    normalisation_->addItem(tr("Another mean and deviation"));
    normalisation_->setToolTip(
        tr("By default, float inputs get 0 to 1 and integer inputs get the raw pixel values."));
    mean_->setToolTip(tr("For pixels from 0 to 255, in the order of the input's channels"));
    deviation_->setToolTip(mean_->toolTip());
    size_->setObjectName("pictureSize");
    size_->setPlaceholderText(tr("The picture's size, or for example 640x480"));
    rate_->setPlaceholderText(tr("As recorded, or for example 16000"));
    auto* colours = new QHBoxLayout;
    colours->setSpacing(kSpaceM);
    colours->addWidget(colours_);
    colours->addWidget(layout_, 1);
    form_->setContentsMargins({});
    form_->setSpacing(kSpaceS);
    form_->setHorizontalSpacing(kSpaceM);
    form_->addRow(tr("Fit"), fit_);
    form_->addRow(tr("Channels"), colours);
    form_->addRow(tr("Values"), normalisation_);
    form_->addRow(tr("Mean"), mean_);
    form_->addRow(tr("Deviation"), deviation_);
    form_->addRow(tr("Size"), size_);
    form_->addRow(tr("Sample rate"), rate_);
    connect(normalisation_, &QComboBox::activated, this, [this](int index) {
        if (index == kCaffe + 1) colours_->setCurrentIndex(1);
    });
    for (QComboBox* box : {fit_, colours_, layout_, normalisation_})
        connect(box, &QComboBox::activated, this, &PreparationForm::take);
    for (QLineEdit* field : {mean_, deviation_, size_, rate_}) {
        field->setAcceptDrops(false);
        connect(field, &QLineEdit::editingFinished, this, &PreparationForm::take);
    }
}

bool PreparationForm::isCustom() const {
    return normalisation_->currentIndex() == normalisation_->count() - 1;
}

void PreparationForm::showPreparation(const Preparation& preparation, bool hasPicture,
                                      bool hasOpenSize, bool hasSound) {
    fit_->setCurrentIndex(static_cast<int>(preparation.fit));
    colours_->setCurrentIndex(preparation.isBgr ? 1 : 0);
    layout_->setCurrentIndex(static_cast<int>(preparation.layout));
    normalisation_->setCurrentIndex(preparation.mean ? normalisation_->count() - 1
                                    : preparation.normalisation
                                        ? static_cast<int>(*preparation.normalisation) + 1
                                        : 0);
    const Normalisation& named = kNormalisations[preparation.normalisation.value_or(0)];
    mean_->setText(channelsAsTyped(preparation.mean.value_or(named.mean)));
    deviation_->setText(channelsAsTyped(preparation.deviation.value_or(named.deviation)));
    size_->setText(preparation.width > 0 ? toQt(cat(preparation.width, "x", preparation.height))
                                         : "");
    rate_->setText(preparation.sampleRate > 0 ? QString::number(preparation.sampleRate) : "");
    for (const int row : {FitRow, ColoursRow, ScaleRow}) form_->setRowVisible(row, hasPicture);
    for (const int row : {MeanRow, DeviationRow})
        form_->setRowVisible(row, hasPicture && isCustom());
    form_->setRowVisible(SizeRow, hasPicture && hasOpenSize);
    form_->setRowVisible(RateRow, hasSound);
}

void PreparationForm::take() {
    const auto word = [](const QLineEdit* field) {
        return field->text().remove(' ').remove(',').toLower();
    };
    QStringList words{word(size_)};
    if (!word(rate_).isEmpty()) words << word(rate_).remove("hz") + "hz";
    if (isCustom())
        words << "mean=" + mean_->text().replace(',', ':')
              << "std=" + deviation_->text().replace(',', ':');
    try {
        Preparation chosen = Preparation::parse(words.join(',').toStdString());
        chosen.fit = static_cast<Preparation::Fit>(fit_->currentIndex());
        chosen.isBgr = colours_->currentIndex() == 1;
        chosen.layout = static_cast<Preparation::Layout>(layout_->currentIndex());
        if (!isCustom() && normalisation_->currentIndex() > 0)
            chosen.normalisation = normalisation_->currentIndex() - 1;
        emit changed(chosen);
    } catch (const Error& error) {
        emit refused(
            Error(error.kind(), error.cause(),
                  "Write a size as 640x480, a rate as 16000, and a mean as 124, 116, 104."));
    }
}

}  // namespace onnxscope::ui
