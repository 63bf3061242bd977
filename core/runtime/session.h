#pragma once

#include <functional>
#include <map>
#include <memory>

#include "core/model/tensor_source.h"
#include "core/runtime/array.h"
#include "core/runtime/runtime_options.h"

namespace onnxscope {

/// ONNX Runtime is large, so it is loaded only when first needed. A process keeps the library of
/// its first call. Returns its version, and throws Error if it is missing.
std::string loadRuntime(const Path& library = {});

/// A node of this type passes its input on, and shows it to the observer with its attribute's
/// number.
inline constexpr const char* kProbeOperator = "OnnxscopeProbe";
inline constexpr const char* kProbeAttribute = "probe";
using Observer =
    std::function<void(std::size_t probe, const TensorType& type, std::string_view bytes)>;

/// What a session does besides running.
struct Instruments {
    /// Memory is then given back as soon as a value is used up.
    Observer observer;
    /// The profiler's file begins with this.
    Path profile;
    /// Where to write the graph that it really runs.
    Path optimisedModel;
};

/// A model in ONNX Runtime. Failures throw Error.
class Session {
public:
    using Inputs = std::map<std::string, const Array*>;
    /// One array for a tensor, several for a sequence.
    using Outputs = std::vector<std::pair<std::string, std::vector<Array>>>;

    /// On the CPU, with none of its optimisations.
    static Session ofFile(const Path& path);
    /// Likewise, on one thread.
    static Session ofBytes(const std::string& model);
    static Session asDeployed(const Path& path, const RuntimeOptions& options = {},
                              Instruments instruments = {});

    Outputs run(const Inputs& feeds) const;
    /// The seconds of one run, whose outputs are dropped.
    double timeRun(const Inputs& feeds) const;
    /// Returns the profiler's file.
    Path endProfile() const;

private:
    struct Handle;
    std::shared_ptr<Handle> handle_;
};

Session::Inputs pointersTo(const std::map<std::string, Array>& feeds);

}  // namespace onnxscope
