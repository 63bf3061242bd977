#pragma once

#include <functional>

#include <QStringList>

class QLineEdit;
class QPlainTextEdit;

namespace onnxscope::ui {

/// Asked once, at the first key, since a model may have a million.
using NameSource = std::function<QStringList()>;

/// Offers the names that contain what is being typed: the whole field, or its last entry.
void completeNames(QLineEdit& field, const NameSource& names, QChar separator = {});
/// Likewise for the line with the cursor.
void completeNames(QPlainTextEdit& field, const NameSource& names);

}  // namespace onnxscope::ui
