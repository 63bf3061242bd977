#pragma once

// Checking, converting and diffing. This header is stable too, and needs the target
// onnxscope::tools. Each function throws Error if it fails, and Cancelled if its job is stopped.

#include <string_view>

#include "onnxscope/onnxscope.h"

namespace onnxscope::tools {

/// Call this first in main(), and return its status if it has one. The functions below need it.
/// They start your program again as a worker, so that a crash in ONNX or ONNX Runtime cannot end
/// it.
std::optional<int> serveIfWorker(int argc, char** argv);

struct Finding {
    /// These two are as `onnxscope check --json` has them: "unsorted-nodes", and "error", "warning"
    /// or "note".
    std::string rule;
    std::string severity;
    /// Safe to print.
    std::string message;
    std::string remedy;
    /// The first place where it applies, as the model spells it. Either may be empty.
    std::string node;
    std::string tensor;
};

struct CheckOptions {
    /// Also check for this version of TensorRT, such as "10.3".
    std::string tensorRt;
};

/// The worst first. It does not scan the weights' values.
std::vector<Finding> check(const ModelFile& model, const CheckOptions& options = {},
                           const Job& job = {});

struct Conversion {
    /// It reads its unchanged weights from the source's files, until it is saved.
    ModelFile model;
    /// What the user should know, in whole sentences.
    std::vector<std::string> notes;
};

/// `step` is one step of a steps file: a JSON object with the passes and edits of `onnxscope
/// convert`, such as {"simplify": true, "opset": 18}. No file changes, and the outputs are not
/// compared.
Conversion convert(const ModelFile& model, std::string_view step, const Job& job = {});

struct Diff {
    /// Both are false if nothing differs but some weights could not be read.
    bool isSame = false;
    bool differs = false;
    /// Sentences that are safe to print.
    std::vector<std::string> summary;
    /// As the models spell them. A changed node has its name in the second model.
    std::vector<std::string> addedNodes;
    std::vector<std::string> removedNodes;
    std::vector<std::string> changedNodes;
    /// Likewise.
    std::vector<std::string> addedTensors;
    std::vector<std::string> removedTensors;
    std::vector<std::string> changedTensors;
};

/// Compares the graphs and the weights. It runs neither model.
Diff diff(const ModelFile& first, const ModelFile& second, const Job& job = {});

}  // namespace onnxscope::tools
