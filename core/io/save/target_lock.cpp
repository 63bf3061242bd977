#include "core/io/save/target_lock.h"

#include <chrono>
#include <set>
#include <thread>

#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/formats/safetensors.h"
#include "core/io/neighbours.h"

namespace onnxscope {
namespace {

// The lock file is also the journal: this line, then one "LOCATION<tab>STAMP" line for each file.
constexpr std::string_view kJournalHeader = "onnxscope journal 1\n";
constexpr std::uint64_t kMaxJournalBytes = 256 * kMiB;

/// Survives a rename, and does not match a file that someone else put under the name.
std::string stampOf(const Path& path) {
    const FileVersion version = entryStatusOf(path).value_or(FileStatus()).version;
    return cat(version.id.inode, " ", version.size, " ", version.modifiedNs);
}

Error busyError(const Path& path) {
    return {ErrorKind::TargetInUse, cat("Another save is writing to ", quoteName(path), "."),
            "Wait for it to finish, or choose another name."};
}

Error uncertainLockError(const Path& target, const Path& lock) {
    return {ErrorKind::TargetInUse,
            cat("Another save may be writing to ", quoteName(target),
                ". This file system has no file locks, so onnxscope cannot tell."),
            cat("If none is, delete ", quote(toUtf8(lock.filename())), " and save again.")};
}

}  // namespace

TargetLock::TargetLock(const Path& target) : target_(target), names_(target) {
    // The previous holder removes the file as it lets go, so the one just opened may be stale.
    constexpr int kAttempts = 10;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
        std::optional<File> created = File::tryCreate(names_.lock());
        file_ = created ? std::move(*created) : File::openOrCreate(names_.lock());
        const Lock lock = file_.tryLock();
        if (lock == Lock::Busy) break;
        // Where locks do not work, having made the file is the lock.
        if (lock == Lock::Unknown && !created) throw uncertainLockError(target, names_.lock());
        const auto named = entryStatusOf(names_.lock());
        try {
            if (named && named->version.id == file_.status().version.id) return;
        } catch (const Error&) {
            if (named->version.size == 0) tryRemove(names_.lock());
            throw;
        }
    }
    throw busyError(target);
}

TargetLock::~TargetLock() {
    if (!keepsJournal_) tryRemove(file_.path());
}

void TargetLock::announce(std::span<const Path> files, std::span<const std::string> locations) {
    std::string journal(kJournalHeader);
    for (std::size_t i = 0; i < files.size(); ++i) {
        journal += cat(locations[i], "\t", stampOf(files[i]), "\n");
    }
    file_.resize(0);
    file_.writeAt(0, journal);
}

std::vector<Path> TargetLock::announcedFiles() const {
    const std::string journal =
        file_.read(0, std::min(file_.status().version.size, kMaxJournalBytes));
    if (!journal.starts_with(kJournalHeader)) return {};
    std::vector<Path> files;
    std::string_view rest = std::string_view(journal).substr(kJournalHeader.size());
    for (std::size_t end = rest.find('\n'); end != rest.npos; end = rest.find('\n')) {
        const std::string_view line = rest.substr(0, end);
        rest.remove_prefix(end + 1);
        const std::size_t tab = line.find('\t');
        const Path path = entryPath(target_.parent_path() / line.substr(0, tab));
        if (isInside(path, target_.parent_path()) && entryStatusOf(path) &&
            line.substr(tab + 1) == stampOf(path)) {
            files.push_back(path);
        }
    }
    return files;
}

bool TargetLock::clearLeftovers(std::span<const SourceFile> inUse, const Job& job) {
    const Path folder = target_.parent_path();
    std::vector<Path> leftovers = announcedFiles();
    for (const std::string& name : namesIn(folder)) {
        if (names_.owns(name)) leftovers.push_back(folder / name);
    }
    // What an unreadable target needs cannot be known.
    if (leftovers.empty() || (statusOf(target_) && !canRead(target_))) return false;

    std::set<Path> needed;
    for (const SourceFile& file : inUse) needed.insert(file.path);
    // Removing another name of a source stamps it as changed, which would end this save.
    std::set<FileId> sources;
    for (const SourceFile& file : inUse) {
        if (file.state == FileState::Available) sources.insert(file.version.id);
    }
    for (const Neighbour& model : modelsIn(folder, job)) {
        for (const SourceFile& file : model.dataFiles) {
            needed.insert(file.path);
            if (const auto index = safetensors::indexOfShard(file.path)) needed.insert(*index);
        }
    }
    for (const Path& path : leftovers) {
        const auto status = entryStatusOf(path);
        if (status && !needed.contains(path) && !sources.contains(status->version.id)) {
            tryRemove(path);
        }
    }
    return true;
}

File lockFolder(const Path& folder, const Job& job) {
    constexpr double kPatienceSeconds = 60;
    if (!canRead(folder)) return {};
    File file = File::openFolder(folder);
    for (const Stopwatch waited; file.tryLock() == Lock::Busy;) {
        job.throwIfCancelled();
        if (waited.seconds() > kPatienceSeconds) throw busyError(folder);
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return file;
}

}  // namespace onnxscope
