#pragma once

// The forward half of the analysis: how large each value may be.

#include "core/graph/data_flow.h"
#include "core/shapes/shapes.h"
#include "core/weights/scan.h"

namespace onnxscope {

struct Magnitude {
    /// An estimate that constants decide. An ordinary activation has 1.
    double scale = 1;
    /// It may need the range or the digits of float32, as a square, a sum or a count does.
    bool isWide = false;
    /// Half precision cannot hold even its scale.
    bool isOutOfRange = false;
    /// One over something wide, so that a product with it is a normalisation.
    bool isInverse = false;
    /// As a Sigmoid's result is.
    bool isBounded = false;
    /// It comes by cheap nodes from a product of two activations.
    bool hasProduct = false;
    /// It comes from a layer, and so has half precision's errors in any case.
    bool isAfterLayer = false;

    bool operator==(const Magnitude&) const = default;
};

struct Magnitudes {
    /// By the value in the scope that defines it.
    ValueMap<Magnitude> ofValue;
    /// Of every float32 tensor.
    Scans scans;
    /// The labels of the constants that the type cannot hold.
    std::vector<std::string> huge;
    std::vector<std::string> tiny;

    const Magnitude& of(Value value) const { return ofValue.get(value.origin()); }
};

/// A convolution, a matrix product or the like: where half precision pays.
bool isLayer(Node node);
/// It multiplies two values that are not constant.
bool isProduct(Node node);

/// Reads every float32 weight once.
Magnitudes findMagnitudes(const Shapes& shapes, const DataFlow& flow, ElementType type,
                          const Job& job);

}  // namespace onnxscope
