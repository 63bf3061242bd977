#include "ui/widgets/visible_folder.h"

#include <QStandardPaths>

#include "core/base/os/file_system.h"
#include "core/base/os/scratch_folder.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

Path visibleFolderFor(const Path& folder) {
    const auto standard = [](QStandardPaths::StandardLocation which) {
        return realPath(toPath(QStandardPaths::writableLocation(which)));
    };
    const Path home = standard(QStandardPaths::HomeLocation);
    const bool isHidden = isInside(folder, home) &&
                          toUtf8(folder.lexically_relative(home)).starts_with('.') &&
                          folder != home;
    if (!isHidden && !ScratchFolder::isOne(folder) &&
        !isInside(folder, standard(QStandardPaths::AppDataLocation)))
        return folder;
    const Path documents = standard(QStandardPaths::DocumentsLocation);
    return isFolder(documents) ? documents : home;
}

}  // namespace onnxscope::ui
