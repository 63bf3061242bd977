#include "core/runtime/numpy.h"

#include <utf8.h>

#include <algorithm>

#include "core/base/os/zip_archive.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/decoding.h"
#include "core/model/model.h"
#include "core/shapes/value_info.h"

namespace onnxscope {

namespace {

constexpr std::string_view kNumpyMagic = "\x93NUMPY";
constexpr std::uint64_t kLargestArrayFile = 4 * kGiB;

/// As NumPy's "<f4".
struct Dtype {
    char kind = 0;
    std::uint64_t size = 0;
    bool isBigEndian = false;
};

/// What follows a key of the header, which is a Python dictionary.
std::string_view entryOf(std::string_view header, std::string_view key) {
    const std::size_t at =
        std::min(header.find(cat("'", key, "'")), header.find(cat("\"", key, "\"")));
    const std::size_t colon = header.find(':', at);
    return colon == std::string_view::npos ? "" : trim(header.substr(colon + 1));
}

Dtype dtypeCalled(std::string_view name) {
    static const std::map<std::string_view, std::string_view> kAliases{
        {"?", "b1"},  {"b", "i1"},    {"B", "u1"},   {"h", "i2"},     {"H", "u2"},
        {"i", "i4"},  {"I", "u4"},    {"l", "i8"},   {"L", "u8"},     {"q", "i8"},
        {"Q", "u8"},  {"e", "f2"},    {"f", "f4"},   {"d", "f8"},     {"F", "c8"},
        {"D", "c16"}, {"bool", "b1"}, {"int", "i8"}, {"float", "f8"}, {"double", "f8"}};
    const bool isBigEndian = name.starts_with('>');
    if (name.find_first_of("<>|=") == 0) name.remove_prefix(1);
    if (kAliases.contains(name)) name = kAliases.at(name);
    // Dates and durations have their unit in brackets.
    name = name.substr(0, name.find('['));
    const std::size_t digits = name.find_first_of("0123456789");
    if (digits == 0 || digits == std::string_view::npos) return {};
    const std::uint64_t count = std::min(parseDigits(name.substr(digits)).value_or(0), kGiB);
    return {name[0], digits > 1 ? count / 8 : name[0] == 'U' ? 4 * count : count, isBigEndian};
}

ElementType typeOf(Dtype dtype) {
    using Type = ElementType;
    static const std::map<std::string, std::int32_t> kTypes{
        {"b1", Type::kBool},      {"i1", Type::kInt8},        {"u1", Type::kUint8},
        {"i2", Type::kInt16},     {"u2", Type::kUint16},      {"i4", Type::kInt32},
        {"u4", Type::kUint32},    {"i8", Type::kInt64},       {"u8", Type::kUint64},
        {"f2", Type::kFloat16},   {"f4", Type::kFloat32},     {"f8", Type::kFloat64},
        {"c8", Type::kComplex64}, {"c16", Type::kComplex128}, {"M8", Type::kInt64},
        {"m8", Type::kInt64}};
    const auto found = kTypes.find(cat(std::string(1, dtype.kind), dtype.size));
    return {found == kTypes.end() ? 0 : found->second};
}

/// Each element goes from the place that it has with the first axis fastest.
std::string inRowOrder(std::string_view bytes, const Numbers& dims, std::size_t size) {
    std::string ordered;
    ordered.reserve(bytes.size());
    Numbers position(dims.size());
    while (ordered.size() < bytes.size()) {
        std::int64_t offset = 0;
        for (std::size_t axis = dims.size(); axis-- > 0;)
            offset = offset * dims[axis] + position[axis];
        ordered += bytes.substr(offset * size, size);
        for (std::size_t axis = dims.size(); axis-- > 0 && ++position[axis] == dims[axis];)
            position[axis] = 0;
    }
    return ordered;
}

std::string textOf(std::string_view element, char kind) {
    std::string text(element);
    if (kind == 'U') {
        std::u32string points;
        for (std::size_t i = 0; i < element.size() / 4; ++i)
            points += storedAt<char32_t>(element.data(), i);
        text = utf8::utf32to8(points);
    }
    return text.substr(0, text.find_last_not_of('\0') + 1);
}

class NumpyParser {
public:
    explicit NumpyParser(std::string title) : title_(std::move(title)) {}

