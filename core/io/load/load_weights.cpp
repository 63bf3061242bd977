#include <algorithm>
#include <set>

#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/io/formats/identify.h"
#include "core/io/formats/safetensors.h"
#include "core/io/load.h"
#include "core/io/load/data_files.h"
#include "core/io/load/external_keys.h"
#include "core/io/load/payloads.h"
#include "core/model/catalog.h"
#include "core/model/structure.h"
#include "core/model/tensor_reader.h"

namespace onnxscope {
namespace {

safetensors::Header headerOf(const File& file, const Job& job) {
    const std::string head = headOf(file);
    if (!safetensors::startsLikeHeader(head)) refuseKnownForeignFile(file, head);
    return safetensors::readHeader(file, job);
}

void addWeights(onnx::ModelProto& proto, const safetensors::Header& header,
                const std::string& location) {
    onnx::GraphProto& graph = *proto.mutable_graph();
    for (const safetensors::Entry& entry : header.entries) {
        onnx::TensorProto& tensor = *graph.add_initializer();
        tensor.set_name(entry.name);
        tensor.set_data_type(entry.type.element.code);
        tensor.mutable_dims()->Assign(entry.type.dims.begin(), entry.type.dims.end());
        setExternalKeys(tensor, location, header.size + entry.offset, entry.type.bytes());
        // Or it would count as unused.
        graph.add_output()->set_name(entry.name);
    }
    if (!proto.metadata_props().empty()) return;  // Shards repeat it.
    for (const auto& [key, value] : header.metadata) {
        auto* property = proto.add_metadata_props();
        property->set_key(key);
        property->set_value(value);
    }
}

void addShards(onnx::ModelProto& proto, const File& indexFile, Model scratch,
               const LoadOptions& options, const Job& job) {
    const safetensors::Index index = safetensors::readIndex(indexFile, job);
    std::map<std::string, std::set<std::string>> namesByShard;
    for (const auto& [name, shard] : index) namesByShard[shard].insert(name);

    DataFileResolver resolver(scratch, options);
    for (auto& [shard, names] : namesByShard) {
        const int file = resolver.indexOf(shard);
        if (scratch.files[file].state != FileState::Available)
            throw unreadableTensorError(scratch,
                                        {.name = *names.begin(), .payload = {.file = file}});
        const File opened = File::openForReading(scratch.files[file].entry);
        const safetensors::Header header = headerOf(opened, job);
        for (const safetensors::Entry& entry : header.entries) names.erase(entry.name);
        if (!names.empty()) {
            throw Error(
                ErrorKind::Damaged,
                cat(quoteName(indexFile.path()), " puts tensor ", quote(*names.begin()), " in ",
                    quote(shard), ", which does not hold it."),
                "The index and the shards do not belong together. Download or copy them again.");
        }
        addWeights(proto, header, shard);
    }
}

ModelPtr loadWeights(const Path& path, const LoadOptions& options, const Job& job) {
    const File file = File::openForReading(path);
    const auto proto = std::make_shared<onnx::ModelProto>();
    proto->set_ir_version(onnx::IR_VERSION);
    proto->mutable_graph();
    const auto model = std::make_shared<Model>(Model{.path = entryPath(path),
                                                     .format = ModelFormat::Safetensors,
                                                     .proto = proto,
                                                     .files = {describeOwnFile(file)}});
    if (safetensors::isIndexName(path)) {
        addShards(*proto, file, *model, options, job);
    } else {
        addWeights(*proto, headerOf(file, job), model->files[0].location);
    }
    catalogTensors(*model);
    locatePayloads(*model, {proto, {}}, options, job);
    model->throwIfChanged();
    return model;
}

}  // namespace

bool isSafetensors(const Path& path) {
    if (statusOf(path).value_or(FileStatus()).type != FileType::Regular || !canRead(path))
        return false;
    return safetensors::isIndexName(path) ||
           safetensors::startsLikeHeader(headOf(File::openForReading(path)));
}

bool usesSafetensors(const Model& model) {
    return !model.dataFiles().empty() &&
           std::ranges::all_of(model.dataFiles(), [](const SourceFile& file) {
               return lowerExtension(file.location) == safetensors::kExtension;
           });
}

ModelPtr loadModelOrWeights(const Path& path, const LoadOptions& options, const Job& job) {
    // A model can begin with the same bytes, but not with its usual two fields too.
    const bool isWeights =
        (lowerExtension(path) == safetensors::kExtension || isSafetensors(path)) &&
        !tryLoadModel(path, job);
    return isWeights ? loadWeights(path, options, job) : loadModel(path, options, job);
}

}  // namespace onnxscope
