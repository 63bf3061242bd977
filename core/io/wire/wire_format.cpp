#include "core/io/wire/wire_format.h"

#include <array>

namespace onnxscope::wire {
namespace {

struct Containment {
    Message parent;
    std::uint32_t field;
    Message child;
};

using enum Message;

constexpr std::array<Containment, 19> kContainments{{
    {Graph, 1, Node},
    {Graph, 5, Tensor},
    {Graph, 15, SparseTensor},
    {Node, 5, Attribute},
    {Attribute, 5, Tensor},
    {Attribute, 6, Graph},
    {Attribute, 10, Tensor},
    {Attribute, 11, Graph},
    {Attribute, 22, SparseTensor},
    {Attribute, 23, SparseTensor},
    {SparseTensor, 1, Tensor},
    {SparseTensor, 2, Tensor},
    {Function, 7, Node},
    {Function, 11, Attribute},
    {TrainingInfo, 1, Graph},
    {TrainingInfo, 2, Graph},
    {Model, 7, Graph},
    {Model, 20, TrainingInfo},
    {Model, 25, Function},
}};

}  // namespace

std::optional<Message> childOf(Message parent, std::uint32_t field) {
    for (const Containment& entry : kContainments) {
        if (entry.parent == parent && entry.field == field) return entry.child;
    }
    return std::nullopt;
}

std::optional<Field> decodeField(std::string_view bytes) {
    const std::size_t available = bytes.size();
    const auto wideTag = takeVarint(bytes, kMaxHeaderSize - kMaxVarintSize);
    if (!wideTag) return std::nullopt;
    const auto tag = static_cast<std::uint32_t>(*wideTag);  // protobuf drops the high bits too.
    Field field{.number = tag >> 3, .type = static_cast<Type>(tag & 7)};
    if (field.number == 0 || field.type > Type::Fixed32) return std::nullopt;

    if (field.type == Type::Varint || field.type == Type::Bytes) {
        const auto value = takeVarint(bytes);
        if (!value) return std::nullopt;
        if (field.type == Type::Bytes) field.payloadSize = *value;
    } else if (field.type == Type::Fixed64) {
        field.payloadSize = 8;
    } else if (field.type == Type::Fixed32) {
        field.payloadSize = 4;
    }
    field.headerSize = static_cast<std::uint32_t>(available - bytes.size());
    return field;
}

void appendVarint(std::string& out, std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
    out += static_cast<char>(value);
}

void appendBytesHeader(std::string& out, std::uint32_t field, std::uint64_t length) {
    appendVarint(out, std::uint64_t{field} << 3 | static_cast<unsigned>(Type::Bytes));
    appendVarint(out, length);
}

}  // namespace onnxscope::wire
