#include "core/passes/edits/weight_file.h"

#include <algorithm>
#include <numeric>

#include "core/base/text.h"
#include "core/io/load.h"
#include "core/io/load/data_files.h"
#include "core/model/tensor_reader.h"
#include "core/runtime/numpy.h"
#include "core/weights/element_source.h"
#include "core/weights/transforms.h"

namespace onnxscope {

namespace {

class NumpySource : public ElementSource {
public:
    NumpySource(TensorType type, SourceFile file, const NumpyLayout& layout)
        : ElementSource(std::move(type)),
          file_(std::move(file)),
          offset_(layout.offset),
          isBigEndian_(layout.isBigEndian) {}

private:
    void fill(std::uint64_t first, std::uint64_t count, char* out,
              ReadContext& context) const override {
        const std::size_t width = unpackedWidth(type().element);
        context.open(file_)->readAt(offset_ + first * width, {out, count * width});
        const std::size_t word = type().element.isComplex() ? width / 2 : width;
        for (std::uint64_t at = 0; isBigEndian_ && at < count * width; at += word)
            std::reverse(out + at, out + at + word);
    }

    SourceFile file_;
    std::uint64_t offset_;
    bool isBigEndian_;
};

SourcePtr numpyWeight(const File& file, ElementType usual) {
    const NumpyLayout layout = readNumpyLayout(file);
    TensorType type{layout.type, layout.dims};
    if (layout.rawWidth > 0 && layout.rawWidth == unpackedWidth(usual)) type.element = usual;
    if (type.element.bits() == 0)
        throw Error(ErrorKind::BadOption,
                    cat(quoteName(file.path()), " holds no numbers of a type that ONNX has."),
                    cat("Save them as ", usual.name(), "."));
    if (!layout.isColumnMajor)
        return std::make_shared<const NumpySource>(type, describeOwnFile(file), layout);
    std::ranges::reverse(type.dims);
    std::vector<std::int64_t> order(type.dims.size());
    std::iota(order.rbegin(), order.rend(), 0);
    return transposed(std::make_shared<const NumpySource>(type, describeOwnFile(file), layout),
                      order);
}

std::vector<std::string> tensorNamesOf(const Model& weights) {
    std::vector<std::string> names;
    for (const Tensor& tensor : weights.tensors) names.emplace_back(tensor.name);
    return names;
}

SourcePtr namedWeight(const Model& weights, const std::string& name) {
    const auto found = weights.tensors.size() == 1
                           ? weights.tensors.begin()
                           : std::ranges::find(weights.tensors, name, &Tensor::name);
    if (found == weights.tensors.end()) {
        const std::vector<std::string> names = tensorNamesOf(weights);
        throw Error(ErrorKind::BadOption,
                    cat(quoteName(weights.path), " has no tensor ", quote(name), "."),
                    names.empty() ? "It is empty." : cat("It has ", quoteSome(names), "."));
    }
    if (!found->isReadable()) throw unreadableTensorError(weights, *found);
    return sourceOf(weights, static_cast<int>(found - weights.tensors.begin()));
}

}  // namespace

std::vector<std::string> weightNamesIn(const Path& path, const Job& job) {
    return isSafetensors(path) ? tensorNamesOf(*loadModelOrWeights(path, {}, job))
                               : std::vector<std::string>();
}

SourcePtr weightFromFile(const Path& path, const std::string& name, ElementType usual,
                         const Job& job) {
    if (const File file = File::openForReading(path); startsLikeNpy(file))
        return numpyWeight(file, usual);
    if (isSafetensors(path)) return namedWeight(*loadModelOrWeights(path, {}, job), name);
    throw Error(ErrorKind::BadOption, cat(quoteName(path), " is not a .npy or safetensors file."),
                "Write the one array with numpy.save.");
}

}  // namespace onnxscope
