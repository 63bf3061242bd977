#include "core/view/readings/curve.h"

#include <cmath>

#include "core/model/elements.h"
#include "core/view/readings/classes.h"

namespace onnxscope {

Curves curvesOf(const Model& value, std::uint64_t mostRows, std::uint64_t mostStretches,
                const Job& job) {
    constexpr std::uint64_t kPiece = 1 << 16;
    const Tensor& tensor = value.tensors[0];
    Curves curves{classCountOf({tensor.type, {tensor.dims.begin(), tensor.dims.end()}})};
    if (curves.length == 0) return curves;
    curves.step = (curves.length + mostStretches - 1) / mostStretches;
    curves.rows.assign(
        std::min(mostRows, tensor.elements / curves.length),
        Curves::Envelope((curves.length + curves.step - 1) / curves.step, {NAN, NAN}));
    TensorReader bytes(value);
    ElementReader reader(value, bytes);
    const std::uint64_t end = curves.rows.size() * curves.length;
    for (std::uint64_t start = 0; start < end; start += kPiece) {
        job.throwIfCancelled();
        reader.withNumbers(0, start, std::min(kPiece, end - start), [&](auto numbers) {
            for (std::uint64_t at = start; const double number : numbers) {
                auto& [low, high] =
                    curves.rows[at / curves.length][at % curves.length / curves.step];
                if (std::isfinite(number)) {
                    low = std::fmin(low, number);
                    high = std::fmax(high, number);
                }
                ++at;
            }
        });
    }
    return curves;
}

}  // namespace onnxscope
