#pragma once

#include <atomic>

#include "core/base/os/file.h"
#include "core/model/tensor_source.h"

namespace onnxscope {

/// A nameless temporary file, for tensors that are too costly to compute more than once and too
/// large to keep in memory. It lasts as long as any of them. Threads may share it.
class SpillFile {
public:
    /// Room for one tensor, which is to be written before it is read.
    class Slot : public TensorSource {
    public:
        Slot(TensorType type, std::shared_ptr<File> file, std::uint64_t start)
            : TensorSource(std::move(type)), file_(std::move(file)), start_(start) {}

        void write(std::uint64_t offset, std::string_view bytes) {
            file_->writeAt(start_ + offset, bytes);
        }
        void read(std::uint64_t offset, std::span<char> out, ReadContext&) const override {
            file_->readAt(start_ + offset, out);
        }
        /// The same bytes as another type and shape of that size.
        SourcePtr as(TensorType other) const {
            return std::make_shared<const Slot>(std::move(other), file_, start_);
        }

    private:
        std::shared_ptr<File> file_;
        std::uint64_t start_;
    };

    SpillFile();
    std::shared_ptr<Slot> reserve(TensorType type);

private:
    std::shared_ptr<File> file_;
    std::atomic<std::uint64_t> size_{0};
};

}  // namespace onnxscope
