#include "core/model/element_type.h"

#include <array>
#include <string_view>

#include "core/base/text.h"

namespace onnxscope {
namespace {

struct Facts {
    std::string_view name;
    unsigned bits = 0;
    DataField field = DataField::None;
    unsigned bytesPerEntry = 0;
};

using enum DataField;

constexpr std::array<Facts, 29> kFacts{{
    {"undefined", 0, None, 0},        {"float32", 32, Floats, 4},
    {"uint8", 8, Int32s, 1},          {"int8", 8, Int32s, 1},
    {"uint16", 16, Int32s, 2},        {"int16", 16, Int32s, 2},
    {"int32", 32, Int32s, 4},         {"int64", 64, Int64s, 8},
    {"string", 0, Strings, 0},        {"bool", 8, Int32s, 1},
    {"float16", 16, Int32s, 2},       {"float64", 64, Doubles, 8},
    {"uint32", 32, Uint64s, 4},       {"uint64", 64, Uint64s, 8},
    {"complex64", 64, Floats, 4},     {"complex128", 128, Doubles, 8},
    {"bfloat16", 16, Int32s, 2},      {"float8e4m3fn", 8, Int32s, 1},
    {"float8e4m3fnuz", 8, Int32s, 1}, {"float8e5m2", 8, Int32s, 1},
    {"float8e5m2fnuz", 8, Int32s, 1}, {"uint4", 4, Int32s, 1},
    {"int4", 4, Int32s, 1},           {"float4e2m1", 4, Int32s, 1},
    {"float8e8m0", 8, Int32s, 1},     {"uint2", 2, Int32s, 1},
    {"int2", 2, Int32s, 1},           {"float6e2m3", 6, Int32s, 0},
    {"float6e3m2", 6, Int32s, 0},
}};

Facts factsOf(std::int32_t code) {
    return static_cast<std::size_t>(code) < kFacts.size() ? kFacts[code] : Facts{};
}

}  // namespace

std::string ElementType::name() const {
    const std::string_view known = factsOf(code).name;
    return known.empty() ? cat("type ", code) : std::string(known);
}

unsigned ElementType::bits() const {
    return factsOf(code).bits;
}

bool ElementType::isInteger() const {
    return code == kBool || factsOf(code).name.find("int") != std::string_view::npos;
}

DataField ElementType::typedField() const {
    return factsOf(code).field;
}

unsigned ElementType::bytesPerEntry() const {
    return factsOf(code).bytesPerEntry;
}

bool entryFits(std::int64_t entry, unsigned bytes) {
    if (bytes >= sizeof(entry)) return true;
    const std::int64_t values = std::int64_t{1} << (8 * bytes);
    return entry >= -values / 2 && entry < values;
}

}  // namespace onnxscope
