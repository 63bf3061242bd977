#include "core/check/storage_findings.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/limits.h"
#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/io/load/data_files.h"
#include "core/io/load/external_keys.h"
#include "core/io/neighbours.h"
#include "core/model/tensor_reader.h"
#include "core/weights/inline_requirements.h"
#include "core/weights/storage_map.h"

namespace onnxscope {
namespace {

constexpr std::size_t kMaxSuggestions = 8;
constexpr std::string_view kSaveAgain = "Split or merge the model to fix this.";

struct StorageRule {
    std::string_view name;
    Severity severity;
    std::string_view problem;
    std::string_view remedy;
};

std::string_view ruleFor(const Model& model, const DataProblem& problem) {
    if (problem.error.kind() == ErrorKind::Damaged) return "data-reference-invalid";
    switch (model.files[problem.file].state) {
        case FileState::Missing: return "data-file-missing";
        case FileState::OutsideFolder: return "data-file-outside";
        case FileState::Unreadable: return "data-file-unreadable";
        default: return "data-file-short";
    }
}

/// The models in this one's folder and their data. Another model's weights often have the very
/// size that a missing file should have.
std::set<FileId> filesInUse(const Model& model) {
    std::set<FileId> files;
    for (const SourceFile& file : model.files) files.insert(file.version.id);
    for (const Neighbour& other : modelsIn(model.path.parent_path(), {})) {
        if (const auto status = statusOf(other.path)) files.insert(status->version.id);
        for (const SourceFile& file : other.dataFiles) files.insert(file.version.id);
    }
    return files;
}

class StorageChecker {
public:
    explicit StorageChecker(const Model& model)
        : model_(model), problems_(findDataProblems(model)) {}

    std::vector<Finding> check() {
        checkAvailability();
        checkLocations();
        checkTensors();
        checkRanges();
        if (model_.format == ModelFormat::Binary &&
            model_.files[0].version.size > limits::kStructureBytes) {
            findings_.push_back(
                {"model-too-large", Severity::Error,
                 cat("The file has ", formatBytes(model_.files[0].version.size),
                     ", and onnx, ONNX Runtime and TensorRT cannot read one past 2 GiB."),
                 "Split the weights into external data."});
        } else if (model_.format == ModelFormat::Binary &&
                   model_.files[0].version.size > limits::kStructureBytes / 10 * 9) {
            findings_.push_back(
                {"model-near-limit", Severity::Note,
                 cat("The file has ", formatBytes(model_.files[0].version.size),
                     ". A tool that adds to it may take it past 2 GiB, where none can read it."),
                 "Split the weights into external data."});
        }
        return std::move(findings_);
    }

private:
    void checkAvailability() {
        for (const DataProblem& problem : problems_) {
            const std::string hint =
                problem.suggestion ? cat(" It may be ", quoteName(*problem.suggestion), ".") : "";
            findings_.push_back(
                {.rule = ruleFor(model_, problem),
                 .severity = Severity::Error,
                 .message = cat(problem.error.cause(), " ", countOf(problem.tensorCount, "tensor"),
                                " cannot be read."),
                 .remedy = problem.error.remedy() + hint,
                 .tensor = model_.tensors[problem.firstTensor].label(),
                 .count = problem.tensorCount,
                 .places = {placeOf(problem.firstTensor)}});
        }
    }

    void checkLocations() {
        const auto has = [](std::string_view part) {
            return [part](const SourceFile& file) { return file.location.find(part) != part.npos; };
        };
        files({"data-location-backslash", Severity::Error,
               "Locations with a backslash, which only Windows reads as a separator", kSaveAgain},
              [&](const SourceFile& file) {
                  return has("\\")(file) && !toUtf8(file.entry).ends_with(file.location);
              });
        files({"data-location-absolute", Severity::Error,
               "Absolute locations, which onnx and ONNX Runtime refuse", kSaveAgain},
              [](const SourceFile& file) { return file.location.starts_with('/'); });
        files({"data-location-dots", Severity::Warning,
               "Locations with “..” in them, which onnx refuses", kSaveAgain},
              [](const SourceFile& file) {
                  return toUtf8(Path(file.location).lexically_normal()).find("..") !=
                         std::string::npos;
              });
        files({"data-file-elsewhere", Severity::Error,
               "Data files found only at a location that you gave, where no runtime will look",
               kSaveAgain},
              [&](const SourceFile& file) { return file.relocated || needsGrant(file); });
        files({"data-file-link", Severity::Warning,
               "Data files that are links, which ONNX Runtime reads and onnx.load refuses",
               "Split the model into another folder to get plain files. If a save was interrupted, "
               "finish it instead."},
              [](const SourceFile& file) {
                  const auto entry = entryStatusOf(file.entry);
                  return file.linkCount > 1 || (entry && entry->type == FileType::Link);
              });
    }

    bool needsGrant(const SourceFile& file) const {
        return !isInside(file.path, model_.path.parent_path()) &&
               !isInside(file.path, model_.files[0].path.parent_path());
    }

