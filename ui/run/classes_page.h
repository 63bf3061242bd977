#pragma once

#include "core/view/readings/classes.h"
#include "ui/document/document.h"
#include "ui/run/reading_page.h"

class QTreeWidget;

namespace onnxscope::ui {

/// The best classes of a row of scores, or the best one of each row. It keeps the model's labels.
class ClassesPage : public ReadingPage {
    Q_OBJECT

public:
    explicit ClassesPage(Document& document);

protected:
    void read() override;
    void clear() override;

private:
    struct Found {
        BestClasses best;
        /// Empty, or one for each class.
        std::vector<std::string> labels;
        /// Printable: why there are none.
        std::string problem;
    };

    ClassesPage(Document& document, QTreeWidget* table);
    static Found find(const Model& value, const Path& labels, const Job& job);
    void showClasses(const Found& found);

    Document& document_;
    QTreeWidget* table_;
};

}  // namespace onnxscope::ui
