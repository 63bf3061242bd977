#include "core/weights/dequantized.h"

#include <array>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/elements.h"
#include "core/model/lone_tensor.h"
#include "core/model/structure.h"
#include "core/weights/element_source.h"

namespace onnxscope {
namespace {

constexpr std::array<float, 8> kFp4Magnitudes{0,        1 / 192.0F, 2 / 3.0F, 1,
                                              1 / 3.0F, 1 / 2.0F,   1 / 6.0F, 1 / 4.0F};
/// The quantiles of a normal distribution, as the QLoRA paper defines NormalFloat4.
constexpr std::array<float, 16> kNf4Values{-1.0F,        -0.6961928F,  -0.52507305F, -0.39491749F,
                                           -0.28444138F, -0.18477343F, -0.09105004F, 0.0F,
                                           0.0795803F,   0.1609302F,   0.2461123F,   0.33791524F,
                                           0.44070983F,  0.562617F,    0.72295684F,  1.0F};

/// A stretch of a source's elements, of any real type.
std::vector<float> floatsOf(const TensorSource& source, std::uint64_t first, std::uint64_t count,
                            ReadContext& context) {
    const ElementType type = source.type().element;
    // Every eighth element starts on a byte.
    const std::uint64_t start = first / 8 * 8;
    std::vector<float> floats(first + count - start);
    std::vector<char> raw((floats.size() * type.bits() + 7) / 8);
    source.read(start / 8 * type.bits(), raw, context);
    if (fitsFloat(type)) {
        decodeFloats(type, raw.data(), floats);
    } else {
        std::vector<double> doubles(floats.size());
        decodeDoubles(type, raw.data(), doubles);
        std::ranges::transform(doubles, floats.begin(),
                               [](double value) { return static_cast<float>(value); });
    }
    floats.erase(floats.begin(), floats.end() - static_cast<std::ptrdiff_t>(count));
    return floats;
}

/// A stretch of the codes that are packed in a source's bytes.
std::vector<float> codesOf(const TensorSource& source, const PackedWeight& weight,
                           std::uint64_t first, std::uint64_t count, ReadContext& context) {
    using enum PackedWeight::Codes;
    const unsigned bits = weight.bits;
    const std::uint64_t start = first * bits / 8;
    std::vector<char> bytes(((first + count) * bits + 7) / 8 - start);
    source.read(start, bytes, context);
    std::vector<float> codes(count);
    for (std::uint64_t i = 0; i < count; ++i) {
        const std::uint64_t bit = (first + i) * bits - 8 * start;
        const auto shift = static_cast<unsigned>(weight.codes == Offset ? bit % 8 : 4 - bit % 8);
        const unsigned code =
            static_cast<unsigned char>(bytes[bit / 8]) >> shift & ((1U << bits) - 1);
        if (weight.codes == Offset) codes[i] = static_cast<float>(code);
        if (weight.codes == Nf4) codes[i] = kNf4Values[code];
        if (weight.codes == Fp4) codes[i] = (code < 8 ? 1.0F : -1.0F) * kFp4Magnitudes[code % 8];
    }
    return codes;
}

SourcePtr decodableSource(const Model& model, int tensor) {
    if (tensor == kNone) return nullptr;
    const Tensor& stored = model.tensors[tensor];
    if (const auto problem = decodingProblem(model, stored)) throw Error(*problem);
    if (stored.type.isString() || stored.type.isComplex())
        throw Error(ErrorKind::Damaged, cat(quote(stored.label()), " holds no real numbers."),
                    "Quantize the model again.");
    return sourceOf(model, tensor);
}

class DequantizedSource : public ElementSource {
public:
    DequantizedSource(const Model& model, const PackedWeight& weight)
        : ElementSource({{ElementType::kFloat32}, weight.dims}, 1),
          weight_(weight),
          data_(decodableSource(model, weight.data)),
          scales_(decodableSource(model, weight.scale)),
          zeros_(decodableSource(model, weight.zeroPoint)),
          order_(decodableSource(model, weight.blockOfColumn)) {}

private:
    void fill(std::uint64_t first, std::uint64_t count, char* out,
              ReadContext& context) const override {
        std::vector<float> values = codesAt(first, count, context);
        const std::vector<std::uint64_t> places = scalePlaces(first, count, context);
        // The scales of a stretch lie in a few runs.
        for (std::size_t from = 0, to = 0; from < count; from = to) {
            std::uint64_t least = places[from];
            std::uint64_t most = least;
            for (; to < count && std::max(most, places[to]) - std::min(least, places[to]) <= count;
                 ++to) {
                least = std::min(least, places[to]);
                most = std::max(most, places[to]);
            }
            const std::vector<float> scales = floatsOf(*scales_, least, most - least + 1, context);
            const std::vector<float> zeros = zerosAt(least, scales.size(), context);
            for (std::size_t i = from; i < to; ++i)
                values[i] = (values[i] - zeros[places[i] - least]) * scales[places[i] - least];
        }
        std::memcpy(out, values.data(), count * sizeof(float));
    }

