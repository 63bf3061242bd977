#include "ui/theme/desktop_scheme.h"

#include <QDBusConnection>
#include <QDBusMessage>
#include <QDBusVariant>

namespace onnxscope::ui {
namespace {

constexpr const char* kService = "org.freedesktop.portal.Desktop";
constexpr const char* kPath = "/org/freedesktop/portal/desktop";
constexpr const char* kInterface = "org.freedesktop.portal.Settings";
constexpr const char* kGroup = "org.freedesktop.appearance";
constexpr const char* kKey = "color-scheme";

constexpr unsigned kDark = 1;
constexpr unsigned kLight = 2;

unsigned& lastScheme() {
    static unsigned scheme = 0;
    return scheme;
}

}  // namespace

DesktopScheme::DesktopScheme() {
    // Without an address, D-Bus would start a bus of its own.
    if (qEnvironmentVariableIsEmpty("DBUS_SESSION_BUS_ADDRESS")) return;
    QDBusConnection bus = QDBusConnection::sessionBus();
    bus.connect(kService, kPath, kInterface, "SettingChanged", {kGroup, kKey}, "ssv", this,
                SLOT(takeScheme(QDBusMessage)));
    QDBusMessage question = QDBusMessage::createMethodCall(kService, kPath, kInterface, "Read");
    question << QString(kGroup) << QString(kKey);
    bus.callWithCallback(question, this, SLOT(takeScheme(QDBusMessage)));
}

std::optional<bool> DesktopScheme::prefersDark() {
    if (lastScheme() != kDark && lastScheme() != kLight) return std::nullopt;
    return lastScheme() == kDark;
}

void DesktopScheme::takeScheme(const QDBusMessage& message) {
    if (message.arguments().isEmpty()) return;
    // An answer to Read is wrapped once more than a change is.
    QVariant inner = message.arguments().constLast();
    while (inner.userType() == qMetaTypeId<QDBusVariant>())
        inner = inner.value<QDBusVariant>().variant();
    const std::optional<bool> before = prefersDark();
    lastScheme() = inner.toUInt();
    if (prefersDark() != before) emit changed();
}

}  // namespace onnxscope::ui