    /// `head` is the start of a file of `fileSize` bytes.
    std::pair<NumpyLayout, Dtype> layoutOf(std::string_view head, std::uint64_t fileSize) const {
        constexpr std::size_t kLongestPrefix = 12;
        if (!head.starts_with(kNumpyMagic) || head.size() < kLongestPrefix)
            refuse("is not a .npy or .npz file");
        const bool isFirstVersion = head[kNumpyMagic.size()] == 1;
        const std::uint64_t start = isFirstVersion ? 10 : 12;
        const std::uint64_t end = start + (isFirstVersion ? storedAt<std::uint16_t>(&head[8], 0)
                                                          : storedAt<std::uint32_t>(&head[8], 0));
        if (end > head.size()) refuse("is cut short");
        const std::string_view header = head.substr(start, end - start);
        const Dtype dtype = dtypeIn(header);
        const Array array{typeOf(dtype), shapeIn(header)};
        if (saturatingMultiply(array.count(), dtype.size) > fileSize - end ||
            (dtype.size == 0 && array.count() > kMiB))
            refuse(cat("is cut short: it does not have the size of ", formatDims(array.dims)));
        return {{array.type, array.dims, end, dtype.kind == 'V' ? dtype.size : 0, dtype.isBigEndian,
                 entryOf(header, "fortran_order").starts_with("True")},
                dtype};
    }

    Array parse(std::string bytes) const {
        const auto [layout, dtype] = layoutOf(bytes, bytes.size());
        Array array{layout.type, layout.dims};
        bytes.erase(0, layout.offset).resize(array.count() * dtype.size);

        const std::size_t word = dtype.kind == 'U' ? 4 : dtype.size / (dtype.kind == 'c' ? 2 : 1);
        for (auto at = bytes.begin(); dtype.isBigEndian && dtype.kind != 'S' && at != bytes.end();
             at += static_cast<std::ptrdiff_t>(word))
            std::reverse(at, at + static_cast<std::ptrdiff_t>(word));
        if (layout.isColumnMajor) bytes = inRowOrder(bytes, array.dims, dtype.size);
        return decoded(std::move(array), std::move(bytes), dtype);
    }

    [[noreturn]] void refuse(
        const std::string& what,
        const char* remedy = "Write it with numpy.save or numpy.savez.") const {
        throw Error(ErrorKind::BadOption, cat(title_, " ", what, "."), remedy);
    }

private:
    Dtype dtypeIn(std::string_view header) const {
        const std::string_view entry = entryOf(header, "descr");
        if (entry.starts_with('['))
            refuse("holds records, which no tensor can", "Save one of their fields.");
        const std::string_view name =
            entry.empty() ? entry : entry.substr(1, entry.find(entry[0], 1) - 1);
        if (name.find('O') != std::string_view::npos)
            refuse("holds pickled objects, which are never read",
                   "Save numbers, or text with dtype=str.");
        const Dtype dtype = dtypeCalled(name);
        const bool isLong = (dtype.kind == 'f' || dtype.kind == 'c') &&
                            dtype.size == sizeof(long double) * (dtype.kind == 'c' ? 2 : 1);
        if (typeOf(dtype).code == 0 && !isLong && dtype.kind != 'U' && dtype.kind != 'S' &&
            dtype.kind != 'V')
            refuse(cat("has the unknown type ", quote(name)));
        return dtype;
    }

