#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/job.h"
#include "core/model/model.h"
#include "core/weights/statistics.h"

namespace onnxscope {

/// The figures that tables show of a scan, in their order.
enum class Figure : std::uint8_t {
    Min,
    Max,
    Mean,
    Deviation,
    Zeros,
    Nans,
    Infinities,
    HalfOverflows,
    HalfUnderflows
};

struct FigureNames {
    Figure figure;
    /// In JSON and CSV.
    const char* key;
    const char* title;
};

inline constexpr std::array<FigureNames, 9> kFigures{{
    {Figure::Min, "min", "Min"},
    {Figure::Max, "max", "Max"},
    {Figure::Mean, "mean", "Mean"},
    {Figure::Deviation, "std", "Std"},
    {Figure::Zeros, "zeros", "Zeros"},
    {Figure::Nans, "nans", "NaN"},
    {Figure::Infinities, "infinities", "Inf"},
    {Figure::HalfOverflows, "float16_overflows", "F16 overflow"},
    {Figure::HalfUnderflows, "float16_underflows", "F16 to zero"},
}};

/// Whether a count above zero is bad news. Nobody turns integers into float16.
inline bool isAlarming(Figure figure, ElementType type) {
    return figure == Figure::Nans || figure == Figure::Infinities ||
           (figure == Figure::HalfOverflows && !type.isInteger() && !type.isString());
}

struct TensorScan {
    Statistics statistics;
    /// Why there are none.
    std::optional<Error> problem;

    /// Nothing if there is a problem, or no finite value to take it from.
    std::optional<double> figure(Figure which) const;
    /// Empty where there is no figure.
    std::string text(Figure which) const;
};

/// For each tensor of a model, or empty if none was scanned.
using Scans = std::vector<std::optional<TensorScan>>;

/// Reads every element of the tensors, on all cores and in bounded memory. One that cannot be read
/// gets a problem, and the rest go on. `deliver` is called as each ends, by one thread at a time.
/// The figures do not depend on the number of cores.
void scanTensors(const Model& model, std::span<const int> tensors,
                 const std::function<void(int tensor, TensorScan)>& deliver, const Job& job = {});

Scans scanAllTensors(const Model& model, const Job& job = {});

/// For work that only reads and computes.
unsigned scanThreads();

}  // namespace onnxscope