    void checkTensors() {
        tensors({"tensor-size-mismatch", Severity::Error,
                 "Tensors whose stored size does not match their type and shape",
                 "Export the model again."},
                [&](int i) { return tensor(i).fault == TensorFault::Inconsistent; });
        tensors(
            {"data-key-refused", Severity::Error,
             "Tensors with an external data key or number that ONNX Runtime refuses", kSaveAgain},
            [&](int i) { return tensor(i).isExternal() && hasRefusedKey(tensor(i)); });
        tensors({"data-also-inline", Severity::Warning,
                 "External tensors that have inline data too, which the onnx checker refuses",
                 kSaveAgain},
                [&](int i) { return hasShadowedData(tensor(i)); });
        if (model_.dataFiles().empty()) return;

        const std::vector<InlineRequirement> requirements = findInlineRequirements(model_);
        const auto externalAs = [&](InlineRequirement kind) {
            return [this, &requirements, kind](int i) {
                return tensor(i).isExternal() && tensor(i).bytes > 0 && requirements[i] == kind;
            };
        };
        tensors({"shape-operand-external", Severity::Error,
                 "ONNX Runtime will not load the model, because tensors that shape inference must "
                 "read are external",
                 kSaveAgain},
                externalAs(InlineRequirement::ShapeOperand));
        tensors({"tensor-must-be-inline", Severity::Warning,
                 "External strings, sparse indices or attributes, which runtimes mostly refuse",
                 kSaveAgain},
                externalAs(InlineRequirement::Never));
    }

    static bool hasRefusedKey(const Tensor& tensor) {
        const ExternalKeys keys = readExternalKeys(tensor);
        return keys.hasLooseNumber || std::ranges::any_of(keys.others, [](std::string_view key) {
                   return key != "checksum" && !key.starts_with("prepacked");
               });
    }

    void checkRanges() {
        if (model_.dataFiles().empty()) return;
        const StorageMap storage = mapStorage(model_);
        std::vector<bool> overlaps(model_.tensors.size());
        for (const FileMap& file : storage.files) {
            for (const Stretch& stretch : file.stretches) {
                if (stretch.use == ByteUse::Overlap) overlaps[stretch.tensor] = true;
            }
        }
        tensors({"data-overlap", Severity::Warning,
                 "Tensors that overlap another in part, which is rarely meant",
                 "Check the tool that wrote the offsets."},
                [&](int i) -> bool { return overlaps[i]; });
        std::vector<bool> hasProblem(model_.files.size());
        for (const DataProblem& problem : problems_) hasProblem[problem.file] = true;
        for (const FileMap& file : storage.files) {
            if (file.totals[ByteUse::Unused] == 0 || hasProblem[file.file]) continue;
            findings_.push_back(
                {"data-unused-bytes", Severity::Note,
                 cat("This model does not use ", formatBytes(file.totals[ByteUse::Unused]), " of ",
                     quote(model_.files[file.file].location), "."),
                 "Split the model to write a file without them."});
        }
    }

    const Tensor& tensor(int index) const { return model_.tensors[index]; }

    template <class Predicate>
    void files(const StorageRule& rule, const Predicate& applies) {
        std::vector<std::string> names;
        for (const SourceFile& file : model_.dataFiles()) {
            if (file.state == FileState::Available && applies(file)) names.push_back(file.location);
        }
        report(rule, names, {});
    }

    template <class Predicate>
    void tensors(const StorageRule& rule, const Predicate& applies) {
        std::vector<std::string> names;
        std::vector<FindingPlace> places;
        for (int i = 0; std::cmp_less(i, model_.tensors.size()); ++i) {
            if (!applies(i)) continue;
            names.push_back(tensor(i).label());
            if (places.size() < Finding::kMaxPlaces) places.push_back(placeOf(i));
        }
        if (names.empty()) return;
        report(rule, names, names[0]);
        findings_.back().places = std::move(places);
    }

    FindingPlace placeOf(int index) const {
        return {tensor(index).scope, Selection::tensor(index), tensor(index).label()};
    }

    void report(const StorageRule& rule, const std::vector<std::string>& names,
                const std::string& first) {
        if (names.empty()) return;
        findings_.push_back({.rule = rule.name,
                             .severity = rule.severity,
                             .message = cat(rule.problem, ": ", quoteSome(names), "."),
                             .remedy = std::string(rule.remedy),
                             .tensor = first,
                             .count = names.size()});
    }

    const Model& model_;
    std::vector<DataProblem> problems_;
    std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> checkStorage(const Model& model) {
    return StorageChecker(model).check();
}

std::vector<DataProblem> findDataProblems(const Model& model) {
    std::vector<DataProblem> problems;
    std::vector<int> problemOfFile(model.files.size(), kNone);
    for (int i = 0; std::cmp_less(i, model.tensors.size()); ++i) {
        const Tensor& tensor = model.tensors[i];
        if (tensor.isReadable()) continue;
        int& problem = problemOfFile[tensor.payload.file];
        if (problem == kNone) {
            problem = static_cast<int>(problems.size());
            problems.push_back({tensor.payload.file, i, 0, unreadableTensorError(model, tensor)});
        }
        ++problems[problem].tensorCount;
    }
    if (problems.empty()) return problems;
    const std::vector<std::uint64_t> sizes = neededFileSizes(model);
    const std::set<FileId> inUse = filesInUse(model);
    for (DataProblem& problem :
         std::span(problems).first(std::min(problems.size(), kMaxSuggestions))) {
        if (problem.error.kind() != ErrorKind::DataUnavailable) continue;
        problem.suggestion = likelyRenamedFile(model, problem.file, sizes[problem.file], inUse);
    }
    return problems;
}

}  // namespace onnxscope
