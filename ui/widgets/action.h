#pragma once

#include <functional>

#include <QString>

namespace onnxscope::ui {

/// Something to offer on a button. The label is plain text.
struct Action {
    QString label;
    std::function<void()> run;
};

}  // namespace onnxscope::ui
