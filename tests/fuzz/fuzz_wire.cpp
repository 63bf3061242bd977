// Usage: fuzz_wire [libFuzzer's options] CORPUS_FOLDER
// A folder that does not exist yet is created and filled with seeds.

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "tests/fuzz/wire_check.h"
#include "tests/fuzz/wire_seeds.h"

using namespace onnxscope;

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer's names.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
    const Path corpus = (*argv)[*argc - 1];
    if (*argc > 1 && !corpus.native().starts_with('-') && !statusOf(corpus)) {
        for (const auto& [name, bytes] : test::wireSeeds()) test::writeFile(corpus / name, bytes);
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static test::WireCheck check;
    const std::string problem = check.disagreementOn({reinterpret_cast<const char*>(data), size});
    if (problem.empty()) return 0;
    std::fprintf(stderr, "%s\n", problem.c_str());
    std::abort();
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
