#pragma once

#include <deque>

#include "ui/jobs/save_queue.h"

namespace onnxscope::ui {

/// Shows the save dialog for each of some sources in turn, and queues what is accepted.
class SavePrompter : public QObject {
    Q_OBJECT

public:
    SavePrompter(SaveQueue& queue, QWidget& window) : queue_(queue), window_(window) {}

    void ask(const std::vector<SaveSource>& sources, SaveLayout layout);

private:
    void showNext();
    void queueTheRest(SaveOptions options);

    SaveQueue& queue_;
    QWidget& window_;
    std::deque<SaveSource> waiting_;
    SaveLayout layout_ = SaveLayout::ExternalData;
};

}  // namespace onnxscope::ui
