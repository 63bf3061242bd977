// Nodes that TensorRT's parser does not take.

#include <absl/strings/str_split.h>

#include "core/base/text.h"
#include "core/check/inspection.h"
#include "core/ops/tensorrt_support.h"

namespace onnxscope {
namespace {

constexpr Rule kNeedsPlugin{"tensorrt-operator", Severity::Warning,
                            "Export the model without it, or supply a plugin."};
constexpr Rule kFunctionCall{"tensorrt-function", Severity::Warning,
                             "Inline the functions, or use a later TensorRT."};
constexpr Rule kRestricted{"tensorrt-restriction", Severity::Warning,
                           "Export this layer in another way, or supply a plugin."};
constexpr Rule kNearestList{"tensorrt-unchecked", Severity::Note,
                            "See NVIDIA's support matrix for your version."};

std::vector<std::string> wordsOf(const onnx::AttributeProto& attribute) {
    if (attribute.has_s()) return {attribute.s()};
    if (attribute.has_i()) return {cat(attribute.i())};
    if (attribute.has_f()) return {cat(attribute.f())};
    std::vector<std::string> words;
    for (const std::int64_t number : attribute.ints()) words.push_back(cat(number));
    return words;
}

/// A function's input may be a constant at each call.
bool isComputed(const Graph& graph, Value value) {
    const Value origin = value.origin();
    return value && origin.tensor() == kNone && !origin.producer().is("Constant") &&
           !(origin.isInput() && graph.scope(origin.scope()).function != nullptr);
}

bool foldsWithin(const Shapes& shapes, Value value, int& visits) {
    if (!value || value.isConstant()) return true;
    const Node node = value.origin().producer();
    if (!node) return false;
    if (shapes.of(value).isConstant()) return true;
    return --visits >= 0 && node.isStandard() && node.bodies().empty() &&
           !node.has(Trait::Random) && !node.has(Trait::Quantizing) &&
           std::ranges::all_of(node.inputs(),
                               [&](Value input) { return foldsWithin(shapes, input, visits); });
}

/// Simplifying puts a constant in its place.
bool folds(const Shapes& shapes, Value value) {
    int visits = 16;
    return foldsWithin(shapes, value, visits);
}

/// Or removes it, or makes a Cast of it.
bool isSimplifiedAway(const Shapes& shapes, Node node) {
    if (node.is("CastLike")) return shapes.of(node.input(1)).type.code != 0;
    if (node.is("Dropout"))
        return (!node.input(2) || shapes.of(node.input(2)).soleElement().is(0)) &&
               !node.output(1).isUsed();
    return node.output() && folds(shapes, node.output());
}

/// Whether the test holds for some output of an If, given that of each branch.
template <class Test>
bool anyBranchOutputs(const Graph& graph, Node node, const Test& test) {
    const std::vector<ScopeId> branches = node.subgraphs();
    if (branches.size() != 2) return false;
    const std::vector<Value> first = graph.outputs(branches[0]);
    const std::vector<Value> second = graph.outputs(branches[1]);
    for (std::size_t i = 0; i < std::min(first.size(), second.size()); ++i) {
        if (test(first[i], second[i])) return true;
    }
    return false;
}

bool changesCarriedShape(const Shapes& shapes, Node loop) {
    if (loop.subgraphs().size() != 1) return false;
    const std::vector<Value> inside = shapes.graph->inputs(loop.subgraphs()[0]);
    const std::vector<Value> next = shapes.graph->outputs(loop.subgraphs()[0]);
    for (int i = 2;
         i < loop.inputCount() && std::cmp_less(i, std::min(inside.size(), next.size() + 1)); ++i) {
        const ValueInfo& first = shapes.of(loop.input(i));
        const ValueInfo& later = shapes.of(next[i - 1]);
        if (!first.shape || !later.shape) continue;
        if (first.rank() != later.rank()) return true;
        for (int axis = 0; axis < first.rank(); ++axis) {
            if (first.sizeAt(axis).isKnown() && first.sizeAt(axis) != later.sizeAt(axis) &&
                (later.sizeAt(axis).isWhole() || next[i - 1].madeBy("Concat")))
                return true;
        }
    }
    return false;
}

bool breaks(const Shapes& shapes, Node node, const TensorRtRestriction& rule) {
    using enum TensorRtRestriction::Kind;
    const Graph& graph = *shapes.graph;
    const onnx::AttributeProto* attribute = node.attribute(rule.attribute);
    const ValueInfo& input = shapes.of(node.input(rule.index));
    const auto anyFrom = [&rule](const std::vector<Value>& values) {
        return std::cmp_greater(values.size(), rule.index) &&
               std::any_of(values.begin() + rule.index, values.end(),
                           [](Value value) { return !!value; });
    };
    switch (rule.kind) {
        case AttributeAmong:
        case AttributeNotAmong: {
            const std::vector<std::string_view> values = absl::StrSplit(rule.values, ' ');
            return attribute != nullptr &&
                   std::ranges::any_of(wordsOf(*attribute), [&](const std::string& word) {
                       return (std::ranges::count(values, word) > 0) !=
                              (rule.kind == AttributeAmong);
                   });
        }
        case ConstantInput: return isComputed(graph, node.input(rule.index));
        case InputBelow: {
            const Dim given = input.soleElement();
            return node.integer(rule.attribute, given.isWhole() ? given.number : 0) >= rule.most;
        }
        case NoInputFrom: return anyFrom(node.inputs());
        case NoOutputFrom: return anyFrom(node.outputs());
        case Rank: return input.shape && (input.rank() < rule.least || input.rank() > rule.most);
        case RealInput: return input.rank() == 3 && input.sizeAt(2).is(2);
        case SameActivationsBothWays: {
            const onnx::AttributeProto* given = node.attribute("activations");
            if (given == nullptr || node.text("direction") != "bidirectional") return false;
            const auto middle = given->strings().begin() + given->strings_size() / 2;
            return !std::equal(given->strings().begin(), middle, middle, given->strings().end());
        }
        case BranchesAgreeInRank:
            return anyBranchOutputs(graph, node, [&](Value a, Value b) {
                return shapes.of(a).shape && shapes.of(b).shape &&
                       shapes.of(a).rank() != shapes.of(b).rank();
            });
        case BranchesDifferInName:
            return anyBranchOutputs(graph, node,
                                    [](Value a, Value b) { return a.name() == b.name(); });
        case CarriedShapesStay: return changesCarriedShape(shapes, node);
        case ScanLengthFixed: {
            const Value scanned = node.output(std::max(node.inputCount() - 2, 0));
            return scanned && !shapes.of(scanned).sizeAt(0).isWhole();
        }
    }
    return false;
}

class TensorRtParser {
public:
    TensorRtParser(Inspection& inspection, TensorRtVersion version, const Shapes& shapes,
                   const Shapes& largest)
        : inspection_(inspection),
          version_(version),
          list_(nearestList(version)),
          shapes_(shapes),
          largest_(largest) {}

