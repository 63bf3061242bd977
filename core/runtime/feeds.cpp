#include "core/runtime/feeds.h"

#include <algorithm>
#include <random>

#include "core/base/text.h"
#include "core/base/units.h"

namespace onnxscope {

namespace {

constexpr std::uint64_t kMaxMadeUp = std::uint64_t{1} << 28;
/// An input with no more elements may be a switch or a setting.
constexpr std::uint64_t kLargestSetting = 4;

bool isCalled(const ModelInput& input, std::initializer_list<const char*> parts) {
    const std::string name = asciiLower(input.name);
    return std::ranges::any_of(
        parts, [&](const char* part) { return name.find(part) != std::string::npos; });
}

bool isMask(const ModelInput& input) {
    return isCalled(input, {"mask"}) && !input.axes.empty() && !input.type.isString();
}

Array shapedLike(const ModelInput& input, const Binding& sizes) {
    Array shaped{input.type};
    for (const auto& [size, symbol] : input.axes)
        shaped.dims.push_back(symbol.empty()           ? size
                              : sizes.contains(symbol) ? sizes.at(symbol)
                                                       : 1);
    return shaped;
}

class Dice {
public:
    Dice(std::uint64_t seed, Style style) : random_(seed), style_(style) {}

    double integer(ElementType type, Interval bounds, const std::vector<double>& tested) {
        constexpr double kMostChoices = 1e9;
        const Interval all = rangeOfIntegers(type);
        const double first = std::clamp(std::ceil(bounds.low), all.low, all.high);
        const double last = std::clamp(std::floor(bounds.high), first, all.high);
        // Pixels and indices use their whole range.
        const bool isBounded =
            type.bits() == 8 || (std::isfinite(bounds.low) && last - first < kMostChoices);
        const double low =
            isBounded && style_ != Style::Plain ? first : std::clamp(0.0, first, last);
        const double high = isBounded && style_ != Style::Plain
                                ? last
                                : std::min(last, low + (style_ >= Style::Large ? 20 : 1));
        if (!isBounded && !tested.empty() && style_ != Style::Plain && random_() % 2 == 0)
            return std::clamp(std::floor(tested[random_() % tested.size()]), std::max(low, first),
                              last);
        return low + static_cast<double>(random_() % static_cast<std::uint64_t>(high - low + 1));
    }

