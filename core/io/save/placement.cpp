#include "core/io/save/placement.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/load/external_keys.h"
#include "core/io/save/safetensors_layout.h"
#include "core/weights/duplicates.h"
#include "core/weights/inline_requirements.h"

namespace onnxscope {
namespace {

using Kind = Destination::Kind;

class Placer {
public:
    Placer(const Model& model, const SaveOptions& options) : model_(model), options_(options) {
        placement_.destinations.resize(model.tensors.size());
    }

    void moveInline() {
        for (int i = 0; i < tensorCount(); ++i) keepInline(i);
    }

    void moveOut(bool everythingOut, const Job& job) {
        const std::vector<InlineRequirement> requirements = findInlineRequirements(model_);
        std::vector<int> moving;
        for (int i = 0; i < tensorCount(); ++i) {
            const bool mayMove =
                requirements[i] == InlineRequirement::Free ||
                (everythingOut && requirements[i] == InlineRequirement::LastResort);
            if (mayMove && model_.tensors[i].bytes >= options_.threshold) {
                requireReadable(i);
                moving.push_back(i);
            } else {
                keepInline(i);
            }
        }
        const std::vector<int> sameAs =
            options_.deduplicate ? findIdenticalTensors(model_, moving, job) : std::vector<int>();
        layOut(moving, sameAs);

        noteHeldBack(requirements);
        noteTensors([&](int i) { return !sameAs.empty() && sameAs[i] != i; },
                    options_.safetensors
                        ? "Sharing the bytes of an identical tensor, and so not in the header"
                        : "Sharing the bytes of an identical tensor");
        noteTensors([&](int i) { return isOut(i) && overflowsShard(i); },
                    "Larger than the maximum file size, so alone in a larger file");
        if (moving.empty()) {
            placement_.notes.push_back(cat("No tensor of ", formatBytes(options_.threshold),
                                           " or more can move out, so there is no data file."));
        }
    }

    void keepDataFiles(const Path& targetFolder) {
        const std::vector<InlineRequirement> requirements = findInlineRequirements(model_);
        std::vector<std::string>& locations = placement_.keptLocations;
        locations.resize(model_.files.size());
        for (int i = 0; i < tensorCount(); ++i) {
            const Tensor& tensor = model_.tensors[i];
            if (!tensor.isExternal()) continue;
            if (!tensor.isReadable() && targetFolder == model_.path.parent_path()) continue;
            // Offsets into the model's own file do not survive its rewriting.
            const bool inOwnFile =
                model_.files[tensor.payload.file].version.id == model_.files[0].version.id;
            if (!inOwnFile && model_.files[tensor.payload.file].held())
                throw Error(ErrorKind::BadOption,
                            cat("A save has replaced the data file ",
                                quote(model_.files[tensor.payload.file].location),
                                " that these weights are in."),
                            "Write new data files.");
            if (inOwnFile || requirements[i] == InlineRequirement::ShapeOperand ||
                requirements[i] == InlineRequirement::Never) {
                keepInline(i);
                continue;
            }
            requireReadable(i);
            const int file = tensor.payload.file;
            if (locations[file].empty()) locations[file] = locationFrom(targetFolder, file);
            if (locations[file] != model_.files[file].location) {
                placement_.destinations[i] = {Kind::External, file, tensor.payload.offset};
            }
        }
        noteTensors([&](int i) { return !model_.tensors[i].isReadable(); },
                    "Tensors whose data still cannot be read");
        noteTensors([&](int i) { return placement_.destinations[i].kind == Kind::Inline; },
                    "Moved into the model's file, because runtimes need them there");
    }

    Placement finish() {
        const auto rewritten = [&](int i) {
            return placement_.destinations[i].kind != Kind::Unchanged;
        };
        noteTensors([&](int i) { return model_.tensors[i].fault == TensorFault::Inconsistent; },
                    "Copied as they are, although their size does not match their shape");
        noteTensors([&](int i) { return rewritten(i) && hasShadowedData(model_.tensors[i]); },
                    "Taken from their data file, as runtimes do, and their inline copy dropped");

        std::set<std::string> keys;
        for (int i = 0; i < tensorCount(); ++i) {
            if (!rewritten(i)) continue;
            for (const auto key : readExternalKeys(model_.tensors[i]).others) keys.emplace(key);
        }
        if (!keys.empty()) {
            placement_.notes.push_back(
                cat("Dropped external data keys that describe the old files: ",
                    quoteSome({keys.begin(), keys.end()}), "."));
        }
        return std::move(placement_);
    }

private:
    int tensorCount() const { return static_cast<int>(model_.tensors.size()); }
    bool isOut(int tensor) const { return placement_.destinations[tensor].kind == Kind::External; }

