#include "ui/window/settings.h"

#include <QSettings>

#include "ui/widgets/plain_text.h"

namespace onnxscope::ui::settings {
namespace {

constexpr int kVersion = 1;
constexpr int kMostRecentFiles = 8;

QStringList themeNames() {
    return {"system", "light", "dark"};
}

void store(const char* key, const QVariant& value) {
    QSettings stored;
    if (!stored.contains("version")) stored.setValue("version", kVersion);
    stored.setValue(key, value);
}

QStringList recentNames() {
    return QSettings().value("recentFiles").toStringList().mid(0, kMostRecentFiles);
}

}  // namespace

std::vector<Path> recentFiles() {
    std::vector<Path> paths;
    for (const QString& name : recentNames()) paths.push_back(toPath(name));
    return paths;
}

void addRecentFile(const Path& path) {
    QStringList names = recentNames();
    names.removeAll(pathText(path));
    names.prepend(pathText(path));
    store("recentFiles", names.mid(0, kMostRecentFiles));
}

void clearRecentFiles() {
    store("recentFiles", QStringList());
}

ThemeChoice themeChoice() {
    const qsizetype index = themeNames().indexOf(QSettings().value("theme").toString());
    return index < 0 ? ThemeChoice::System : static_cast<ThemeChoice>(index);
}

void setThemeChoice(ThemeChoice choice) {
    store("theme", themeNames()[static_cast<int>(choice)]);
}

}  // namespace onnxscope::ui::settings
