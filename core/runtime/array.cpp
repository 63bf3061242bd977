#include "core/runtime/array.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/text.h"
#include "core/model/decoding.h"
#include "core/model/model.h"
#include "core/model/narrowing.h"
#include "core/shapes/value_info.h"

namespace onnxscope {
namespace {

template <class Stored>
std::string stored(const std::vector<double>& numbers) {
    std::string bytes(numbers.size() * sizeof(Stored), '\0');
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        const auto number = static_cast<Stored>(numbers[i]);
        std::memcpy(bytes.data() + i * sizeof(number), &number, sizeof(number));
    }
    return bytes;
}

/// How many elements lie side by side for each position along the axis.
std::uint64_t runAfter(const Array& array, int axis) {
    return Array{{}, {array.dims.begin() + axis + 1, array.dims.end()}}.count();
}

void appendElements(Array& to, const Array& from, std::uint64_t first, std::uint64_t count) {
    const std::size_t size = from.type.bits() / 8;
    to.bytes.append(from.bytes, first * size, count * size);
    for (std::uint64_t i = first; from.type.isString() && i < first + count; ++i)
        to.strings.push_back(from.strings[i]);
}

}  // namespace

std::uint64_t Array::count() const {
    std::uint64_t product = 1;
    for (const std::int64_t size : dims) product = saturatingMultiply(product, size);
    return product;
}

std::vector<double> Array::numbers() const {
    std::vector<double> all(count());
    if (!fitsFloat(type)) {
        decodeDoubles(type, bytes.data(), all);
        return all;
    }
    std::vector<float> floats(all.size());
    decodeFloats(type, bytes.data(), floats);
    std::ranges::copy(floats, all.begin());
    return all;
}

Array arrayOf(ElementType type, std::vector<std::int64_t> dims,
              const std::vector<double>& numbers) {
    Array array{type, std::move(dims)};
    if (type.code == ElementType::kFloat16 || type.code == ElementType::kBfloat16) {
        array.bytes.resize(2 * numbers.size());
        narrowFloats(type, std::vector<float>(numbers.begin(), numbers.end()), array.bytes.data());
    } else if (type.code == ElementType::kFloat32 || type.code == ElementType::kFloat64) {
        array.bytes =
            type.code == ElementType::kFloat32 ? stored<float>(numbers) : stored<double>(numbers);
    } else if (type.isInteger() && type.bits() >= 8) {
        const std::string wide = stored<std::int64_t>(numbers);
        for (std::size_t i = 0; i < numbers.size(); ++i)
            array.bytes.append(wide, i * sizeof(std::int64_t), type.bits() / 8);
    } else if (type.isString()) {
        for (const double number : numbers)
            array.strings.push_back(cat(static_cast<std::int64_t>(number)));
    } else {
        throw Error(ErrorKind::BadOption,
                    cat("No values can be made up for an input of ", type.name(), "."),
                    "Give it as a file.");
    }
    return array;
}

Array partAlong(const Array& array, int axis, std::int64_t first, std::int64_t count) {
    Array part{array.type, array.dims};
    part.dims[axis] = count;
    const std::uint64_t run = runAfter(array, axis);
    for (std::uint64_t start = 0; start < array.count(); start += array.dims[axis] * run)
        appendElements(part, array, start + first * run, count * run);
    return part;
}

std::optional<Array> joinedAlong(const std::vector<Array>& parts, int axis) {
    Array whole{parts.at(0).type, parts[0].dims};
    std::int64_t length = 0;
    for (const Array& part : parts) {
        if (part.dims.size() != whole.dims.size()) return std::nullopt;
        length += whole.dims[axis] = part.dims[axis];
        if (part.dims != whole.dims) return std::nullopt;
    }
    whole.dims[axis] = length;
    const std::uint64_t run = runAfter(whole, axis);
    for (std::uint64_t row = 0; row * length * run < whole.count(); ++row) {
        for (const Array& part : parts)
            appendElements(whole, part, row * part.dims[axis] * run, part.dims[axis] * run);
    }
    return whole;
}

}  // namespace onnxscope