    void check() {
        if (list_ != version_) {
            inspection_.reportOfModel(
                kNearestList, cat("There is no list of operators for TensorRT ", version_.text(),
                                  ". The nearest, that of ", list_.text(), ", stands in for it."));
        }
        for (const ScopeId scope : inspection_.scopes()) {
            for (const Node node : inspection_.graph.nodes(scope)) {
                if (isParsed(node)) checkRestrictions(node);
            }
        }
    }

private:
    void report(const Rule& rule, Node node, std::string_view kind, bool isSimplified,
                const Inspection::Message& rest) {
        inspection_.report(
            rule, node, [&] { return inspection_.titleOf(node) + rest(); },
            cat(kind, isSimplified ? "+" : ""));
        inspection_.latest().isFixedBySimplifying = isSimplified;
    }

    bool isParsed(Node node) {
        if (node.callee() != kNone) {
            if (version_ >= kTensorRtFunctions) return false;
            report(kFunctionCall, node, {}, false, [&] {
                return cat(" calls a function, which TensorRT reads only from ",
                           kTensorRtFunctions.text(), " on.");
            });
            return false;
        }
        const TensorRtSupport support =
            node.isStandard() ? supportOf(node.type(), version_) : TensorRtSupport::Unlisted;
        if (support == TensorRtSupport::Yes) {
            if (list_ > version_ && supportedSince(node.type()) == list_) {
                report(kNearestList, node, node.type(), false, [&] {
                    return cat(" is first listed for TensorRT ", list_.text(), ", so ",
                               version_.text(), " may lack it.");
                });
            }
            return true;
        }
        report(kNeedsPlugin, node, node.type(), isSimplifiedAway(shapes_, node),
               [&] { return whyNotParsed(node, support); });
        return false;
    }

    std::string whyNotParsed(Node node, TensorRtSupport support) const {
        if (!node.isStandard() || node.op().schema == nullptr)
            return cat(" is not a standard operator, so TensorRT ", version_.text(),
                       " may need a plugin for it.");
        const auto since = supportedSince(node.type());
        return cat(support == TensorRtSupport::No ? " is not supported by"
                                                  : " is not among the operators of",
                   " TensorRT ", list_.text(),
                   list_ == version_ ? "" : ", the nearest version with a list", ".",
                   since ? cat(" It is listed from ", since->text(), " on.") : "");
    }

    void checkRestrictions(Node node) {
        using enum TensorRtRestriction::Kind;
        for (const TensorRtRestriction& rule : restrictionsOf(node.type())) {
            if (!breaks(rule.kind == InputBelow ? largest_ : shapes_, node, rule)) continue;
            const bool isSimplified =
                rule.kind == ConstantInput && folds(shapes_, node.input(rule.index));
            report(kRestricted, node, rule.breach, isSimplified, [&] {
                return cat(" ", rule.breach, ". TensorRT ", kRestrictedTensorRt.text(),
                           " does not support that",
                           version_ == kRestrictedTensorRt
                               ? "."
                               : cat(". onnxscope assumes the same of ", version_.text(), "."));
            });
        }
    }

    Inspection& inspection_;
    TensorRtVersion version_;
    TensorRtVersion list_;
    const Shapes& shapes_;
    const Shapes& largest_;
};

}  // namespace

void checkTensorRtOperators(Inspection& inspection, TensorRtVersion version, const Shapes& shapes,
                            const Shapes& largest) {
    TensorRtParser(inspection, version, shapes, largest).check();
}

}  // namespace onnxscope
