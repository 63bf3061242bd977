#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace onnxscope {

/// Another program, run without a shell. It and its own children end with this object at the
/// latest. Its standard input stays open and empty for as long as this process lives.
class ChildProcess {
public:
    /// The program is looked for on PATH unless it has a slash. Throws if it cannot be started.
    explicit ChildProcess(const std::vector<std::string>& command);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    /// Hands over each line that it prints, on either stream, until it ends. `poll` is called many
    /// times a second and may throw. Returns how it failed, such as "ended with status 1".
    std::optional<std::string> wait(const std::function<void(std::string_view)>& onLine,
                                    const std::function<void()>& poll);

private:
    class Pipe {
    public:
        Pipe();
        Pipe(const Pipe&) = delete;
        Pipe& operator=(const Pipe&) = delete;
        ~Pipe();

        int readEnd() const { return ends_[0]; }
        int writeEnd() const { return ends_[1]; }
        void closeWriteEnd();

    private:
        std::array<int, 2> ends_{-1, -1};
    };

    int killAndReap();

    Pipe input_;
    Pipe output_;
    int id_ = 0;
};

}  // namespace onnxscope
