#pragma once

#include <cstdint>

#include "tests/support/model_builder.h"

namespace onnxscope::test {

enum class Naming : std::uint8_t { TorchScript, Dynamo, WeightsOnly, None };

inline constexpr int kNodesPerLayer = 27;

/// An embedding, a mask that feeds every layer, the layers, a norm and a head. With a cache, each
/// layer also has an input and an output of the graph.
onnx::ModelProto decoderModel(int layers, Naming naming = Naming::TorchScript,
                              bool withCache = false);

}  // namespace onnxscope::test
