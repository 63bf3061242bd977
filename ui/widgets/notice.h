#pragma once

#include <cstdint>
#include <functional>

#include <QFrame>

class QHBoxLayout;
class QPushButton;

namespace onnxscope::ui {

/// A message across the window that does not block it, with buttons for what to do next.
class Notice : public QFrame {
    Q_OBJECT

public:
    enum class Kind : std::uint8_t { Done, Info, Warning, Error };

    Notice(Kind kind, const QString& headline, const QString& detail = {});

    QPushButton* addButton(const QString& text, const std::function<void()>& action);
    /// Adds a button that deletes the notice.
    void makeDismissable();
    /// Hides it now and deletes it soon, which is safe from within its own buttons.
    void dismiss();

private:
    QHBoxLayout* row_;
};

}  // namespace onnxscope::ui
