#include <onnx/checker.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/check/inspection.h"

namespace onnxscope {
namespace {

constexpr Rule kNewerIr{"ir-version-newer", Severity::Warning,
                        "Use a runtime that supports it. Saving here keeps every unknown field."};
constexpr Rule kNoOpset{"opset-missing", Severity::Error, "Download, copy or export it again."};
constexpr Rule kNewerOpset{"opset-newer", Severity::Warning,
                           "Use a runtime that supports it, or export with an older opset."};
constexpr Rule kNotImported{"opset-not-imported", Severity::Warning,
                            "Add the domain to the model's opsets. The onnx checker requires it."};
constexpr Rule kUnknown{"operator-unknown", Severity::Error,
                        "Export with an opset that has it. An operator of your own needs a domain "
                        "of its own."};
constexpr Rule kNonstandard{"operator-nonstandard", Severity::Warning,
                            "Run the model where the operator is known, or export without it. The "
                            "onnx checker refuses it."};
constexpr Rule kCustom{"operator-custom", Severity::Note,
                       "Make sure that your runtime has it, or a plugin for it."};
constexpr Rule kInvalidNode{"node-invalid", Severity::Error,
                            "Fix the node, or export the model again. A changed opset number is a "
                            "common cause."};
constexpr Rule kChecker{"onnx-checker", Severity::Warning,
                        "Fix it for the tools that run the checker. A runtime may not mind."};

/// What the checker says against it, as one printable line, or nothing.
template <class Check>
std::optional<std::string> complaintOf(const Check& check) {
    constexpr std::size_t kMaxLength = 300;
    try {
        check();
        return std::nullopt;
    } catch (const std::exception& error) {
        std::string_view text = error.what();
        text = trim(text.substr(0, text.find("\n\n==>")));
        return cat(printable(text, kMaxLength), text.ends_with('.') ? "" : ".");
    }
}

bool holdsData(const onnx::AttributeProto& attribute) {
    return attribute.has_t() || attribute.has_g() || attribute.has_sparse_tensor() ||
           !attribute.tensors().empty() || !attribute.graphs().empty();
}

/// The checker would refuse tensors whose bytes are on disk, and each subgraph has its own turn.
onnx::NodeProto withoutData(const onnx::NodeProto& node) {
    onnx::NodeProto bare;
    bare.set_name(node.name());
    bare.set_op_type(node.op_type());
    bare.set_domain(node.domain());
    *bare.mutable_input() = node.input();
    *bare.mutable_output() = node.output();
    const auto emptyTensor = [](onnx::TensorProto& tensor) {
        tensor.set_data_type(onnx::TensorProto::FLOAT);
        tensor.add_dims(0);
    };
    for (const auto& attribute : node.attribute()) {
        onnx::AttributeProto& copy = *bare.add_attribute();
        if (!holdsData(attribute)) {
            copy = attribute;
            continue;
        }
        copy.set_name(attribute.name());
        if (attribute.has_type()) copy.set_type(attribute.type());
        if (attribute.has_t()) emptyTensor(*copy.mutable_t());
        if (!attribute.tensors().empty()) emptyTensor(*copy.add_tensors());
        if (attribute.has_g()) copy.mutable_g()->set_name("body");
        if (!attribute.graphs().empty()) copy.add_graphs()->set_name("body");
        if (attribute.has_sparse_tensor()) {
            copy.mutable_sparse_tensor()->add_dims(1);
            emptyTensor(*copy.mutable_sparse_tensor()->mutable_values());
        }
    }
    return bare;
}

class OperatorChecker {
public:
    explicit OperatorChecker(Inspection& inspection)
        : inspection_(inspection), proto_(*inspection.model.proto) {
        context_.set_ir_version(
            static_cast<int>(std::clamp<std::int64_t>(proto_.ir_version(), 0, onnx::IR_VERSION)));
    }

