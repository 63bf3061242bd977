#pragma once

#include <optional>

#include "core/base/worker.h"
#include "core/runtime/samples.h"
#include "core/runtime/session.h"

namespace onnxscope {

/// One array for a tensor, several for a sequence, by the value's name.
using Results = std::map<std::string, std::vector<Array>>;

/// Runs a model's file in the worker, and says in its errors which model that was.
class Runner {
public:
    /// `title` is such as "first model". `ifRunFails` is the kind of Error for a model that loads
    /// but fails on its inputs.
    Runner(Path path, std::string title, const TaskContext& context,
           ErrorKind ifRunFails = ErrorKind::Damaged)
        : path_(std::move(path)),
          title_(std::move(title)),
          context_(context),
          ifRunFails_(ifRunFails) {}

    Results run(const Feeds& feeds);
    /// Frees the weights until the next run.
    void unload() { session_.reset(); }

private:
    Path path_;
    std::string title_;
    const TaskContext& context_;
    ErrorKind ifRunFails_;
    std::optional<Session> session_;
};

/// The model's own file if ONNX Runtime can read that, or else `spare` once it has been written.
Path runnableFile(const Model& model, const Path& spare, const Job& job);

/// What the session threw, with the model's title and a remedy.
Error runFailure(const Error& error, bool hasLoaded, std::string_view title);

/// For an Error from a worker that has run a model.
std::string remedyForRun(const Error& error);

}  // namespace onnxscope