    double real(Interval bounds) {
        if (std::isfinite(bounds.low) && std::isfinite(bounds.high))
            return std::lerp(bounds.low, bounds.high,
                             std::uniform_real_distribution(0.05, 0.95)(random_));
        const double number = normal_(random_) * (style_ == Style::Small   ? 0.01
                                                  : style_ == Style::Large ? 30
                                                  : style_ == Style::Huge  ? 1000
                                                                           : 1);
        if (std::isfinite(bounds.low)) return bounds.low + 0.1 + std::abs(number);
        if (std::isfinite(bounds.high)) return bounds.high - 0.1 - std::abs(number);
        return style_ == Style::Positive   ? std::abs(number)
               : style_ == Style::Negative ? -std::abs(number)
                                           : number;
    }

private:
    std::mt19937_64 random_;
    std::normal_distribution<double> normal_;
    Style style_;
};

/// The longest axis that a list of lengths may be meant for.
double longestOpenSize(const std::vector<ModelInput>& inputs, const Binding& sizes) {
    for (const ModelInput& input : inputs) {
        for (std::size_t axis = 1; axis < input.axes.size(); ++axis) {
            if (!input.axes[axis].symbol.empty())
                return static_cast<double>(sizes.at(input.axes[axis].symbol));
        }
    }
    return inputs[0].axes.size() > 1 ? static_cast<double>(inputs[0].axes[1].size) : 1;
}

void requireMakeable(const ModelInput& input, const Array& shaped) {
    if (!input.hasShape)
        throw Error(ErrorKind::BadOption,
                    cat("The input ", quote(input.name),
                        " has no stated shape, so no values can be made up."),
                    "Give it as a .npy file.");
    if (shaped.count() > kMaxMadeUp)
        throw Error(ErrorKind::PastLimit,
                    cat("The input ", quote(input.name), " would have ",
                        countOf(shaped.count(), "element"), ", and at most 2^28 are made up."),
                    "Give its dimensions smaller sizes.");
}

}  // namespace

FeedMaker::FeedMaker(ShapesPtr formulas)
    : formulas_(std::move(formulas)),
      flow_(*formulas_->graph),
      inputs_(inputsOf(formulas_->graph->model())) {}

const std::vector<InputDomain>& FeedMaker::domainsAt(const Binding& sizes) {
    const auto [found, isNew] = domains_.try_emplace(sizes);
    if (!isNew) return found->second;
    const ShapesPtr shapes = shapesAt(formulas_, sizes);
    for (const ModelInput& input : inputs_) {
        InputDomain& domain = found->second.emplace_back(
            domainOf(*shapes, flow_, shapes->graph->find(kMainGraph, input.name)));
        if (!domain.length && input.type.isIndex() && input.axes.size() == 1 &&
            isCalled(input, {"len"}) && !isCalled(input, {"past", "cache"}))
            domain.length = longestOpenSize(inputs_, sizes);
    }
    return found->second;
}

Feeds FeedMaker::make(const Recipe& recipe, Feeds given) {
    Dice dice(recipe.seed, recipe.style);
    for (std::size_t which = 0; which < inputs_.size(); ++which) {
        const ModelInput& input = inputs_[which];
        if (given.contains(input.name)) continue;
        const Array shaped = shapedLike(input, recipe.sizes);
        requireMakeable(input, shaped);
        const InputDomain& domain = domainsAt(recipe.sizes)[which];
        const bool isPlain = recipe.style == Style::Plain;
        double setting = isPlain ? NAN : domain.length.value_or(NAN);
        if (domain.expected && shaped.count() == 1 && !isPlain) setting = *domain.expected;
        if (recipe.settings.contains(input.name)) setting = recipe.settings.at(input.name);
        // An attention mask marks what is seen, and a padding mask what is hidden.
        const double seen = isCalled(input, {"pad", "ignore"}) ? 0 : 1;
        const bool isMasking = isMask(input);
        const std::uint64_t row = isMasking ? shaped.dims.back() : 0;
        std::vector<double> numbers(shaped.count());
        for (std::size_t i = 0; i < numbers.size(); ++i) {
            const Interval bounds = domain.bounds[i % domain.bounds.size()];
            const bool isEnd =
                recipe.style == Style::Padded && row > 1 && i % row >= row - (row + 3) / 4;
            // One row keeps its length, since a model may take the longest for the size.
            const bool isShort = recipe.style == Style::Padded && domain.length == setting &&
                                 (i > 0 || numbers.size() == 1);
            numbers[i] = isShort && !isMasking    ? std::ceil(setting / 2)
                         : isMasking              ? (isEnd ? 1 - seen : seen)
                         : !std::isnan(setting)   ? setting
                         : input.type.isInteger() ? dice.integer(input.type, bounds, domain.tested)
                                                  : dice.real(bounds);
        }
        given[input.name] = arrayOf(input.type, shaped.dims, numbers);
    }
    return given;
}

std::vector<std::pair<std::string, double>> FeedMaker::settings(const Binding& sizes) {
    std::vector<std::pair<std::string, double>> all;
    for (std::size_t which = 0; which < inputs_.size(); ++which) {
        const ModelInput& input = inputs_[which];
        if (!input.hasShape || input.type.bits() == 0 ||
            shapedLike(input, sizes).count() > kLargestSetting)
            continue;
        std::vector<double> values = input.type.code == ElementType::kBool
                                         ? std::vector<double>()
                                         : domainsAt(sizes)[which].tested;
        if (input.type.isInteger()) values.insert(values.end(), {0, 1});
        for (const double value : values) all.emplace_back(input.name, value);
    }
    return all;
}

bool FeedMaker::hasPadding(const Binding& sizes) {
    return std::ranges::any_of(inputs_, isMask) ||
           std::ranges::any_of(domainsAt(sizes),
                               [](const InputDomain& domain) { return domain.length.has_value(); });
}

}  // namespace onnxscope
