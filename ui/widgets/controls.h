#pragma once

#include <functional>

#include <QComboBox>
#include <QToolButton>

namespace onnxscope::ui {

/// A button that looks like a link.
inline QToolButton* linkButton(const QString& text, const QObject* receiver,
                               const std::function<void()>& run) {
    auto* button = new QToolButton;
    button->setText(text);
    button->setProperty("role", "link");
    button->setFocusPolicy(Qt::TabFocus);
    QObject::connect(button, &QToolButton::clicked, receiver, run);
    return button;
}

/// It may be made narrower than its longest item.
inline QComboBox* choiceBox(const char* objectName, const QString& accessibleName,
                            const QStringList& items) {
    constexpr int kFewestCharacters = 5;
    auto* box = new QComboBox;
    box->setObjectName(objectName);
    box->setAccessibleName(accessibleName);
    box->addItems(items);
    box->setMinimumWidth(kFewestCharacters * box->fontMetrics().height());
    return box;
}

}  // namespace onnxscope::ui
