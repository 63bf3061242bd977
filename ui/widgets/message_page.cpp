#include "ui/widgets/message_page.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>

#include "ui/theme/theme.h"
#include "ui/widgets/icon_view.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

MessagePage::MessagePage(const QIcon& icon)
    : column_(new QVBoxLayout(this)),
      headline_(messageLabel({}, "strong")),
      detail_(messageLabel({}, "muted")),
      actions_(new QHBoxLayout) {
    setProperty("role", "surface");
    column_->setContentsMargins(2 * kSpaceXL, kSpaceL, 2 * kSpaceXL, kSpaceL);
    column_->setSpacing(kSpaceM);
    column_->addStretch(2);
    if (!icon.isNull()) column_->addWidget(new IconView(icon, 40), 0, Qt::AlignHCenter);
    for (QLabel* label : {headline_, detail_}) {
        label->setAlignment(Qt::AlignCenter);
        column_->addWidget(label);
    }
    column_->addSpacing(kSpaceS);
    actions_->setAlignment(Qt::AlignHCenter);
    column_->addLayout(actions_);
    column_->addStretch(3);
}

void MessagePage::setText(const QString& headline, const QString& detail) {
    headline_->setText(headline);
    detail_->setText(detail);
}

void MessagePage::setActions(const std::vector<Action>& actions) {
    while (const std::unique_ptr<QLayoutItem> old{actions_->takeAt(0)}) {
        old->widget()->hide();
        old->widget()->deleteLater();  // It may be the one whose click led here.
    }
    for (const Action& action : actions) {
        auto* button = new QPushButton(withoutShortcut(action.label));
        button->setAutoDefault(false);
        connect(button, &QPushButton::clicked, this, action.run);
        actions_->addWidget(button);
    }
}

void MessagePage::addControl(QWidget* control) {
    column_->insertWidget(column_->count() - 1, control, 0, Qt::AlignHCenter);
}

}  // namespace onnxscope::ui
