#include "core/bench/record.h"

#include <algorithm>
#include <chrono>
#include <numeric>

#include "core/base/os/file_system.h"
#include "core/base/os/system.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace onnxscope {
namespace {

constexpr std::array<std::string_view, 6> kToolNames{"onnxscope", "protobuf",   "onnx",
                                                     "onnx_ir",   "onnx_light", "copy"};

std::string layoutLabel(const SaveOptions& options) {
    if (options.layout == SaveLayout::SingleFile) return "Single file";
    if (options.layout == SaveLayout::KeepDataFiles) return "Structure only";
    if (options.filePerTensor) return "File per tensor";
    if (options.safetensors) {
        return options.maxFileSize > 0 ? "Safetensors of " + formatBytes(options.maxFileSize)
                                       : "Safetensors";
    }
    return options.maxFileSize > 0 ? "Shards of " + formatBytes(options.maxFileSize)
                                   : "External data";
}

}  // namespace

std::string_view toolName(Tool tool) {
    return kToolNames[static_cast<std::size_t>(tool)];
}

std::optional<Tool> toolNamed(std::string_view name) {
    const auto* found = std::ranges::find(kToolNames, name);
    if (found == kToolNames.end()) return std::nullopt;
    return static_cast<Tool>(found - kToolNames.begin());
}

std::string Variant::label() const {
    constexpr std::size_t kMaxVersionLength = 16;
    if (tool == Tool::Protobuf) return "protobuf: parse all, write all";
    if (tool == Tool::Copy) return "Plain copy: the disk's limit";
    if (tool != Tool::Onnxscope) {
        return cat("Python ", toolName(tool), toolVersion.empty() ? "" : " ",
                   printable(toolVersion, kMaxVersionLength), ": load, split");
    }
    return cat(layoutLabel(options), ", ", countOf(options.threads, "thread"),
               options.deduplicate ? ", deduplicated" : "", options.verify ? ", verified" : "");
}

double totalSeconds(const std::vector<StageTime>& stages) {
    double total = 0;
    for (const StageTime& stage : stages) total += stage.seconds;
    return total;
}

bool TimingRecord::hasRuns() const {
    return std::ranges::any_of(variants, [](const auto& timed) { return !timed.runs.empty(); });
}

bool areAlike(const TimingRecord& a, const TimingRecord& b) {
    constexpr double kSameSize = 1.05;
    const auto bytesOf = [](const TimingRecord& record) {
        const auto ran = std::ranges::find_if(
            record.variants, [](const VariantTimings& timed) { return !timed.runs.empty(); });
        return ran == record.variants.end() ? 0 : static_cast<double>(ran->bytesWritten);
    };
    return a.model == b.model && a.weightBytes == b.weightBytes &&
           (a.disk.empty() || b.disk.empty() ? a.folder == b.folder : a.disk == b.disk) &&
           std::max(bytesOf(a), bytesOf(b)) <= kSameSize * std::min(bytesOf(a), bytesOf(b));
}

void setFolder(TimingRecord& record, const Path& folder) {
    record.folder = toUtf8(folder);
    record.disk = toUtf8(mountPointOf(folder));
}

TimingRecord newRecord(std::string name) {
    using namespace std::chrono;
    const auto now = system_clock::now().time_since_epoch();
    return {.id = cat(duration_cast<microseconds>(now).count(), "-", randomToken()),
            .name = std::move(name),
            .unixTime = duration_cast<seconds>(now).count()};
}

}  // namespace onnxscope
