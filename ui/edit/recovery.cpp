#include "ui/edit/recovery.h"

#include "core/base/units.h"
#include "ui/widgets/notice.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

Notice* recoveryNotice(const StepJournal::Orphan& orphan,
                       const std::function<Document&(const Path&)>& open) {
    auto* notice = new Notice(
        Notice::Kind::Warning,
        QObject::tr("%1 had %2 unsaved when onnxscope ended.")
            .arg(shownName(orphan.model), toQt(countOf(orphan.steps.size(), "step"))),
        orphan.modelHasChanged ? QObject::tr("The file has changed since, and may already have "
                                             "some of these edits. The steps are kept in %1.")
                                     .arg(shownPath(orphan.file))
                               : shownPath(orphan.model));
    notice->addButton(QObject::tr("Restore"), [=] {
        Document* document = &open(orphan.model);
        const auto replay = [document, orphan] {
            if (!document->hasGraph()) return;
            document->replay(orphan.steps,
                             [file = orphan.file](const std::optional<Error>& failure) {
                                 if (!failure) StepJournal::discard(file);
                             });
        };
        notice->dismiss();
        if (document->snapshot()) return replay();
        QObject::connect(document, &Document::loadEnded, document, replay,
                         Qt::SingleShotConnection);
    });
    notice->addButton(QObject::tr("Discard"), [notice, file = orphan.file] {
        StepJournal::discard(file);
        notice->dismiss();
    });
    notice->makeDismissable();
    return notice;
}

}  // namespace onnxscope::ui