    void check() {
        const bool hasKnownVersions = checkVersions();
        if (hasKnownVersions) checkWhole();
        const Graph& graph = inspection_.graph;
        NodeMeter meter(inspection_.job, "Checking", graph.nodeCount());
        for (const ScopeId scope : inspection_.scopes()) {
            context_.set_opset_imports(graph.opsets(scope));
            context_.set_is_main_graph(scope == kMainGraph);
            checkDeclarations(scope);
            for (const Node node : graph.nodes(scope)) {
                meter.advance();
                checkNode(node);
            }
        }
    }

private:
    bool checkVersions() {
        constexpr std::int64_t kNewestKnown = onnx::IR_VERSION;
        if (proto_.ir_version() > kNewestKnown) {
            inspection_.reportOfModel(
                kNewerIr,
                cat("IR version ", proto_.ir_version(), " is newer than ", kNewestKnown,
                    ", the newest that onnxscope knows. Older runtimes refuse the model."));
        }
        lacksOpsets_ = !checkOpsetsExist(inspection_);
        for (const auto& opset : proto_.opset_import()) {
            const int newest = newestOpset(opset.domain());
            if (newest == 0 || opset.version() <= newest) continue;
            inspection_.reportOfModel(
                kNewerOpset,
                cat("Opset ", opset.version(), " of ",
                    quote(opset.domain().empty() ? "ai.onnx" : opset.domain()), " is newer than ",
                    newest,
                    ", the newest that onnxscope knows. Its nodes are "
                    "not checked."),
                opset.domain());
        }
        return proto_.ir_version() <= kNewestKnown && !lacksOpsets_;
    }

    /// The model's own fields and its functions' signatures and calls, on a copy without the rest.
    void checkWhole() {
        onnx::ModelProto bare;
        if (proto_.has_ir_version()) bare.set_ir_version(proto_.ir_version());
        *bare.mutable_opset_import() = proto_.opset_import();
        *bare.mutable_metadata_props() = proto_.metadata_props();
        bare.mutable_graph()->set_name("main");
        for (const auto& function : proto_.functions()) {
            onnx::FunctionProto& copy = *bare.add_functions();
            copy.set_name(function.name());
            copy.set_overload(function.overload());
            if (function.has_domain()) copy.set_domain(function.domain());
            *copy.mutable_input() = function.input();
            *copy.mutable_output() = function.output();
            *copy.mutable_attribute() = function.attribute();
            *copy.mutable_opset_import() = function.opset_import();
        }
        runChecker(0, {}, [&] { onnx::checker::check_model(bare); });
        runChecker(0, {}, [&] { onnx::checker::check_function_call_cycles(proto_); });
    }

    void checkDeclarations(ScopeId scope) {
        const onnx::GraphProto* graph = inspection_.graph.scope(scope).graph;
        for (const int index : inspection_.graph.scope(scope).tensors) {
            const Tensor& tensor = inspection_.model.tensors[index];
            if (tensor.payload.storage != Storage::Memory || tensor.fault != TensorFault::None ||
                tensor.isList)
                continue;
            runChecker(scope, Selection::tensor(index),
                       [&] { onnx::checker::check_tensor(*tensor.proto, context_); });
        }
        if (graph == nullptr) return;
        if (graph->name().empty()) complain(scope, {}, "A graph has no name.");
        for (const auto* list : {&graph->input(), &graph->output()}) {
            for (const auto& info : *list) {
                const auto complaint =
                    complaintOf([&] { onnx::checker::check_value_info(info, context_); });
                if (complaint)
                    complain(scope, {}, cat(quote(info.name()), ": ", *complaint), *complaint);
            }
        }
        for (const ValueRecord& value : inspection_.graph.topology(scope).values) {
            if (proto_.ir_version() < 4 && value.tensor != kNone && !value.isConstant &&
                !value.isInput) {
                complain(scope, Selection::tensor(value.tensor),
                         "Before IR version 4, every initializer must be listed as an input.");
            }
        }
    }

