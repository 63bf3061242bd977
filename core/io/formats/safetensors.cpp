#include "core/io/formats/safetensors.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/model.h"

namespace onnxscope::safetensors {
namespace {

/// Unlike Json, it finds a key among many at once.
using Tree = nlohmann::json;
using Event = Tree::parse_event_t;

constexpr std::uint64_t kLengthBytes = 8;

struct Dtype {
    std::string_view name;
    std::int32_t code;
    /// Older readers refuse a whole file for one type that they lack.
    bool isWritten = true;
};

constexpr std::array<Dtype, 22> kDtypes{{
    {"BOOL", ElementType::kBool},
    {"U8", ElementType::kUint8},
    {"I8", ElementType::kInt8},
    {"U16", ElementType::kUint16},
    {"I16", ElementType::kInt16},
    {"U32", ElementType::kUint32},
    {"I32", ElementType::kInt32},
    {"U64", ElementType::kUint64},
    {"I64", ElementType::kInt64},
    {"F16", ElementType::kFloat16},
    {"BF16", ElementType::kBfloat16},
    {"F32", ElementType::kFloat32},
    {"F64", ElementType::kFloat64},
    {"C64", ElementType::kComplex64},
    {"F8_E4M3", ElementType::kFloat8E4M3Fn},
    {"F8_E5M2", ElementType::kFloat8E5M2},
    {"F8_E8M0", ElementType::kFloat8E8M0},
    {"F8_E4M3FNUZ", ElementType::kFloat8E4M3Fnuz, false},
    {"F8_E5M2FNUZ", ElementType::kFloat8E5M2Fnuz, false},
    {"F4", ElementType::kFloat4E2M1, false},
    {"F6_E2M3", ElementType::kFloat6E2M3, false},
    {"F6_E3M2", ElementType::kFloat6E3M2, false},
}};

Error damaged(const Path& path, std::string_view detail) {
    return {ErrorKind::Damaged, cat(quoteName(path), " is damaged: ", detail, "."),
            "Download, copy or save it again."};
}

void requireHeaderFits(const Path& path, std::uint64_t size, std::string_view what) {
    if (size <= limits::kSafetensorsHeaderBytes) return;
    throw pastLimitError(path, cat(what, " is longer than 100 MB"));
}

/// Hands over each member of the outer object as it ends, so that only one is ever in memory.
/// `maxValues` bounds the values within the member that has a key.
void forEachMember(const Path& path, std::string_view text, const Job& job,
                   const std::function<std::size_t(std::string_view key)>& maxValues,
                   const std::function<void(const std::string& key, const Tree& value)>& take) {
    constexpr int kMaxDepth = 8;
    std::string key;
    std::set<std::string> keys;
    std::size_t valuesLeft = 0;
    const auto onEvent = [&](int depth, Event event, Tree& parsed) {
        if (depth == 0) {
            if (event == Event::object_start || event == Event::object_end) return true;
            throw damaged(path, "its JSON is no object");
        }
        if (depth == 1 && event == Event::key) {
            job.throwIfCancelled();
            key = parsed.get<std::string>();
            valuesLeft = maxValues(key);
            if (!keys.insert(key).second)
                throw damaged(path, cat("it lists ", quote(key), " twice"));
            if (keys.size() > limits::kSafetensorsEntries)
                throw pastLimitError(path, "it lists more than a million tensors");
            return true;
        }
        if (depth > kMaxDepth || valuesLeft-- == 0)
            throw pastLimitError(path, cat("its entry ", quote(key), " is too long or too deep"));
        if (depth > 1 || event == Event::object_start || event == Event::array_start) return true;
        take(key, parsed);
        return false;
    };
    try {
        [[maybe_unused]] const Tree emptied = Tree::parse(text, onEvent);
    } catch (const Tree::exception&) {
        throw damaged(path, key.empty() ? "its JSON is malformed"
                                        : cat("its JSON is malformed at or after ", quote(key)));
    }
}

std::uint64_t wholeNumber(const Path& path, const std::string& name, const Tree& number) {
    if (number.is_number_unsigned() && number.get<std::uint64_t>() <= limits::kTotalTensorBytes)
        return number.get<std::uint64_t>();
    throw damaged(path, cat("tensor ", quote(name), " has an invalid size or offset"));
}

Entry entryFrom(const Path& path, const std::string& name, const Tree& json) {
    const auto dtypeName = json.at("dtype").get<std::string>();
    const auto* dtype = std::ranges::find(kDtypes, dtypeName, &Dtype::name);
    if (dtype == kDtypes.end()) {
        throw Error(ErrorKind::Unsupported,
                    cat("Tensor ", quote(name), " of ", quoteName(path), " has the type ",
                        quote(dtypeName), ", which onnxscope does not know."),
                    "Save it with another type.");
    }
    Entry entry{name, {{dtype->code}, {}}};
    const auto& shape = json.at("shape").get_ref<const Tree::array_t&>();
    if (shape.size() > limits::kSafetensorsRank)
        throw pastLimitError(path, cat("tensor ", quote(name), " has more than 64 dimensions"));
    double elements = 1;
    for (const Tree& dim : shape) {
        entry.type.dims.push_back(static_cast<std::int64_t>(wholeNumber(path, name, dim)));
        elements *= static_cast<double>(std::max<std::int64_t>(entry.type.dims.back(), 1));
    }
    if (elements > static_cast<double>(limits::kTensorElements))
        throw pastLimitError(path, cat("tensor ", quote(name), " has more than 2^46 elements"));

    const Tree& range = json.at("data_offsets");
    entry.offset = wholeNumber(path, name, range.at(0));
    if (range.size() != 2 ||
        wholeNumber(path, name, range.at(1)) != entry.offset + entry.type.bytes())
        throw damaged(path,
                      cat("the offsets of tensor ", quote(name), " do not fit its type and shape"));
    return entry;
}

std::string jsonString(const std::string& text) {
    return Tree(text).dump();
}

std::string encodeEntry(const Entry& entry) {
    const auto* dtype = std::ranges::find(kDtypes, entry.type.element.code, &Dtype::code);
    return cat(jsonString(entry.name), R"(:{"dtype":")", dtype->name, R"(","shape":)",
               Tree(entry.type.dims).dump(), R"(,"data_offsets":[)", entry.offset, ",",
               entry.offset + entry.type.bytes(), "]}");
}

}  // namespace

bool startsLikeHeader(std::string_view head) {
    if (head.size() <= kLengthBytes || head.substr(4, 4) != std::string_view("\0\0\0\0", 4))
        return false;
    return trim(head.substr(kLengthBytes)).starts_with('{');
}

Header readHeader(const File& file, const Job& job) {
    const Path& path = file.path();
    const std::uint64_t fileSize = file.status().version.size;
    const std::string head = file.read(0, std::min(fileSize, 8 * kLengthBytes));
    if (!startsLikeHeader(head))
        throw damaged(path, "it does not start as a safetensors file does");
    std::uint64_t length = 0;
    std::memcpy(&length, head.data(), kLengthBytes);
    requireHeaderFits(path, length, "its header");
    Header header{.size = kLengthBytes + length};
    if (header.size > fileSize) throw damaged(path, "it is cut short within its header");

    const auto maxValues = [](std::string_view key) {
        return key == kMetadataKey ? 2 * limits::kSafetensorsEntries : 4 * limits::kSafetensorsRank;
    };
    forEachMember(path, file.read(kLengthBytes, length), job, maxValues,
                  [&](const std::string& key, const Tree& value) {
                      if (key != kMetadataKey) {
                          header.entries.push_back(entryFrom(path, key, value));
                      } else if (!value.is_null()) {
                          value.get_to(header.metadata);
                      }
                  });

    std::ranges::stable_sort(header.entries, {}, [](const Entry& entry) {
        return std::pair(entry.offset, entry.type.bytes());
    });
    std::uint64_t end = 0;
    for (const Entry& entry : header.entries) {
        if (entry.offset != end)
            throw damaged(path, cat("tensor ", quote(entry.name),
                                    entry.offset < end ? " overlaps another" : " follows a gap"));
        end += entry.type.bytes();
    }
    if (header.size + end < fileSize)
        throw damaged(path, cat("it has ", countOf(fileSize - header.size - end, "byte"),
                                " after its last tensor"));
    return header;
}

bool isIndexName(const Path& path) {
    const std::string name = asciiLower(toUtf8(path.filename()));
    // Also "model.safetensors.index.fp16.json", as diffusers names a variant.
    return name.ends_with(".json") && containsIgnoringCase(name, ".safetensors.index.");
}

Index readIndex(const File& file, const Job& job) {
    const std::uint64_t size = file.status().version.size;
    requireHeaderFits(file.path(), size, "it");
    Index index;
    forEachMember(
        file.path(), decodeByteOrderMark(file.read(0, size)), job,
        [](std::string_view) { return 2 * limits::kSafetensorsEntries + 2; },
        [&](const std::string& key, const Tree& value) {
            if (key == "weight_map") value.get_to(index);
        });
    if (index.empty()) throw damaged(file.path(), "it has no “weight_map” that names a tensor");
    return index;
}

std::optional<Path> indexOfShard(const Path& shard) {
    constexpr std::string_view kCounter = "-00000-of-00000";
    const std::string stem = toUtf8(shard.stem());
    if (lowerExtension(shard) != kExtension || stem.size() < kCounter.size()) return std::nullopt;
    const std::size_t start = stem.size() - kCounter.size();
    const auto fits = [](char letter, char wanted) {
        return wanted == '0' ? letter >= '0' && letter <= '9' : letter == wanted;
    };
    if (!std::ranges::equal(std::string_view(stem).substr(start), kCounter, fits))
        return std::nullopt;
    return shard.parent_path() /
           cat(stem.substr(0, start), toUtf8(shard.extension()), kIndexEnding);
}

TensorType storableType(const TensorType& type) {
    const auto* dtype = std::ranges::find(kDtypes, type.element.code, &Dtype::code);
    if (dtype != kDtypes.end() && dtype->isWritten && type.dims.size() <= limits::kSafetensorsRank)
        return type;
    const bool keepsShape =
        type.element.bits() == 8 && type.dims.size() <= limits::kSafetensorsRank;
    return {{ElementType::kUint8},
            keepsShape ? type.dims : std::vector{static_cast<std::int64_t>(type.bytes())}};
}

std::uint64_t encodedSize(const Entry& entry) {
    return encodeEntry({entry.name, entry.type, limits::kTotalTensorBytes}).size() + 1;
}

std::string encodeHeader(std::span<const Entry> entries, std::uint64_t alignment) {
    std::string header = cat(std::string(kLengthBytes, '\0'), "{");
    for (const Entry& entry : entries)
        absl::StrAppend(&header, &entry == entries.data() ? "" : ",", encodeEntry(entry));
    header += '}';
    header.resize(roundUp(header.size(), alignment), ' ');
    const std::uint64_t length = header.size() - kLengthBytes;
    if (length > limits::kSafetensorsHeaderBytes || entries.size() > limits::kSafetensorsEntries) {
        throw Error(
            ErrorKind::PastLimit,
            cat("A safetensors header cannot list these ", countOf(entries.size(), "tensor"),
                ": it holds at most a million, in 100 MB."),
            "Write shards, or raise the size threshold.");
    }
    std::memcpy(header.data(), &length, kLengthBytes);
    return header;
}

std::string encodeIndex(const Index& index, std::uint64_t totalBytes) {
    return Tree{{"metadata", {{"total_size", totalBytes}}}, {"weight_map", index}}.dump(2) + "\n";
}

}  // namespace onnxscope::safetensors
