#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "core/graph/graph.h"

namespace onnxscope {

class PassContext;

/// A value, or the node that makes it, where a name alone could mean several.
struct Address {
    std::string value;
    /// The function that it lies in, if any. Then for each subgraph, its holder's first output and
    /// the attribute.
    std::vector<std::string> scope;

    bool operator==(const Address&) const = default;
};

/// A name or other text as the user gave it, or the id of something in the pipeline's source.
using Argument = std::variant<std::string, NodeId, ValueId, Address>;

/// By flag, without its dashes. A switch has an empty list, and pairs lie side by side.
using Arguments = std::map<std::string, std::vector<Argument>, std::less<>>;

/// Empty if the flag is not given.
const std::vector<Argument>& argumentsOf(const Arguments& arguments, std::string_view flag);
/// These three are for arguments that can only be text, and throw Error for others.
const std::string& textOf(const Argument& argument);
/// The flag's last, or `fallback`.
std::string textOf(const Arguments& arguments, std::string_view flag,
                   const std::string& fallback = {});
std::vector<std::string> textsOf(const Arguments& arguments, std::string_view flag);

/// A flag of `convert`, and a control of the Convert dialog.
struct Parameter {
    enum class Kind : std::uint8_t {
        Switch,
        /// One text.
        Choice,
        /// One path each.
        File,
        Folder,
        /// Any number of texts.
        List,
        /// A list that may also take the nodes that are selected in the window.
        Nodes,
        /// KEY=VALUE, where only the value may have a "=" in it. This and the next have no control.
        KeyedPairs,
        /// NAME=VALUE, where only the name may.
        NamedPairs,
        /// Named pairs, with a field for each input of the model.
        PerInput,
        /// NAME=FILE.
        NamedFiles,
        /// Three words each time.
        Triples,
    };

    /// How many arguments belong together.
    std::size_t arity() const {
        return kind == Kind::Triples ? 3 : kind >= Kind::KeyedPairs ? 2 : 1;
    }
    bool takesPaths() const {
        return kind == Kind::File || kind == Kind::Folder || kind == Kind::NamedFiles;
    }

    const char* flag = "";
    Kind kind = Kind::Switch;
    /// How the help writes its argument: "NAME=N".
    const char* argument = "";
    /// Without one it has no flag of its own. It follows the option of that name, or is for steps.
    const char* help = "";
    /// In the dialog, with "&" before its shortcut. Without one it has no control.
    const char* label = "";
    /// It only adjusts its pass, and another flag must ask for that.
    bool isOption = false;
    /// Switches that have the same one exclude each other, and make one control with this label.
    const char* oneOf = "";
    /// What the control offers.
    std::vector<std::string> (*choices)(const Model&) = nullptr;
    /// What the control shows while nothing is chosen.
    std::string (*placeholder)(const Model&) = nullptr;
};

/// Where the dialog and the help list a pass.
enum class Section : std::uint8_t { Graph, Precision, Inputs, Tidying, Edits };

/// One way to change a model. Its defaults are the safe ones: the model must be unambiguous, its
/// nodes are sorted first, and the guard checks the result.
struct Pass {
    /// Shown while it runs: "Simplifying".
    const char* activity = "";
    Section section = Section::Graph;
    /// Within its section, the lower comes first.
    int rank = 0;
    std::vector<Parameter> parameters;
    /// It needs no sorted nodes, and works where names are missing or repeated.
    bool takesAnyGraph = false;
    /// Else a model before IR version 4, where every initializer is an input, is raised to 4 first.
    bool addsNoWeights = false;
    /// If an old export lists all its weights as inputs, they are taken off that list first.
    bool needsConstantWeights = false;
    /// It may show that a branch cannot run at the model's sizes, as one for another sample rate.
    /// That gets a note, where the guard would otherwise take it for damage.
    bool narrowsShapes = false;
    /// As one step of several it may leave the model broken, for a later step to mend.
    bool mayBreak = false;
    /// Refuses bad arguments before any pass has run. May be null.
    void (*validate)(const Graph& source, const Arguments&) = nullptr;
    /// Commits its edits to the context, or throws an Error.
    void (*run)(PassContext&, const Arguments&) = nullptr;
};

struct Step {
    const Pass* pass = nullptr;
    Arguments arguments;
};

/// A conversion, an edit and a finding's fix alike.
using Pipeline = std::vector<Step>;

}  // namespace onnxscope
