#pragma once

// What --quantize is asked for, and what it tells of its result.

#include <array>
#include <optional>

#include "core/graph/graph.h"

namespace onnxscope {

enum class Scheme : std::uint8_t { Int8, Int8Dynamic, Int8Weights, Int4Weights };
inline constexpr std::array kSchemeNames{"int8", "int8-dynamic", "int8-weights", "int4-weights"};

/// How far one weight and its layers are quantized. Each is more exact than the one before.
enum class Precision : std::uint8_t {
    /// As the scheme says.
    Scheme,
    /// The weight is stored as int8, and the layer computes in floats.
    Int8Weight,
    Float,
};

struct QuantizationReport {
    struct Layer {
        /// In the source, or empty.
        NodeId node;
        std::string label;
        std::string op;
        std::string weightName;
        /// Layers that share a weight have one number, and change together.
        std::size_t weight = 0;
        Precision precision = Precision::Scheme;
        /// The least exact that it can take.
        Precision coarsest = Precision::Scheme;
        /// Of the stored weight.
        std::string type;
        bool computesInIntegers = false;
        std::uint64_t floatBytes = 0;
        /// After a search: of the outputs, if only this layer follows the scheme. Else of its
        /// weight.
        double error = 0;
    };
    /// A choice that was measured.
    struct Point {
        std::uint64_t bytes = 0;
        double error = 0;
        /// By the layers' weights.
        std::vector<Precision> precisions;
    };
    struct Measurement {
        double error = 0;
        double secondsBefore = 0;
        double secondsAfter = 0;

        /// By more than timings vary.
        bool isSlower() const { return secondsAfter > 1.05 * secondsBefore; }
        bool isFaster() const { return secondsBefore > 1.05 * secondsAfter; }
    };

    std::vector<Layer> layers;
    /// From the least exact to the most.
    std::vector<Point> points;
    std::uint64_t bytesBefore = 0;
    std::uint64_t bytesAfter = 0;
    double allowedError = 0;
    /// Nothing without samples.
    std::optional<Measurement> measured;

    bool wasSearched() const { return !points.empty(); }
    bool missesAllowedError() const { return measured && measured->error > allowedError; }
    /// By the layers' weights.
    std::vector<Precision> precisions() const {
        std::vector<Precision> all(layers.empty() ? 0 : layers.back().weight + 1);
        for (const Layer& layer : layers) all[layer.weight] = layer.precision;
        return all;
    }
};

}  // namespace onnxscope
