#include "core/base/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>
#include <utility>

#include "core/base/file.h"
#include "core/base/text.h"

namespace onnxscope {
namespace {

constexpr int kPollMilliseconds = 40;
constexpr std::size_t kLongestLine = 65536;

/// It stays a zombie, which keeps its group's number from being used again.
bool hasEnded(int id) {
    siginfo_t info{};
    return ::waitid(P_PID, id, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

}  // namespace

ChildProcess::Pipe::Pipe() {
    if (::pipe2(ends_.data(), O_CLOEXEC) != 0) throw systemError("create", "a pipe", errno);
}

ChildProcess::Pipe::~Pipe() {
    ::close(ends_[0]);
    closeWriteEnd();
}

void ChildProcess::Pipe::closeWriteEnd() {
    if (ends_[1] >= 0) ::close(std::exchange(ends_[1], -1));
}

ChildProcess::ChildProcess(const std::vector<std::string>& command) {
    std::vector<std::string> words = command;
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input_.readEnd(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_.writeEnd(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_.writeEnd(), STDERR_FILENO);
    // In a group of its own, Ctrl+C reaches it only through this process's cancelling.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    const int error =
        ::posix_spawnp(&id_, arguments[0], &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw systemError("start", command[0], error);
    output_.closeWriteEnd();
}

ChildProcess::~ChildProcess() {
    if (id_ != 0) killAndReap();
}

int ChildProcess::killAndReap() {
    ::kill(-id_, SIGKILL);
    int status = 0;
    while (::waitpid(id_, &status, 0) < 0 && errno == EINTR) {
    }
    id_ = 0;
    return status;
}

std::optional<std::string> ChildProcess::wait(const std::function<void(std::string_view)>& onLine,
                                              const std::function<void()>& poll) {
    std::string line;
    std::array<char, 4096> buffer{};
    // Something that it started may hold the pipe open after it has ended.
    for (bool ended = false;; ended = hasEnded(id_)) {
        poll();
        pollfd watched{output_.readEnd(), POLLIN, 0};
        const bool isReady = ::poll(&watched, 1, ended ? 0 : kPollMilliseconds) > 0;
        const ssize_t size = isReady ? ::read(watched.fd, buffer.data(), buffer.size()) : 0;
        if (size <= 0 && ended) break;
        if (size <= 0 && isReady) std::this_thread::sleep_for(std::chrono::milliseconds(1));
        for (ssize_t i = 0; i < size; ++i) {
            if (buffer[i] == '\n') {
                onLine(std::exchange(line, {}));
            } else if (line.size() < kLongestLine) {
                line += buffer[i];
            }
        }
    }
    if (!line.empty()) onLine(line);
    const int status = killAndReap();
    if (WIFSIGNALED(status)) return cat("was ended by signal ", WTERMSIG(status));
    if (WEXITSTATUS(status) != 0) return cat("ended with status ", WEXITSTATUS(status));
    return std::nullopt;
}

}  // namespace onnxscope
