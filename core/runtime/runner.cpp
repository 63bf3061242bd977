#include "core/runtime/runner.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/check/storage_findings.h"
#include "core/io/save.h"

namespace onnxscope {

namespace {

constexpr const char* kTryCheck =
    "The model's findings may name the cause. Other sizes or real inputs may also help.";

}  // namespace

Results Runner::run(const Feeds& feeds) {
    loadRuntime();
    try {
        if (!session_) {
            context_.setStage(cat("loading the ", title_));
            session_ = Session::ofFile(path_);
        }
        context_.setStage(cat("running the ", title_));
        Results results;
        for (auto& [name, arrays] : session_->run(pointersTo(feeds)))
            results[name] = std::move(arrays);
        return results;
    } catch (const Error& error) {
        const Error failure = runFailure(error, session_.has_value(), title_);
        throw Error(session_ ? ifRunFails_ : failure.kind(), failure.cause(), failure.remedy());
    }
}

Error runFailure(const Error& error, bool hasLoaded, std::string_view title) {
    if (!error.remedy().empty()) return error;
    return {error.kind(),
            cat("ONNX Runtime cannot ", hasLoaded ? "run" : "load", " the ", title, ": ",
                error.cause()),
            error.kind() == ErrorKind::Unsupported
                ? "It has no CPU kernel for that type or opset. Use a runtime that has one."
                : kTryCheck};
}

Path runnableFile(const Model& model, const Path& spare, const Job& job) {
    if (!model.isDerived && model.format == ModelFormat::Binary &&
        std::ranges::count(checkStorage(model), Severity::Error, &Finding::severity) == 0)
        return model.path;
    saveModel(model, spare, {.flush = false}, job);
    return spare;
}

std::string remedyForRun(const Error& error) {
    switch (error.kind()) {
        case ErrorKind::TimedOut:
            return "Allow it more time, or give the dimensions smaller sizes.";
        case ErrorKind::OutOfMemory:
            return "Try smaller input sizes, and do not ask for intermediate values.";
        case ErrorKind::Crashed: return kTryCheck;
        default: return error.remedy();
    }
}

}  // namespace onnxscope
