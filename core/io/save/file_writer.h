#pragma once

#include <optional>
#include <span>

#include "core/io/save.h"
#include "core/io/save/file_content.h"

namespace onnxscope {

struct NewFile {
    Path path;
    const FileContent* content = nullptr;
    /// The file whose owner and permissions it takes.
    std::optional<FileStatus> successorOf;
};

/// The options' thread count, or the one that suits them best.
unsigned writerThreads(const SaveOptions& options);

/// Creates the files and fills them in chunks, with one buffer for each thread.
void writeFiles(const Model& model, std::span<const NewFile> files, const SaveOptions& options,
                const Job& job);

/// Waits until the content of the files, which share a folder, is on the device.
void flushFiles(std::span<const Path> paths, const Job& job);

}  // namespace onnxscope
