#include "core/base/os/scratch_folder.h"

#include "core/base/os/file_system.h"
#include "core/base/os/system.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

constexpr std::string_view kPrefix = ".onnxscope-timing-";
constexpr const char* kLockName = "in-use.lock";
/// Its input ends when this process does. A save may go on writing for a moment.
constexpr const char* kJanitor =
    R"(read -r _; rm -rf -- "$1" 2>&- || { sleep 2; rm -rf -- "$1"; })";

bool isAbandoned(const Path& lock) {
    try {
        return statusOf(lock).value_or(FileStatus()).type == FileType::Regular &&
               File::openForWriting(lock).tryLock() == Lock::Taken;
    } catch (const Error&) {
        return false;  // Another user's.
    }
}

}  // namespace

ScratchFolder::ScratchFolder(const Path& parent) : path_(parent / cat(kPrefix, randomToken())) {
    janitor_.emplace(std::vector<std::string>{"/bin/sh", "-c", kJanitor, "sh", path_});
    createFolder(path_);
    try {
        // It gets its name once it is locked, or another process could take it for abandoned.
        lock_ = File::create(path_ / "new.lock");
        lock_.tryLock();
        renameFile(lock_.path(), path_ / kLockName);
    } catch (const Error&) {
        tryRemoveTree(path_);
        throw;
    }
}

ScratchFolder::~ScratchFolder() {
    lock_ = {};  // A network file system cannot remove a folder with an open file.
    tryRemoveTree(path_);
}

bool ScratchFolder::isOne(const Path& folder) {
    return toUtf8(folder.filename()).starts_with(kPrefix);
}

void ScratchFolder::clearLeftovers(const Path& parent) {
    for (const std::string& name : namesIn(parent)) {
        if (!name.starts_with(kPrefix)) continue;
        const Path lock = parent / name / kLockName;
        if (isAbandoned(lock)) tryRemoveTree(parent / name);
    }
}

}  // namespace onnxscope
