// The least that a durable save can cost: a preallocated copy with direct writes and one flush.
// It shares no code with the writer that is measured against it. Usage: direct_copy FROM TO

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

namespace {

constexpr off_t kBlock = off_t{4} << 20;
constexpr int kThreads = 4;

[[noreturn]] void fail(const char* call) {
    std::perror(call);
    std::_Exit(EXIT_FAILURE);
}

/// Copies every fourth block. The last one is padded, as direct writes require.
void copyStripe(int from, int to, off_t size, int stripe) {
    void* block = nullptr;
    if (posix_memalign(&block, kBlock, kBlock) != 0) fail("posix_memalign");
    madvise(block, kBlock, MADV_HUGEPAGE);
    for (off_t offset = stripe * kBlock; offset < size; offset += kThreads * kBlock) {
        const off_t count = std::min(kBlock, size - offset);
        const off_t padded = (count + 4095) / 4096 * 4096;
        if (pread(from, block, count, offset) != count) fail("pread");
        if (pwrite(to, block, padded, offset) != padded) fail("pwrite");
    }
    std::free(block);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) return EXIT_FAILURE;
    const int from = open(argv[1], O_RDONLY);
    if (from < 0) fail(argv[1]);
    const int to = open(argv[2], O_WRONLY | O_CREAT | O_EXCL | O_DIRECT, 0644);
    if (to < 0) fail(argv[2]);
    const off_t size = lseek(from, 0, SEEK_END);
    if (fallocate(to, 0, 0, size) != 0) fail("fallocate");
    {
        std::vector<std::jthread> threads(kThreads);
        for (int i = 0; i < kThreads; ++i) threads[i] = std::jthread(copyStripe, from, to, size, i);
    }
    if (ftruncate(to, size) != 0 || fsync(to) != 0) fail("fsync");
}
