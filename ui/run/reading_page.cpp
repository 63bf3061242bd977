#include "ui/run/reading_page.h"

#include <QBoxLayout>
#include <QLabel>

#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

ReadingPage::ReadingPage(QWidget* content)
    : bar_(new QHBoxLayout), caption_(elidedLabel({}, "muted")) {
    bar_->setSpacing(kSpaceM);
    bar_->addWidget(caption_, 1);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(kSpaceL, kSpaceS, kSpaceL, kSpaceM);
    column->setSpacing(kSpaceS);
    column->addLayout(bar_);
    column->addWidget(content, 1);
}

void ReadingPage::setValue(ModelPtr value, const Planes& planes) {
    runner_.abandon();
    value_ = std::move(value);
    planes_ = planes;
    isRead_ = !value_;
    clear();
    setCaption({});
    if (isVisible()) showEvent(nullptr);
}

void ReadingPage::showEvent(QShowEvent*) {
    if (!std::exchange(isRead_, true)) read();
}

void ReadingPage::addControl(QWidget* control) {
    bar_->addWidget(control);
}

void ReadingPage::setCaption(const QString& text) {
    caption_->setText(text);
    caption_->setToolTip(plainToolTip(text));
}

void ReadingPage::showError(const Error& error) {
    setCaption(toQt(error.cause() + " " + error.remedy()));
}

}  // namespace onnxscope::ui
