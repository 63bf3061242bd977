#include "ui/convert/notes_view.h"

#include <QTextBrowser>

#include "core/base/text.h"
#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

QTextBrowser* notesView(const char* objectName) {
    auto* view = new QTextBrowser;
    view->setObjectName(objectName);
    view->setAccessibleName(QObject::tr("Notes"));
    view->setProperty("role", "quiet");
    view->document()->setDocumentMargin(0);
    view->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    return view;
}

void showNotes(QTextBrowser& view, const std::vector<std::string>& notes) {
    view.setPlainText(toQt(join(notes, "\n")));
    QTextCursor all(view.document());
    all.select(QTextCursor::Document);
    QTextBlockFormat spaced;
    spaced.setBottomMargin(kSpaceS);
    all.mergeBlockFormat(spaced);
}

}  // namespace onnxscope::ui
