#pragma once

#include "ui/document/document.h"

namespace onnxscope::ui {

class Notice;

/// Offers to take the steps again. They stay on disk until all are taken, or are discarded.
Notice* recoveryNotice(const StepJournal::Orphan& orphan,
                       const std::function<Document&(const Path&)>& open);

}  // namespace onnxscope::ui
