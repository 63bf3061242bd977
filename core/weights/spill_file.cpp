#include "core/weights/spill_file.h"

#include <random>

#include "core/base/os/file_system.h"
#include "core/base/os/system.h"
#include "core/base/text.h"

namespace onnxscope {

SpillFile::SpillFile() {
    std::random_device random;
    const Path path = temporaryFolder() / cat("onnxscope-weights-", random(), random());
    file_ = std::make_shared<File>(File::create(path));
    removeFile(path);
}

std::shared_ptr<SpillFile::Slot> SpillFile::reserve(TensorType type) {
    const std::uint64_t start = size_.fetch_add(type.bytes());
    return std::make_shared<Slot>(std::move(type), file_, start);
}

}  // namespace onnxscope
