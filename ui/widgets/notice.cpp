#include "ui/widgets/notice.h"

#include <array>

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QToolButton>

#include "ui/theme/theme.h"
#include "ui/widgets/icon_view.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

Notice::Notice(Kind kind, const QString& headline, const QString& detail)
    : row_(new QHBoxLayout(this)) {
    struct Look {
        const char* icon;
        QColor Theme::* colour;
        const char* role;
    };
    constexpr std::array<Look, 4> kLooks{{{"done", &Theme::success, "footer"},
                                          {"info", &Theme::muted, "footer"},
                                          {"warning", &Theme::warning, "warning"},
                                          {"error", &Theme::error, "error"}}};
    const Look& look = kLooks[static_cast<std::size_t>(kind)];
    setProperty("role", look.role);
    setAccessibleName(headline);

    auto* text = new QVBoxLayout;
    text->setSpacing(0);
    text->addWidget(messageLabel(headline, "strong"));
    if (!detail.isEmpty()) text->addWidget(messageLabel(detail, "muted"));
    row_->setContentsMargins(kSpaceL, kSpaceM, kSpaceL, kSpaceM);
    row_->setSpacing(kSpaceM);
    row_->addWidget(new IconView(icon(look.icon, look.colour), 20));
    row_->addLayout(text, 1);
}

QPushButton* Notice::addButton(const QString& text, const std::function<void()>& action) {
    auto* button = new QPushButton(withoutShortcut(text));
    button->setAutoDefault(false);
    connect(button, &QPushButton::clicked, this, action);
    row_->addWidget(button);
    return button;
}

void Notice::makeDismissable() {
    auto* button = new QToolButton;
    button->setIcon(icon("close", &Theme::muted));
    button->setText(tr("Dismiss"));
    button->setToolTip(button->text());
    connect(button, &QToolButton::clicked, this, &Notice::dismiss);
    row_->addWidget(button);
}

void Notice::dismiss() {
    hide();
    deleteLater();
}

}  // namespace onnxscope::ui
