#include <QDBusConnection>
#include <QDBusVariant>
#include <QSignalSpy>
#include <QTest>

#include "ui/theme/desktop_scheme.h"
#include "ui/theme/theme.h"

using namespace onnxscope::ui;

/// Stands in for the desktop, on the private bus that CTest starts for this test.
class Portal : public QObject {
    Q_OBJECT
    Q_CLASSINFO("D-Bus Interface", "org.freedesktop.portal.Settings")

public slots:
    QDBusVariant Read(const QString&, const QString& key) {
        return QDBusVariant(QVariant::fromValue(QDBusVariant(key == "color-scheme" ? 1U : 0U)));
    }

signals:
    /// Group, key and value.
    void SettingChanged(const QString&, const QString&, const QDBusVariant&);
};

class TestScheme : public QObject {
    Q_OBJECT

private slots:
    void theSystemThemeFollowsTheDesktop() {
        Portal portal;
        QDBusConnection bus = QDBusConnection::connectToBus(QDBusConnection::SessionBus, "portal");
        QVERIFY(bus.registerObject("/org/freedesktop/portal/desktop", &portal,
                                   QDBusConnection::ExportAllContents));
        QVERIFY(bus.registerService("org.freedesktop.portal.Desktop"));
        applyTheme(ThemeChoice::System);
        QVERIFY(!theme().isDark);

        const DesktopScheme desktop;
        connect(&desktop, &DesktopScheme::changed, [] { applyTheme(ThemeChoice::System); });
        QTRY_VERIFY(theme().isDark);
        emit portal.SettingChanged("org.freedesktop.appearance", "color-scheme", QDBusVariant(2U));
        QTRY_VERIFY(!theme().isDark);
        emit portal.SettingChanged("org.freedesktop.appearance", "contrast", QDBusVariant(1U));
        emit portal.SettingChanged("org.freedesktop.appearance", "color-scheme", QDBusVariant(0U));
        const QSignalSpy changes(&desktop, &DesktopScheme::changed);
        QTRY_VERIFY(!DesktopScheme::prefersDark());
        QCOMPARE(changes.count(), 1);
    }
};

QTEST_MAIN(TestScheme)
#include "test_scheme.moc"