    void checkNode(Node checked) {
        const onnx::NodeProto& node = checked.proto();
        const Operator& op = checked.op();
        const auto report = [&](const Rule& rule, const std::string& rest) {
            inspection_.report(
                rule, checked, [&] { return cat(inspection_.titleOf(checked), rest); },
                node.op_type());
        };
        if (lacksOpsets_) return;
        if (op.version == 0)
            return report(kNotImported, cat(" is in the domain ", quote(node.domain()),
                                            ", which the model does not import."));
        if (op.function != kNone) return;
        const int newest = newestOpset(node.domain());
        if (newest == 0 || op.version <= newest) checkChoices(inspection_, checked);
        if (newest == 0 && op.runtimeSchema != nullptr) {
            report(kCustom, " is one of ONNX Runtime's own operators.");
            // A later release may have given it more.
            constexpr Rule kMisfit{kInvalidNode.name, Severity::Warning,
                                   "Use the release that the model was made for."};
            if (const auto complaint = complaintOf([&] { op.runtimeSchema->Verify(node); }))
                report(kMisfit, cat(" does not fit its definition in ", kDescribedRuntime, ". ",
                                    *complaint));
            return;
        }
        if (newest == 0)
            return report(kCustom, cat(" is in the domain ", quote(node.domain()),
                                       ", so it is not checked."));
        if (op.version > newest) return;
        if (op.schema == nullptr) {
            if (op.runtimeSchema != nullptr)
                return report(kNonstandard, cat(" is not in opset ", op.version,
                                                ". ONNX Runtime has it anyway."));
            if (node.op_type().ends_with("TRT") || checked.attribute("plugin_version") != nullptr)
                return report(kNonstandard, " is a TensorRT plugin.");
            return report(kUnknown, cat(" is not an operator of opset ", op.version, ".",
                                        laterOpsetOf(node, op.version)));
        }
        if (op.schema->Deprecated() && node.op_type() == "GroupNormalization")
            return report(kNonstandard,
                          " is withdrawn from opsets 18 to 20. ONNX Runtime has it anyway.");
        const auto complaint = complaintOf([&] {
            if (std::ranges::none_of(node.attribute(), holdsData) && node.domain() != "ai.onnx")
                return onnx::checker::check_node(node, context_, names_);
            onnx::NodeProto bare = withoutData(node);
            if (isStandardDomain(bare.domain())) bare.clear_domain();
            onnx::checker::check_node(bare, context_, names_);
        });
        if (complaint) report(kInvalidNode, cat(" does not fit its definition. ", *complaint));
    }

    static std::string laterOpsetOf(const onnx::NodeProto& node, int version) {
        for (int later = version + 1; later <= newestOpset(node.domain()); ++later) {
            if (findSchema(node.domain(), node.op_type(), later) != nullptr)
                return cat(" It came with opset ", later, ".");
        }
        return {};
    }

    template <class Check>
    void runChecker(int scope, Selection selection, const Check& check) {
        if (const auto complaint = complaintOf(check))
            complain(scope, selection, *complaint,
                     selection == Selection() ? *complaint : "tensor");
    }

    void complain(int scope, Selection selection, const std::string& text,
                  std::string_view kind = {}) {
        inspection_.report(
            kChecker, scope, selection,
            [&] {
                return cat("The onnx checker refuses the model", scope == 0 ? "" : " for what is",
                           inspection_.placeOf(scope), ". ", text);
            },
            kind.empty() ? text : kind);
    }

    Inspection& inspection_;
    const onnx::ModelProto& proto_;
    onnx::checker::CheckerContext context_;
    onnx::checker::LexicalScopeContext names_;
    bool lacksOpsets_ = false;
};

}  // namespace

bool checkOpsetsExist(Inspection& inspection) {
    const onnx::ModelProto& proto = *inspection.model.proto;
    if (proto.ir_version() < 3 || !proto.opset_import().empty()) return true;
    inspection.reportOfModel(kNoOpset,
                             "The model imports no operator set. That list comes last in a file, "
                             "so this one may be cut short.");
    return false;
}

void checkOperators(Inspection& inspection) {
    OperatorChecker(inspection).check();
}

}  // namespace onnxscope
