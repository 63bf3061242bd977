#include "core/io/save/save_plan.h"

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "core/base/limits.h"
#include "core/base/os/file_system.h"
#include "core/base/os/system.h"
#include "core/base/text.h"
#include "core/io/formats/safetensors.h"
#include "core/io/formats/text_formats.h"
#include "core/io/load/data_files.h"
#include "core/io/save/cloner.h"
#include "core/io/save/data_names.h"
#include "core/io/save/placement.h"
#include "core/io/save/staging_names.h"
#include "core/io/save/target_state.h"

namespace onnxscope {
namespace {

std::vector<std::string> locationsFor(const Model& model, const Placement& placement,
                                      const SaveOptions& options, const std::string& location) {
    if (!options.filePerTensor) {
        std::vector<std::string> shards = shardLocations(location, placement.dataFiles.size());
        if (!placement.indexEntries.empty())
            shards.push_back(toUtf8(safetensors::indexOfShard(shards[0]).value()));
        return shards;
    }
    std::vector<std::string_view> names;
    names.reserve(placement.dataFiles.size());
    for (const DataFileLayout& file : placement.dataFiles) {
        names.push_back(model.tensors[file.firstTensor].name);
    }
    return tensorLocations(location, names);
}

/// Why one of the locations cannot be used, as a sentence without its full stop.
std::optional<std::string> locationConflict(const std::vector<std::string>& locations,
                                            const Path& target, TargetState& survey) {
    for (const std::string& location : locations) {
        const Path path = target.parent_path() / location;
        if (asciiLower(location) == asciiLower(toUtf8(target.filename()))) {
            return cat(quote(location), " is the name of the model itself");
        }
        if (const auto reason = survey.reasonToKeep(path))
            return cat(quote(location), " ", *reason);
    }
    return std::nullopt;
}

std::optional<std::string> strangerAmong(const std::vector<std::string>& locations,
                                         const Path& target, const TargetState& survey) {
    const auto stranger = std::ranges::find_if(locations, [&](const std::string& location) {
        return survey.isStranger(target.parent_path() / location);
    });
    if (stranger == locations.end()) return std::nullopt;
    return cat(quote(*stranger), " holds tensors that are not this model's");
}

/// Refuses at once what would otherwise fail only after everything was written.
void requireFoldersPossible(const Path& location, const Path& target) {
    for (Path part = location.parent_path(); !part.empty(); part = part.parent_path()) {
        const Path path = target.parent_path() / part;
        const bool isTaken =
            entryStatusOf(path) && statusOf(path).value_or(FileStatus()).type != FileType::Folder;
        if (path == target || isTaken || toUtf8(part.filename()).size() > kMaxNameBytes) {
            throw Error(ErrorKind::BadOption,
                        cat(quote(toUtf8(part)), " cannot be a folder for the data file."),
                        "Choose another name for the data file.");
        }
    }
}

/// A name that the user gave is used or refused. The default one steps aside.
void nameDataFiles(SavePlan& plan, const Model& model, const Placement& placement,
                   const SaveOptions& options, TargetState& survey) {
    const Path& target = plan.model.path;
    const bool isGiven = !options.location.empty();
    std::optional<std::string> firstObstacle;
    for (int attempt = 1;; ++attempt) {
        const std::string location = isGiven
                                         ? checkedLocation(options.location)
                                         : defaultLocation(target, attempt, options.safetensors);
        const Path folder = target.parent_path();
        if (!isInside(realPath((folder / location).parent_path()), folder) ||
            isStagingName(toUtf8(Path(location).filename()))) {
            throw Error(ErrorKind::BadOption,
                        cat("The data file name ", quote(location),
                            " leads out of the model's folder, or is reserved."),
                        "Choose another name for the data file.");
        }
        requireFoldersPossible(location, target);
        plan.locations = locationsFor(model, placement, options, location);
        auto conflict = locationConflict(plan.locations, target, survey);
        if (!conflict && options.safetensors && !isGiven)
            conflict = strangerAmong(plan.locations, target, survey);
        if (!conflict) break;
        if (isGiven) {
            throw Error(ErrorKind::TargetInUse, *conflict + ".",
                        "Choose another name for the data file.");
        }
        if (!firstObstacle) firstObstacle = conflict;
    }
    if (firstObstacle) {
        plan.notes.push_back(cat(*firstObstacle, ", so it stays and the new data goes to ",
                                 quote(plan.locations[0]), "."));
    }
}

PlannedFile indexFile(const SavePlan& plan, const Placement& placement) {
    safetensors::Index index;
    for (const auto& [name, file] : placement.indexEntries)
        index[name] = toUtf8(Path(plan.locations[file]).filename());
    const Path path = plan.model.path.parent_path() / plan.locations.back();
    PlannedFile planned{.path = path, .existing = entryStatusOf(path)};
    planned.content.append(safetensors::encodeIndex(index, placement.indexedBytes));
    return planned;
}

SavePlan draftPlan(const Model& model, const Path& target, const SaveOptions& options,
                   bool everythingOut, TargetState& survey, const Job& job) {
    // Each of these stages needs a few hundred bytes for every tensor, and only for a moment.
    releaseFreedMemory();
    Placement placement = placeTensors(model, target.parent_path(), options, everythingOut, job);
    releaseFreedMemory();
    SavePlan plan{.model = {.path = target, .existing = entryStatusOf(target)},
                  .destinations = std::move(placement.destinations),
                  .locations = std::move(placement.keptLocations),
                  .notes = std::move(placement.notes)};
    if (!placement.dataFiles.empty()) nameDataFiles(plan, model, placement, options, survey);
    for (std::size_t i = 0; i < placement.dataFiles.size(); ++i) {
        const Path path = target.parent_path() / plan.locations[i];
        DataFileLayout& file = placement.dataFiles[i];
        plan.dataFiles.push_back(
            {path, std::move(file.content), file.tensorCount, entryStatusOf(path)});
    }
    if (!placement.indexEntries.empty()) plan.dataFiles.push_back(indexFile(plan, placement));
    for (std::size_t i = 0; i < model.tensors.size(); ++i) {
        const Destination::Kind kind = plan.destinations[i].kind;
        const bool staysInline =
            kind == Destination::Kind::Unchanged && !model.tensors[i].isExternal();
        if (staysInline || kind == Destination::Kind::Inline) ++plan.model.tensorCount;
    }
    plan.model.content = encodeModel(model, plan.destinations, plan.locations);
    releaseFreedMemory();
    return plan;
}

void requireFitsOneFile(const FileContent& content, const Path& target, SaveLayout layout) {
    const bool isText = formatForName(target) != ModelFormat::Binary;
    const std::uint64_t limit = isText ? limits::kTextModelBytes : limits::kProtobufBytes;
    if (content.size() <= limit) return;
    throw Error(ErrorKind::TooLargeForOneFile,
                cat(quoteName(target), " would hold ", formatBytes(content.size()), ", and ",
                    isText ? cat("a text form is written for at most ", formatBytes(limit))
                           : "onnx and ONNX Runtime cannot read a model file past 2 GiB",
                    "."),
                layout == SaveLayout::ExternalData
                    ? "Lower the size threshold, so that more tensors move out."
                    : "Split the weights into external data instead.");
}

FileContent inTargetFormat(const Model& model, FileContent binary, const Path& target) {
    const ModelFormat format = formatForName(target);
    if (format == ModelFormat::Binary) return binary;
    std::string bytes(binary.size(), '\0');
    TensorReader reader(model);
    binary.fill(0, bytes, reader);
    FileContent text;
    text.append(printTextModel(bytes, format));
    return text;
}

void checkReplacing(const PlannedFile& file, const SaveOptions& options,
                    std::vector<std::string>& links) {
    if (!file.existing) return;
    if (file.existing->type == FileType::Link) links.push_back(toUtf8(file.path.filename()));
    requireReplaceable(file.path, statusOf(file.path).value_or(*file.existing).type,
                       options.overwrite);
}

/// Compares the new data files with those of the model that is being replaced.
void relateToOldModel(SavePlan& plan, const SaveOptions& options, TargetState& survey) {
    if (!plan.model.existing) return;
    std::set<Path> newFiles;
    for (const PlannedFile& file : plan.dataFiles) {
        newFiles.insert(entryPath(file.path));
        plan.reusesDataNames = plan.reusesDataNames || file.existing;
    }
    std::vector<std::string> abandoned;
    std::set<std::string> indices;
    for (const SourceFile& old : survey.oldDataFiles()) {
        if (newFiles.contains(entryPath(old.entry)) || newFiles.contains(old.path)) {
            plan.reusesDataNames = true;
        } else if (old.state == FileState::Available && !old.relocated &&
                   !isStagingName(old.location) && options.layout != SaveLayout::KeepDataFiles &&
                   !survey.reasonToKeep(old.entry) &&
                   !(lowerExtension(old.entry) == safetensors::kExtension &&
                     survey.isStranger(old.entry))) {
            abandoned.push_back(old.location);
            const auto index = safetensors::indexOfShard(old.entry);
            if (index && statusOf(*index) && !newFiles.contains(*index))
                indices.insert(toUtf8(index->filename()));
        }
    }
    abandoned.insert(abandoned.begin(), indices.begin(), indices.end());
    if (!abandoned.empty()) {
        plan.notes.push_back(
            cat("No longer used by this model or any found near it, and left in place: ",
                quoteSome(abandoned), "."));
    }
}

/// Nothing can prove that a located file holds the right weights, but its size can speak against
/// it.
void noteLocatedFiles(SavePlan& plan, const Model& model) {
    constexpr int kMaxNotes = 3;
    const std::vector<std::uint64_t> needed = neededFileSizes(model);
    int noted = 0;
    for (std::size_t i = 1; i < model.files.size() && noted < kMaxNotes; ++i) {
        const SourceFile& file = model.files[i];
        if (!file.relocated || file.version.size <= needed[i]) continue;
        plan.notes.push_back(cat(quoteName(file.entry), " stands in for ", quote(file.location),
                                 " and is longer by ",
                                 countOf(file.version.size - needed[i], "byte"),
                                 " than the model needs. Check that it is the right file."));
        ++noted;
    }
}

void noteMisleadingNames(SavePlan& plan, const SaveOptions& options) {
    if (!options.safetensors && !plan.dataFiles.empty() &&
        lowerExtension(options.location) == safetensors::kExtension) {
        plan.notes.push_back(cat(quote(options.location),
                                 " is written as plain external data, whatever its name says."));
    }
    constexpr std::array kOtherFormats{".safetensors", ".pt",  ".pth",    ".gguf", ".engine",
                                       ".plan",        ".ort", ".tflite", ".npz",  ".data"};
    const std::string extension = lowerExtension(plan.model.path);
    if (std::ranges::count(kOtherFormats, extension) == 0) return;
    plan.notes.push_back(
        cat(quoteName(plan.model.path), " is written as an ONNX model, whatever its name says."));
}

/// Clones take no space. Should they fail after all, the disk is full and the old files stay.
std::uint64_t likelyClonedBytes(const Model& model, const SavePlan& plan) {
    const Path folder = plan.model.path.parent_path();
    if (!mayCloneIn(folder)) return 0;
    const std::uint64_t device = statusOf(folder).value_or(FileStatus()).version.id.device;
    std::uint64_t bytes = 0;
    for (const PlannedFile& file : plan.dataFiles) {
        for (const auto& [start, source] : clonablePieces(model, file.content)) {
            if (model.files[source.index].version.id.device == device) bytes += source.length;
        }
    }
    return bytes;
}

void requireFreeSpace(const Model& model, const SavePlan& plan) {
    const Path folder = plan.model.path.parent_path();
    std::uint64_t needed = plan.summary().totalBytes();
    const auto free = freeBytesIn(folder);
    if (free && needed > *free) needed -= likelyClonedBytes(model, plan);
    if (!free || needed <= *free) return;
    throw Error(ErrorKind::NoSpace,
                cat("The save needs ", formatBytes(needed), " and ", quote(toUtf8(folder)), " has ",
                    formatBytes(*free), " of free space."),
                plan.model.existing ? "Free some space, or choose another disk. The old files "
                                      "stay until the new ones are complete."
                                    : "Free some space, or choose another disk.");
}

void requireUntouched(const PlannedFile& file) {
    const auto now = entryStatusOf(file.path);
    if (!now || (file.existing && isSameVersion(file.path, file.existing->version, now->version)))
        return;
    throw Error(ErrorKind::TargetInUse,
                cat("Something else wrote ", quoteName(file.path), " during the save."),
                "It was left as it is. Save again, or choose another name.");
}

}  // namespace

SaveSummary SavePlan::summary() const {
    SaveSummary summary{.notes = notes};
    const auto add = [&](const PlannedFile& file) {
        summary.files.push_back(
            {file.path, file.content.size(), file.tensorCount, file.existing.has_value()});
    };
    add(model);
    std::ranges::for_each(dataFiles, add);
    return summary;
}

void checkSaveOptions(const SaveOptions& options, const Path& target) {
    if (options.threads > limits::kThreads) {
        throw Error(ErrorKind::BadOption, cat(options.threads, " threads are too many."),
                    cat("Use at most ", limits::kThreads, "."));
    }
    const std::uint64_t alignment = options.alignment.value_or(0);
    if (alignment > limits::kAlignment || (alignment > 0 && !std::has_single_bit(alignment))) {
        throw Error(ErrorKind::BadOption,
                    cat("An alignment of ", countOf(alignment, "byte"),
                        " is not a power of two up to 1 GiB."),
                    "Use a size such as 64, 4k or 64 KiB, or 0 for none.");
    }
    if (!options.location.empty()) checkedLocation(options.location);
    if (options.safetensors && options.layout == SaveLayout::ExternalData) {
        if (options.alignment || options.filePerTensor) {
            throw Error(ErrorKind::BadOption,
                        "Safetensors allow neither an alignment nor a file for each tensor.",
                        "Leave that option out, or write plain data files.");
        }
        if (!options.location.empty() &&
            lowerExtension(checkedLocation(options.location)) != safetensors::kExtension) {
            throw Error(ErrorKind::BadOption,
                        cat(quote(options.location), " is not the name of a safetensors file."),
                        "End it in .safetensors.");
        }
    }
    if (formatForName(target) == ModelFormat::OnnxText) {
        throw Error(ErrorKind::BadOption,
                    "The onnxtxt form rounds numbers and leaves out some weights.",
                    "For text that keeps everything, end the name in .textproto or .json.");
    }
}

Path checkedTarget(const Path& target, MissingFolders missing) {
    const std::string name = toUtf8(target.filename());
    if (name.empty() || name == "." || name == ".." || isStagingName(name)) {
        throw Error(ErrorKind::BadOption, cat(quote(toUtf8(target)), " names no file to write."),
                    "Give a name such as “model.onnx”.");
    }
    if (name.size() > kMaxNameBytes)
        throw systemError("write", target, std::errc::filename_too_long);
    Path path = entryPath(target);
    Path folder = path.parent_path();
    while (missing == MissingFolders::Allowed && !entryStatusOf(folder) &&
           folder.has_relative_path())
        folder = folder.parent_path();
    if (!isFolder(folder)) {
        throw Error(ErrorKind::Io,
                    entryStatusOf(folder)
                        ? cat(quote(toUtf8(folder)), " is not a folder.")
                        : cat("The folder ", quote(toUtf8(folder)), " does not exist."),
                    entryStatusOf(folder) ? "Choose another." : "Create it, or choose another.");
    }
    if (!canWriteIn(folder)) {
        throw Error(ErrorKind::Io, cat("The folder ", quote(toUtf8(folder)), " is read-only."),
                    "Choose a folder that you may write to.");
    }
    return path;
}

void requireReplaceable(const Path& path, FileType existing, bool overwrite) {
    if (existing == FileType::Folder || existing == FileType::Other) {
        throw Error(ErrorKind::BadOption,
                    cat(quoteName(path), " is a folder or a device, not a file."),
                    "Give the name of a file to write.");
    }
    if (!overwrite) {
        throw Error(ErrorKind::TargetExists, cat(quoteName(path), " already exists."),
                    "Choose another name, or allow it to be replaced.");
    }
}

SavePlan planSave(const Model& model, const Path& target, const SaveOptions& options,
                  const Job& job) {
    const ProgressMeter meter(job, Phase::Plan, 0);
    if (model.isWeightsOnly()) {
        throw Error(ErrorKind::NotAModel,
                    cat(quoteName(model.path), " holds weights and no graph."),
                    "Save the model that they belong to.");
    }
    checkSaveOptions(options, target);
    model.throwIfChanged();
    TargetState survey(model, target, job);
    survey.requireTargetIsNoDataFile();

    SavePlan plan = draftPlan(model, target, options, false, survey, job);
    if (plan.model.content.size() > limits::kProtobufBytes &&
        options.layout == SaveLayout::ExternalData) {
        plan = draftPlan(model, target, options, true, survey, job);
    }
    requireFitsOneFile(plan.model.content, target, options.layout);

    std::vector<std::string> links;
    checkReplacing(plan.model, options, links);
    for (const PlannedFile& file : plan.dataFiles) checkReplacing(file, options, links);
    if (!links.empty()) {
        plan.notes.push_back(
            cat("These links are replaced by regular files, and their targets are left unchanged: ",
                quoteSome(links), "."));
    }
    relateToOldModel(plan, options, survey);
    noteLocatedFiles(plan, model);
    noteMisleadingNames(plan, options);
    plan.model.content = inTargetFormat(model, std::move(plan.model.content), target);
    requireFreeSpace(model, plan);
    return plan;
}

FileContent encodeWithLocations(const Model& model, const SavePlan& plan,
                                const std::vector<std::string>& locations) {
    return inTargetFormat(model, encodeModel(model, plan.destinations, locations), plan.model.path);
}

void requirePlanStillHolds(const Model& model, const SavePlan& plan, const Job& job) {
    requireUntouched(plan.model);
    std::ranges::for_each(plan.dataFiles, requireUntouched);
    if (std::ranges::none_of(plan.dataFiles, [](const auto& file) { return !!file.existing; })) {
        return;
    }
    // Someone may have copied the old model meanwhile, and the copy needs the old data.
    TargetState survey(model, plan.model.path, job);
    if (const auto conflict = locationConflict(plan.locations, plan.model.path, survey)) {
        throw Error(ErrorKind::TargetInUse, cat("Since the save began, ", *conflict, "."),
                    "Save again.");
    }
}

}  // namespace onnxscope