    void layOut(std::span<const int> moving, std::span<const int> sameAs) {
        std::vector<Destination>& destinations = placement_.destinations;
        if (!options_.safetensors) {
            placement_.dataFiles = layOutData(model_, moving, sameAs, options_, destinations);
            return;
        }
        SafetensorsLayout layout =
            layOutSafetensors(model_, moving, sameAs, options_, destinations);
        placement_.dataFiles = std::move(layout.files);
        if (placement_.dataFiles.size() > 1) placement_.indexEntries = std::move(layout.entries);
        placement_.indexedBytes = layout.tensorBytes;
        placement_.notes = std::move(layout.notes);
    }

    bool overflowsShard(int tensor) const {
        const FileContent& file =
            placement_.dataFiles[placement_.destinations[tensor].file].content;
        return options_.maxFileSize > 0 && file.size() > options_.maxFileSize;
    }

    void requireReadable(int index) const {
        const Tensor& tensor = model_.tensors[index];
        if (!tensor.isReadable()) throw unreadableTensorError(model_, tensor);
    }

    void keepInline(int tensor) {
        requireReadable(tensor);
        if (model_.tensors[tensor].isExternal()) placement_.destinations[tensor] = {Kind::Inline};
    }

    std::string locationFrom(const Path& targetFolder, int index) const {
        const SourceFile& file = model_.files[index];
        if (!isInside(file.path, targetFolder)) {
            throw Error(ErrorKind::BadOption,
                        cat("The data file ", quote(toUtf8(file.path)),
                            " is outside the new model's folder, where no runtime would read it."),
                        "Save beside the data file, or write new data files.");
        }
        return toUtf8(file.path.lexically_relative(targetFolder));
    }

    void noteHeldBack(const std::vector<InlineRequirement>& requirements) {
        const auto heldAs = [&](InlineRequirement reason) {
            return [this, &requirements, reason](int i) {
                return requirements[i] == reason && !isOut(i) &&
                       model_.tensors[i].bytes >= std::max<std::uint64_t>(options_.threshold, 1);
            };
        };
        noteTensors(
            [&](int i) {
                return heldAs(InlineRequirement::ShapeOperand)(i) ||
                       heldAs(InlineRequirement::LikelyShapeOperand)(i);
            },
            "Kept inline, because shape inference reads them");
        noteTensors(heldAs(InlineRequirement::LastResort),
                    "Kept inline, because onnx.load would not read them from a data file");
        noteTensors(heldAs(InlineRequirement::Never),
                    "Kept inline, because runtimes need them there");
        noteTensors(
            [&](int i) { return requirements[i] == InlineRequirement::LastResort && isOut(i); },
            "Moved out to stay below 2 GiB; ONNX Runtime reads them, onnx.load does not");
    }

    template <class Predicate>
    void noteTensors(const Predicate& applies, std::string_view what) {
        std::vector<std::string> names;
        for (int i = 0; i < tensorCount(); ++i) {
            if (applies(i)) names.push_back(model_.tensors[i].label());
        }
        if (!names.empty()) placement_.notes.push_back(cat(what, ": ", quoteSome(names), "."));
    }

    const Model& model_;
    const SaveOptions& options_;
    Placement placement_;
};

}  // namespace

Placement placeTensors(const Model& model, const Path& targetFolder, const SaveOptions& options,
                       bool everythingOut, const Job& job) {
    Placer placer(model, options);
    switch (options.layout) {
        case SaveLayout::SingleFile: placer.moveInline(); break;
        case SaveLayout::ExternalData: placer.moveOut(everythingOut, job); break;
        case SaveLayout::KeepDataFiles: placer.keepDataFiles(targetFolder); break;
    }
    return placer.finish();
}

}  // namespace onnxscope
