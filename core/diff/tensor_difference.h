#pragma once

#include "core/diff/side.h"
#include "core/weights/packed.h"

namespace onnxscope {

/// A stored tensor as a node gets it.
struct StoredView {
    /// In Side::stored.
    int index = kNone;
    /// If it is dequantized on its way.
    std::optional<PackedWeight> packed;
    /// The order of its axes, if it is transposed on its way.
    std::vector<std::int64_t> order;
};

struct TensorErrors {
    /// The largest. These three are over the elements that are finite in both.
    double absolute = 0;
    /// The length of the difference over that of the first. Nothing if that is all zeros.
    std::optional<double> relative;
    std::optional<double> cosine;
    /// The elements that differ and are not finite in one.
    std::uint64_t nonFinite = 0;
};

struct TensorDifference {
    std::array<StoredView, 2> views;
    /// Printable: "float32 64×3".
    std::array<std::string, 2> types;
    /// Its type, its shape and every byte.
    bool isIdentical = false;
    /// Nothing for strings and for other sizes.
    std::optional<TensorErrors> errors;
    /// As they are stored.
    bool isTransposed = false;
    /// The second view was transposed for the errors.
    bool isTurned = false;
    /// Why it is not known whether they differ.
    std::optional<Error> problem;
};

/// Reads both piece by piece. It stops at the first difference unless it can measure the errors.
TensorDifference compareTensors(const std::array<const Side*, 2>& sides,
                                const std::array<StoredView, 2>& views, ReadContext& context,
                                const Job& job);

/// The numbers of both as they were compared, and the second's less the first's. Null for what
/// cannot be had.
std::array<SourcePtr, 3> numbersOf(const std::array<const Side*, 2>& sides,
                                   const TensorDifference& difference);

/// For sorting: the relative error, or infinity where there is none or something is no longer
/// finite.
double severityOf(const TensorDifference& difference);

TensorType typeOfStored(const Side& side, int index);

}  // namespace onnxscope
