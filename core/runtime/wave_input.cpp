// Makes a WAV file the values of an input.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/decoding.h"
#include "core/runtime/given_input.h"

namespace onnxscope {
namespace {

struct Sound {
    std::uint32_t rate = 0;
    /// From −1 to 1.
    std::vector<std::vector<double>> channels;
};

[[noreturn]] void refuseWave(const Path& path, const std::string& what) {
    throw Error(ErrorKind::BadOption, cat(quoteName(path), " ", what, "."),
                "Save it as a WAV file of PCM or floats.");
}

double waveSample(const char* bytes, unsigned size, bool isFloat) {
    if (isFloat) return size == 4 ? storedAt<float>(bytes, 0) : storedAt<double>(bytes, 0);
    if (size == 1) return static_cast<unsigned char>(*bytes) / 128.0 - 1;
    std::array<char, 4> highEnd{};
    std::copy_n(bytes, size, highEnd.end() - size);
    return storedAt<std::int32_t>(highEnd.data(), 0) / 0x1p31;
}

Sound decodeWave(const Path& path, std::string_view format, std::string_view data) {
    constexpr unsigned kPcm = 1;
    constexpr unsigned kFloat = 3;
    constexpr unsigned kExtensible = 0xfffe;
    const auto field = [&](std::size_t which) -> unsigned {
        return storedAt<std::uint16_t>(format.data(), which);
    };
    if (format.size() < 16) refuseWave(path, "does not say what format its samples have");
    const unsigned tag = field(0) == kExtensible && format.size() >= 26 ? field(12) : field(0);
    Sound sound{storedAt<std::uint32_t>(format.data(), 1)};
    if (tag != kPcm && tag != kFloat) refuseWave(path, "is compressed");
    const unsigned size = field(1) == 0 ? 0 : field(6) / field(1);
    if (sound.rate == 0 || (tag == kPcm ? size == 0 || size > 4 : size != 4 && size != 8))
        refuseWave(path, "has a damaged header");
    sound.channels.resize(field(1));
    for (std::size_t frame = 0; frame + field(6) <= data.size(); frame += field(6)) {
        for (std::size_t channel = 0; channel < sound.channels.size(); ++channel)
            sound.channels[channel].push_back(
                waveSample(&data[frame + channel * size], size, tag == kFloat));
    }
    if (sound.channels[0].empty()) refuseWave(path, "holds no sound");
    return sound;
}

Sound parseWave(const Path& path) {
    constexpr std::uint64_t kLargestWave = 256 * kMiB;
    const File file = File::openForReading(path);
    const std::uint64_t size = file.status().version.size;
    if (size > kLargestWave)
        throw Error(ErrorKind::PastLimit,
                    cat(quoteName(path), " has more than ", formatBytes(kLargestWave), "."),
                    "Give a shorter sound.");
    const std::string bytes = file.read(0, size);
    if (size < 12 || !bytes.starts_with("RIFF") || bytes.compare(8, 4, "WAVE") != 0)
        refuseWave(path, "is not a WAV file");
    std::string_view format;
    for (std::uint64_t at = 12; at + 8 <= size;) {
        const std::uint64_t length = storedAt<std::uint32_t>(&bytes[at], 1);
        const std::string_view rest = std::string_view(bytes).substr(at + 8);
        if (bytes.compare(at, 4, "fmt ") == 0) format = rest.substr(0, length);
        if (bytes.compare(at, 4, "data") == 0) {
            // A recorder that writes to a pipe cannot go back and give the length.
            const bool isStreamed = length == 0 || length >= 0x7fff'0000;
            if (!isStreamed && length > rest.size()) refuseWave(path, "is cut short");
            return decodeWave(path, format, isStreamed ? rest : rest.substr(0, length));
        }
        at += 8 + length + length % 2;
    }
    refuseWave(path, "is cut short");
}

/// By a sinc in a Hann window, which also removes what the new rate cannot hold.
std::vector<double> resampled(const std::vector<double>& samples, double ratio) {
    constexpr double kLobes = 16;
    const double cutoff = std::min(1.0, ratio);
    const double reach = kLobes / cutoff;
    const auto length = static_cast<double>(samples.size());
    std::vector<double> result(static_cast<std::size_t>(std::ceil(length * ratio)));
    for (std::size_t i = 0; i < result.size(); ++i) {
        const double centre = static_cast<double>(i) / ratio;
        const auto end = static_cast<std::size_t>(std::min(length, std::ceil(centre + reach)));
        for (auto at = static_cast<std::size_t>(std::max(0.0, std::ceil(centre - reach))); at < end;
             ++at) {
            const double angle = std::numbers::pi * cutoff * (static_cast<double>(at) - centre);
            const double sinc = angle == 0 ? 1 : std::sin(angle) / angle;
            result[i] += samples[at] * cutoff * sinc * (1 + std::cos(angle / kLobes)) / 2;
        }
    }
    return result;
}

void mixToMono(Sound& sound) {
    std::vector<double> mono(sound.channels[0].size());
    for (const std::vector<double>& channel : sound.channels) {
        for (std::size_t i = 0; i < mono.size(); ++i)
            mono[i] += channel[i] / static_cast<double>(sound.channels.size());
    }
    sound.channels = {std::move(mono)};
}

/// The axis of time is the longest, or else the last that is open. Returns that of stereo too.
std::pair<int, int> soundAxesOf(const Path& path, const ModelInput& input,
                                const std::vector<ModelInput::Axis>& axes) {
    int time = kNone;
    int stereo = kNone;
    int longAxes = 0;
    for (int axis = 0; axis < std::ssize(axes); ++axis) {
        const bool isLong = axes[axis].symbol.empty() && axes[axis].size > 2;
        if (isLong || (!axes[axis].symbol.empty() && longAxes == 0)) time = axis;
        if (axes[axis].symbol.empty() && axes[axis].size == 2) stereo = axis;
        longAxes += isLong ? 1 : 0;
    }
    // An open axis beside a long one counts frames of a spectrum, unless it is the batch.
    const bool hasFrames =
        longAxes > 0 && std::any_of(axes.begin() + 1, axes.end(),
                                    [](const auto& axis) { return !axis.symbol.empty(); });
    const bool takesSamples = !input.type.isInteger() || input.type.code == ElementType::kInt16;
    if (time == kNone || longAxes > 1 || hasFrames || !takesSamples || input.type.isString())
        throw Error(ErrorKind::BadOption,
                    cat("The input ", quote(input.name), " takes ", declarationOf(input),
                        ", and is given the sound ", quoteName(path), "."),
                    "A sound needs one long axis, of floats or int16. Give a spectrogram as a .npy "
                    "file.");
    return {time, stereo};
}

}  // namespace

GivenInput readWave(const Path& path, const ModelInput& input, const InputChoices& choices) {
    const std::vector<ModelInput::Axis> axes =
        input.hasShape ? input.axes : std::vector<ModelInput::Axis>{{1}, {0, "samples"}};
    const auto [time, stereo] = soundAxesOf(path, input, axes);
    Sound sound = parseWave(path);
    std::string origin = cat("from ", quoteName(path), " at ", formatCount(sound.rate), " Hz");
    if (sound.channels.size() > (stereo == kNone ? 1 : 2)) {
        mixToMono(sound);
        origin += ", mixed to mono";
    }
    const auto requireRoom = [&](double count) {
        if (count > 0x1p27)
            throw Error(ErrorKind::PastLimit,
                        cat(quoteName(path), " would become more than 2^27 numbers."),
                        "Give a shorter sound.");
    };
    if (const std::uint32_t rate = choices.preparation.sampleRate;
        rate != 0 && rate != sound.rate) {
        const double ratio = static_cast<double>(rate) / sound.rate;
        requireRoom(ratio * static_cast<double>(sound.channels[0].size()));
        for (std::vector<double>& channel : sound.channels) channel = resampled(channel, ratio);
        origin += cat(", resampled to ", formatCount(rate), " Hz");
    }

    std::vector<std::int64_t> dims;
    for (const ModelInput::Axis& axis : axes) dims.push_back(sizeOfAxis(axis, choices.sizes));
    const std::int64_t length = std::ssize(sound.channels[0]);
    if (dims[time] == 0) dims[time] = length;
    if (dims[time] != length)
        origin += cat(dims[time] < length ? ", cut" : ", padded with silence", " from ",
                      countOf(length, "sample"));
    std::ranges::replace(dims, 0, 1);
    requireRoom(static_cast<double>(Array{{}, dims}.count()));
    const auto positionOn = [&](int axis, std::uint64_t element) {
        return element / Array{{}, {dims.begin() + axis + 1, dims.end()}}.count() % dims[axis];
    };
    std::vector<double> numbers(Array{{}, dims}.count());
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        const std::vector<double>& channel =
            sound.channels[stereo == kNone ? 0 : positionOn(stereo, i) % sound.channels.size()];
        if (const std::uint64_t at = positionOn(time, i); at < channel.size())
            numbers[i] = channel[at];
        if (input.type.isInteger())
            numbers[i] = std::clamp(std::round(numbers[i] * 0x1p15), -0x1p15, 0x1p15 - 1);
    }
    return {arrayOf(input.type, dims, numbers), origin};
}

}  // namespace onnxscope
