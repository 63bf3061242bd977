#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/io/save.h"
#include "core/ops/tensorrt_versions.h"
#include "core/runtime/input_choices.h"
#include "core/runtime/runtime_options.h"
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

/// A dialog's fields, by their keys in the settings.
using Fields = std::map<QString, QWidget*>;
/// Gives each field the value that was last kept for it, if there is one.
void restoreFields(const QString& group, const Fields& fields);
void keepFields(const QString& group, const Fields& fields);

/// Empty to look for one.
Path python();
void setPython(const Path& program);

/// The last one that PyTorch started in. Empty if there is none, or it is gone.
Path importPython();
void setImportPython(const Path& program);

/// What a newly opened graph starts with.
GraphSettings graphSettings();
void setGraphSettings(const GraphSettings& chosen);

/// As QWidget::saveGeometry gives it.
QByteArray windowGeometry();
void setWindowGeometry(const QByteArray& geometry);

/// The part of a splitter's room that its first pane takes, in percent.
int paneShare(const QString& splitter, int defaultPercent);
void setPaneShare(const QString& splitter, int percent);

/// The version that models are checked for.
std::optional<TensorRtVersion> tensorRt();
void setTensorRt(std::optional<TensorRtVersion> version);

/// What was last chosen for a model in the Run view. Those of the latest 100 models are kept.
InputChoices inputsOf(const Path& model);
void setInputsOf(const Path& model, const InputChoices& choices);
Path labelsOf(const Path& model);
void setLabelsOf(const Path& model, const Path& labels);

/// Its libraries, its provider and its limits.
RuntimeOptions runtime();
void setRuntime(const RuntimeOptions& options);

ThemeChoice themeChoice();
void setThemeChoice(ThemeChoice choice);

}  // namespace onnxscope::ui::settings
