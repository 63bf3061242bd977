#include "core/io/load.h"

#include <algorithm>

#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/io/formats/identify.h"
#include "core/io/formats/safetensors.h"
#include "core/io/formats/text_formats.h"
#include "core/io/load/data_files.h"
#include "core/io/load/payloads.h"
#include "core/io/neighbours.h"
#include "core/io/wire/wire_parse.h"
#include "core/model/catalog.h"
#include "core/model/structure.h"

namespace onnxscope {
namespace {

ModelPtr readModel(const File& file, ModelFormat format, const LoadOptions& options,
                   const Job& job) {
    const SourceFile source = describeOwnFile(file);
    const wire::Structure structure = format == ModelFormat::Binary
                                          ? wire::parseModel(file, options.onDiskFromBytes, job)
                                          : wire::Structure{parseTextModel(file, format), {}};
    if (file.status().version != source.version) throw sourceChangedError(source);
    if (!structure.proto->has_graph()) {
        throw Error(ErrorKind::Damaged,
                    cat(quoteName(file.path()),
                        " has no graph, so it is cut short or is not an ONNX model."),
                    "Download, copy or export it again.");
    }

    auto model = std::make_shared<Model>(
        Model{.path = source.entry, .format = format, .proto = structure.proto, .files = {source}});
    catalogTensors(*model);
    locatePayloads(*model, structure, options, job);
    return model;
}

bool parsesAsModel(const File& file, const LoadOptions& options, const Job& job) {
    try {
        return wire::parseModel(file, options.onDiskFromBytes, job.silent()).proto->has_graph();
    } catch (const Error& error) {
        // Weights can read as groups nested past the limit.
        if (error.kind() != ErrorKind::Damaged && error.kind() != ErrorKind::PastLimit) throw;
        return false;
    }
}

Error unrecognisedError(const Path& path, const Job& job) {
    const std::vector<Path> users = modelsUsing(path, job);
    if (users.empty()) return unknownContentError(path);
    return {ErrorKind::NotAModel,
            cat(quoteName(path), " is the data file of ", quoteName(users[0]),
                ": it holds weights and no graph."),
            cat("Open ", quoteName(users[0]), " instead.")};
}

/// Any file that is long enough would do as data, and give nonsense for weights.
void refuseModelsAsData(const LoadOptions& options, const Job& job) {
    for (const auto& [location, file] : options.relocations) {
        if (!tryLoadModel(file, job)) continue;
        throw Error(ErrorKind::BadOption,
                    cat(quoteName(file), " is a model, so it cannot be the data file ",
                        quote(location), "."),
                    "Choose the file that holds only the weights.");
    }
}

}  // namespace

ModelPtr loadModel(const Path& path, const LoadOptions& options, const Job& job) {
    refuseModelsAsData(options, job);
    const File file = File::openForReading(path);
    const std::string head = headOf(file);
    // The length of a safetensors header can read as a model's first fields.
    if (safetensors::startsLikeHeader(head) && !parsesAsModel(file, options, job))
        refuseKnownForeignFile(file, head);
    if (startsLikeModel(head)) return readModel(file, ModelFormat::Binary, options, job);

    // Fields may come in any order, so an odd start is not yet proof, even one like a signature.
    const bool isModel = parsesAsModel(file, options, job);
    if (!isModel) refuseKnownForeignFile(file, head);
    if (isModel || startsWithModelField(path, head)) {
        return readModel(file, ModelFormat::Binary, options, job);
    }
    if (const auto format = textFormatOf(path, head)) return readModel(file, *format, options, job);
    throw unrecognisedError(path, job);
}

ModelPtr tryLoadModel(const Path& path, const Job& job) {
    const auto status = certainStatusOf(path);
    if (!status || status->type != FileType::Regular || !canRead(path)) return nullptr;
    try {
        const File file = File::openForReading(path);
        const std::string head = headOf(file);
        if (startsLikeModel(head)) return readModel(file, ModelFormat::Binary, {}, job.silent());
        // A model's own extension is reason enough to try. Most .json files are something else.
        const std::string extension = lowerExtension(path);
        const auto format = textFormatOf(path, head);
        if (format ? extension == ".json" && !mentionsModelField(head) : extension != ".onnx") {
            return nullptr;
        }
        return readModel(file, format.value_or(ModelFormat::Binary), {}, job.silent());
    } catch (const Error& error) {
        // A failing disk is no proof that nothing needs the files beside this one.
        if (error.kind() == ErrorKind::Io && certainStatusOf(path)) throw;
        return nullptr;
    }
}

}  // namespace onnxscope
