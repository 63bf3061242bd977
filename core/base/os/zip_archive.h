#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/os/path.h"

namespace onnxscope {

/// A ZIP archive for reading. It is in this folder because minizip opens the file by its native
/// name.
class ZipArchive {
public:
    /// Nothing if the file has no directory that can be read.
    static std::optional<ZipArchive> open(const Path& path);

    const std::vector<std::string>& names() const { return names_; }
    /// At most `size` bytes from the start of a member. Empty if it cannot be read.
    std::string head(const std::string& name, unsigned size);
    /// Nothing if it is damaged. It takes no more memory than `unpackedBytes`.
    std::optional<std::string> read(const std::string& name);
    /// Of all members, as the directory says.
    std::uint64_t unpackedBytes() const { return unpackedBytes_; }

private:
    explicit ZipArchive(void* handle);

    std::unique_ptr<void, int (*)(void*)> handle_;
    std::vector<std::string> names_;
    std::uint64_t unpackedBytes_ = 0;
};

}  // namespace onnxscope
