#include <algorithm>
#include <optional>

#include "core/passes/pass_context.h"

namespace onnxscope {

namespace {

void editMetadata(PassContext& context, const Arguments& arguments) {
    std::map<std::string, std::optional<std::string>> edits;
    const std::vector<std::string> pairs = textsOf(arguments, "set-metadata");
    for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) edits[pairs[i]] = pairs[i + 1];
    for (const std::string& key : textsOf(arguments, "remove-metadata")) edits[key].reset();

    GraphEditor editor(context.graph());
    auto& list = *editor.header().mutable_metadata_props();
    for (const auto& [key, value] : edits) {
        auto at = std::ranges::find(list, key, &onnx::StringStringEntryProto::key);
        if (at == list.end() && (!value || key.empty())) {
            throw Error(ErrorKind::BadOption,
                        value ? "A metadata key cannot be empty."
                              : cat("The model has no metadata ", quote(key), "."),
                        "Check the key.")
                .withCommandHint("“onnxscope info” lists the keys.");
        }
        if (at == list.end()) {
            list.Add()->set_key(key);
            at = std::prev(list.end());
        }
        if (value) (at++)->set_value(*value);
        while (at != list.end()) at = at->key() == key ? list.erase(at) : std::next(at);
    }
    context.commit(editor);
}

}  // namespace

Pass metadataPass() {
    return {.activity = "Editing the metadata",
            .section = Section::Edits,
            .rank = 2,
            .parameters = {{"set-metadata", Parameter::Kind::KeyedPairs, "KEY=VALUE",
                            "Add or change a metadata entry"},
                           {"remove-metadata", Parameter::Kind::List, "KEY",
                            "Remove a metadata entry"}},
            .takesAnyGraph = true,
            .addsNoWeights = true,
            .run = editMetadata};
}

}  // namespace onnxscope
