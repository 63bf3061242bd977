#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "core/model/describe.h"
#include "core/view/weights/trees.h"
#include "core/weights/packed.h"

namespace onnxscope {

struct NamedType {
    std::string name;
    ValueType type;
};

/// A model at a glance. Its text is the model's own: escape it before showing it.
struct ModelSummary {
    std::int64_t irVersion = 0;
    std::string producerName;
    std::string producerVersion;
    std::string description;
    std::vector<std::pair<std::string, std::int64_t>> opsets;
    std::vector<std::pair<std::string, std::string>> metadata;
    /// Without those that an initializer fills.
    std::vector<NamedType> inputs;
    std::vector<NamedType> outputs;
    /// In every scope, the most frequent first.
    std::vector<std::pair<std::string, std::uint64_t>> operators;
    std::uint64_t nodeCount = 0;
    std::uint64_t subgraphCount = 0;
    std::uint64_t functionCount = 0;
    std::uint64_t elementCount = 0;
    std::uint64_t externalBytes = 0;
    Forest forest;
    /// Never null.
    std::shared_ptr<const PackedWeights> packed = std::make_shared<const PackedWeights>();
    /// Elements, with each packed weight as what it stands for, and without its scales and zero
    /// points.
    std::uint64_t parameterCount = 0;
    /// Those of the packed weights, and their bytes with scales and zero points.
    std::uint64_t packedCount = 0;
    std::uint64_t packedBytes = 0;

    /// "ai.onnx 18, com.microsoft 1".
    std::string opsetText() const;
    std::string producerText() const;
    /// "1,204, with 2 subgraphs".
    std::string nodeText() const;
    /// "16,777,216 quantized, at 4.50 bits each".
    std::string packedText() const;
};

/// `graph` gives the model's own, and is asked only if there may be packed weights. Else one is
/// built.
ModelSummary summarize(const Model& model, const std::function<GraphPtr()>& graph = {});

}  // namespace onnxscope
