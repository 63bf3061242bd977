#pragma once

namespace onnxscope::ui {

class MainWindow;

void addMenusAndToolBar(MainWindow& window);

}  // namespace onnxscope::ui
