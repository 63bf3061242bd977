#pragma once

#include <QStackedWidget>

#include "ui/weights/weight_facts.h"

class QTreeWidget;

namespace onnxscope::ui {

class MessagePage;

/// What could be saved, with a button for each way to do so.
class WastePane : public QStackedWidget {
    Q_OBJECT

public:
    WastePane(Document& document, WeightFacts& facts);

signals:
    void saveRequested(const onnxscope::SaveOptions& options);

private:
    void refresh();
    void addSection(const Waste& waste);

    Document& document_;
    WeightFacts& facts_;
    MessagePage* message_;
    QTreeWidget* list_;
};

}  // namespace onnxscope::ui
