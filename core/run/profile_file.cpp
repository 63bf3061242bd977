// Reads the files that profilers write.

#include <absl/strings/escaping.h>

#include <algorithm>
#include <cmath>

#include "core/base/json.h"
#include "core/base/quantile.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/run/kernels.h"

namespace onnxscope {
namespace {

constexpr std::string_view kKernelSuffix = "_kernel_time";

/// ONNX Runtime writes a node's name as it is, even with a quotation mark or a byte that is not
/// UTF-8. Such a name becomes hexadecimal digits under a key of its own.
std::string withSafeNames(std::string text) {
    constexpr std::string_view kStart = R"("name" :")";
    constexpr std::string_view kEnd = R"(","args" : {)";
    const auto isOdd = [](unsigned char letter) {
        return letter < ' ' || letter > '~' || letter == '"' || letter == '\\';
    };
    std::string safe;
    std::size_t copied = 0;
    for (std::size_t at = text.find(kStart); at != std::string::npos; at = text.find(kStart, at)) {
        const std::size_t end = text.find(kEnd, at);
        if (end == std::string::npos) break;
        const std::string_view name =
            std::string_view(text).substr(0, end).substr(std::min(end, at + kStart.size()));
        if (std::ranges::any_of(name, isOdd) && name.ends_with(kKernelSuffix)) {
            absl::StrAppend(&safe, std::string_view(text).substr(copied, at - copied), R"("hex":")",
                            absl::BytesToHexString(name));
            copied = end;
        }
        at = end;
    }
    return copied == 0 ? std::move(text) : safe.append(text, copied);
}

/// Takes a profile's entries one by one, since there may be a million.
class ProfileEvents {
public:
    void add(const Json& entry) {
        std::string name;
        if (!entry.contains("hex") || !absl::HexStringToBytes(entry.value("hex", ""), &name))
            name = entry.value("name", "");
        if (entry.contains("averageMs")) {
            times_.runtime = KernelTimes::Runtime::TensorRt;
            times_.kernels.push_back(
                {name, "", std::max(0.0, entry.at("averageMs").get<double>()) / 1000});
        } else if (entry.contains("count") && name.empty()) {
            times_.runs = entry.at("count");
        } else if (name == "model_run") {
            runs_.push_back(eventOf(entry));
        } else if (name.ends_with(kKernelSuffix) && entry.value("cat", "") == "Node") {
            addKernel(name.substr(0, name.size() - kKernelSuffix.size()), entry);
        }
    }

    KernelTimes finish(std::size_t warmUp) {
        if (times_.runtime == KernelTimes::Runtime::TensorRt) return std::move(times_);
        std::ranges::sort(runs_, {}, &Event::start);
        runs_.erase(runs_.begin(),
                    runs_.end() - std::max<std::ptrdiff_t>(
                                      std::min<std::ptrdiff_t>(1, std::ssize(runs_)),
                                      std::ssize(runs_) - static_cast<std::ptrdiff_t>(warmUp)));
        times_.runs = runs_.size();
        if (runs_.empty()) runs_.push_back({.length = HUGE_VAL});
        // By kernel and run.
        std::vector<std::map<std::ptrdiff_t, double>> sums(times_.kernels.size());
        for (const Event& event : events_) {
            const auto after = std::ranges::upper_bound(runs_, event.start, {}, &Event::start);
            if (after == runs_.begin() || event.start > after[-1].start + after[-1].length)
                continue;
            sums[event.kernel][after - runs_.begin()] += event.length;
            times_.kernels[event.kernel].callsInRun += 1 / static_cast<double>(runs_.size());
        }
        for (std::size_t i = 0; i < sums.size(); ++i) {
            std::vector<double> each;
            for (const auto& [run, microseconds] : sums[i]) each.push_back(microseconds / 1e6);
            // One in a branch may run only now and then.
            times_.kernels[i].seconds = quantileOf(each, 0.5) * static_cast<double>(each.size()) /
                                        static_cast<double>(runs_.size());
        }
        return std::move(times_);
    }

private:
    /// In microseconds.
    struct Event {
        double start = 0;
        double length = 0;
        std::size_t kernel = 0;
    };

    static Event eventOf(const Json& entry) { return {entry.at("ts"), entry.at("dur")}; }

    void addKernel(const std::string& name, const Json& entry) {
        const Json& details = entry.at("args");
        const std::string op = details.value("op_name", "");
        const auto [found, isNew] = numbers_.try_emplace(
            cat(name, "\n", op, "\n", jsonText(details.value("node_index", Json()))),
            numbers_.size());
        if (isNew) times_.kernels.push_back({name, op, 0, 0});
        Event event = eventOf(entry);
        event.kernel = found->second;
        // An If or a Loop is written after the kernels of its body, and its time includes theirs.
        std::vector<Event>& ended = outermost_[entry.value("tid", std::int64_t{0})];
        Event own = event;
        for (; !ended.empty() && ended.back().start > event.start &&
               ended.back().start <= event.start + event.length;
             ended.pop_back())
            own.length -= ended.back().length;
        own.length = std::max(own.length, 0.0);
        ended.push_back(event);
        events_.push_back(own);
    }

    KernelTimes times_;
    std::map<std::string, std::size_t> numbers_;
    std::vector<Event> runs_;
    std::vector<Event> events_;
    /// By thread.
    std::map<std::int64_t, std::vector<Event>> outermost_;
};

}  // namespace

KernelTimes readKernelTimes(const Path& path, std::size_t warmUp, const Job& job) {
    constexpr std::uint64_t kLargestProfile = 2 * kGiB;
    const File file = File::openForReading(path);
    const std::uint64_t size = file.status().version.size;
    if (size > kLargestProfile)
        throw Error(ErrorKind::PastLimit,
                    cat(quoteName(path), " has more than ", formatBytes(kLargestProfile), "."),
                    "Profile fewer runs.");
    const auto refusal = [&](std::string_view what) {
        return Error(
            ErrorKind::BadOption, cat(quoteName(path), " ", what, "."),
            "Give the JSON file of ONNX Runtime's profiler or of trtexec --exportProfile.");
    };
    ProfileEvents events;
    const auto take = [&](int depth, Json::parse_event_t event, const Json& parsed) {
        constexpr int kDeepest = 32;
        if (depth > kDeepest) throw refusal("is not a profile");
        if (depth != 1 || event != Json::parse_event_t::object_end) return true;
        job.throwIfCancelled();
        events.add(parsed);
        return false;
    };
    try {
        std::ignore = Json::parse(withSafeNames(decodeByteOrderMark(file.read(0, size))), take);
    } catch (const Json::parse_error&) {
        throw refusal("is not JSON, or is cut short");
    } catch (const Json::exception&) {
        throw refusal("is not a profile");
    }
    KernelTimes times = events.finish(warmUp);
    // A model that is all constants runs without a kernel.
    if (times.kernels.empty() && times.runs == 0)
        throw refusal("has no times of kernels or layers");
    return times;
}

}  // namespace onnxscope
