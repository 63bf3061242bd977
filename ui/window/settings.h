#pragma once

#include <optional>
#include <vector>

#include <QVariantMap>

#include "core/io/save.h"
#include "ui/theme/theme.h"

namespace onnxscope::ui {
struct GraphSettings;
}

/// What the window remembers. docs/architecture.md describes the stored form.
namespace onnxscope::ui::settings {

/// The latest first.
std::vector<Path> recentFiles();
void addRecentFile(const Path& path);
void clearRecentFiles();

/// The layout and threads that the save dialog starts with, if the user has chosen some.
std::optional<SaveOptions> saveDefaults();
void setSaveDefaults(const std::optional<SaveOptions>& options);

/// The fields of the last comparison that was started.
QVariantMap comparisonChoices();
void setComparisonChoices(const QVariantMap& choices);

/// Empty to look for one.
Path python();
void setPython(const Path& program);

/// What a newly opened graph starts with.
GraphSettings graphSettings();
void setGraphSettings(const GraphSettings& chosen);

ThemeChoice themeChoice();
void setThemeChoice(ThemeChoice choice);

}  // namespace onnxscope::ui::settings
