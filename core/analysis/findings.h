#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/job.h"
#include "core/model/model.h"

namespace onnxscope {

enum class Severity : std::uint8_t {
    Error,    ///< The model will not load or run.
    Warning,  ///< Some tool refuses it.
    Note,
};
std::string_view severityName(Severity severity);

struct Finding {
    std::string_view rule;  ///< Stable. docs/checking.md lists them.
    Severity severity = Severity::Note;
    /// Safe to print.
    std::string message;
    std::string remedy;
    /// The first place where it applies, in the model's own spelling. Either may be empty.
    std::string node;
    std::string tensor;
    /// How many nodes, tensors or files it applies to.
    std::size_t count = 1;
};

/// All that is wrong with a model, the worst first. Reads no weights.
std::vector<Finding> checkModel(const Model& model, const Job& job = {});

}  // namespace onnxscope
