#include <QApplication>

#include "app/application.h"
#include "app/json_output.h"
#include "app/options.h"
#include "core/base/text.h"
#include "core/shapes/footprint.h"
#include "core/view/grouping/first_view.h"
#include "core/view/layout/navigation.h"
#include "core/view/layout/scene.h"
#include "ui/graph/card_fonts.h"
#include "ui/graph/graph_picture.h"
#include "ui/widgets/picture_file.h"

namespace onnxscope::cli {
namespace {

struct RenderArguments {
    ModelArguments source;
    Path target;
    DisplayOptions display;
    bool showsEveryNode = false;
    Measure measure = Measure::None;
    std::string expand = "auto";
    std::string body;
    std::string theme = "light";
    InputSizes inputSizes;
    double scale = 2;
};

int scopeNamed(const Model& model, const std::string& name) {
    std::vector<std::string> labels;
    for (const Scope& scope : model.scopes)
        labels.push_back(scope.function != nullptr ? std::string(scope.name) : scope.label);
    const auto found = std::ranges::find(labels, name);
    if (found != labels.end()) return static_cast<int>(found - labels.begin());
    throw Error(ErrorKind::BadOption,
                cat("--body: the model has no subgraph or function ", quote(name), "."),
                cat("It has ", quoteSome(labels), "."));
}

std::vector<bool> groupsToOpen(const ScopeGraph& graph, const std::string& which) {
    return which == "auto" ? groupsToOpenFirst(graph)
                           : std::vector<bool>(graph.hierarchy.groups.size(), which == "all");
}

const char* kindOf(const Scene& scene, const Card& card) {
    if (card.value != kNone) return card.kind == CardKind::Output ? "output" : "input";
    if (card.group == kNone) return "node";
    const Group& group = scene.graph->hierarchy.groups[card.group];
    return group.kind == GroupKind::Stack ? "stack"
           : group.motif != Motif::None   ? "pattern"
                                          : "group";
}

/// Either the frames of the open groups, or all the rest. Stubs only repeat a value.
Json cardsJson(const Scene& scene, bool frames) {
    Json cards = Json::array();
    for (const Card& card : scene.cards) {
        if (card.kind == CardKind::Stub || (card.kind == CardKind::Frame) != frames) continue;
        std::vector<std::string> facts;
        for (const CardRow& row : scene.rowsOf(card))
            facts.emplace_back(trim(cat(row.label, " ", row.text)));
        if (const std::string share = scene.shareOf(card); !share.empty())
            facts.push_back(share + " of the weights");
        cards.push_back({{"title", trim(cat(card.title, " ", card.caption))},
                         {"summary", join(facts, " · ")},
                         {"kind", kindOf(scene, card)},
                         {"node_count", card.group != kNone
                                            ? scene.graph->hierarchy.groups[card.group].drawnCount
                                        : card.node != kNone ? 1
                                                             : 0},
                         {"weight_bytes", card.weightBytes}});
    }
    return cards;
}

int runRender(const RenderArguments& arguments) {
    const ModelArguments& source = arguments.source;
    ui::requirePictureTarget(arguments.target);
    Scene scene;
    std::vector<std::string> notes;
    {
        const TerminalJob terminal;
        const Job job = terminal.job().silent();
        const ModelPtr model = loadSource(source, job);
        const GraphPtr whole = buildGraph(model, job);
        // "Every node" and "everything open" mean those of the main graph.
        const bool showsEveryNode = arguments.showsEveryNode || !arguments.display.groups;
        const bool isFirstView = arguments.expand == "auto" && !showsEveryNode;
        const ScopeId scope = !arguments.body.empty() ? ScopeId(scopeNamed(*model, arguments.body))
                              : isFirstView           ? firstScope(*whole)
                                                      : kMainGraph;
        if (arguments.body.empty() && scope != kMainGraph)
            notes.push_back(cat("Nearly everything is inside ", quote(model->scopes[scope].label),
                                ", so that is drawn. For the main graph, give --body main."));
        const auto graph = std::make_shared<const ScopeGraph>(
            whole, scope, job, showsEveryNode ? Outline::AsInFile : Outline::Structure);
        requireKnownSymbols(*model, arguments.inputSizes);
        const ShapesPtr formulas = inferShapes(graph->whole, ShapeSource::Declarations, {}, job);
        ShapesPtr shapes =
            shapesAt(formulas, bindingAt(arguments.inputSizes, &SizeRange::opt), job);
        if (arguments.measure > Measure::Weights) shapes = withFootprint(*shapes, formulas, job);
        const auto application = startApplication(true, arguments.theme);
        scene = buildScene(graph,
                           {arguments.display, groupsToOpen(*graph, arguments.expand), {}, shapes},
                           ui::cardFonts().textWidth, job);
        ui::Look look;
        if (arguments.measure != Measure::None) {
            const auto overlay =
                std::make_shared<const Overlay>(scene, shapes.get(), arguments.measure);
            if (overlay->hasAmounts()) look.overlay = overlay;
            if (!overlay->hasAmounts())
                notes.push_back(cat("There are no ", overlay->name, " to colour by."));
            if (!overlay->sizes.empty()) notes.push_back(cat("Costs are at ", overlay->sizes, "."));
        }
        if (const std::string note =
                ui::writeGraphPicture(scene, look, arguments.target, arguments.scale, job);
            !note.empty())
            notes.push_back(note);
    }
    if (source.json) {
        printJson({{"path", toUtf8(arguments.target)},
                   {"node_count", scene.graph->index.nodeCount},
                   {"folded_group_count", scene.foldedGroupCount},
                   {"hidden_node_count", scene.hiddenCount},
                   {"cards", cardsJson(scene, false)},
                   {"frames", cardsJson(scene, true)},
                   {"notes", notes}});
        return kExitDone;
    }
    for (const std::string& note : notes) printMessage("note: " + note);
    printResult(
        cat("Wrote ", printable(toUtf8(arguments.target)), ": ", coverageText(scene), ".\n"));
    return kExitDone;
}

void addRenderOptions(CLI::App& command, RenderArguments& arguments) {
    DisplayOptions& display = arguments.display;
    addText(command, "-o,--output", "FILE", "The picture to write: .png, .svg or .pdf",
            [&arguments](const std::string& path) { arguments.target = path; })
        ->required();
    command
        .add_option("--expand", arguments.expand,
                    "Which groups to open (default: auto, as in the window)")
        ->type_name("auto|all|none")
        ->check(CLI::IsMember({"auto", "all", "none"}).description(""));
    command.add_option("--body", arguments.body, "Draw this function or subgraph")
        ->type_name("NAME");
    command.add_flag("--every-node", arguments.showsEveryNode,
                     "Draw the graph as it is in the file, with nothing hidden");
    command.add_flag_callback(
        "--no-modules", [&display] { display.groups = false; }, "Draw every node and no group");
    command.add_flag_callback(
        "--no-weights", [&display] { display.weights = false; }, "Leave the weights off the cards");
    command.add_flag("--attributes", display.attributes, "Show attributes on the cards");
    command.add_flag("--names", display.names, "Show the nodes' names");
    command.add_flag("--horizontal", display.horizontal, "Flow from left to right");
    const auto addMeasure = [&](const char* name, Measure measure, const char* help) {
        return command.add_flag_callback(
            name, [&arguments, measure] { arguments.measure = measure; }, help);
    };
    auto* weights = addMeasure("--by-weight", Measure::Weights,
                               "Colour the cards by the size of their weights");
    auto* activations =
        addMeasure("--by-activations", Measure::Activations, "Colour the cards by activation size")
            ->excludes(weights);
    addMeasure("--by-multiply-adds", Measure::MultiplyAdds, "Colour the cards by multiply-adds")
        ->excludes(weights, activations);
    addInputSizesOption(command, arguments.inputSizes);
    const auto isScale = [](const std::string& text) {
        const double scale = std::strtod(text.c_str(), nullptr);
        return scale >= 0.05 && scale <= 8 ? "" : "use a number from 0.05 to 8";
    };
    command.add_option("--scale", arguments.scale, "The magnification of a PNG (default: 2)")
        ->type_name("X")
        ->check(isScale);
    addThemeOption(command, arguments.theme, "Colours (default: light)");
}

Action defineRender(CLI::App& command) {
    const auto arguments = std::make_shared<RenderArguments>();
    addModelOptions(command, arguments->source);
    addRenderOptions(command, *arguments);
    return [arguments] { return runRender(*arguments); };
}

const Registration kRenderCommand({110, "render", "Draw the graph into a picture", defineRender});

}  // namespace
}  // namespace onnxscope::cli
