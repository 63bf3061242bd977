#pragma once

#include <string>
#include <vector>

class QTextBrowser;

namespace onnxscope::ui {

/// For a conversion's notes, a paragraph each.
QTextBrowser* notesView(const char* objectName);
void showNotes(QTextBrowser& view, const std::vector<std::string>& notes);

}  // namespace onnxscope::ui
