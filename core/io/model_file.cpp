#include "core/io/model_file.h"

#include "core/base/text.h"
#include "core/io/load.h"
#include "core/io/save.h"
#include "core/model/tensor_reader.h"

namespace onnxscope {

struct ModelFile::State {
    explicit State(ModelPtr loaded) : model(std::move(loaded)), reader(*model) {
        tensors.reserve(model->tensors.size());
        for (const Tensor& tensor : model->tensors) {
            tensors.push_back({tensor.label(),
                               tensor.type.name(),
                               {tensor.dims.begin(), tensor.dims.end()},
                               tensor.bytes,
                               std::string(tensor.isExternal() ? model->storedIn(tensor) : ""),
                               tensor.isReadable()});
        }
    }

    ModelPtr model;
    TensorReader reader;
    std::vector<TensorInfo> tensors;
};

ModelFile::ModelFile(const Path& path, const LoadOptions& options, const Job& job)
    : state_(std::make_shared<State>(loadModel(path, options, job))) {}

const ModelPtr& ModelFileAccess::modelOf(const ModelFile& file) {
    return file.state_->model;
}

ModelFile ModelFileAccess::withModel(ModelFile file, ModelPtr model) {
    file.state_ = std::make_shared<ModelFile::State>(std::move(model));
    return file;
}

const std::vector<TensorInfo>& ModelFile::tensors() const {
    return state_->tensors;
}

void ModelFile::read(std::size_t tensor, std::uint64_t offset, std::span<std::byte> out) const {
    const Model& model = *state_->model;
    if (tensor >= model.tensors.size())
        throw Error(ErrorKind::BadOption, cat("There is no tensor ", tensor, "."),
                    "Use an index into tensors().");
    const Tensor& source = model.tensors[tensor];
    const std::uint64_t size = source.payload.encoding == Encoding::Opaque ? 0 : source.bytes;
    if (offset > size || out.size() > size - offset) {
        throw Error(ErrorKind::BadOption,
                    cat("Tensor ", quote(source.label()), " has ", size, " raw bytes."),
                    "Use an offset and a size within that range.");
    }
    state_->reader.read(static_cast<int>(tensor), offset,
                        {reinterpret_cast<char*>(out.data()), out.size()});
    // The reader keeps files open, and so would not notice by itself.
    const SourceFile& file = model.files[source.payload.file];
    const bool wasRead = source.payload.storage != Storage::Memory && !out.empty();
    if (wasRead && file.hasChanged()) throw sourceChangedError(file);
}

SaveSummary ModelFile::preview(const Path& target, const SaveOptions& options,
                               const Job& job) const {
    return previewSave(*state_->model, target, options, job);
}

SaveSummary ModelFile::save(const Path& target, const SaveOptions& options, const Job& job) const {
    return saveModel(*state_->model, target, options, job);
}

}  // namespace onnxscope
