#include "core/passes/precision/half_plan.h"

#include <set>

#include "core/ops/formals.h"

namespace onnxscope {

namespace {

std::string countsText(const std::map<std::string, int>& counts) {
    constexpr std::size_t kMaxListed = 12;
    constexpr std::size_t kMaxNameLength = 60;
    std::vector<std::string> parts;
    for (const auto& [name, count] : counts) {
        if (parts.size() == kMaxListed) return join(parts, ", ") + " and more";
        parts.push_back(cat(formatCount(count), " ", printable(name, kMaxNameLength)));
    }
    return join(parts, ", ");
}

struct WeightBytes {
    std::uint64_t all = 0;
    std::uint64_t quantized = 0;
    /// Those that have the wanted type.
    std::uint64_t half = 0;
};

WeightBytes weightBytesOf(const Model& model, ElementType type) {
    WeightBytes bytes;
    for (const Tensor& tensor : model.tensors) {
        bytes.all += tensor.bytes;
        const bool isQuantized = tensor.type.bits() <= 8 && !tensor.type.isString() &&
                                 tensor.type.code != ElementType::kBool;
        bytes.quantized += isQuantized ? tensor.bytes : 0;
        bytes.half += tensor.type.code == type.code ? tensor.bytes : 0;
    }
    return bytes;
}

class Planner {
public:
    Planner(const Shapes& shapes, const HalfFlow& flow, const HalfOptions& options)
        : shapes_(shapes), graph_(*shapes.graph), flow_(flow), options_(options) {}

    HalfPlan plan(const Job& job) {
        NodeMeter meter(job, "Planning", 2 * graph_.nodeCount());
        const auto forEachNode = [&](void (Planner::*step)(Node)) {
            for (const ScopeId scope : graph_.scopes()) {
                for (const Node node : graph_.nodes(scope)) {
                    meter.advance();
                    if (!node.is("Constant")) (this->*step)(node);
                }
            }
        };
        for (const ScopeId scope : graph_.scopes()) planEnds(scope);
        forEachNode(&Planner::findHalfParameters);
        spreadWorth();
        forEachNode(&Planner::planNode);
        for (const ScopeId scope : graph_.scopes()) planWeights(scope);
        // Quantization turns small errors into whole steps, which is not worth a few bytes.
        if (weights_.quantized > weights_.all / 2 && savedBytes_ < weights_.all / 50 &&
            !options_.convertsEnds) {
            plan_ = {};
            savedBytes_ = 0;
        }
        addNotes();
        return std::move(plan_);
    }

private:
    /// The schema's type parameters that become half in a node.
    using Parameters = std::vector<std::string_view>;

    bool isFloat(Value value) const { return shapes_.of(value).type.code == ElementType::kFloat32; }
    static bool isFedWeight(Value value) {
        return value.origin().isInput() && value.origin().tensor() != kNone;
    }

    void planEnds(ScopeId scope) {
        for (const Value value : graph_.values(scope)) {
            if (!isFloat(value) || value.origin() != value) continue;
            const bool isEnd = scope == kMainGraph && options_.convertsEnds &&
                               value.tensor() == kNone && (value.isInput() || value.isOutput());
            if (isEnd && (flow_.needs.get(value) >= Need::Exact ||
                          flow_.magnitudes.of(value).isOutOfRange)) {
                keptEnds_.emplace_back(value.name());
            } else if (isEnd) {
                plan_.isHalfEnd[value] = plan_.changesAnything = true;
            }
            plan_.ofValue[value] =
                value.isInput() && plan_.isHalfEnd.get(value) ? Width::Half : Width::Full;
            if (value.isOutput()) wish(value, Width::Full);
        }
    }

    bool stays(Node node) {
        // ONNX Runtime 1.26 crashes when it fuses a half Transpose into a MatMul with a weight.
        const Node user = node.output().soleUser();
        if (node.is("Transpose") && user.is("MatMul") && user.input(0) == node.output() &&
            user.input(1).isConstant() && options_.type.code == ElementType::kFloat16)
            return true;
        bool hasFedWeight = false;
        for (const Value input : node.inputs()) {
            if (!isFloat(input) || !isFedWeight(input)) continue;
            fed_.insert(input.origin());
            hasFedWeight = true;
        }
        return hasFedWeight || flow_.staysFloat32.get(node) || options_.isKept.get(node);
    }

