#include "core/runtime/preparation.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/model/elements.h"
#include "onnxscope/error.h"

namespace onnxscope {
namespace {

std::string channelsText(const std::array<double, 3>& values) {
    constexpr int kDigits = 12;
    return cat(formatNumber(values[0], kDigits), ":", formatNumber(values[1], kDigits), ":",
               formatNumber(values[2], kDigits));
}

std::optional<std::uint64_t> digitsWithin(std::string_view text, std::uint64_t least,
                                          std::uint64_t most) {
    const auto number = parseDigits(trim(text));
    return number && *number >= least && *number <= most ? number : std::nullopt;
}

/// Returns what the word decides, or nothing if it is not known.
std::string_view takeWord(Preparation& chosen, std::string_view word) {
    constexpr std::uint64_t kLongestSide = 16384;
    constexpr std::uint64_t kHighestRate = 768'000;
    const auto& fits = Preparation::kFitNames;
    if (const auto* fit = std::ranges::find(fits, word); fit != fits.end()) {
        chosen.fit = static_cast<Preparation::Fit>(fit - fits.begin());
        return "fit";
    }
    if (const auto* found = std::ranges::find(kNormalisations, word, &Normalisation::name);
        found != kNormalisations.end()) {
        chosen.normalisation = found - kNormalisations.begin();
        return "normalisation";
    }
    if (word == "rgb" || word == "bgr") {
        chosen.isBgr = word == "bgr";
        return "order of colours";
    }
    if (word == "nchw" || word == "nhwc") {
        chosen.layout =
            word == "nchw" ? Preparation::Layout::ChannelsFirst : Preparation::Layout::ChannelsLast;
        return "layout";
    }
    if (word.starts_with("mean=") || word.starts_with("std=")) {
        const bool isMean = word.starts_with("mean=");
        const auto values = parseChannels(word.substr(word.find('=') + 1));
        if (!isMean && std::ranges::min(values) < 1)
            throw Error(ErrorKind::BadOption,
                        "A standard deviation is below 1, but pixels go from 0 to 255 here. "
                        "Multiply a mean and a deviation for 0 to 1 by 255.",
                        "As in mean=123.7:116.3:103.5,std=58.4:57.1:57.4.");
        (isMean ? chosen.mean : chosen.deviation) = values;
        return isMean ? "mean" : "standard deviation";
    }
    if (word.ends_with("hz")) {
        chosen.sampleRate = static_cast<std::uint32_t>(
            digitsWithin(word.substr(0, word.size() - 2), 100, kHighestRate).value_or(0));
        return chosen.sampleRate > 0 ? "sample rate" : "";
    }
    const std::pair<std::string_view, std::string_view> sides =
        absl::StrSplit(word, absl::MaxSplits('x', 1));
    const auto width = digitsWithin(sides.first, 1, kLongestSide);
    const auto height = digitsWithin(sides.second, 1, kLongestSide);
    if (!width || !height) return {};
    chosen.width = static_cast<std::int64_t>(*width);
    chosen.height = static_cast<std::int64_t>(*height);
    return "size";
}

}  // namespace

std::array<double, 3> parseChannels(std::string_view text) {
    const std::vector<std::string_view> words =
        absl::StrSplit(text, absl::ByAnyChar(":, []()"), absl::SkipEmpty());
    std::array<double, 3> values{};
    for (std::size_t i = 0; i < values.size(); ++i) {
        if ((words.size() != 1 && words.size() != values.size()) ||
            !absl::SimpleAtod(words[i % words.size()], &values[i]) || !std::isfinite(values[i]))
            throw Error(ErrorKind::BadOption, cat(quote(text), " is neither one number nor three."),
                        "Write one for each channel, as in 123.7:116.3:103.5.");
    }
    return values;
}

Preparation Preparation::parse(std::string_view text) {
    Preparation chosen;
    std::vector<std::string_view> decided;
    const std::string plain = absl::StrReplaceAll(asciiLower(text), {{"×", "x"}});
    for (const std::string_view word : absl::StrSplit(plain, ',', absl::SkipWhitespace())) {
        const std::string_view what = takeWord(chosen, trim(word));
        if (what.empty())
            throw Error(
                ErrorKind::BadOption, cat(quote(trim(word)), " is not a preprocessing option."),
                "There are stretch, crop and letterbox; rgb and bgr; nchw and nhwc; unit, "
                "signed, bytes, imagenet, clip and caffe; mean=A:B:C and std=A:B:C; a width "
                "and height up to 16384, such as 640x480; and a rate such as 16000hz.");
        if (std::ranges::count(decided, what) > 0)
            throw Error(ErrorKind::BadOption, cat("The ", what, " is given twice."),
                        "Give it once.");
        decided.push_back(what);
    }
    if (std::ranges::count(decided, "order of colours") == 0)
        chosen.isBgr = chosen.normalisation == kCaffe;
    return chosen;
}

std::string Preparation::text() const {
    std::vector<std::string> words;
    if (fit != Fit::Stretch) words.emplace_back(kFitNames[static_cast<std::size_t>(fit)]);
    if (layout != Layout::Guessed)
        words.emplace_back(layout == Layout::ChannelsFirst ? "nchw" : "nhwc");
    if (isBgr || normalisation == kCaffe) words.emplace_back(isBgr ? "bgr" : "rgb");
    if (normalisation) words.emplace_back(kNormalisations[*normalisation].name);
    if (mean) words.push_back("mean=" + channelsText(*mean));
    if (deviation) words.push_back("std=" + channelsText(*deviation));
    if (width > 0) words.push_back(cat(width, "x", height));
    if (sampleRate > 0) words.push_back(cat(sampleRate, "hz"));
    return join(words, ",");
}

}  // namespace onnxscope
