#pragma once

// Protobuf's wire format by hand, for encodings that protobuf itself never writes.

#include <cstdint>
#include <string>

namespace onnxscope::test {

/// Padded to `size` bytes if it is shorter.
inline std::string varint(std::uint64_t value, std::size_t size = 1) {
    std::string out;
    for (; value >= 0x80 || out.size() + 1 < size; value >>= 7) {
        out += static_cast<char>(value | 0x80);
    }
    return out + static_cast<char>(value);
}

inline std::string tag(std::uint64_t field, unsigned wireType) {
    return varint(field << 3 | wireType);
}

inline std::string varintField(std::uint64_t field, std::uint64_t value) {
    return tag(field, 0) + varint(value);
}

inline std::string bytesHeader(std::uint64_t field, std::uint64_t length) {
    return tag(field, 2) + varint(length);
}

inline std::string bytesField(std::uint64_t field, const std::string& content) {
    return bytesHeader(field, content.size()) + content;
}

inline std::string groupField(std::uint64_t field, const std::string& content) {
    return tag(field, 3) + content + tag(field, 4);
}

inline std::string modelWithGraph(const std::string& graph) {
    return varintField(1, 10) + bytesField(7, graph) + bytesField(8, varintField(2, 21));
}

inline std::string modelWithTensor(const std::string& tensor) {
    return modelWithGraph(bytesField(5, tensor));
}

}  // namespace onnxscope::test
