#include "core/passes/step_journal.h"

#include <random>

#include "core/base/json.h"
#include "core/base/os/file_system.h"
#include "core/base/text.h"

namespace onnxscope {

namespace {

/// The journal itself is replaced at each step, and would lose a lock.
Path lockOfJournal(const Path& file) {
    return Path(file).replace_extension(".lock");
}

}  // namespace

void StepJournal::keep(std::uint64_t serial, const SourceFile& model, const Steps& steps) {
    const std::scoped_lock guard(mutex_);
    if (serial < serial_) return;
    serial_ = serial;
    if (steps.empty()) {
        if (!file_.empty()) discard(std::exchange(file_, {}));
        return;
    }
    if (file_.empty()) {
        createFolders(folder_);
        std::random_device random;
        const Path file = folder_ / cat(random(), "-", random(), ".json");
        lock_ = File::create(lockOfJournal(file));
        lock_.tryLock();
        file_ = file;
    }
    const Json about{{"path", toUtf8(model.entry)},
                     {"bytes", model.version.size},
                     {"modified", model.version.modifiedNs}};
    replaceFile(file_, stepsText(steps, {}, cat("\n  \"model\": ", jsonText(about), ",")));
}

void StepJournal::close() noexcept {
    const std::scoped_lock guard(mutex_);
    serial_ = UINT64_MAX;
    if (!file_.empty()) discard(std::exchange(file_, {}));
}

void StepJournal::discard(const Path& file) noexcept {
    tryRemove(file);
    tryRemove(lockOfJournal(file));
}

std::vector<StepJournal::Orphan> StepJournal::orphansIn(const Path& folder) {
    std::vector<Orphan> orphans;
    for (const std::string& name : namesIn(folder)) {
        const Path file = folder / name;
        if (lowerExtension(file) != ".json" || name.starts_with('.')) continue;
        try {
            if (File::openOrCreate(lockOfJournal(file)).tryLock() == Lock::Busy) continue;
            Orphan orphan{.file = file, .steps = readSteps(file)};
            const File opened = File::openForReading(file);
            const Json about =
                Json::parse(opened.read(0, opened.status().version.size)).at("model");
            orphan.model = about.at("path").get<std::string>();
            const FileVersion now = statusOf(orphan.model).value_or(FileStatus()).version;
            orphan.modelHasChanged =
                about.at("bytes") != now.size || about.at("modified") != now.modifiedNs;
            orphans.push_back(std::move(orphan));
        } catch (const std::exception&) {
            // A later release may have written it, and will offer it.
            continue;
        }
    }
    return orphans;
}

}  // namespace onnxscope
