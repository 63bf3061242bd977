#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/job.h"
#include "core/model/model.h"

namespace onnxscope {

enum class SaveLayout {
    SingleFile,
    ExternalData,
    /// Rewrite only the model's own file, and go on using the data files that it has.
    KeepDataFiles,
};

struct SaveOptions {
    SaveLayout layout = SaveLayout::ExternalData;

    /// The data file, relative to the model. Shards and per-tensor files are named after it.
    /// Empty for the model's name plus ".data".
    std::string location;
    /// Tensors of this many bytes or more move out.
    std::uint64_t threshold = 1024;
    /// A power of two. By default 4 KiB for tensors of 64 KiB or more, else the element size.
    std::optional<std::uint64_t> alignment;
    /// 0 for no limit.
    std::uint64_t maxFileSize = 0;
    bool filePerTensor = false;
    /// Store tensors with identical bytes once.
    bool deduplicate = false;
    /// Leave out the initializers and Constant nodes that nothing uses.
    bool dropUnused = false;

    /// 0 to let the library choose. The output never depends on it.
    unsigned threads = 0;
    /// Wait until the files are on the device, so that they survive a power cut.
    bool flush = true;
    /// Read the result back and compare it with the source before it replaces anything.
    bool verify = false;
    bool overwrite = false;
};

struct OutputFile {
    Path path;
    std::uint64_t size = 0;
    std::size_t tensorCount = 0;
    bool replacesFile = false;
};

/// What a save will write, or has written.
struct SaveSummary {
    /// The model, then its data files.
    std::vector<OutputFile> files;
    /// All that the user should know, in whole sentences.
    std::vector<std::string> notes;
    unsigned threads = 0;
    PhaseSeconds seconds;

    std::uint64_t totalBytes() const;
};

/// Everything that saveModel would do, or the Error that it would refuse with. Writes nothing.
SaveSummary previewSave(const Model& model, const Path& target, const SaveOptions& options,
                        const Job& job = {});

/// Streams the model to `target`, in the form that its extension names. If it throws, the old
/// files are as they were. If the process dies, the target is the whole old or the whole new model.
SaveSummary saveModel(const Model& model, const Path& target, const SaveOptions& options,
                      const Job& job = {});

/// An unused name beside the source, such as "model-split.onnx".
Path suggestTarget(const Path& source, SaveLayout layout, const std::vector<Path>& reserved = {});

}  // namespace onnxscope
