#pragma once

#include "ui/window/page_menu.h"

namespace onnxscope::ui {

class Document;

class EditMenu : public PageMenu {
    Q_OBJECT

public:
    explicit EditMenu(MainWindow& window);

private:
    bool appliesTo(DocumentPage& page) const override;
    void addHistoryItems();
    void addNodeItems();
    void addValueItems();
    void extractSelection(Document& document);
};

}  // namespace onnxscope::ui
