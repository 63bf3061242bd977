#pragma once

#include <vector>

#include <QTextBrowser>

#include "core/view/properties.h"
#include "ui/document/document.h"

namespace onnxscope::ui {

/// The model, or the selected node, value or tensor, as text that can be copied and followed.
class PropertiesPanel : public QTextBrowser {
    Q_OBJECT

public:
    explicit PropertiesPanel(Document& document);

signals:
    void linkFollowed(const onnxscope::Property& property);
    void editRequested(const onnxscope::Editable& what);

protected:
    void changeEvent(QEvent* event) override;

private:
    void refresh();
    QString pencilFor(const std::optional<Editable>& what);

    Document& document_;
    std::vector<Property> links_;
    std::vector<Editable> pencils_;
    std::string shownName_;
};

}  // namespace onnxscope::ui
