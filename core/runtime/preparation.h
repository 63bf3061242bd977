#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace onnxscope {

/// A channel's value is (pixel − mean) / deviation, for pixels from 0 to 255.
struct Normalisation {
    const char* name;
    const char* title;
    /// Red, green and blue.
    std::array<double, 3> mean;
    std::array<double, 3> deviation;
};

inline constexpr std::array<Normalisation, 6> kNormalisations{{
    {"unit", "0 to 1", {0, 0, 0}, {255, 255, 255}},
    {"signed", "−1 to 1", {127.5, 127.5, 127.5}, {127.5, 127.5, 127.5}},
    {"bytes", "0 to 255", {0, 0, 0}, {1, 1, 1}},
    {"imagenet", "ImageNet", {123.675, 116.28, 103.53}, {58.395, 57.12, 57.375}},
    {"clip", "CLIP", {122.770938, 116.746013, 104.093736}, {68.500533, 66.632158, 70.323163}},
    {"caffe", "Caffe", {123.68, 116.779, 103.939}, {1, 1, 1}},
}};

/// In kNormalisations. It goes with BGR.
inline constexpr std::size_t kCaffe = 5;

/// How a picture or a sound becomes an input.
struct Preparation {
    enum class Fit : std::uint8_t { Stretch, Crop, Letterbox };
    enum class Layout : std::uint8_t { Guessed, ChannelsFirst, ChannelsLast };
    static constexpr std::array kFitNames{"stretch", "crop", "letterbox"};

    /// Reads words with commas, as in "letterbox,bgr,imagenet,640x480". Throws Error.
    static Preparation parse(std::string_view text);
    /// Such words, for all that is not the default.
    std::string text() const;

    Fit fit = Fit::Stretch;
    Layout layout = Layout::Guessed;
    bool isBgr = false;
    /// In kNormalisations. Without one, floats go from 0 to 1 and integers keep their values.
    std::optional<std::size_t> normalisation;
    /// In place of its own, in the order of the input's channels.
    std::optional<std::array<double, 3>> mean;
    std::optional<std::array<double, 3>> deviation;
    /// Where the model leaves them open. 0 goes by the picture.
    std::int64_t width = 0;
    std::int64_t height = 0;
    /// What a sound is resampled to. 0 keeps its own.
    std::uint32_t sampleRate = 0;

    bool operator==(const Preparation&) const = default;
};

/// Three numbers, or one for all, with colons, commas or spaces between them. Throws Error.
std::array<double, 3> parseChannels(std::string_view text);

}  // namespace onnxscope