    Parameters parametersOf(Node node, const onnx::OpSchema& schema) {
        if (!node.subgraphs().empty() || schema.outputs().empty() ||
            (schema.inputs().empty() && node.inputCount() > 0) || node.has(Trait::FixedType))
            return {};
        const auto isOpaque = [this](Value value) {
            return value && shapes_.of(value).type.code == 0;
        };
        if (std::ranges::any_of(node.outputs(), isOpaque) ||
            std::ranges::any_of(node.inputs(), isOpaque))
            return {};
        Parameters parameters;
        for (int i = 0; i < node.inputCount(); ++i) {
            // Coordinates and scales decide sizes.
            if (!isFloat(node.input(i)) || (i > 0 && (node.is("Resize") || node.is("Upsample"))))
                continue;
            const Formal& formal = formalAt(schema.inputs(), i);
            if (allowsHalf(formal)) {
                parameters.push_back(formal.GetTypeStr());
            } else if (i == 0) {
                ++unsupported_[std::string(node.type())];
                return {};
            }
        }
        if ((node.is("Cast") || node.is("ConstantOfShape")) && isFloat(node.output()) &&
            allowsHalf(schema.outputs()[0]))
            parameters.push_back(schema.outputs()[0].GetTypeStr());
        // Without a past, the cache has the type of the keys.
        for (const Cache& cache : node.facts().caches) {
            if (!parameters.empty() && !node.input(cache.past) && node.output(cache.present))
                parameters.push_back(formalAt(schema.outputs(), cache.present).GetTypeStr());
        }
        return parameters;
    }

    bool allowsHalf(const Formal& formal) {
        const auto [known, isNew] = allowsHalf_.try_emplace(&formal);
        if (isNew) known->second = allowsType(formal, options_.type.code);
        return known->second;
    }

    void findHalfParameters(Node node) {
        const onnx::OpSchema* schema = node.op().definition();
        if (schema == nullptr || node.facts().isClassical() || stays(node)) return;
        if ((parameters_[node] = parametersOf(node, *schema)).empty()) return;
        const auto isGain = [this](Value value) {
            return plan_.isHalfEnd.get(value.origin()) ||
                   (isFloat(value) && value.isConstant() && shapes_.of(value).elementCount() > 1);
        };
        if (isLayer(node) || std::ranges::any_of(node.inputs(), isGain) ||
            std::ranges::any_of(node.outputs(), isGain))
            worthy_.push_back(node);
    }

    /// A few cheap nodes between two Casts would lose digits and gain nothing. So only those become
    /// half that are connected to a layer, a weight or a half end.
    void spreadWorth() {
        while (!worthy_.empty()) {
            const Node node = worthy_.back();
            worthy_.pop_back();
            if (!node || parameters_.get(node).empty() || std::exchange(isHalf_[node], true))
                continue;
            for (const Value input : node.inputs()) {
                if (isFloat(input)) worthy_.push_back(input.origin().producer());
            }
            for (const Value output : node.outputs()) {
                for (const auto& [user, position] :
                     flow_.data.usesOf(isFloat(output) ? output : Value()))
                    worthy_.push_back(user);
            }
        }
    }

    void planNode(Node node) {
        const bool isHalf = isHalf_.get(node);
        const auto isHalfAt = [&](const std::vector<Formal>& (onnx::OpSchema::*formals)() const,
                                  int position) {
            return isHalf &&
                   std::ranges::count(
                       parameters_.get(node),
                       formalAt((node.op().definition()->*formals)(), position).GetTypeStr()) > 0;
        };
        // These take whichever there is, so nothing is converted for their sake.
        const bool takesAny = !parameters_.get(node).empty() &&
                              (node.is("Shape") || node.is("Size") || (node.is("Cast") && isHalf));
        bool hasFloats = false;
        for (int i = 0; i < node.inputCount(); ++i) {
            const Value value = node.input(i);
            const Width width = !isFloat(value) || takesAny            ? Width::Any
                                : isHalfAt(&onnx::OpSchema::inputs, i) ? Width::Half
                                                                       : Width::Full;
            if (isFloat(value)) wish(value, width);
            plan_.ofInputs[node].push_back(width);
            hasFloats = hasFloats || width != Width::Any;
        }
        for (int i = 0; i < node.outputCount(); ++i) {
            if (isFloat(node.output(i)) && isHalfAt(&onnx::OpSchema::outputs, i))
                plan_.ofValue[node.output(i)] = Width::Half;
        }
        if (isHalf) plan_.halfNodes.push_back(node);
        if (hasFloats && !isHalf) ++kept_[std::string(node.type())];
        keepsUnknown_ |= hasFloats && node.op().definition() == nullptr;
        plan_.changesAnything = plan_.changesAnything || isHalf;
    }

