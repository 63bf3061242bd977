#include "ui/save/data_remedies.h"

#include "core/base/text.h"
#include "ui/widgets/file_dialog.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

LoadOptions withFolder(LoadOptions options, const Path& folder) {
    options.dataFolders.push_back(folder);
    return options;
}

LoadOptions withFile(LoadOptions options, const SourceFile& file, const Path& chosen) {
    options.relocations[file.location] = chosen;
    // Under its own name it has only moved, and its sibling shards have probably moved too.
    const bool hasMoved =
        chosen.filename() == file.entry.filename() && file.state == FileState::Missing;
    return hasMoved ? withFolder(options, chosen.parent_path()) : options;
}

}  // namespace

std::vector<Action> remediesFor(const Model& model, const DataProblem& problem,
                                const LoadOptions& options, QWidget* parent,
                                const Reloader& reload) {
    if (problem.error.kind() != ErrorKind::DataUnavailable) return {};
    const SourceFile file = model.files[problem.file];
    std::vector<Action> remedies;
    const auto offer = [&](const QString& label, const LoadOptions& widened) {
        remedies.push_back({label, [reload, widened] { reload(widened); }});
    };
    if (file.state == FileState::OutsideFolder) {
        offer(QObject::tr("Allow that folder"), withFolder(options, file.path.parent_path()));
    }
    if (const auto& likely = problem.suggestion) {
        constexpr std::size_t kMaxNameLength = 40;
        offer(QObject::tr("Use “%1”")
                  .arg(toQt(printable(toUtf8(likely->filename()), kMaxNameLength))),
              withFile(options, file, *likely));
    }
    const auto locate = [=, folder = model.path.parent_path()] {
        QFileDialog* dialog = fileDialog(
            parent, QObject::tr("Locate %1").arg(shownName(file.location)), pathText(folder));
        dialog->setFileMode(QFileDialog::ExistingFile);
        QObject::connect(dialog, &QFileDialog::fileSelected, parent, [=](const QString& chosen) {
            reload(withFile(options, file, toPath(chosen)));
        });
        dialog->open();
    };
    remedies.push_back({QObject::tr("Locate…"), locate});
    return remedies;
}

}  // namespace onnxscope::ui
