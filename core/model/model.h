#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/os/file.h"
#include "core/model/tensor_source.h"

namespace onnx {
class AttributeProto;
class FunctionProto;
class GraphProto;
class ModelProto;
class TensorProto;
}  // namespace onnx

namespace onnxscope {

/// Stands for "no such item" wherever items are known by their position.
inline constexpr int kNone = -1;

enum class ModelFormat { Binary, TextProto, ProtoJson, OnnxText, Safetensors };
std::string_view formatName(ModelFormat format);

/// A graph, subgraph or function body. Scope 0 is the main graph.
struct Scope {
    const onnx::GraphProto* graph = nullptr;  ///< Null for a function.
    const onnx::FunctionProto* function = nullptr;
    int parent = kNone;
    int parentNode = kNone;  ///< The node of the parent scope that holds this subgraph.
    /// The attribute that holds it, or the function's name.
    std::string_view name;
    /// With the scopes round it.
    std::string label;
    /// Its own tensors, in Model::tensors.
    std::vector<int> tensors;
    bool inFunction = false;
    bool inTraining = false;
};

enum class FileState {
    Available,
    Missing,
    OutsideFolder,  ///< Not read until the user grants its folder.
    Unreadable,
    BadLocation,
};

/// Keeps a file readable after a save has replaced it, so that undo can go back past the save.
struct FileHold {
    std::atomic<std::shared_ptr<const File>> file;
};

/// The model's own file, or a data file that it names.
struct SourceFile {
    std::string location;  ///< As the model spells it.
    Path entry;            ///< Where it was looked for; may be a link.
    Path path;             ///< With links resolved.
    FileState state = FileState::Available;
    FileVersion version;
    std::uint64_t linkCount = 1;
    bool relocated = false;  ///< The user pointed to it; the location does not.
    /// Every copy of this entry shares it.
    std::shared_ptr<FileHold> hold = std::make_shared<FileHold>();

    /// Null unless a save of ours has replaced it. Its path then leads to the new file.
    std::shared_ptr<const File> held() const { return hold->file.load(); }
    /// Since it was loaded. Asks the disk.
    bool hasChanged() const;
};

enum class Storage : std::uint8_t {
    Memory,     ///< Inline and small, so held in the structure.
    ModelFile,  ///< Inline, and left on disk.
    External,
    Computed,  ///< Made by a TensorSource as it is read. It has not been saved yet.
};

enum class Encoding : std::uint8_t {
    Raw,       ///< The little-endian elements themselves.
    Integers,  ///< An integer field: varints on disk, an array in memory.
    Opaque,    ///< Strings, or content that has no raw form. It stays inline, unchanged.
};

/// Where a tensor's stored bytes are.
struct Payload {
    Storage storage = Storage::Memory;
    Encoding encoding = Encoding::Raw;
    DataField field = DataField::None;
    int file = 0;  ///< In Model::files.
    /// For one that is computed: in Model::sources.
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
    const char* memory = nullptr;
};

enum class TensorRole : std::uint8_t {
    Initializer,
    Constant,
    Attribute,
    SparseValues,
    SparseIndices,
    FunctionDefault,
};
std::string_view roleName(TensorRole role);

enum class TensorFault : std::uint8_t {
    None,
    Inconsistent,  ///< The stored bytes do not match the type and shape. They can still be saved.
    FileUnavailable,
    PastEndOfFile,
    BadReference,
};

struct Tensor {
    const onnx::TensorProto* proto = nullptr;
    /// The value that it defines: a Constant goes by its output.
    std::string_view name;
    std::span<const std::int64_t> dims;
    std::uint64_t elements = 0;
    /// Its size as raw elements, which is what it takes in a data file.
    std::uint64_t bytes = 0;
    Payload payload;
    ElementType type;
    int scope = 0;
    int node = kNone;  ///< The node that has it as an attribute.
    TensorRole role = TensorRole::Initializer;
    TensorFault fault = TensorFault::None;
    /// A long list of numbers or strings in `attribute`. Then `proto` has only its type and shape,
    /// and is not in the structure.
    bool isList = false;
    /// That which holds a list, or a classical operator's tensor.
    const onnx::AttributeProto* attribute = nullptr;

    bool isExternal() const { return payload.storage == Storage::External; }
    bool isOnDisk() const { return isExternal() || payload.storage == Storage::ModelFile; }
    bool isReadable() const { return fault <= TensorFault::Inconsistent; }
    /// Unescaped. The two parts of a sparse tensor end in "#values" and "#indices", and a classical
    /// operator's weight in "#" and its attribute.
    std::string label() const;
};

/// A snapshot of a model whose weights stay on disk. It never changes, so threads share it.
struct Model {
    Path path;
    ModelFormat format = ModelFormat::Binary;
    /// The structure. Tensors in Storage::ModelFile have no data in it.
    std::shared_ptr<const onnx::ModelProto> proto;
    std::vector<Scope> scopes;
    /// Every tensor, in the order in which protobuf writes them, and then the lists.
    std::vector<Tensor> tensors;
    std::vector<std::shared_ptr<const onnx::TensorProto>> listHeaders;
    /// The model's own file, then its data files.
    std::vector<SourceFile> files;
    std::vector<SourcePtr> sources;
    /// It was made by a pass or an edit, and is not what its file holds.
    bool isDerived = false;

    std::span<const SourceFile> dataFiles() const { return std::span(files).subspan(1); }
    /// A safetensors file or a set of them, with no graph of its own.
    bool isWeightsOnly() const { return format == ModelFormat::Safetensors; }
    std::uint64_t tensorBytes() const;
    /// Of its own file and its data files, each once.
    std::uint64_t fileBytes() const;
    /// Its label, and in brackets its subgraph or function, which may share names with others.
    std::string titleOf(const Tensor& tensor) const;
    /// "inline", "not saved yet", or the data file's location.
    std::string_view storedIn(const Tensor& tensor) const;
    /// The first source that is no longer as it was when loaded, or null. Asks the disk.
    const SourceFile* changedFile() const;
    void throwIfChanged() const;
};

using ModelPtr = std::shared_ptr<const Model>;

Error sourceChangedError(const SourceFile& file);
Error pastLimitError(const Path& path, std::string_view what);

/// "64×3×7×7", or "scalar".
std::string formatDims(std::span<const std::int64_t> dims);

}  // namespace onnxscope