    Numbers shapeIn(std::string_view header) const {
        std::string_view rest = entryOf(header, "shape");
        if (!rest.starts_with('(')) refuse("has no valid shape");
        Numbers dims;
        for (rest = trim(rest.substr(1, rest.find(')') - 1)); !rest.empty();) {
            const std::size_t comma = std::min(rest.find(','), rest.size());
            // Python 2 wrote 3L.
            const auto dim = parseDigits(trim(rest.substr(0, std::min(comma, rest.find('L')))));
            if (!dim || !std::in_range<std::int64_t>(*dim)) refuse("has no valid shape");
            dims.push_back(static_cast<std::int64_t>(*dim));
            rest = trim(rest.substr(std::min(comma + 1, rest.size())));
        }
        return dims;
    }

    Array decoded(Array array, std::string bytes, Dtype dtype) const {
        if (dtype.kind == 'U' || dtype.kind == 'S') {
            array.type = {ElementType::kString};
            try {
                for (std::uint64_t i = 0; i < array.count(); ++i)
                    array.strings.push_back(textOf(
                        std::string_view(bytes).substr(i * dtype.size, dtype.size), dtype.kind));
            } catch (const utf8::exception&) {
                refuse("holds text that is not Unicode");
            }
        } else if (array.type.code == 0 && dtype.kind != 'V') {
            std::vector<double> numbers;
            for (std::size_t i = 0; i < bytes.size() / sizeof(long double); ++i)
                numbers.push_back(static_cast<double>(storedAt<long double>(bytes.data(), i)));
            array.type = {dtype.kind == 'c' ? ElementType::kComplex128 : ElementType::kFloat64};
            array.bytes = arrayOf({ElementType::kFloat64}, {}, numbers).bytes;
        } else {
            array.bytes = std::move(bytes);
        }
        return array;
    }

    std::string title_;
};

}  // namespace

bool startsLikeNpy(const File& file) {
    return file.status().version.size >= kNumpyMagic.size() &&
           file.read(0, kNumpyMagic.size()) == kNumpyMagic;
}

NumpyLayout readNumpyLayout(const File& file) {
    const std::uint64_t size = file.status().version.size;
    return NumpyParser(quoteName(file.path()))
        .layoutOf(file.read(0, std::min(size, kMiB)), size)
        .first;
}

std::map<std::string, Array> readNumpy(const Path& path, const std::vector<std::string>& wanted) {
    const NumpyParser parser(quoteName(path));
    const File file = File::openForReading(path);
    const std::uint64_t size = file.status().version.size;
    const auto requireRoom = [&](std::uint64_t bytes) {
        if (bytes > kLargestArrayFile)
            parser.refuse(cat("holds more than ", formatBytes(kLargestArrayFile)),
                          "Give a smaller sample.");
    };
    requireRoom(size);
    std::map<std::string, Array> arrays;
    const std::string head = file.read(0, std::min<std::uint64_t>(size, kNumpyMagic.size()));
    if (!head.starts_with("PK")) {
        arrays[""] = parser.parse(head == kNumpyMagic ? file.read(0, size) : head);
        return arrays;
    }
    auto archive = ZipArchive::open(path);
    if (!archive) parser.refuse("is cut short or damaged");
    requireRoom(archive->unpackedBytes());
    std::vector<std::string> members;
    for (const std::string& name : wanted) members.push_back(name + ".npy");
    const bool hasAll =
        !wanted.empty() && std::ranges::all_of(members, [&](const std::string& name) {
            return std::ranges::count(archive->names(), name) > 0;
        });
    for (const std::string& name : hasAll ? members : archive->names()) {
        // An archiver may have added files of its own.
        if (!name.ends_with(".npy") || name.starts_with("__MACOSX/")) continue;
        auto bytes = archive->read(name);
        if (!bytes) parser.refuse("is damaged, or compressed in a way that NumPy does not write");
        arrays[name.substr(0, name.rfind('.'))] =
            NumpyParser(cat(quote(name), " in ", quoteName(path))).parse(std::move(*bytes));
    }
    if (arrays.empty()) parser.refuse("holds no array");
    return arrays;
}

}  // namespace onnxscope
