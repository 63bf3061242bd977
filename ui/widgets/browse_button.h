#pragma once

#include <cstdint>

#include <QString>

class QLayout;
class QLineEdit;
class QWidget;

namespace onnxscope::ui {

enum class BrowseFor : std::uint8_t { File, Folder, NewModel };

/// The control with a button beside it that fills `field`, which is the control or a part of it.
QLayout* withBrowseButton(QWidget* control, QLineEdit* field, const QString& title, BrowseFor what);

}  // namespace onnxscope::ui
