#include <algorithm>
#include <cmath>

#include "core/passes/pass_context.h"
#include "core/runtime/given_input.h"

namespace onnxscope {

namespace {

bool isChannelCount(std::int64_t size) {
    return size == 1 || size == 3 || size == 4;
}

/// One number stands for every channel.
std::vector<float> perChannel(const Arguments& arguments, const char* flag, std::int64_t channels,
                              float usual) {
    if (!arguments.contains(flag)) return std::vector<float>(channels, usual);
    std::string text = textOf(arguments, flag);
    std::ranges::replace(text, ':', ',');
    const std::vector<double> given = parseNumberList(text, cat("The ", flag), false).numbers();
    std::vector<float> numbers(given.begin(), given.end());
    if (numbers.size() == 1) numbers.resize(channels, +numbers[0]);
    if (std::ssize(numbers) != channels)
        throw Error(ErrorKind::BadOption,
                    cat("The ", flag, " has ", countOf(given.size(), "number"),
                        ", and the input has ", countOf(channels, "channel"), "."),
                    "Give one for each channel, or one for all.");
    const bool isDivisor = std::string_view(flag) == "std";
    for (const float number : numbers) {
        if (!std::isfinite(number) || (isDivisor && number == 0))
            throw Error(
                ErrorKind::BadOption,
                cat("The ", flag, " has a number that is ", number == 0 ? "zero." : "not finite."),
                "Correct it.");
    }
    return numbers;
}

/// The channels' axis, and their count.
std::pair<int, std::int64_t> channelsOf(const ModelInput& input) {
    const int rank = static_cast<int>(input.axes.size());
    if (rank == 3 || rank == 4) {
        for (const int axis : {rank - 3, rank - 1}) {
            // A 1 in front of HWC, or of three other sizes, may as well be a batch.
            const bool isDoubtful = rank == 3 && axis == 0 && input.axes[0].size == 1 &&
                                    isChannelCount(input.axes[2].size);
            if (isChannelCount(input.axes[axis].size) && !isDoubtful)
                return {axis, input.axes[axis].size};
        }
    }
    throw Error(ErrorKind::BadOption,
                cat("The input ", quote(input.name), " is ", declarationOf(input),
                    ", which is not an image with 1, 3 or 4 channels."),
                "If its channels are a symbol, fix that size first.");
}

ModelInput inputOf(const PassContext& context, Value value) {
    const std::vector<ModelInput> inputs = inputsOf(context.model());
    const auto input = std::ranges::find(inputs, value.name(), &ModelInput::name);
    if (input != inputs.end() && !value.isOutput() && input->type.bits() > 0) return *input;
    throw Error(ErrorKind::BadOption,
                cat("The model has no input tensor ", quote(value.name()), "."),
                cat("Its inputs are ", quoteSome(namesOf(inputs)), "."));
}

void takePictures(PassContext& context, const Arguments& arguments) {
    const Value value = context.value(argumentsOf(arguments, "image-input").at(0));
    const ModelInput input = inputOf(context, value);
    const auto [channelAxis, channels] = channelsOf(input);
    const std::vector<float> mean = perChannel(arguments, "mean", channels, 0);
    const std::vector<float> deviation = perChannel(arguments, "std", channels, 1);
    const bool subtracts = std::ranges::count(mean, 0) < channels;
    const bool divides = std::ranges::count(deviation, 1) < channels;
    const bool swaps = arguments.contains("bgr");
    if (standardOpset(context.model()) < kOldestTargetOpset)
        throw Error(ErrorKind::BadOption, "The model's opset is too old for that.",
                    "Convert it to opset 7 or later first.");
    if (input.type.isInteger() && (subtracts || divides))
        throw Error(ErrorKind::BadOption,
                    cat("The input ", quote(input.name), " is ", input.type.name(),
                        ", which cannot hold normalised pixels."),
                    "Leave out the mean and the std.");
    if (swaps && channels == 1)
        throw Error(ErrorKind::BadOption, "One channel has no order to change.", "Leave out BGR.");
    const int last = static_cast<int>(input.axes.size()) - 1;
    if (input.type.code == ElementType::kUint8 && channelAxis == last && !swaps)
        return context.note(cat(quote(input.name), " takes uint8 pictures already."));

    GraphEditor editor(context.graph());
    const Value prepared = editor.newValue(kMainGraph, input.name + "_prepared");
    const Position position = Position::before(value.userCount() > 0 ? value.users()[0] : Node());
    editor.replaceUses(value, prepared);
    Value flow = editor.graph().value(value);
    const auto add = [&](const char* type, const char* operandName, const SourcePtr& operand,
                         std::vector<onnx::AttributeProto> attributes) {
        NodeSpec spec{type, {flow}, std::move(attributes), cat("/preprocess/", type)};
        if (operand)
            spec.inputs.push_back(editor.constant(kMainGraph, input.name + operandName, operand));
        flow = editor.compute(spec, spec.name + "_output", position);
    };
    // TensorRT lets nothing but a Cast read uint8.
    add("Cast", "", nullptr, {integerAttribute("to", ElementType::kFloat32)});
    std::vector<std::int64_t> colours{2, 1, 0, 3};
    colours.resize(channels);
    if (swaps) add("Gather", "_bgr", int64List(colours), {integerAttribute("axis", last)});
    if (subtracts) add("Sub", "_mean", floatList(mean), {});
    if (divides) add("Div", "_std", floatList(deviation), {});
    if (channelAxis != last)
        add("Transpose", "", nullptr,
            {integersAttribute("perm", last == 3 ? std::vector<std::int64_t>{0, 3, 1, 2}
                                                 : std::vector<std::int64_t>{2, 0, 1})});
    if (input.type.code != ElementType::kFloat32)
        add("Cast", "", nullptr, {integerAttribute("to", input.type.code)});
    editor.setOutput(flow.producer(), 0, prepared);
    editor.changeTypes(
        kMainGraph, [&, from = channelAxis](Value each, Declared, onnx::TypeProto& type) {
            if (each.id() != value.id()) return;
            type.mutable_tensor_type()->set_elem_type(ElementType::kUint8);
            auto& sizes = *type.mutable_tensor_type()->mutable_shape()->mutable_dim();
            for (int axis = from; axis + 1 < sizes.size(); ++axis)
                sizes.SwapElements(axis, axis + 1);
        });
    context.commit(editor);
    if (std::ranges::min(deviation) < 1 && std::ranges::min(deviation) > 0)
        context.note(
            "A std below 1 is usually meant for pixels from 0 to 1, but these go from 0 to 255. If "
            "so, multiply the mean and the std by 255.");
}

}  // namespace

Pass imageInputPass() {
    using Kind = Parameter::Kind;
    return {
        .activity = "Making an input take pictures",
        .section = Section::Edits,
        .rank = 2,
        .parameters = {{"image-input", Kind::Choice, "NAME",
                        "Make an input uint8 NHWC, and normalise inside the model"},
                       {"mean", Kind::Choice, "A,B,C",
                        "With --image-input: the mean to subtract from pixels of 0 to 255", "",
                        true},
                       {"std", Kind::Choice, "A,B,C",
                        "With --image-input: divide by this after subtracting the mean", "", true},
                       {"bgr", Kind::Switch, "", "With --image-input: swap red and blue first", "",
                        true}},
        .run = takePictures};
}

}  // namespace onnxscope
