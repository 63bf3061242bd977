#pragma once

#include <mutex>

#include "core/passes/steps.h"

namespace onnxscope {

/// A model's unsaved steps, in a file that only a crash leaves behind. It is a steps file that also
/// names the model. Any thread may use it.
class StepJournal {
public:
    /// What a crash has left.
    struct Orphan {
        Path file;
        Path model;
        Steps steps;
        bool modelHasChanged = false;
    };

    /// Nothing is written yet.
    explicit StepJournal(Path folder) : folder_(std::move(folder)) {}

    /// No steps remove the file. A call with a lower `serial` than an earlier one does nothing.
    void keep(std::uint64_t serial, const SourceFile& model, const Steps& steps);
    /// Removes the file for good.
    void close() noexcept;

    /// Those that no running program has.
    static std::vector<Orphan> orphansIn(const Path& folder);
    static void discard(const Path& file) noexcept;

private:
    Path folder_;
    std::mutex mutex_;
    std::uint64_t serial_ = 0;
    /// Empty until there are steps.
    Path file_;
    File lock_;
};

}  // namespace onnxscope
