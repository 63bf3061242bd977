#pragma once

namespace onnxscope::ui {

/// Has Qt read the pictures that models are fed. The worker reads them, so a program calls this
/// before `runIfWorker`.
void readPicturesWithQt();

}  // namespace onnxscope::ui
