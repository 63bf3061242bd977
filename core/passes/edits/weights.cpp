#include <cmath>

#include "core/graph/constant_lists.h"
#include "core/model/lone_tensor.h"
#include "core/model/read_context.h"
#include "core/passes/edits/redeclaring.h"
#include "core/passes/edits/typed_values.h"
#include "core/passes/edits/weight_file.h"
#include "core/weights/scan.h"
#include "core/weights/transforms.h"

namespace onnxscope {

namespace {

/// Throws Error unless it is a dense initializer or a Constant's output.
TensorType storedTypeOf(const Model& model, Value value) {
    if (value.tensor() != kNone) {
        const Tensor& tensor = model.tensors[value.tensor()];
        if (tensor.role != TensorRole::SparseValues && tensor.role != TensorRole::SparseIndices)
            return {tensor.type, {tensor.dims.begin(), tensor.dims.end()}};
    } else if (const Node holder = value.madeBy("Constant");
               holder && holder.proto().attribute_size() == 1) {
        if (const SourcePtr numbers = tensorOfNumbers(holder.proto().attribute(0)))
            return numbers->type();
    }
    throw Error(ErrorKind::BadOption,
                cat(quote(value.name()), " is not a dense weight or constant."),
                "Choose an initializer, or the output of a Constant.")
        .withCommandHint("“onnxscope tensors” lists them.");
}

void store(PassContext& context, GraphEditor& editor, Value value, const SourcePtr& tensor) {
    const TensorType old = storedTypeOf(context.model(), value);
    const TensorType& type = tensor->type();
    editor.setConstant(value, tensor);
    if (value.userCount() > 1)
        context.note(cat(countOf(value.userCount(), "node"), " use ", quote(value.name()),
                         ", and all get the new values."));
    if (old.dims == type.dims && old.element.code == type.element.code) return;
    context.note(cat(quote(value.name()), " was ", old.element.name(), " ", formatDims(old.dims),
                     ", and is now ", type.element.name(), " ", formatDims(type.dims), "."));
    for (const Node user : value.users()) {
        if ((user.is("Conv") || user.is("ConvTranspose")) && user.input(1) == value &&
            user.attribute("kernel_shape") != nullptr && type.dims.size() > 2)
            editor.setAttribute(
                user, integersAttribute("kernel_shape", {type.dims.begin() + 2, type.dims.end()}));
    }
    editor.changeTypes(value.scope(), [&](Value each, Declared, onnx::TypeProto& declared) {
        if (each != value) return;
        declared.mutable_tensor_type()->set_elem_type(type.element.code);
        auto& shape = *declared.mutable_tensor_type()->mutable_shape();
        shape.clear_dim();
        for (const std::int64_t size : type.dims) shape.add_dim()->set_dim_value(size);
    });
}

Statistics statisticsOfSource(const PassContext& context, const SourcePtr& source) {
    const TensorScan scan =
        scanAllTensors(*loneTensor(context.model(), "", source), context.job).at(0).value();
    if (scan.problem) throw Error(*scan.problem);
    return scan.statistics;
}

/// NumPy makes float64 and int64 unasked, so the weight's own type is what is meant.
SourcePtr inTypeOfWeight(PassContext& context, const SourcePtr& given, ElementType wanted,
                         const Path& path) {
    const ElementType type = given->type().element;
    if (type.code == wanted.code) return given;
    const std::string mismatch =
        cat(quoteName(path), " is ", type.name(), " and the weight is ", wanted.name());
    if (!canCast(type, wanted))
        throw Error(ErrorKind::BadOption, mismatch + ".", cat("Save it as ", wanted.name(), "."));
    SourcePtr converted = casted(given, wanted);
    const Statistics before = statisticsOfSource(context, given);
    const Statistics after = statisticsOfSource(context, converted);
    const int bits = static_cast<int>(wanted.bits());
    const double least = wanted.name().starts_with('i') ? -std::ldexp(1, bits - 1) : 0;
    if (after.infinities != before.infinities ||
        (wanted.isInteger() && (before.min < least || before.max >= least + std::ldexp(1, bits))))
        throw Error(ErrorKind::BadOption, mismatch + ", which cannot hold all its values.",
                    "Check that it is the right file.");
    context.note(mismatch + ", so it was converted.");
    return converted;
}

void setWeights(PassContext& context, const Arguments& arguments) {
    GraphEditor editor(context.graph());
    const std::vector<Argument>& pairs = argumentsOf(arguments, "set-weight");
    std::uint64_t roomLeft = 16 * kMiB;
    ReadContext reading;
    for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
        const Value value = context.anyValue(pairs[i]).origin();
        const ElementType type = storedTypeOf(context.model(), value).element;
        const Path path = textOf(pairs[i + 1]);
        SourcePtr given = weightFromFile(
            path, textOf(arguments, "tensor", std::string(value.name())), type, context.job);
        // People write one small array after another to the same file.
        if (const std::uint64_t bytes = given->type().bytes();
            bytes <= 4 * kMiB && bytes <= roomLeft) {
            roomLeft -= bytes;
            given = memorySource(given->type(), given->readAll(reading));
        }
        store(context, editor, value, inTypeOfWeight(context, given, type, path));
    }
    commitAndRedeclare(context, editor);
}

void setConstants(PassContext& context, const Arguments& arguments) {
    GraphEditor editor(context.graph());
    const std::vector<Argument>& pairs = argumentsOf(arguments, "set-constant");
    for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
        const Value value = context.anyValue(pairs[i]).origin();
        store(context, editor, value,
              parseConstant(textOf(pairs[i + 1]), storedTypeOf(context.model(), value),
                            cat("The constant ", quote(value.name()))));
    }
    commitAndRedeclare(context, editor);
}

}  // namespace

Pass setWeightPass() {
    return {.activity = "Replacing a weight",
            .section = Section::Edits,
            .rank = -2,
            .parameters = {{"set-weight", Parameter::Kind::NamedFiles, "NAME=FILE",
                            "Replace a weight from a .npy or safetensors file"},
                           {.flag = "tensor", .kind = Parameter::Kind::Choice, .isOption = true}},
            .addsNoWeights = true,
            .mayBreak = true,
            .run = setWeights};
}

Pass setConstantPass() {
    return {.activity = "Setting a constant",
            .section = Section::Edits,
            .parameters = {{"set-constant", Parameter::Kind::NamedPairs}},
            .addsNoWeights = true,
            .mayBreak = true,
            .run = setConstants};
}

}  // namespace onnxscope
