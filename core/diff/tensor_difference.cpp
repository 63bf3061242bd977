#include "core/diff/tensor_difference.h"

#include <cmath>
#include <ranges>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/elements.h"
#include "core/model/structure.h"
#include "core/weights/dequantized.h"
#include "core/weights/element_source.h"
#include "core/weights/transforms.h"

namespace onnxscope {
namespace {

bool haveSameBytes(const TensorSource& first, const TensorSource& second, ReadContext& context,
                   const Job& job) {
    std::string ours;
    std::string theirs;
    for (std::uint64_t at = 0, size = first.type().bytes(); at < size; at += kMiB) {
        job.throwIfCancelled();
        ours.resize(std::min(kMiB, size - at));
        theirs.resize(ours.size());
        first.read(at, ours, context);
        second.read(at, theirs, context);
        if (ours != theirs) return false;
    }
    return true;
}

/// Any type as doubles. A complex number gives its two parts.
class NumberStream {
public:
    explicit NumberStream(const TensorSource& source)
        : source_(source), type_(source.type().element), count_(source.type().count()) {
        if (!type_.isComplex()) return;
        type_ = {type_.code == ElementType::kComplex64 ? ElementType::kFloat32
                                                       : ElementType::kFloat64};
        count_ *= 2;
    }

    /// Empty at the end.
    std::span<const double> next(ReadContext& context) {
        constexpr std::uint64_t kStretch = 1 << 14;
        doubles_.resize(std::min(kStretch, count_ - done_));
        bytes_.resize((doubles_.size() * type_.bits() + 7) / 8);
        if (doubles_.empty()) return {};
        source_.read(done_ * type_.bits() / 8, bytes_, context);
        done_ += doubles_.size();
        if (fitsFloat(type_)) {
            floats_.resize(doubles_.size());
            decodeFloats(type_, bytes_.data(), floats_);
            std::ranges::copy(floats_, doubles_.begin());
        } else {
            decodeDoubles(type_, bytes_.data(), doubles_);
        }
        return doubles_;
    }

private:
    const TensorSource& source_;
    ElementType type_;
    std::uint64_t count_;
    std::uint64_t done_ = 0;
    std::vector<char> bytes_;
    std::vector<float> floats_;
    std::vector<double> doubles_;
};

TensorErrors errorsBetween(const TensorSource& first, const TensorSource& second,
                           ReadContext& context, const Job& job) {
    TensorErrors errors;
    NumberStream ours(first);
    NumberStream theirs(second);
    // The sums of the squares of each and of their difference, and of their product.
    double aa = 0;
    double bb = 0;
    double dd = 0;
    double ab = 0;
    for (auto a = ours.next(context); !a.empty(); a = ours.next(context)) {
        job.throwIfCancelled();
        const std::span<const double> b = theirs.next(context);
        for (std::size_t i = 0; i < a.size(); ++i) {
            const double difference = std::abs(a[i] - b[i]);
            if (!std::isfinite(difference)) {
                errors.nonFinite += a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i])) ? 0 : 1;
                continue;
            }
            errors.absolute = std::max(errors.absolute, difference);
            aa += a[i] * a[i];
            bb += b[i] * b[i];
            dd += difference * difference;
            ab += a[i] * b[i];
        }
    }
    if (std::isnormal(aa) && std::isfinite(dd)) errors.relative = std::sqrt(dd / aa);
    if (std::isnormal(aa) && std::isnormal(bb))
        errors.cosine = std::clamp(ab / std::sqrt(aa) / std::sqrt(bb), -1.0, 1.0);
    return errors;
}

SourcePtr sourceOfStored(const Side& side, int index) {
    const Stored& stored = side.stored[index];
    if (stored.literal) return stored.literal;
    const Model& model = side.graph->model();
    if (const auto problem = decodingProblem(model, model.tensors[index])) throw Error(*problem);
    if (model.tensors[index].type.isString())
        throw Error(ErrorKind::Unsupported, "Strings have no numbers to chart.");
    return sourceOf(model, index);
}

SourcePtr numbersOfView(const Side& side, const StoredView& view) {
    const SourcePtr source = view.packed ? dequantized(side.graph->model(), *view.packed)
                                         : sourceOfStored(side, view.index);
    const bool canTranspose =
        view.order.size() == source->type().dims.size() && source->type().element.bits() >= 8;
    return canTranspose && !view.order.empty() ? transposed(source, view.order) : source;
}

