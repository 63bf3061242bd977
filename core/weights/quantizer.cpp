#include "core/weights/quantizer.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/base/parallel.h"
#include "core/base/units.h"
#include "core/model/decoding.h"
#include "core/model/narrowing.h"
#include "core/model/read_context.h"
#include "core/weights/rounding.h"
#include "core/weights/transforms.h"

namespace onnxscope {
namespace {

/// So many floats stay in the cache between reading and rounding.
constexpr std::uint64_t kCachedFloats = 96 * kKiB;

template <class Number>
std::string_view viewAsBytes(const std::vector<Number>& numbers) {
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

double relativeErrorOf(const std::vector<RoundingError>& parts) {
    RoundingError sum;
    for (const RoundingError& part : parts) sum += part;
    return sum.relative();
}

/// A weight in chunks, each as runs that have one channel, or one element of each channel in turn.
class ChannelRuns {
public:
    ChannelRuns(const SourcePtr& weight, int axis)
        : floats_(casted(weight, {ElementType::kFloat32})),
          count_(weight->type().count()),
          channels_(weight->type().dims[axis]),
          inner_(TensorType{{}, {weight->type().dims.begin() + axis + 1, weight->type().dims.end()}}
                     .count()) {}

    std::size_t chunkCount() const { return (count_ + kCachedFloats - 1) / kCachedFloats; }
    /// 1 if the channel changes within a run, and else 0.
    std::size_t step() const { return inner_ == 1 ? 1 : 0; }

    /// `use(values, offset in the chunk, channel)`. Returns the chunk's length.
    template <class Use>
    std::size_t forEachRun(std::size_t chunk, std::vector<float>& buffer, const Use& use) {
        const std::uint64_t first = chunk * kCachedFloats;
        buffer.resize(std::min(kCachedFloats, count_ - first));
        readNumbers<float>(*floats_, first, buffer, context_);
        const std::uint64_t period = inner_ == 1 ? channels_ : inner_;
        for (std::size_t at = 0; at < buffer.size();) {
            const std::size_t length =
                std::min<std::uint64_t>(period - (first + at) % period, buffer.size() - at);
            use(std::span(buffer).subspan(at, length), at, (first + at) / inner_ % channels_);
            at += length;
        }
        return buffer.size();
    }

private:
    SourcePtr floats_;
    std::uint64_t count_;
    std::uint64_t channels_;
    std::uint64_t inner_;
    ReadContext context_;
};

/// Rounds the channels of one slab of a matrix.
class NibbleSlab {
public:
    NibbleSlab(const TensorType& type, const NibbleFormat& format)
        : format_(format),
          scaleType_(type.element),
          channels_(type.dims[format.axis]),
          depth_(type.dims[1 - format.axis]),
          blockSize_(format.blockSize),
          blocks_((depth_ + blockSize_ - 1) / blockSize_) {}

    std::uint64_t blocks() const { return blocks_; }

    /// Nothing if a value is not finite.
    std::optional<RoundingError> round(const TensorSource& floats, std::uint64_t first,
                                       std::uint64_t count, ReadContext& context) {
        codes_.resize(count * blocks_ * blockSize_ / 8);
        scales_.resize(count * blocks_);
        zeros_.assign(count * ((blocks_ + 1) / 2), 0);
        error_ = {};
        const bool isFinite = format_.axis == 1 ? roundColumns(floats, first, count, context)
                                                : roundRows(floats, first, count, context);
        return isFinite ? std::optional(error_) : std::nullopt;
    }

    void write(std::uint64_t first, QuantizedWeight& result, SpillFile::Slot& scales) const {
        result.codes->write(first * blocks_ * blockSize_ / 2, viewAsBytes(codes_));
        result.zeroPoints->write(first * ((blocks_ + 1) / 2), viewAsBytes(zeros_));
        std::string narrow(scaleType_.bits() == 16 ? 2 * scales_.size() : 0, '\0');
        if (!narrow.empty()) narrowFloats(scaleType_, scales_, narrow.data());
        scales.write(first * blocks_ * scaleType_.bits() / 8,
                     narrow.empty() ? viewAsBytes(scales_) : narrow);
    }

private:
    bool roundColumns(const TensorSource& floats, std::uint64_t first, std::uint64_t count,
                      ReadContext& context) {
        band_.resize(blockSize_ * count);
        for (std::uint64_t block = 0; block < blocks_; ++block) {
            const std::uint64_t top = block * blockSize_;
            const std::uint64_t rows = std::min(blockSize_, depth_ - top);
            const std::span band(band_);
            if (count == channels_)
                readNumbers<float>(floats, top * count, band.first(rows * count), context);
            for (std::uint64_t row = 0; count != channels_ && row < rows; ++row)
                readNumbers<float>(floats, (top + row) * channels_ + first,
                                   band.subspan(row * count, count), context);
            std::ranges::fill(band.subspan(rows * count), 0);
            if (!roundBand(count,
                           [block](std::uint64_t column) { return std::pair(column, block); }))
                return false;
        }
        return true;
    }

    bool roundRows(const TensorSource& floats, std::uint64_t first, std::uint64_t count,
                   ReadContext& context) {
        const std::uint64_t atOnce = std::max<std::uint64_t>(1, kCachedFloats / 4 / depth_);
        for (std::uint64_t top = 0; top < count; top += atOnce) {
            const std::uint64_t rows = std::min(atOnce, count - top);
            const std::uint64_t columns = rows * blocks_;
            rows_.resize(rows * depth_);
            readNumbers<float>(floats, (first + top) * depth_, rows_, context);
            band_.assign(blockSize_ * columns, 0);
            for (std::uint64_t column = 0; column < columns; ++column) {
                const std::uint64_t start = column % blocks_ * blockSize_;
                const float* block = &rows_[column / blocks_ * depth_ + start];
                for (std::uint64_t i = 0; i < std::min(blockSize_, depth_ - start); ++i)
                    band_[i * columns + column] = block[i];
            }
            if (!roundBand(columns, [&](std::uint64_t column) {
                    return std::pair(top + column / blocks_, column % blocks_);
                }))
                return false;
        }
        return true;
    }

    /// `placeOf` gives a column's channel in the slab, and its block.
    template <class PlaceOf>
    bool roundBand(std::uint64_t columns, const PlaceOf& placeOf) {
        const BlockColumns blocks{band_.data(), columns, blockSize_, columns};
        const std::uint64_t perBlock = blockSize_ / 8;
        bandScales_.resize(columns);
        bandZeros_.resize(columns);
        words_.resize(perBlock * columns);
        if (!chooseNibbleScales(blocks, format_.isSymmetric, bandScales_.data(), bandZeros_.data()))
            return false;
        if (scaleType_.bits() == 16) narrowScales();
        error_ += roundToNibbles(blocks, bandScales_.data(), bandZeros_.data(), words_.data());
        const std::uint32_t signs = format_.isSymmetric ? 0x88888888 : 0;
        for (std::uint64_t column = 0; column < columns; ++column) {
            const auto [channel, block] = placeOf(column);
            const std::uint64_t place = channel * blocks_ + block;
            for (std::uint64_t i = 0; i < perBlock; ++i)
                codes_[place * perBlock + i] = words_[i * columns + column] ^ signs;
            scales_[place] = bandScales_[column];
            zeros_[channel * ((blocks_ + 1) / 2) + block / 2] |=
                static_cast<std::uint8_t>(static_cast<int>(bandZeros_[column]) << 4 * (block % 2));
        }
        return true;
    }

    /// The codes must fit the scale as it is stored.
    void narrowScales() {
        constexpr float kLeastFloat16 = 0x1p-24F;
        for (float& scale : bandScales_)
            scale =
                scaleType_.code == ElementType::kFloat16 ? std::max(scale, kLeastFloat16) : scale;
        std::string narrow(2 * bandScales_.size(), '\0');
        narrowFloats(scaleType_, bandScales_, narrow.data());
        decodeFloats(scaleType_, narrow.data(), bandScales_);
    }

    NibbleFormat format_;
    ElementType scaleType_;
    std::uint64_t channels_;
    std::uint64_t depth_;
    std::uint64_t blockSize_;
    std::uint64_t blocks_;
    RoundingError error_;
    /// Of the slab.
    std::vector<std::uint32_t> codes_;
    std::vector<float> scales_;
    std::vector<std::uint8_t> zeros_;
    /// Of the blocks that are rounded side by side.
    std::vector<float> rows_;
    std::vector<float> band_;
    std::vector<float> bandScales_;
    std::vector<float> bandZeros_;
    std::vector<std::uint32_t> words_;
};

}  // namespace

std::optional<QuantizedWeight> Quantizer::quantize(const SourcePtr& weight,
                                                   const ByteFormat& format) const {
    const TensorType& type = weight->type();
    const std::uint64_t width = type.element.bits() / 8;
    ChannelRuns runs(weight, format.axis);
    std::vector<float> scales(type.dims[format.axis]);
    std::mutex merging;
    runWorkers(runs.chunkCount(), threads_, [&](TaskQueue& queue) {
        std::vector<float> buffer;
        std::vector<float> largest(scales.size());
        while (const auto chunk = queue.take()) {
            meter_.advance(
                width / 2 *
                runs.forEachRun(
                    *chunk, buffer,
                    [&](std::span<const float> values, std::size_t, std::size_t channel) {
                        if (runs.step() == 1) return raiseMagnitudes(values, &largest[channel]);
                        largest[channel] = std::max(largest[channel], largestMagnitude(values));
                    }));
        }
        const std::scoped_lock lock(merging);
        raiseMagnitudes(largest, scales.data());
    });
    if (std::isinf(largestMagnitude(scales))) return std::nullopt;
    // In a long channel, finer steps for all outweigh the rounding of its one largest value.
    constexpr std::uint64_t kLongChannel = 512;
    const float steps = static_cast<float>(format.limit) +
                        (type.count() / scales.size() >= kLongChannel ? 0.49F : 0);
    for (std::size_t i = 0; i < scales.size(); ++i) {
        constexpr float kLeastScale = 1e-30F;
        scales[i] = std::max({scales[i] / steps, kLeastScale,
                              format.leastScales.empty() ? 0 : format.leastScales[i]});
    }

    QuantizedWeight result{spill_.reserve(
        {{format.isUnsigned ? ElementType::kUint8 : ElementType::kInt8}, type.dims})};
    std::vector<RoundingError> errors(runs.chunkCount());
    runWorkers(runs.chunkCount(), threads_, [&](TaskQueue& queue) {
        std::vector<float> buffer;
        std::string codes(kCachedFloats, '\0');
        while (const auto chunk = queue.take()) {
            const std::size_t count = runs.forEachRun(
                *chunk, buffer,
                [&](std::span<const float> values, std::size_t at, std::size_t channel) {
                    errors[*chunk] += roundToBytes(values, &scales[channel], runs.step(),
                                                   format.isUnsigned ? 128 : 0, &codes[at]);
                });
            result.codes->write(*chunk * kCachedFloats, {codes.data(), count});
            meter_.advance(width / 2 * count);
        }
    });
    const auto stored = spill_.reserve({{ElementType::kFloat32}, {std::ssize(scales)}});
    stored->write(0, viewAsBytes(scales));
    result.scales = stored;
    result.error = relativeErrorOf(errors);
    return result;
}

std::optional<QuantizedWeight> Quantizer::quantize(const SourcePtr& weight,
                                                   const NibbleFormat& format) const {
    const TensorType& type = weight->type();
    const SourcePtr floats = casted(weight, {ElementType::kFloat32});
    const std::int64_t channels = type.dims[format.axis];
    const auto blocks = static_cast<std::int64_t>(NibbleSlab(type, format).blocks());
    QuantizedWeight result{
        .codes = spill_.reserve({{ElementType::kUint8}, {channels, blocks, format.blockSize / 2}}),
        .zeroPoints = spill_.reserve({{ElementType::kUint8}, {channels, (blocks + 1) / 2}})};
    const auto scales = spill_.reserve({type.element, {channels, blocks}});
    result.scales = scales;

    // Wide slabs of columns need fewer reads. Rows lie together anyway.
    const std::int64_t perSlab = format.axis == 1 ? 12 * kMiB : kMiB;
    const std::int64_t widest =
        std::clamp<std::int64_t>(perSlab / (blocks * format.blockSize), 1, kMiB / format.blockSize);
    const std::int64_t slabs = (channels + widest - 1) / widest;
    const std::int64_t width = (channels + slabs - 1) / slabs;
    std::vector<RoundingError> errors((channels + width - 1) / width);
    std::atomic<bool> isFinite = true;
    ReadContext context;
    runWorkers(errors.size(), threads_, [&](TaskQueue& queue) {
        NibbleSlab slab(type, format);
        while (const auto index = queue.take()) {
            const auto first = static_cast<std::int64_t>(*index) * width;
            const std::int64_t count = std::min(width, channels - first);
            const auto error = slab.round(*floats, first, count, context);
            if (!error) {
                isFinite = false;
                return queue.abandon();
            }
            errors[*index] = *error;
            slab.write(first, result, *scales);
            meter_.advance(type.bytes() / channels * count);
        }
    });
    result.error = relativeErrorOf(errors);
    return isFinite ? std::optional(result) : std::nullopt;
}

}  // namespace onnxscope
