#pragma once

#include <string>
#include <vector>

#include "core/base/job.h"
#include "core/graph/graph.h"

namespace onnxscope {

/// One step of a runtime's own graph.
struct Kernel {
    /// As the runtime spells them. TensorRT names no operator.
    std::string name;
    std::string op;
    /// In one run, without the kernels that run inside it.
    double seconds = 0;
    double callsInRun = 1;
    /// What it computes of the model. Empty if that is not known.
    std::vector<NodeId> nodes;
};

struct KernelTimes {
    enum class Runtime : std::uint8_t { OnnxRuntime, TensorRt };

    Runtime runtime = Runtime::OnnxRuntime;
    /// In the order in which they first ended.
    std::vector<Kernel> kernels;
    /// That the times are taken from. 0 if not one is complete.
    std::uint64_t runs = 0;
};

/// Reads what ONNX Runtime's profiler or `trtexec --exportProfile` writes. Of the former's runs, so
/// many are left out as warm-up if there are more. Throws Error.
KernelTimes readKernelTimes(const Path& path, std::size_t warmUp, const Job& job = {});

/// Finds the nodes of ONNX Runtime's kernels, with all that it fused, from the graph that it ran.
void placeKernels(std::vector<Kernel>& kernels, const Graph& model, const Graph& optimised);
/// Likewise without that graph, for the kernels that have no nodes yet.
void placeByNames(std::vector<Kernel>& kernels, const Graph& model);
/// By the names of the nodes that TensorRT lists in those of its layers.
void placeLayers(std::vector<Kernel>& layers, const Graph& model);

}  // namespace onnxscope
