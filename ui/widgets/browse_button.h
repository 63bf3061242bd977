#pragma once

#include <cstdint>
#include <functional>

#include <QString>

#include "core/base/os/path.h"

class QLayout;
class QLineEdit;
class QWidget;

namespace onnxscope::ui {

enum class BrowseFor : std::uint8_t { File, Folder, NewModel };

/// Asks for a file that exists or, without a filter, for a folder.
void askForPath(QWidget* parent, const QString& title, const Path& start, const QString& filter,
                const std::function<void(const Path&)>& chosen);

/// The control with a button beside it that fills `field`, which is the control or a part of it.
QLayout* withBrowseButton(QWidget* control, QLineEdit* field, const QString& title, BrowseFor what);

}  // namespace onnxscope::ui
