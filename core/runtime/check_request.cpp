#include "core/runtime/check_request.h"

#include "core/base/channel.h"
#include "core/base/text.h"
#include "core/base/worker.h"
#include "core/runtime/comparison.h"
#include "core/runtime/difference.h"
#include "core/runtime/runner.h"

namespace nlohmann {

template <>
struct adl_serializer<onnxscope::Path> {
    // NOLINTBEGIN(*-identifier-naming)
    static void to_json(onnxscope::Json& json, const onnxscope::Path& path) {
        json = onnxscope::toUtf8(path);
    }
    static void from_json(const onnxscope::Json& json, onnxscope::Path& path) {
        path = json.get<std::string>();
    }
    // NOLINTEND(*-identifier-naming)
};

template <>
struct adl_serializer<onnxscope::InputChoices> {
    // NOLINTBEGIN(*-identifier-naming)
    static void to_json(onnxscope::Json& json, const onnxscope::InputChoices& choices) {
        json = choices.serialized();
    }
    static void from_json(const onnxscope::Json& json, onnxscope::InputChoices& choices) {
        choices = onnxscope::InputChoices::parse(json.get<std::string>());
    }
    // NOLINTEND(*-identifier-naming)
};

}  // namespace nlohmann

namespace onnxscope {

namespace {

/// Calls `visit` with each field that the worker needs.
template <class Part, class Visit>
void forEachField(Part& part, const Visit& visit) {
    using Plain = std::remove_const_t<Part>;
    const auto each = [&](auto&... fields) { (visit(fields), ...); };
    if constexpr (std::is_same_v<Plain, ValuePair>) {
        each(part.first, part.second, part.node, part.kept.low, part.kept.high, part.batchAxis);
    } else {
        auto& options = part.options;
        auto& pairing = part.pairing;
        each(part.models, part.formerSizes, part.alwaysEmpty, part.recordedOutputs,
             options.tolerance.absolute, options.tolerance.relative, options.tracedSizes,
             options.inputs, options.isConversion, options.stopsAtFirstDifference,
             options.secondsAllowed, pairing.firstBatch, pairing.secondBatch, pairing.batchSymbol,
             pairing.notes);
        for (auto& probes : part.probes) each(probes.output, probes.bodies, probes.unwatched);
    }
}

constexpr std::array kListsOfPairs{&Pairing::inputs, &Pairing::outputs, &Pairing::intermediates};

Json toJson(const CheckRequest& request) {
    Json fields = Json::array();
    const auto write = [&](const auto& field) { fields.push_back(Json(field)); };
    forEachField(request, write);
    for (const auto list : kListsOfPairs) {
        write((request.pairing.*list).size());
        for (const ValuePair& pair : request.pairing.*list) forEachField(pair, write);
    }
    return fields;
}

CheckRequest checkRequestFrom(const Json& fields) {
    CheckRequest request;
    std::size_t next = 0;
    const auto read = [&](auto& field) { fields.at(next++).get_to(field); };
    forEachField(request, read);
    for (const auto list : kListsOfPairs) {
        (request.pairing.*list).resize(fields.at(next++));
        for (ValuePair& pair : request.pairing.*list) forEachField(pair, read);
    }
    return request;
}

Message runCheck(Message message, const TaskContext& context) {
    const CheckRequest request = checkRequestFrom(message.fields);
    return {toJson(request.models[0].empty() ? compareWithRecording(request, context)
                                             : compareModels(request, context))};
}

const WorkerTask kCheckOutputs{"check-outputs", runCheck};

}  // namespace

OutputCheck checkInWorker(const CheckRequest& request, const Job& job) {
    try {
        Worker worker("ONNX Runtime");
        const Message answer = worker.call(kCheckOutputs.name, {toJson(request)}, job,
                                           {.seconds = request.options.secondsAllowed});
        return outputCheckFrom(answer.fields);
    } catch (const Error& error) {
        throw couldNotCompare(error.kind(), error.cause(), remedyForRun(error));
    }
}

Error couldNotCompare(ErrorKind kind, const std::string& cause, const std::string& remedy) {
    return {kind, "Could not compare the outputs. " + cause, remedy};
}

}  // namespace onnxscope
