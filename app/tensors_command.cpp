#include <algorithm>

#include "app/commands.h"
#include "app/json_output.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace onnxscope::cli {
namespace {

Json tensorsJson(const Model& model) {
    Json list = Json::array();
    for (const Tensor& tensor : model.tensors) {
        const bool external = tensor.isExternal();
        list.push_back({{"name", tensor.label()},
                        {"type", tensor.type.name()},
                        {"dims", std::vector(tensor.dims.begin(), tensor.dims.end())},
                        {"elements", tensor.elements},
                        {"bytes", tensor.bytes},
                        {"kind", roleName(tensor.role)},
                        {"scope", model.scopes[tensor.scope].label},
                        {"location", external ? Json(model.storedIn(tensor)) : Json()},
                        {"offset", external ? Json(tensor.payload.offset) : Json()},
                        {"readable", tensor.isReadable()}});
    }
    return {{"tensors", std::move(list)}, {"total_bytes", model.tensorBytes()}};
}

std::string tensorsCsv(const Model& model) {
    std::string out = "name,type,dims,elements,bytes,kind,scope,location,offset,readable\n";
    for (const Tensor& tensor : model.tensors) {
        std::vector<std::string> dims;
        for (const std::int64_t dim : tensor.dims) dims.push_back(std::to_string(dim));
        const std::string place =
            tensor.isExternal() ? cat(csvCell(model.storedIn(tensor)), ",", tensor.payload.offset)
                                : ",";
        out += cat(csvCell(tensor.label()), ",", tensor.type.name(), ",", csvCell(join(dims, "x")),
                   ",", tensor.elements, ",", tensor.bytes, ",", roleName(tensor.role), ",",
                   csvCell(model.scopes[tensor.scope].label), ",", place, ",",
                   tensor.isReadable() ? "true" : "false", "\n");
    }
    return out;
}

std::string tensorsText(const Model& model) {
    std::vector<const Tensor*> largestFirst;
    largestFirst.reserve(model.tensors.size());
    for (const Tensor& tensor : model.tensors) largestFirst.push_back(&tensor);
    std::ranges::stable_sort(largestFirst, std::greater(), &Tensor::bytes);

    const std::uint64_t total = model.tensorBytes();
    std::uint64_t elements = 0;
    TextTable table("lllrrrl");
    table.addRow({"Name", "Type", "Shape", "Elements", "Size", "Share", "Stored"});
    for (const Tensor* tensor : largestFirst) {
        elements += tensor->elements;
        table.addRow(
            {printable(tensor->label()), tensor->type.name(), formatDims(tensor->dims),
             formatCount(tensor->elements), formatBytes(tensor->bytes),
             formatShare(tensor->bytes, total),
             printable(model.storedIn(*tensor)) + (tensor->isReadable() ? "" : " (unreadable)")});
    }
    table.addRow({countOf(model.tensors.size(), "tensor"), "", "", formatCount(elements),
                  formatBytes(total)});
    return table.text();
}

}  // namespace

int runTensors(const Model& model, bool json, bool csv) {
    if (json) {
        printJson(tensorsJson(model));
    } else {
        printResult(csv ? tensorsCsv(model) : tensorsText(model));
    }
    return kExitDone;
}

}  // namespace onnxscope::cli
