#pragma once

#include <string>

namespace onnxscope::test {

/// Enough of a PyTorch archive to be told by: its first member's start, and the names at its end.
inline std::string torchArchive(const std::string& first, const std::string& content,
                                const std::string& last) {
    std::string bytes = "PK\3\4" + std::string(22, '\0');
    bytes += {static_cast<char>(first.size()), 0, 4, 0};
    return bytes + first + std::string("FB\0\0", 4) + content + "PK\1\2" + last + "PK\5\6";
}

inline std::string exportedProgram() {
    return torchArchive("net/data/weights/weight_0", "", "net/archive_format");
}

inline std::string stateDict() {
    return torchArchive("net/data.pkl", "\x80\x02}q", "net/version");
}

}  // namespace onnxscope::test
