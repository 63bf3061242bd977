#pragma once

#include <vector>

#include "core/base/file.h"
#include "ui/theme/theme.h"

/// What the window remembers. docs/architecture.md describes the stored form.
namespace onnxscope::ui::settings {

/// The latest first.
std::vector<Path> recentFiles();
void addRecentFile(const Path& path);
void clearRecentFiles();

ThemeChoice themeChoice();
void setThemeChoice(ThemeChoice choice);

}  // namespace onnxscope::ui::settings
