#pragma once

// What the rules share. Slow to compile: keep it inside core/check.

#include <functional>
#include <map>

#include "core/check/check.h"
#include "core/model/structure.h"

namespace onnxscope {

struct Rule {
    std::string_view name;
    Severity severity;
    std::string_view remedy;
};

/// One check of a model. It gathers what the rules find, and groups the repeats.
class Inspection {
public:
    /// Asked only while there is room for it.
    using Message = std::function<std::string()>;

    Inspection(const Graph& subject, const Job& task);

    /// Every scope but those for training, which no runtime looks at.
    std::vector<ScopeId> scopes() const;
    /// Places with the same rule and `kind` make one finding.
    void report(const Rule& rule, int scope, Selection selection, const Message& message,
                std::string_view kind = {});
    void report(const Rule& rule, Node node, const Message& message, std::string_view kind = {}) {
        report(rule, node.scope(), Selection::node(node.index()), message, kind);
    }
    void report(const Rule& rule, Value value, const Message& message, std::string_view kind = {}) {
        report(rule, value.scope(), Selection::value(value.index()), message, kind);
    }
    void reportOfModel(const Rule& rule, const std::string& message, std::string_view kind = {});
    /// The one that was last added to.
    Finding& latest() { return findings_[latest_]; }
    std::vector<Finding> takeFindings() { return std::move(findings_); }

    /// "Conv “conv1”", and where it is if that is not the main graph.
    std::string titleOf(Node node) const;
    /// " in “main/loop.body”", or empty.
    std::string placeOf(int scope) const;

    const Graph& graph;
    const Model& model;
    const Job& job;

private:
    /// False in a function that nothing calls.
    std::vector<bool> mayRun_;
    std::vector<Finding> findings_;
    std::map<std::tuple<std::string_view, Severity, std::string>, std::size_t> groups_;
    std::size_t latest_ = 0;
};

/// Order, cycles and names.
void checkGraphs(Inspection& inspection);
/// Returns whether the model imports any.
bool checkOpsetsExist(Inspection& inspection);
/// Versions, and what the onnx checker says.
void checkOperators(Inspection& inspection);
/// Attributes that take one of a few strings.
void checkChoices(Inspection& inspection, Node node);
void checkConsistency(Inspection& inspection, const Shapes& shapes);
/// `runs` starts with the one that binds nothing.
void checkShapes(Inspection& inspection, const std::vector<ShapesPtr>& runs);
void checkPositionTables(Inspection& inspection, const Shapes& largest);
void checkExport(Inspection& inspection, const Shapes& shapes);
void checkValues(Inspection& inspection, const Scans& scans);
void checkTensorRt(Inspection& inspection, const CheckOptions& options, const Shapes& shapes,
                   const Shapes& largest);
void checkTensorRtOperators(Inspection& inspection, TensorRtVersion version, const Shapes& shapes,
                            const Shapes& largest);

}  // namespace onnxscope
