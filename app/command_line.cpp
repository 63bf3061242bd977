#include "app/command_line.h"

#include "app/options.h"
#include "app/usage_errors.h"
#include "core/base/text.h"

namespace onnxscope::cli {
namespace {

std::vector<Subcommand>& subcommands() {
    static std::vector<Subcommand> all;
    return all;
}

/// Otherwise it would be taken for a model to open in the window.
void refuseMistypedSubcommand(CLI::App& app, const std::string& word) {
    if (word.find_first_of("./") != std::string::npos || word.starts_with('-') || statusOf(word)) {
        return;
    }
    Words names;
    for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
    const auto distance = [&](const std::string& name) {
        return editDistance(asciiLower(word), name);
    };
    const std::string nearest = std::ranges::min(names, {}, distance);
    if (nearest == word) return;
    throw Error(ErrorKind::BadOption, cat(quote(word), " is neither a subcommand nor a file."),
                distance(nearest) <= 2 ? cat("Did you mean “", nearest, "”?")
                                       : cat("The subcommands are ", join(names, ", "), "."));
}

}  // namespace

Registration::Registration(const Subcommand& subcommand) {
    subcommands().push_back(subcommand);
}

int runCommandLine(int argc, char** argv) {
    CLI::App app(
        "Inspects ONNX models of any size, checks and converts them, and splits or merges their "
        "weights.\n"
        "Without a subcommand it opens the window.",
        "onnxscope");
    app.set_version_flag("--version", "onnxscope " ONNXSCOPE_VERSION);
    app.require_subcommand(0, 1);

    std::ranges::sort(subcommands(), {}, &Subcommand::position);
    std::map<const CLI::App*, Action> actions;
    for (const Subcommand& subcommand : subcommands()) {
        CLI::App* command = app.add_subcommand(subcommand.name, subcommand.help);
        actions[command] = subcommand.define(*command);
    }
    const Action openWindow = defineWindow(app);

    if (argc > 1) refuseMistypedSubcommand(app, argv[1]);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        const auto chosen = app.get_subcommands();
        throw usageError(error, chosen.empty() ? app : *chosen[0],
                         std::span(argv, argc).subspan(1));
    }

    if (app.get_subcommands().empty()) return openWindow();
    if (!app.parse_order().empty()) {
        throw Error(ErrorKind::BadOption, "There are arguments before the subcommand.",
                    "Put the subcommand first.");
    }
    return actions.at(app.get_subcommands()[0])();
}

}  // namespace onnxscope::cli
