// Makes a picture the values of an input.

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/runtime/given_input.h"
#include "core/runtime/picture_decoder.h"

namespace onnxscope {
namespace {

constexpr double kDeepPerByte = 257;

PictureDecoder pictureDecoder = nullptr;

/// Which axes of an input are a picture's.
struct PictureAxes {
    /// kNone for a grey picture that has no such axis.
    int channels = kNone;
    int height = 0;
    int width = 0;
};

/// One without a stated shape gets the commonest.
std::vector<ModelInput::Axis> axesForPicture(const ModelInput& input) {
    if (input.hasShape) return input.axes;
    return {{1}, {0, "channels"}, {0, "height"}, {0, "width"}};
}

std::optional<PictureAxes> pictureAxesOf(const ModelInput& input, Preparation::Layout layout) {
    const std::vector<ModelInput::Axis> axes = axesForPicture(input);
    const int last = static_cast<int>(axes.size()) - 1;
    const auto isOpen = [&](int axis) { return !axes[axis].symbol.empty(); };
    const auto isColour = [&](int axis) {
        return isOpen(axis) ? containsIgnoringCase(axes[axis].symbol, "channel")
                            : axes[axis].size == 3 || axes[axis].size == 4;
    };
    const auto isChannels = [&](int axis) { return isColour(axis) || axes[axis].size == 1; };
    const auto isSide = [&](int axis) { return isOpen(axis) || axes[axis].size > 1; };
    if (last < 1 || input.type.bits() < 8) return std::nullopt;
    const PictureAxes grey{kNone, last - 1, last};
    if (last == 1) {
        const bool isMatrix = isSide(0) && isSide(1) && !isCalledBatch(axes[0].symbol);
        return isMatrix ? std::optional(grey) : std::nullopt;
    }
    const PictureAxes first{last - 2, last - 1, last};
    const PictureAxes final{last, last - 2, last - 1};
    const auto ifRoom = [&](PictureAxes chosen) {
        const bool fits = isOpen(chosen.channels) || isChannels(chosen.channels);
        return fits && isSide(chosen.height) && isSide(chosen.width) ? std::optional(chosen)
                                                                     : std::nullopt;
    };
    if (layout != Preparation::Layout::Guessed) {
        const auto [chosen, other] = layout == Preparation::Layout::ChannelsFirst
                                         ? std::pair(first, final)
                                         : std::pair(final, first);
        return isOpen(chosen.channels) && isColour(other.channels) ? std::nullopt : ifRoom(chosen);
    }
    if (isChannels(last - 2)) return ifRoom(first);
    if (isChannels(last)) return ifRoom(final);
    if (last > 2) return ifRoom(first);
    return isOpen(0) && isSide(1) && isSide(2) ? std::optional(grey) : std::nullopt;
}

/// A side that is 0 follows the picture, in steps that suit a network's strides.
PictureSize withOpenSides(PictureSize wanted, PictureSize picture) {
    constexpr double kLongestSide = 960;
    constexpr double kStep = 32;
    const auto ratio = [](std::int64_t to, std::int64_t from) {
        return static_cast<double>(to) / static_cast<double>(from);
    };
    const double scale =
        wanted.height > 0 ? ratio(wanted.height, picture.height)
        : wanted.width > 0
            ? ratio(wanted.width, picture.width)
            : std::min(1.0, kLongestSide * ratio(1, std::max(picture.width, picture.height)));
    const auto stepped = [&](std::int64_t side) {
        return std::llround(kStep *
                            std::max(1.0, std::round(static_cast<double>(side) * scale / kStep)));
    };
    return {wanted.width > 0 ? wanted.width : stepped(picture.width),
            wanted.height > 0 ? wanted.height : stepped(picture.height)};
}

PictureSize scaledToFit(PictureSize picture, PictureSize frame, Preparation::Fit fit) {
    if (fit == Preparation::Fit::Stretch) return frame;
    const auto across = [](std::int64_t side, std::int64_t to, std::int64_t from) {
        return std::max<std::int64_t>(1, (2 * side * to + from) / (2 * from));
    };
    const bool isWider = picture.width * frame.height > frame.width * picture.height;
    return isWider == (fit == Preparation::Fit::Letterbox)
               ? PictureSize{frame.width, across(picture.height, frame.width, picture.width)}
               : PictureSize{across(picture.width, frame.height, picture.height), frame.height};
}

/// A scaled picture in the middle of its frame.
struct FramedPicture {
    /// From 0 to 255. One channel is grey, and three have white behind what is transparent.
    double at(std::int64_t x, std::int64_t y, std::int64_t channel) const {
        constexpr double kPadding = 114;  // As YOLO's letterbox.
        x += (scaled.width - frame.width) / 2;
        y += (scaled.height - frame.height) / 2;
        if (x < 0 || y < 0 || x >= scaled.width || y >= scaled.height)
            return channel == 3 ? 255 : kPadding;
        const auto byte = [&](std::int64_t which) -> double {
            return pixels.rgba[4 * (y * scaled.width + x) + which] / kDeepPerByte;
        };
        if (channels == 4) return byte(channel);
        const double colour =
            channels == 1 ? 0.299 * byte(0) + 0.587 * byte(1) + 0.114 * byte(2) : byte(channel);
        return std::lerp(255.0, colour, byte(3) / 255);
    }

