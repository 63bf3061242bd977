#pragma once

class QWidget;

namespace onnxscope::ui {

/// Moves the focus to the next or the last control, in the order of the window's layouts. Qt's own
/// order is that of creation, and it loses its way among focus proxies and pages made on demand.
bool moveFocusInReadingOrder(QWidget& window, bool forwards);

}  // namespace onnxscope::ui
