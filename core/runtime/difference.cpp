#include "core/runtime/difference.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/elements.h"

namespace onnxscope {
namespace {

constexpr std::array<std::string_view, 6> kVerdicts{"same",  "differs", "nan",
                                                    "shape", "missing", "uncompared"};

std::string shapeOf(const std::vector<Array>& arrays) {
    if (arrays.size() != 1) return countOf(arrays.size(), "tensor");
    return cat(arrays[0].type.name(), " ", formatDims(arrays[0].dims));
}

bool areAlike(const Array& a, const Array& b) {
    const auto isReal = [](ElementType type) {
        return !type.isInteger() && !type.isString() && !type.isComplex();
    };
    return a.dims == b.dims && (a.type.code == b.type.code || (isReal(a.type) && isReal(b.type)));
}

std::vector<double> partsOf(const Array& array) {
    if (!array.type.isComplex()) return array.numbers();
    const ElementType part{array.type.code == ElementType::kComplex64 ? ElementType::kFloat32
                                                                      : ElementType::kFloat64};
    return Array{part, {static_cast<std::int64_t>(2 * array.count())}, array.bytes}.numbers();
}

void addNumbers(const Array& first, const Array& second, Tolerance tolerance, Interval kept,
                bool skipsNanInBoth, ValueDifference& difference) {
    const std::vector<double> as = partsOf(first);
    const std::vector<double> bs = partsOf(second);
    // A double cannot tell the largest integers apart.
    const std::size_t exactBytes = first.type.isInteger() ? first.type.bits() / 8 : 0;
    if (first.type.isInteger()) tolerance = {0, 0};
    for (std::size_t i = 0; i < as.size(); ++i) {
        if (skipsNanInBoth && std::isnan(as[i]) && std::isnan(bs[i])) continue;
        ++difference.elements;
        const double error =
            as[i] == bs[i] ? 0
                           : std::min(std::abs(as[i] - bs[i]),
                                      std::abs(as[i] - std::clamp(bs[i], kept.low, kept.high)));
        if (std::isnan(error)) difference.verdict = Verdict::NotANumber;
        if (std::isfinite(error)) difference.absolute = std::max(difference.absolute, error);
        if (std::isfinite(error) && error > 0 && as[i] != 0)
            difference.relative = std::max(difference.relative, error / std::abs(as[i]));
        if (std::isfinite(as[i]))
            difference.magnitude = std::max(difference.magnitude, std::abs(as[i]));
        const bool isClose =
            error == 0 || (std::isfinite(error) &&
                           error <= tolerance.absolute + tolerance.relative * std::abs(as[i]));
        if (isClose && first.bytes.compare(i * exactBytes, exactBytes, second.bytes, i * exactBytes,
                                           exactBytes) == 0)
            continue;
        ++difference.failures;
        if (!std::isfinite(bs[i])) ++difference.nonFinite;
    }
}

bool isDifference(const ValueDifference& value) {
    return value.verdict != Verdict::Same && value.verdict != Verdict::Uncompared;
}

Json toJson(const ValueDifference& value) {
    return {{"name", value.name},
            {"node", value.node},
            {"verdict", verdictName(value.verdict)},
            {"shape", value.shape},
            {"absolute_error", value.absolute},
            {"magnitude", value.magnitude},
            {"relative_error", std::min(value.relative, std::numeric_limits<double>::max())},
            {"elements", value.elements},
            {"failures", value.failures},
            {"non_finite", value.nonFinite}};
}

ValueDifference valueFrom(const Json& json) {
    const auto verdict =
        std::ranges::find(kVerdicts, json.at("verdict").get<std::string>()) - kVerdicts.begin();
    return {json.at("name"),           json.at("node"),           static_cast<Verdict>(verdict),
            json.at("absolute_error"), json.at("relative_error"), json.at("elements"),
            json.at("failures"),       json.at("shape"),          json.at("non_finite"),
            json.at("magnitude")};
}

}  // namespace

double parseAmount(std::string_view text) {
    double number = -1;
    const std::string_view digits = trim(text);
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (error == std::errc() && end == digits.data() + digits.size() && std::isfinite(number) &&
        number >= 0)
        return number;
    throw Error(ErrorKind::BadOption, cat(quote(text), " is not a non-negative number."),
                "Write it as 300, 0.001 or 1e-3.");
}

std::string_view verdictName(Verdict verdict) {
    return kVerdicts[static_cast<std::size_t>(verdict)];
}

std::string ValueDifference::verdictText() const {
    switch (verdict) {
        case Verdict::Differs:
            return cat(formatCount(failures), " of ", formatCount(elements), " differ");
        case Verdict::NotANumber: return "has NaN";
        case Verdict::OtherShape: return "other shape or type";
        case Verdict::Missing: return "missing from the second";
        case Verdict::Uncompared: return "nothing to compare";
        default: return "same";
    }
}

void ValueDifference::merge(const ValueDifference& other) {
    if (shape.empty() || other.verdict > verdict || (elements == 0 && verdict == Verdict::Same))
        shape = other.shape;
    verdict = std::max(verdict, other.verdict);
    absolute = std::max(absolute, other.absolute);
    relative = std::max(relative, other.relative);
    magnitude = std::max(magnitude, other.magnitude);
    elements += other.elements;
    failures += other.failures;
    nonFinite += other.nonFinite;
}

bool OutputCheck::differs() const {
    return firstDivergence || std::ranges::any_of(outputs, isDifference);
}

bool OutputCheck::isSame() const {
    return !outputs.empty() && !differs() &&
           std::ranges::count(outputs, Verdict::Uncompared, &ValueDifference::verdict) == 0;
}

std::string OutputCheck::headline() const {
    const auto some = [this](std::ptrdiff_t count) {
        return outputs.size() == 1 ? "The output" : cat(count, " of ", outputs.size(), " outputs");
    };
    const std::string within = cat(formatNumber(tolerance.absolute), " + ",
                                   formatNumber(tolerance.relative), " × the value");
    if (const auto count = std::ranges::count_if(outputs, isDifference); count > 0)
        return cat(some(count), count == 1 ? " is" : " are", " not the same within ", within, ".");
    if (const auto count =
            std::ranges::count(outputs, Verdict::Uncompared, &ValueDifference::verdict);
        count > 0)
        return cat(some(count), " had nothing to compare. Give real inputs.");
    return cat(outputs.size() == 1   ? "The output is"
               : outputs.size() == 2 ? "Both outputs are"
                                     : cat("All ", outputs.size(), " outputs are"),
               " the same within ", within,
               firstDivergence      ? ", but an intermediate is not."
               : !uncovered.empty() ? ", but not everything was covered."
                                    : ".");
}

std::string OutputCheck::intermediatesText() const {
    constexpr int kDigits = 3;
    if (!firstDivergence)
        return intermediateCount == 0 ? ""
                                      : cat("All ", countOf(intermediateCount, "value"),
                                            " that both models have are the same.");
    const auto place = [](const ValueDifference& value) {
        return cat(quote(value.node), ", in ", quote(value.name), ": ");
    };
    const ValueDifference& first = *firstDivergence;
    std::vector<std::string> sentences;
    if (!firstNonFinite || firstNonFinite->name != first.name)
        sentences.push_back(cat("The first node that diverges is ", place(first),
                                first.verdictText(),
                                first.verdict == Verdict::Differs
                                    ? cat(", by up to ", formatNumber(first.absolute, kDigits))
                                    : "",
                                "."));
    if (firstNonFinite)
        sentences.push_back(cat("The first node that yields NaN or infinity is ",
                                place(*firstNonFinite), formatCount(firstNonFinite->nonFinite),
                                " of ", countOf(firstNonFinite->elements, "element"), "."));
    return join(sentences, " ");
}

ValueDifference differenceOf(const std::vector<Array>& first, const std::vector<Array>& second,
                             Tolerance tolerance, Interval kept, bool skipsNanInBoth) {
    ValueDifference difference{.shape = shapeOf(first)};
    if (difference.shape != shapeOf(second)) difference.shape += " → " + shapeOf(second);
    if (!std::ranges::equal(first, second, areAlike)) {
        difference.verdict = Verdict::OtherShape;
        return difference;
    }
    for (std::size_t i = 0; i < first.size(); ++i) {
        if (!first[i].type.isString())
            addNumbers(first[i], second[i], tolerance, kept, skipsNanInBoth, difference);
        difference.elements += first[i].strings.size();
        for (std::size_t k = 0; k < first[i].strings.size(); ++k)
            difference.failures += first[i].strings[k] != second[i].strings[k] ? 1 : 0;
    }
    if (difference.verdict == Verdict::Same && difference.failures > 0)
        difference.verdict = Verdict::Differs;
    return difference;
}

Json toJson(const OutputCheck& check) {
    Json outputs = Json::array();
    for (const ValueDifference& output : check.outputs) outputs.push_back(toJson(output));
    Json intermediates = Json::array();
    for (const ValueDifference& value : check.intermediates) intermediates.push_back(toJson(value));
    std::vector<std::string> notes = check.notes;
    notes.insert(notes.end(), check.uncovered.begin(), check.uncovered.end());
    return {{"same", check.isSame()},
            {"atol", check.tolerance.absolute},
            {"rtol", check.tolerance.relative},
            {"outputs", std::move(outputs)},
            {"intermediate_count", check.intermediateCount},
            {"intermediates", std::move(intermediates)},
            {"first_divergence", check.firstDivergence ? toJson(*check.firstDivergence) : Json()},
            {"first_non_finite", check.firstNonFinite ? toJson(*check.firstNonFinite) : Json()},
            {"runs", check.runs},
            {"inputs", check.inputs},
            {"notes", notes},
            {"uncovered", check.uncovered}};
}

OutputCheck outputCheckFrom(const Json& json) {
    OutputCheck check{.tolerance = {json.at("atol"), json.at("rtol")},
                      .intermediateCount = json.at("intermediate_count"),
                      .runs = json.at("runs"),
                      .inputs = json.at("inputs"),
                      .notes = json.at("notes"),
                      .uncovered = json.at("uncovered")};
    check.notes.resize(check.notes.size() - check.uncovered.size());
    for (const Json& output : json.at("outputs")) check.outputs.push_back(valueFrom(output));
    for (const Json& value : json.at("intermediates"))
        check.intermediates.push_back(valueFrom(value));
    if (!json.at("first_divergence").is_null())
        check.firstDivergence = valueFrom(json.at("first_divergence"));
    if (!json.at("first_non_finite").is_null())
        check.firstNonFinite = valueFrom(json.at("first_non_finite"));
    return check;
}

}  // namespace onnxscope
