#include "core/passes/opset/ir_version.h"

#include <array>

#include "core/base/text.h"
#include "core/model/structure.h"

namespace onnxscope {

namespace {

/// The IR version that came with each opset that needs a newer one.
constexpr std::array<std::pair<int, int>, 9> kIrOfOpsets{
    {{10, 5}, {11, 6}, {12, 7}, {15, 8}, {19, 9}, {21, 10}, {23, 11}, {24, 12}, {25, 13}}};
constexpr std::array<std::pair<int, int>, 4> kIrOfMlOpsets{{{2, 6}, {3, 8}, {4, 9}, {5, 10}}};
/// The same for the first element type that each brought.
constexpr std::array<std::pair<int, int>, 5> kIrOfTypes{{{ElementType::kFloat8E4M3Fn, 9},
                                                         {ElementType::kUint4, 10},
                                                         {ElementType::kFloat4E2M1, 11},
                                                         {ElementType::kFloat8E8M0, 12},
                                                         {ElementType::kUint2, 13}}};

int irVersionIn(std::span<const std::pair<int, int>> table, std::int64_t key) {
    int version = 0;
    for (const auto& [first, needed] : table) version = key >= first ? needed : version;
    return version;
}

}  // namespace

IrNeed neededIrVersion(const Graph& graph) {
    const Model& model = graph.model();
    // Before version 4, every initializer is an input.
    IrNeed need{std::max(4, irVersionIn(kIrOfOpsets, standardOpset(model)))};
    const auto require = [&need](int version, std::string_view cause) {
        if (version > need.version) need = {version, std::string(cause)};
    };
    const auto requireType = [&](ElementType type) {
        if (const int version = irVersionIn(kIrOfTypes, type.code); version > need.version)
            require(version, type.name());
    };
    for (const auto& opset : model.proto->opset_import()) {
        if (opset.domain() == "ai.onnx.ml")
            require(irVersionIn(kIrOfMlOpsets, opset.version()), "its opset of ai.onnx.ml");
    }
    for (const auto& function : model.proto->functions()) {
        require(8, "its functions");
        if (!function.attribute_proto().empty()) require(9, "its functions' defaults");
        if (!function.overload().empty()) require(10, "its functions' overloads");
    }
    if (!model.proto->configuration().empty()) require(11, "its device configurations");
    for (const Tensor& tensor : model.tensors) {
        requireType(tensor.type);
        if (tensor.role == TensorRole::SparseValues) require(6, "its sparse tensors");
    }
    for (const ScopeId scope : graph.scopes()) {
        for (const ValueRecord& value : graph.topology(scope).values) {
            if (value.type == nullptr) continue;
            requireType({value.type->tensor_type().elem_type()});
            if (value.type->has_optional_type() || value.type->has_sparse_tensor_type())
                require(8, "its optional or sparse values");
        }
    }
    return need;
}

}  // namespace onnxscope
