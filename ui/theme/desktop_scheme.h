#pragma once

#include <optional>

#include <QObject>

class QDBusMessage;

namespace onnxscope::ui {

/// Follows the desktop's choice of light or dark through its settings portal, which Qt asks only
/// from version 6.5 on. It never waits, and does nothing without a session bus or a portal.
class DesktopScheme : public QObject {
    Q_OBJECT
    Q_MOC_INCLUDE(<QDBusMessage>)

public:
    DesktopScheme();

    /// What the desktop last said, if it has a preference.
    static std::optional<bool> prefersDark();

signals:
    void changed();

private slots:
    /// The value is the last argument, of an answer and of a change alike.
    void takeScheme(const QDBusMessage& message);
};

}  // namespace onnxscope::ui
