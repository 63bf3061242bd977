#include "tests/support/files.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <random>
#include <stdexcept>

namespace onnxscope::test {

namespace fs = std::filesystem;

TempFolder::TempFolder() {
    std::string name = fs::temp_directory_path() / "onnxscope-test-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error("Could not create " + name);
    // A save looks at the two folders above its target, which should hold nothing but the test's.
    path_ = fs::canonical(name) / "a" / "b";
    fs::create_directories(path_);
}

TempFolder::~TempFolder() {
    std::error_code ignored;
    fs::remove_all(path_.parent_path().parent_path(), ignored);
}

Path writeFile(const Path& path, std::string_view bytes) {
    fs::create_directories(path.parent_path());
    std::ofstream out(path, std::ios::binary);
    out.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    out.close();
    if (!out) throw std::runtime_error("Could not write " + path.native());
    return path;
}

std::string readFile(const Path& path) {
    std::string bytes(fs::file_size(path), '\0');
    std::ifstream in(path, std::ios::binary);
    in.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    if (!in) throw std::runtime_error("Could not read " + path.native());
    return bytes;
}

FolderContent contentOf(const Path& folder) {
    FolderContent content;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        std::string& bytes = content[entry.path().lexically_relative(folder)];
        if (entry.is_symlink()) {
            bytes = "link to " + fs::read_symlink(entry).native();
        } else if (entry.is_regular_file()) {
            bytes = readFile(entry);
        }
    }
    return content;
}

std::string listing(const Path& folder) {
    std::string names;
    for (const auto& [name, bytes] : contentOf(folder)) {
        if (!names.empty()) names += ' ';
        names += name;
    }
    return names;
}

std::string seededBytes(std::size_t size, std::uint32_t seed) {
    std::mt19937 random(seed);
    std::string bytes(size, '\0');
    std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
    return bytes;
}

}  // namespace onnxscope::test
