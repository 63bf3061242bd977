#pragma once

// What the tasks of this folder share, on either side of the worker. Slow to compile.

#include "core/base/channel.h"
#include "core/base/worker.h"
#include "core/run/run.h"
#include "core/runtime/samples.h"
#include "core/runtime/session.h"

namespace onnxscope {

Json toJson(const std::vector<RunValue>& values);
std::vector<RunValue> runValuesFrom(const Json& json);

/// Calls a task in a worker of its own, within the run's limits. The request gains the run's
/// `runtime` and `inputs`, and a `store` for a ValueStore. Throws Error.
Json callInWorker(const WorkerTask& task, Json request, const Run& run, const Job& job);

/// Reports the activity at once, and then with all progress.
Job jobCalled(const Job& job, std::string activity);

// In the worker.

RuntimeOptions runtimeOptionsFrom(const Json& request);
Feeds storedFeeds(const Json& request);
/// Of the request's `model`. Throws Error.
Session openSession(const Json& request, const TaskContext& context, Instruments instruments = {});

/// Measures values, and writes them one after another into a file.
class ValueStore {
public:
    explicit ValueStore(const Json& request);

    RunValue add(std::string name, const Array& array, bool isKept = true);
    void keep(RunValue& value, std::string_view bytes);
    /// One for a tensor, and one for each part of a sequence.
    std::vector<RunValue> addAll(const std::string& name, const std::vector<Array>& arrays,
                                 bool isKept = true);
    std::uint64_t size() const { return size_; }

private:
    File file_;
    std::uint64_t size_ = 0;
};

Statistics statisticsOf(const TensorType& type, std::string_view bytes);

}  // namespace onnxscope