    /// Of rows that are `stride` codes apart, without what lies between them.
    std::vector<float> codesInRows(const TensorSource& source, std::uint64_t width,
                                   std::uint64_t stride, std::uint64_t first, std::uint64_t count,
                                   ReadContext& context) const {
        if (width == stride) return codesOf(source, weight_, first, count, context);
        std::vector<float> all;
        for (std::uint64_t at = first; at < first + count; at = first + all.size()) {
            const std::uint64_t taken = std::min(width - at % width, first + count - at);
            std::ranges::copy(
                codesOf(source, weight_, at / width * stride + at % width, taken, context),
                std::back_inserter(all));
        }
        return all;
    }

    std::vector<float> codesAt(std::uint64_t first, std::uint64_t count,
                               ReadContext& context) const {
        if (weight_.codes == PackedWeight::Codes::AsTyped)
            return floatsOf(*data_, first, count, context);
        return codesInRows(*data_, weight_.dims.back(), weight_.rowStride, first, count, context);
    }

    std::vector<float> zerosAt(std::uint64_t first, std::uint64_t count,
                               ReadContext& context) const {
        const bool isOffset = weight_.codes == PackedWeight::Codes::Offset;
        if (zeros_ && isOffset && zeros_->type().element.code == ElementType::kUint8) {
            const std::uint64_t blocks = weight_.blockCount();
            return codesInRows(*zeros_, blocks, roundUp(blocks, 8 / weight_.bits), first, count,
                               context);
        }
        if (zeros_ && zeros_->type().count() > 1) return floatsOf(*zeros_, first, count, context);
        const float usual = isOffset ? static_cast<float>(1U << (weight_.bits - 1)) : 0;
        std::vector<float> same(count, zeros_ ? floatsOf(*zeros_, 0, 1, context)[0] : usual);
        return same;
    }

    /// Which scale each element has.
    std::vector<std::uint64_t> scalePlaces(std::uint64_t first, std::uint64_t count,
                                           ReadContext& context) const {
        const std::uint64_t blocks = weight_.blockCount();
        const std::vector<float> order =
            order_ ? floatsOf(*order_, 0, weight_.length, context) : std::vector<float>();
        std::vector<std::uint64_t> places(count);
        std::uint64_t inner = first % weight_.inner;
        std::uint64_t position = first / weight_.inner % weight_.length;
        std::uint64_t outer = first / weight_.inner / weight_.length;
        for (std::uint64_t& place : places) {
            if (order_ && !(order[position] >= 0 && order[position] < static_cast<float>(blocks)))
                throw Error(ErrorKind::Damaged,
                            "The weight's g_idx names a block that it does not have.",
                            "Quantize the model again.");
            const std::uint64_t block =
                order_ ? static_cast<std::uint64_t>(order[position]) : position / weight_.blockSize;
            place = weight_.isBlocked ? (outer * blocks + block) * weight_.inner + inner : block;
            if (++inner < weight_.inner) continue;
            inner = 0;
            if (++position < weight_.length) continue;
            position = 0;
            ++outer;
        }
        return places;
    }

    PackedWeight weight_;
    SourcePtr data_;
    SourcePtr scales_;
    SourcePtr zeros_;
    SourcePtr order_;
};

}  // namespace

SourcePtr dequantized(const Model& model, const PackedWeight& weight) {
    return std::make_shared<const DequantizedSource>(model, weight);
}

ModelPtr dequantizedModel(const ModelPtr& model, const PackedWeight& weight) {
    return loneTensor(*model, model->tensors[weight.data].name, dequantized(*model, weight));
}

}  // namespace onnxscope
