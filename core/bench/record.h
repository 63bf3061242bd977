#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/bench/trace.h"
#include "core/io/save.h"

namespace onnxscope {

enum class Tool : std::uint8_t { Onnxscope, Protobuf, Onnx, OnnxIr, OnnxLight, Copy };
inline constexpr std::array kPythonTools{Tool::Onnx, Tool::OnnxIr, Tool::OnnxLight};

/// "onnxscope", "protobuf", "copy", or the Python package's name.
std::string_view toolName(Tool tool);
std::optional<Tool> toolNamed(std::string_view name);

/// One way of saving. The other tools heed only `options.flush`.
struct Variant {
    Tool tool = Tool::Onnxscope;
    std::string toolVersion;
    SaveOptions options;

    /// All that sets it apart, except whether it flushes.
    std::string label() const;
};

struct TimedRun {
    PhaseSeconds seconds;
    /// Of the whole process. 0 where the save did not have a process to itself.
    std::uint64_t peakBytes = 0;
    Trace trace;
    /// For ONNX Runtime to load the result from the device. 0 if not measured.
    double runtimeLoadSeconds = 0;
};

struct VariantTimings {
    Variant variant;
    std::vector<TimedRun> runs;
    std::uint64_t bytesWritten = 0;
    std::uint64_t fileCount = 0;
    /// Why it was not timed, as a sentence.
    std::string skipReason;
    /// The part of `bytesWritten` that was cloned instead.
    std::uint64_t clonedBytes = 0;
};

struct StageTime {
    /// As it is shown, such as "Exporting".
    std::string name;
    double seconds = 0;
};
double totalSeconds(const std::vector<StageTime>& stages);

/// An ordinary save, which has one variant with one run, or a comparison.
struct TimingRecord {
    /// Unique, and sorts by time.
    std::string id;
    std::string name;
    std::int64_t unixTime = 0;
    bool isComparison = false;
    /// False while a comparison runs, and after it was cut short.
    bool isComplete = true;
    /// A path, or what was generated.
    std::string model;
    std::uint64_t weightBytes = 0;
    std::string folder;
    std::vector<VariantTimings> variants;
    /// Of the import that ended with this save, if one did.
    std::vector<StageTime> importStages;
    /// Where the folder's file system was mounted. Empty if it is not known.
    std::string disk;

    bool hasRuns() const;
};

/// Whether their times may be ranked: they wrote the same model, at the same size, to one disk.
bool areAlike(const TimingRecord& a, const TimingRecord& b);

/// With an id and the present time.
TimingRecord newRecord(std::string name);
/// Sets `folder` and `disk`.
void setFolder(TimingRecord& record, const Path& folder);

}  // namespace onnxscope