void measure(TensorDifference& difference, const SourcePtr& first, const SourcePtr& second,
             ReadContext& context, const Job& job) {
    constexpr double kUnrelated = 0.5;
    const TensorType& ours = first->type();
    const TensorType& theirs = second->type();
    if (ours.count() != theirs.count() || ours.element.isComplex() != theirs.element.isComplex())
        return;
    const bool mayBeTransposed = ours.dims.size() == 2 && ours.dims[0] > 1 && ours.dims[1] > 1 &&
                                 theirs.element.bits() >= 8 &&
                                 std::ranges::equal(ours.dims, theirs.dims | std::views::reverse);
    difference.errors = errorsBetween(*first, *second, context, job);
    // A large square that is close as it stands is not read again.
    const double straight = difference.errors->relative.value_or(0);
    if (!mayBeTransposed ||
        (ours.dims == theirs.dims && straight < (ours.count() > kMiB ? kUnrelated : 1e-3)))
        return;
    const TensorErrors turned = errorsBetween(*first, *transposed(second, {1, 0}), context, job);
    difference.isTurned = ours.dims != theirs.dims
                              ? turned.relative <= straight || straight > kUnrelated
                              : turned.relative < straight / 4;
    if (difference.isTurned) difference.errors = turned;
}

class DifferenceSource : public ElementSource {
public:
    DifferenceSource(const SourcePtr& first, const SourcePtr& second)
        : ElementSource({{ElementType::kFloat64}, first->type().dims},
                        1 + std::max(first->depth(), second->depth())),
          first_(casted(first, type().element)),
          second_(casted(second, type().element)) {}

private:
    void fill(std::uint64_t first, std::uint64_t count, char* out,
              ReadContext& context) const override {
        std::vector<double> ours(count);
        std::vector<double> theirs(count);
        readUnpacked(*first_, first, count, reinterpret_cast<char*>(ours.data()), context);
        readUnpacked(*second_, first, count, reinterpret_cast<char*>(theirs.data()), context);
        std::ranges::transform(theirs, ours, theirs.begin(), [](double after, double before) {
            return after == before ? 0 : after - before;
        });
        std::copy_n(reinterpret_cast<const char*>(theirs.data()), count * sizeof(double), out);
    }

    SourcePtr first_;
    SourcePtr second_;
};

}  // namespace

std::array<SourcePtr, 3> numbersOf(const std::array<const Side*, 2>& sides,
                                   const TensorDifference& difference) {
    const SourcePtr first = numbersOfView(*sides[0], difference.views[0]);
    SourcePtr second = numbersOfView(*sides[1], difference.views[1]);
    if (difference.isTurned) second = transposed(second, {1, 0});
    const auto isNumeric = [](const SourcePtr& source) {
        return source->type().element.code == ElementType::kFloat64 ||
               canCast(source->type().element, {ElementType::kFloat64});
    };
    const bool hasDifference = difference.errors && isNumeric(first) && isNumeric(second);
    return {first, second,
            hasDifference ? std::make_shared<const DifferenceSource>(first, second) : nullptr};
}

double severityOf(const TensorDifference& difference) {
    return difference.errors && difference.errors->nonFinite == 0
               ? difference.errors->relative.value_or(HUGE_VAL)
               : HUGE_VAL;
}

TensorType typeOfStored(const Side& side, int index) {
    if (const SourcePtr& literal = side.stored[index].literal) return literal->type();
    const Tensor& tensor = side.graph->model().tensors[index];
    return {tensor.type, {tensor.dims.begin(), tensor.dims.end()}};
}

TensorDifference compareTensors(const std::array<const Side*, 2>& sides,
                                const std::array<StoredView, 2>& views, ReadContext& context,
                                const Job& job) {
    TensorDifference difference{views};
    const std::array types{typeOfStored(*sides[0], views[0].index),
                           typeOfStored(*sides[1], views[1].index)};
    const bool isAlike =
        types[0].element.code == types[1].element.code && types[0].dims == types[1].dims &&
        sides[0]->stored[views[0].index].denseDims == sides[1]->stored[views[1].index].denseDims;
    try {
        if (types[0].element.isString() || types[1].element.isString()) {
            const auto stringsAt = [&](std::size_t side) -> const auto& {
                return stringsOf(sides[side]->graph->model().tensors[views[side].index]);
            };
            difference.isIdentical = isAlike && std::ranges::equal(stringsAt(0), stringsAt(1));
        } else {
            difference.isIdentical =
                isAlike && haveSameBytes(*sourceOfStored(*sides[0], views[0].index),
                                         *sourceOfStored(*sides[1], views[1].index), context, job);
            if (!difference.isIdentical)
                measure(difference, numbersOfView(*sides[0], views[0]),
                        numbersOfView(*sides[1], views[1]), context, job);
        }
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::SourceChanged) throw;
        // Another type or shape is a difference whatever the bytes are.
        if (isAlike) difference.problem = error;
    }
    difference.isTransposed =
        difference.errors && difference.isTurned != (views[0].order != views[1].order);
    for (std::size_t side = 0; side < 2 && !difference.isIdentical; ++side) {
        const std::vector<std::int64_t>& dense = sides[side]->stored[views[side].index].denseDims;
        const std::optional<PackedWeight>& packed = views[side].packed;
        difference.types[side] =
            packed ? cat(packed->typeName, " ", formatDims(packed->dims))
                   : cat(types[side].element.name(), " ", formatDims(types[side].dims),
                         dense.empty() ? "" : " of " + formatDims(dense));
    }
    return difference;
}

}  // namespace onnxscope
