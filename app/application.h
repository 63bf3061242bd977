#pragma once

#include <memory>
#include <string>

class QApplication;

namespace onnxscope::cli {

bool hasDisplay();

/// Enough to read the settings, without starting Qt.
void nameApplication();

/// Starts Qt with a theme: "light", "dark", or empty for the user's. A display that cannot be
/// reached ends the program with a message.
std::unique_ptr<QApplication> startApplication(bool offscreen, const std::string& theme);

inline constexpr const char* kWithoutWindow =
    "Run it on a desktop, or use a subcommand such as info or split, which needs no display. See "
    "“onnxscope --help”.";

}  // namespace onnxscope::cli
