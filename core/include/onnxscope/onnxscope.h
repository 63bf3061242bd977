#pragma once

// The stable interface: this header and the three that it includes.

#include <cstddef>
#include <memory>
#include <span>

#include "onnxscope/error.h"
#include "onnxscope/options.h"
#include "onnxscope/progress.h"

namespace onnxscope {

struct TensorInfo {
    /// As the model spells it, which need not be printable. A Constant goes by its output.
    std::string name;
    /// "float32", "int4" and so on.
    std::string type;
    std::vector<std::int64_t> dims;
    /// Of its raw elements.
    std::uint64_t bytes = 0;
    /// Its data file, as the model spells it. Empty if it is inline.
    std::string location;
    /// False if that file is missing, cut short or not allowed.
    bool readable = true;
};

/// An ONNX model whose weights stay on disk. It never changes, so copies are cheap and any number
/// of threads may use one. Each function throws Error if it fails, and Cancelled if its job is
/// stopped.
class ModelFile {
public:
    /// Reads the structure. Missing data does not stop it: those tensors are not readable.
    explicit ModelFile(const std::filesystem::path& path, const LoadOptions& options = {},
                       const Job& job = {});

    /// Initializers, Constant values, and those of subgraphs, functions and sparse tensors.
    const std::vector<TensorInfo>& tensors() const;
    /// Fills `out` with part of a tensor's raw little-endian bytes. Strings have none.
    void read(std::size_t tensor, std::uint64_t offset, std::span<std::byte> out) const;

    /// What `save` would write, or the Error that it would refuse with.
    SaveSummary preview(const std::filesystem::path& target, const SaveOptions& options = {},
                        const Job& job = {}) const;
    /// If it throws, the old files are as they were. After saving over the source, open it again.
    SaveSummary save(const std::filesystem::path& target, const SaveOptions& options = {},
                     const Job& job = {}) const;

private:
    friend struct ModelFileAccess;
    struct State;
    std::shared_ptr<State> state_;
};

}  // namespace onnxscope
