#pragma once

// Qt guesses that text with tags is HTML, and that "&" marks a shortcut. Text from a model or a
// file name goes through these functions so that it stays text.

#include <string_view>

#include <QString>

#include "core/base/os/file.h"

class QColor;
class QLabel;
class QWidget;

namespace onnxscope::ui {

inline QString toQt(std::string_view utf8) {
    return QString::fromUtf8(utf8.data(), static_cast<qsizetype>(utf8.size()));
}

Path toPath(const QString& text);
/// From a field: without the spaces around it, and with "~" for the home folder.
Path typedPath(const QString& text);
/// Likewise, for a model to write: in `folder` unless it is absolute, and with an extension.
Path typedModelPath(const QString& text, const Path& folder);
/// Exact, for a field that will be read back.
QString pathText(const Path& path);
/// Printable, for showing only.
QString shownName(const Path& path);
QString shownNameAndFolder(const Path& path);
QString shownPath(const Path& path);

QString plainToolTip(const QString& text);
/// For a label of rich text. `target` is ours, and `text` may be anybody's.
QString linkHtml(const QString& target, const QString& text, const QColor& colour);
QString withoutShortcut(QString text);
/// For pasting: one that starts like a formula or a quoted cell gets a leading apostrophe.
QString spreadsheetText(const QString& text);

/// `role` selects a style in the style sheet.
QLabel* plainLabel(const QString& text = {}, const char* role = "");
/// One that takes the width that is left. What does not fit ends in "…", and is in its tooltip.
QLabel* elidedLabel(const QString& text = {}, const char* role = "");
/// One that wraps and can be copied.
QLabel* messageLabel(const QString& text = {}, const char* role = "");

}  // namespace onnxscope::ui
