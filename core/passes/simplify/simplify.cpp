#include <algorithm>

#include "core/passes/declarations.h"
#include "core/passes/simplify/rule_list.h"
#include "core/passes/simplify/worklist.h"

namespace onnxscope {

namespace {

std::vector<std::string> ruleNames(const Model&) {
    std::vector<std::string> names;
    for (RuleSummary& rule : listRules()) names.push_back(std::move(rule.name));
    return names;
}

std::optional<std::mt19937> shufflerOf(const Arguments& arguments) {
    const std::vector<std::string> given = textsOf(arguments, "shuffle-rules");
    if (given.empty()) return std::nullopt;
    if (const auto seed = parseDigits(given[0])) return std::mt19937(*seed);
    throw Error(ErrorKind::BadOption,
                cat("--shuffle-rules: ", quote(given[0]), " is not a whole number."),
                "Give it a seed, such as 1.");
}

void validateRules(const Graph& source, const Arguments& arguments) {
    const std::vector<std::string> names = ruleNames(source.model());
    for (const std::string& name : textsOf(arguments, "skip-rule")) {
        if (std::ranges::count(names, name) == 0)
            throw Error(ErrorKind::BadOption, cat("There is no rule ", quote(name), "."),
                        "Check its spelling.")
                .withCommandHint("“onnxscope convert --list-rules” lists the rules.");
    }
    shufflerOf(arguments);
}

void simplify(PassContext& context, const Arguments& arguments) {
    using namespace simplifying;
    const GraphPtr source = context.graph();
    const std::vector<std::string> skipped = textsOf(arguments, "skip-rule");
    std::optional<std::mt19937> shuffler = shufflerOf(arguments);
    ConstantFolder folder;
    bool hasWrongDeclaration = false;
    // The worklist follows changes within a scope. Another round brings what they mean for the
    // shapes in other scopes, and the last one shows that nothing is left.
    for (bool isChanged = true; isChanged;) {
        std::vector<simplifying::Rule> rules = makeRules();
        std::erase_if(rules,
                      [&](const auto& rule) { return std::ranges::count(skipped, rule.name) > 0; });
        if (shuffler) std::ranges::shuffle(rules, *shuffler);
        folder.beginRound();
        Rewriter rewriter(context.graph(), folder, context.job);
        hasWrongDeclaration =
            std::ranges::count(rewriter.shapes.problems, ShapeProblem::Kind::DeclaredShape,
                               &ShapeProblem::kind) > 0;
        isChanged = false;
        for (std::size_t i = 0; const std::size_t count : applyRules(rewriter, rules, shuffler)) {
            if (count > 0) context.countRule(rules[i].name, count);
            isChanged = isChanged || count > 0;
            ++i;
        }
        if (isChanged) context.commit(rewriter.editor);
    }
    // With a branch gone, the onnx checker may see what it could not before.
    if (context.graph() != source && hasWrongDeclaration &&
        redeclare(context, Redeclare::Contradicted))
        context.note("Corrected declared shapes that were wrong.");

    for (std::string& note : folder.notes()) context.note(std::move(note));
    const std::size_t weightInputs =
        context.model().proto->graph().input_size() - inputsOf(context.model()).size();
    if (weightInputs > 0)
        context.note(cat("Not treated as constants, since they can be overridden at run time: ",
                         countOf(weightInputs, "initializer"),
                         " listed as inputs. Remove them from the inputs to simplify further."));
    if (context.graph() == source) context.note("There was nothing to simplify.");
}

}  // namespace

Pass simplifyPass() {
    return {
        .activity = "Simplifying",
        .parameters = {{.flag = "simplify",
                        .help = "Fold constants, remove no-ops and duplicates, and fold BatchNorm",
                        .label = "&Simplify"},
                       {.flag = "skip-rule",
                        .kind = Parameter::Kind::List,
                        .argument = "NAME",
                        .help = "Simplify without this rule",
                        .label = "Skip rules",
                        .isOption = true,
                        .choices = ruleNames,
                        .placeholder = [](const Model&) { return std::string("None"); }},
                       {.flag = "shuffle-rules",
                        .kind = Parameter::Kind::Choice,
                        .argument = "SEED",
                        .help = "Try rules and nodes in a random order, to test them",
                        .isOption = true}},
        .narrowsShapes = true,
        .validate = validateRules,
        .run = simplify};
}

}  // namespace onnxscope
