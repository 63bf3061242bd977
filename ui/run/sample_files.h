#pragma once

#include <QCoreApplication>

namespace onnxscope::ui {

/// For a file chooser.
inline QString sampleFileFilter() {
    return QCoreApplication::translate("onnxscope::ui::InputsTab",
                                       "Arrays, pictures and sounds (*.npy *.npz *.pb *.png *.jpg "
                                       "*.jpeg *.bmp *.gif *.ppm *.pgm *.wav);;All files (*)");
}

}  // namespace onnxscope::ui