    void wish(Value value, Width width) {
        Width& widest = wishes_[value.origin()];
        widest = std::max(widest, width);
    }

    /// A weight becomes half unless some node needs all its digits.
    void planWeights(ScopeId scope) {
        for (const Value value : graph_.values(scope)) {
            const int tensor = value.tensor() == kNone ? kNone : value.constant();
            if (tensor == kNone || wishes_.get(value) != Width::Half ||
                graph_.model().tensors[tensor].isList)
                continue;
            plan_.ofValue[value] = Width::Half;
            ++converted_;
            savedBytes_ += graph_.model().tensors[tensor].bytes / 2;
            if (options_.type.code == ElementType::kFloat16)
                vanished_ += flow_.magnitudes.scans[tensor]->statistics.halfUnderflows;
        }
    }

    /// A sentence, or empty if the gain is what one expects.
    std::string littleGainText() const {
        const auto [all, quantized, half] = weights_;
        if (savedBytes_ > all / 4) return {};
        return cat(
            savedBytes_ == 0 ? " The file will be no smaller"
                             : cat(" Little is gained: the file gets only ",
                                   formatBytes(savedBytes_), " smaller, of ", formatBytes(all)),
            quantized > all / 2 ? ", since most weights are quantized"
            : half > all / 2    ? cat(", since most weights are ", options_.type.name(), " already")
                                : "",
            plan_.changesAnything ? ", and the new Casts may slow the model." : ".");
    }

    void addNotes() {
        const std::string type = options_.type.name();
        std::vector<std::string>& notes = plan_.notes;
        if (!fed_.empty())
            notes.push_back(
                cat("First remove the initializers from the inputs (--remove-initializer-inputs): ",
                    countOf(fed_.size(), "weight"),
                    " can be fed, so they and their nodes stay float32."));
        notes.push_back(cat(plan_.changesAnything ? cat("Converted ", countOf(converted_, "weight"))
                                                  : "Nothing was converted",
                            " to ", type, ".", littleGainText()));
        if (!unsupported_.empty())
            notes.push_back(cat("The model's opset has no ", type, " for ",
                                countsText(unsupported_), ".",
                                options_.type.code == ElementType::kBfloat16
                                    ? " Opset 22 has it for most operators."
                                    : ""));
        if (!plan_.changesAnything) return;
        for (const auto& [labels, size] : {std::pair(&flow_.magnitudes.huge, "large"),
                                           std::pair(&flow_.magnitudes.tiny, "small")}) {
            if (!labels->empty())
                notes.push_back(
                    cat("Too ", size, " for ", type,
                        ", and kept in float32 with any nodes that depend on their magnitude: ",
                        quoteSome(*labels), "."));
        }
        if (vanished_ > 0)
            notes.push_back(cat(countOf(vanished_, "value"),
                                " below 3e-8, in weights that also have larger ones, will be 0."));
        if (!kept_.empty())
            notes.push_back(cat("Nodes that stay float32: ", countsText(kept_), "."));
        if (keepsUnknown_) notes.back() += " Operators that are not known are not converted.";
        if (!keptEnds_.empty())
            notes.push_back(cat(
                "Inputs and outputs that stay float32, since they need its precision or range: ",
                quoteSome(keptEnds_), "."));
    }

    const Shapes& shapes_;
    const Graph& graph_;
    const HalfFlow& flow_;
    const HalfOptions& options_;
    WeightBytes weights_ = weightBytesOf(graph_.model(), options_.type);
    HalfPlan plan_;
    NodeMap<Parameters> parameters_;
    std::map<const Formal*, bool> allowsHalf_;
    std::vector<Node> worthy_;
    NodeMap<bool> isHalf_;
    /// The widest that any reader wants each value.
    ValueMap<Width> wishes_;
    std::map<std::string, int> kept_;
    std::map<std::string, int> unsupported_;
    std::vector<std::string> keptEnds_;
    std::set<ValueId> fed_;
    bool keepsUnknown_ = false;
    std::uint64_t converted_ = 0;
    std::uint64_t savedBytes_ = 0;
    std::uint64_t vanished_ = 0;
};

}  // namespace

HalfPlan planHalf(const Shapes& shapes, const HalfFlow& flow, const HalfOptions& options,
                  const Job& job) {
    return Planner(shapes, flow, options).plan(job);
}

}  // namespace onnxscope
