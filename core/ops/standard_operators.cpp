// The operators of ONNX's own domain. libonnx has their ports, attributes and text.

#include "core/ops/fact_table.h"

namespace onnxscope {

namespace {

constexpr std::string_view kReductions =
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
    "ReduceSum ReduceSumSquare";

void addStandardTraits(FactTable& table) {
    using enum Trait;
    const auto mark = [&table](Traits::List traits, std::string_view types) {
        table.change("", types, [&](OperatorFacts& facts) {
            for (const Trait trait : traits) facts.traits.add(trait);
        });
    };
    mark({Random, FixedType},
         "Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike");
    mark({Random}, "Dropout");
    mark({Quantizing, FixedType, Deciding},
         "DequantizeLinear DynamicQuantizeLinear QuantizeLinear");
    mark({FixedType, Deciding}, "QLinearConv QLinearMatMul");
    mark({FixedType}, "BitCast EyeLike");
    mark({SharesScale}, "DynamicQuantizeLinear");
    mark({Comparison, Deciding}, "Equal Greater GreaterOrEqual Less LessOrEqual");
    mark({MovesElements},
         "Compress DepthToSpace Expand Flatten Gather GatherElements GatherND Identity Reshape "
         "ReverseSequence Slice SpaceToDepth Split Squeeze Tile Transpose Unsqueeze");
    mark({DataDependentShape}, "Compress NonMaxSuppression NonZero Unique");
    mark({PropagatesIntegers}, "Add Cast Concat Gather Mul Size Slice Squeeze Sub Unsqueeze");
    mark({Saturating}, "Atan Cos Erf HardSigmoid Hardmax Sigmoid Sign Sin Softmax Softsign Tanh");
    mark({Growing},
         "Cosh CumProd CumSum DFT Det Exp Pow Range Reciprocal ReduceL1 ReduceL2 ReduceProd "
         "ReduceSum ReduceSumSquare STFT Sinh Tan");
    mark({Deciding},
         "ArgMax ArgMin Ceil Floor Hardmax Log MelWeightMatrix Mod NonMaxSuppression NonZero Range "
         "ReduceLogSum Round Sign TopK Unique");
    mark({Sampling}, "GridSample MaxRoiPool Resize RoiAlign Upsample");
    mark({Delicate},
         "GlobalLpPool InstanceNormalization LRN LogSoftmax LpNormalization LpPool "
         "MeanVarianceNormalization ReduceLogSum ReduceLogSumExp ReduceMean");
    mark({SafeToInfer},
         "Abs Add And ArgMax ArgMin Attention AveragePool BatchNormalization Cast CastLike Ceil "
         "Clip Concat ConstantOfShape Conv ConvInteger ConvTranspose Cos CumSum DepthToSpace "
         "DequantizeLinear Div Dropout DynamicQuantizeLinear Elu Equal Erf Exp Expand Flatten "
         "Floor GRU Gather GatherElements GatherND Gelu Gemm GlobalAveragePool GlobalMaxPool "
         "Greater GreaterOrEqual HardSigmoid HardSwish Identity InstanceNormalization IsInf IsNaN "
         "LRN LSTM LayerNormalization LeakyRelu Less LessOrEqual Log LogSoftmax MatMul "
         "MatMulInteger Max MaxPool Min Mish Mod Mul Neg NonMaxSuppression NonZero Not Or PRelu "
         "Pad Pow QLinearConv QLinearMatMul QuantizeLinear RMSNormalization Range Reciprocal "
         "ReduceL2 ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum Relu Reshape Resize "
         "RotaryEmbedding Round ScatterElements ScatterND Shape Sigmoid Sign Sin Size Slice "
         "Softmax Softplus Split Sqrt Squeeze Sub Sum Tanh Tile TopK Transpose Trilu Unsqueeze "
         "Upsample Where Xor");
}

void addStandardAxes(FactTable& table) {
    using enum AxisRule;
    const auto set = [&table](AxisRule rule, std::string_view types) {
        table.change("", types, [rule](OperatorFacts& facts) { facts.axes = rule; });
    };
    set(Elementwise,
        "Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual Less "
        "LessOrEqual Max Mean Min Mod Mul Or Pow PRelu StringConcat Sub Sum Where Xor");
    set(LikeFirstInput,
        "Abs Acos Acosh Asin Asinh Atan Atanh Bernoulli BitCast BitwiseNot Cast CastLike Ceil Celu "
        "Clip Cos Cosh Dropout DynamicQuantizeLinear Elu Erf Exp Expand Floor Gelu HardSigmoid "
        "HardSwish Identity IsInf IsNaN LeakyRelu Log Mish Neg Not RandomNormalLike "
        "RandomUniformLike Reciprocal RegexFullMatch Relu Round Selu Shrink Sigmoid Sign Sin Sinh "
        "Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu Tile");
    set(FirstAxis,
        "Attention AveragePool BatchNormalization Col2Im Conv ConvInteger ConvTranspose DeformConv "
        "DepthToSpace DFT GlobalAveragePool GlobalLpPool GlobalMaxPool GridSample "
        "GroupNormalization InstanceNormalization LpPool LRN MaxPool MaxUnpool Multinomial "
        "QLinearConv RotaryEmbedding SpaceToDepth STFT");
    set(AlongAxes,
        "ArgMax ArgMin Concat CumProd CumSum GatherElements Hardmax LayerNormalization LogSoftmax "
        "LpNormalization MeanVarianceNormalization RMSNormalization Scatter ScatterElements Slice "
        "Softmax Split TopK");
    set(AlongAxes, kReductions);
    set(MixesAll,
        "Compress EyeLike MaxRoiPool NegativeLogLikelihoodLoss NonMaxSuppression NonZero RoiAlign "
        "SoftmaxCrossEntropyLoss Unique");
    set(AlongChangedAxes, "CenterCropPad Pad Resize Upsample");
    set(Quantization, "DequantizeLinear QuantizeLinear");
    set(MatMul, "MatMul MatMulInteger QLinearMatMul");
    set(IndexedNd, "GatherND ScatterND");
    set(LastTwoAxes, "Det Trilu");
    set(Recurrent, "GRU LSTM RNN");
    set(Einsum, "Einsum");
    set(Gather, "Gather");
    set(Gemm, "Gemm");
    set(OneHot, "OneHot");
    set(ReverseSequence, "ReverseSequence");
    set(Transpose, "Transpose");
    set(Unsqueeze, "Unsqueeze");
    table.at("", "Attention").batchedInputs = {0, 1, 2, 4, 5, 6};
    table.at("", "DeformConv").batchedInputs = {0, 2, 4};
    table.at("", "GridSample").batchedInputs = {0, 1};
    table.at("", "MaxUnpool").batchedInputs = {0, 1};
    table.at("", "RotaryEmbedding").batchedInputs = {0, 3};
}

/// As onnx 1.22 reads them, in any opset.
void addShapeOperands(FactTable& table) {
    const auto set = [&table](const std::vector<int>& inputs, std::string_view types) {
        table.change("", types, [&](OperatorFacts& facts) { facts.shapeOperands = inputs; });
    };
    set({0}, "BlackmanWindow ConstantOfShape HammingWindow HannWindow");
    set({1},
        "AffineGrid CenterCropPad Expand OneHot Reshape Split SplitToSequence Squeeze Tile TopK "
        "Unsqueeze Upsample");
    set({1}, kReductions);
    set({0, 1}, "MelWeightMatrix");
    set({1, 2}, "Col2Im DFT");
    set({1, 3}, "Pad STFT");
    set({0, 1, 2}, "Range");
    set({1, 2, 3}, "Resize");
    set({1, 2, 3, 4}, "Slice");
}

void addStandardChoices(FactTable& table) {
    const auto add = [&table](std::string_view types, const Choice& choice) {
        table.change("", types, [&](OperatorFacts& facts) { facts.choices.push_back(choice); });
    };
    constexpr std::string_view kActivations =
        "Relu Tanh Sigmoid Affine LeakyRelu ThresholdedRelu ScaledTanh HardSigmoid Elu Softsign "
        "Softplus";
    add("AveragePool Conv ConvInteger ConvTranspose LpPool MaxPool QLinearConv", kAutoPad);
    add("BitShift", {"direction", "LEFT RIGHT"});
    add("DepthToSpace", {"mode", "DCR CRD"});
    add("GRU LSTM RNN", kDirection);
    add("GRU LSTM", {.attribute = "activations", .values = kActivations, .ignoresCase = true});
    add("RNN", {"activations", kActivations});
    add("Gelu", {"approximate", "none tanh"});
    add("GridSample", {.attribute = "mode", .values = "bilinear nearest bicubic", .lastOpset = 19});
    add("GridSample", {.attribute = "mode", .values = "linear nearest cubic", .firstOpset = 20});
    add("GridSample", {"padding_mode", "zeros border reflection"});
    add("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss",
        {.attribute = "reduction", .values = "none sum mean", .isTolerated = true});
    add("Pad", {"mode", "constant reflect edge wrap"});
    add("Resize Upsample", {"mode", "nearest linear cubic"});
    add("Resize", {"coordinate_transformation_mode",
                   "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric "
                   "tf_half_pixel_for_nn tf_crop_and_resize"});
    add("Resize", {"keep_aspect_ratio_policy", "stretch not_larger not_smaller"});
    add("Resize", {.attribute = "nearest_mode",
                   .values = "round_prefer_floor round_prefer_ceil floor ceil",
                   .allowsEmpty = true});
    add("RoiAlign", {.attribute = "mode", .values = "avg max", .ignoresCase = true});
    add("RoiAlign", {.attribute = "coordinate_transformation_mode",
                     .values = "half_pixel output_half_pixel",
                     .isTolerated = true});
    add("ScatterElements ScatterND",
        {.attribute = "reduction", .values = "none add mul max min", .isTolerated = true});
    add("StringNormalizer", {"case_change_action", "LOWER UPPER NONE"});
    add("TensorScatter", {"mode", "linear circular"});
    add("TfIdfVectorizer", {"mode", "TF IDF TFIDF"});
}

}  // namespace

void addStandardOperators(FactTable& table) {
    addStandardTraits(table);
    addStandardAxes(table);
    addShapeOperands(table);
    addStandardChoices(table);
    table.change("", "If Loop Scan",
                 [](OperatorFacts& facts) { facts.family = OperatorFamily::Control; });
    table.at("", "ConvInteger").twin = {"Conv", {0, 1}};
    table.at("", "MatMulInteger").twin = {"MatMul", {0, 1}};
    table.at("", "QLinearConv").twin = {"Conv", {0, 3}};
    table.at("", "QLinearMatMul").twin = {"MatMul", {0, 3}};
    table.at("", "QLinearConv").weights = {{Packing::PerRow, 3, 4, 5}};
    table.at("", "QLinearMatMul").weights = {{Packing::PerColumn, 3, 4, 5}};
    table.at("", "ConvInteger").weights = {{Packing::PerRow, 1, -1, 3}};
    table.at("", "MatMulInteger").weights = {{Packing::PerColumn, 1, -1, 3}};
    table.at("", "DequantizeLinear").weights = {{Packing::Linear, 0, 1, 2}};
    table.at("", "Attention").caches = {{4, 1}, {5, 2}};
    table.at("", "TensorScatter").caches = {{0, 0}};
    table.at("", "RotaryEmbedding").lookups = {{3, 1}};
}

}  // namespace onnxscope