    bool showsWhite() const {
        for (std::size_t alpha = 3; channels < 4 && alpha < pixels.rgba.size(); alpha += 4) {
            if (pixels.rgba[alpha] < UINT16_MAX) return true;
        }
        return false;
    }

    PictureSize original;
    PictureSize scaled;
    PictureSize frame;
    std::int64_t channels = 3;
    DecodedPicture pixels;
};

void requireAffordable(const Path& path, double elements) {
    if (elements > 0x1p28)
        throw Error(ErrorKind::PastLimit,
                    cat(quoteName(path), " would become more than 2^28 numbers."),
                    "Give the input a smaller size, or choose another fit.");
}

/// The mean and the deviation for a channel of the input, which holds that colour.
std::pair<double, double> normalisationOf(const Preparation& chosen, ElementType type,
                                          std::int64_t channel, std::int64_t colour) {
    const bool isSignedByte = type.code == ElementType::kInt8;
    const Normalisation& named = kNormalisations[chosen.normalisation.value_or(
        type.isInteger() || chosen.mean || chosen.deviation ? 2 : 0)];
    if (channel == 3) return {0, type.isInteger() ? 1 : 255};
    return {chosen.mean                             ? (*chosen.mean)[channel]
            : isSignedByte && !chosen.normalisation ? 128
                                                    : named.mean[colour],
            chosen.deviation ? (*chosen.deviation)[channel] : named.deviation[colour]};
}

/// Without a shape. An integer input gets doubles, so that what it cannot hold is refused later.
Array valuesOf(const FramedPicture& picture, bool isPlanar, const Preparation& chosen,
               ElementType type) {
    const auto [width, height] = picture.frame;
    const bool isPlain = !chosen.normalisation && !chosen.mean && !chosen.deviation;
    const double scale =
        picture.pixels.isDeep && type.isInteger() && type.bits() > 8 && isPlain ? kDeepPerByte : 1;
    const bool isWhole = !picture.pixels.isDeep || type.isInteger();
    std::vector<double> numbers(picture.channels * height * width);
    for (std::int64_t channel = 0; channel < picture.channels; ++channel) {
        const bool isSwapped = chosen.isBgr && picture.channels > 1 && channel < 3;
        const std::int64_t colour = isSwapped ? 2 - channel : channel;
        const auto [mean, deviation] = normalisationOf(chosen, type, channel, colour);
        for (std::int64_t pixel = 0; pixel < height * width; ++pixel) {
            const double level = scale * picture.at(pixel % width, pixel / width, colour);
            numbers[isPlanar ? channel * height * width + pixel
                             : pixel * picture.channels + channel] =
                ((isWhole ? std::round(level) : level) - mean) / deviation;
        }
    }
    return arrayOf(type.isInteger() ? ElementType{ElementType::kFloat64} : type, {}, numbers);
}

std::string originOf(const Path& path, const FramedPicture& picture, const Preparation& chosen) {
    constexpr std::array kFitted{"stretched", "cropped", "letterboxed"};
    const auto [width, height] = picture.frame;
    std::string origin = cat("from ", quoteName(path));
    if (picture.original.width != width || picture.original.height != height)
        origin += cat(", ", kFitted[static_cast<std::size_t>(chosen.fit)], " from ",
                      picture.original.width, " by ", picture.original.height);
    if (chosen.width > 0 && (chosen.width != width || chosen.height != height))
        origin += ", at the size that the model fixes";
    return picture.showsWhite() ? origin + ", on white" : origin;
}

}  // namespace

void setPictureDecoder(PictureDecoder decoder) {
    pictureDecoder = decoder;
}

bool isPictureFile(const Path& path) {
    constexpr std::array kExtensions{".png", ".jpg",  ".jpeg", ".jfif", ".bmp", ".gif",  ".webp",
                                     ".tif", ".tiff", ".ppm",  ".pgm",  ".pbm", ".heic", ".avif"};
    return std::ranges::count(kExtensions, lowerExtension(path)) > 0;
}

bool takesPictures(const ModelInput& input, const Preparation& preparation) {
    return pictureAxesOf(input, preparation.layout).has_value();
}

GivenInput readPicture(const Path& path, const ModelInput& input, const InputChoices& choices) {
    const Preparation& chosen = choices.preparation;
    const auto place = pictureAxesOf(input, chosen.layout);
    if (!place)
        throw Error(ErrorKind::BadOption,
                    cat("The input ", quote(input.name), " takes ", declarationOf(input),
                        ", and is given the picture ", quoteName(path), "."),
                    chosen.layout != Preparation::Layout::Guessed && takesPictures(input)
                        ? "The chosen layout does not match the input's channel axis. Try the "
                          "other one (NCHW or NHWC)."
                        : "A picture needs a height, a width, and 1, 3 or 4 channels before or "
                          "after them.");
    if (pictureDecoder == nullptr)
        throw Error(ErrorKind::Unsupported, "This program reads no pictures.", "Give a .npy file.");
    std::vector<std::int64_t> dims;
    const std::vector<ModelInput::Axis> axes = axesForPicture(input);
    for (const ModelInput::Axis& axis : axes) dims.push_back(sizeOfAxis(axis, choices.sizes));
    PictureSize wanted{dims[place->width], dims[place->height]};
    if (chosen.width > 0 && !axes[place->width].symbol.empty()) wanted.width = chosen.width;
    if (chosen.height > 0 && !axes[place->height].symbol.empty()) wanted.height = chosen.height;
    const bool isSquare = !axes[place->width].symbol.empty() &&
                          axes[place->width].symbol == axes[place->height].symbol;

    FramedPicture picture{.channels = place->channels == kNone ? 1 : dims[place->channels]};
    if (picture.channels != 1 && picture.channels != 4) picture.channels = 3;
    picture.pixels = pictureDecoder(path, [&](PictureSize original) {
        picture.original = original;
        picture.frame = withOpenSides(wanted, original);
        if (isSquare && wanted.width == 0)
            picture.frame.width = picture.frame.height =
                std::max(picture.frame.width, picture.frame.height);
        dims[place->width] = picture.frame.width;
        dims[place->height] = picture.frame.height;
        if (place->channels != kNone) dims[place->channels] = picture.channels;
        std::ranges::replace(dims, 0, 1);
        requireAffordable(path, static_cast<double>(Array{{}, dims}.count()));
        picture.scaled = scaledToFit(original, picture.frame, chosen.fit);
        requireAffordable(path,
                          4.0 * static_cast<double>(picture.scaled.width * picture.scaled.height));
        return picture.scaled;
    });

    Array array = valuesOf(picture, place->channels < place->height, chosen, input.type);
    array.dims = dims;
    // A batch has the same picture throughout.
    for (const std::string one = array.bytes;
         array.bytes.size() * 8 < array.count() * array.type.bits();)
        array.bytes += one;
    return {std::move(array), originOf(path, picture, chosen)};
}

}  // namespace onnxscope
