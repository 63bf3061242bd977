#include "core/passes/batch/dynamic_batch.h"

namespace onnxscope {

namespace {

InputShapes shapesGiven(const Arguments& arguments) {
    InputShapes shapes;
    const std::vector<std::string> pairs = textsOf(arguments, "input-shape");
    for (std::size_t i = 0; i + 1 < pairs.size(); i += 2)
        shapes[pairs[i]] = parseShape(pairs[i + 1]);
    return shapes;
}

}  // namespace

Pass inputShapePass() {
    return {.activity = "Setting input shapes",
            .section = Section::Inputs,
            .rank = 2,
            .parameters = {{"input-shape", Parameter::Kind::PerInput, "NAME=SHAPE",
                            "Set an input's shape, as 1x3x224x224 or n,3,224,224", "Shape"}},
            .narrowsShapes = true,
            .validate = [](const Graph&, const Arguments& arguments) { shapesGiven(arguments); },
            .run =
                [](PassContext& context, const Arguments& arguments) {
                    setInputShapesWithBatch(context, shapesGiven(arguments));
                }};
}

}  // namespace onnxscope
