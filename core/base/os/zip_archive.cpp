#include "core/base/os/zip_archive.h"

#include <minizip/unzip.h>

#include <algorithm>

namespace onnxscope {

ZipArchive::ZipArchive(void* handle) : handle_(handle, unzClose) {}

std::optional<ZipArchive> ZipArchive::open(const Path& path) {
    unzFile zip = unzOpen64(path.c_str());
    if (zip == nullptr) return std::nullopt;
    ZipArchive archive(zip);
    constexpr std::size_t kMaxNameSize = 0xFFFF;
    std::string name(kMaxNameSize, '\0');
    int status = unzGoToFirstFile(zip);
    for (; status == UNZ_OK; status = unzGoToNextFile(zip)) {
        unz_file_info64 info{};
        if (unzGetCurrentFileInfo64(zip, &info, name.data(), name.size(), nullptr, 0, nullptr, 0) !=
            UNZ_OK)
            return std::nullopt;
        archive.names_.push_back(name.substr(0, info.size_filename));
        // Bounded, so that the sum cannot wrap round.
        archive.unpackedBytes_ += std::min<std::uint64_t>(info.uncompressed_size, 1ULL << 40);
    }
    if (status != UNZ_END_OF_LIST_OF_FILE) return std::nullopt;
    return archive;
}

std::string ZipArchive::head(const std::string& name, unsigned size) {
    constexpr int kCaseSensitive = 1;
    unzFile zip = handle_.get();
    if (unzLocateFile(zip, name.c_str(), kCaseSensitive) != UNZ_OK ||
        unzOpenCurrentFile(zip) != UNZ_OK)
        return {};
    std::string bytes(size, '\0');
    bytes.resize(std::max(0, unzReadCurrentFile(zip, bytes.data(), size)));
    unzCloseCurrentFile(zip);
    return bytes;
}

std::optional<std::string> ZipArchive::read(const std::string& name) {
    constexpr int kCaseSensitive = 1;
    unzFile zip = handle_.get();
    int method = 0;
    if (unzLocateFile(zip, name.c_str(), kCaseSensitive) != UNZ_OK ||
        unzOpenCurrentFile2(zip, &method, nullptr, 0) != UNZ_OK ||
        (method != 0 && method != Z_DEFLATED))
        return std::nullopt;
    std::string bytes;
    constexpr unsigned kPiece = 1 << 16;
    std::string piece(kPiece, '\0');
    int count = 0;
    while ((count = unzReadCurrentFile(zip, piece.data(), kPiece)) > 0)
        bytes.append(piece, 0, count);
    // Closing checks the CRC.
    if (unzCloseCurrentFile(zip) != UNZ_OK || count < 0) return std::nullopt;
    return bytes;
}

}  // namespace onnxscope
