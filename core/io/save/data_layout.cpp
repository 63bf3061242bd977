#include "core/io/save/data_layout.h"

#include <algorithm>
#include <tuple>

#include "core/base/units.h"

namespace onnxscope {
namespace {

/// Bytes that are written once, however many tensors point into them.
struct Block {
    ByteSource source;
    int file = kNone;
    std::uint64_t offset = 0;
    /// The strictest that any of its tensors needs.
    std::uint64_t alignment = 1;
};

struct Blocks {
    std::vector<Block> all;
    std::vector<int> ofTensor;

    void add(int tensor, const ByteSource& source) {
        ofTensor[tensor] = static_cast<int>(all.size());
        all.push_back({source});
    }
};

Blocks groupIntoBlocks(const Model& model, const std::vector<int>& tensors) {
    Blocks blocks{.ofTensor = std::vector<int>(model.tensors.size(), kNone)};
    std::vector<int> external;
    for (const int index : tensors) {
        const Tensor& tensor = model.tensors[index];
        if (tensor.isExternal()) {
            external.push_back(index);
        } else {
            blocks.add(index, {ByteSource::Kind::Tensor, index, 0, tensor.bytes});
        }
    }

    // By identity, because two locations can spell one file.
    const auto idOf = [&](int file) { return model.files[file].version.id; };
    std::ranges::sort(external, {}, [&](int index) {
        const Payload& payload = model.tensors[index].payload;
        return std::tuple(idOf(payload.file), payload.offset, index);
    });
    for (const int index : external) {
        const Payload& payload = model.tensors[index].payload;
        ByteSource* open = index == external[0] ? nullptr : &blocks.all.back().source;
        if (open != nullptr && idOf(open->index) == idOf(payload.file) &&
            payload.offset < open->offset + open->length) {
            open->length = std::max(open->length, payload.offset + payload.length - open->offset);
            blocks.ofTensor[index] = static_cast<int>(blocks.all.size()) - 1;
        } else {
            blocks.add(index,
                       {ByteSource::Kind::FileRange, payload.file, payload.offset, payload.length});
        }
    }
    return blocks;
}

std::uint64_t alignmentFor(const Tensor& tensor, const SaveOptions& options) {
    if (options.alignment) return std::max<std::uint64_t>(*options.alignment, 1);
    // A page lets a runtime map the tensor, and at this size wastes at most 6%.
    if (tensor.bytes >= 64 * kKiB) return 4 * kKiB;
    return std::max(tensor.type.bits() / 8, 1U);
}

void place(Block& block, int tensor, const SaveOptions& options,
           std::vector<DataFileLayout>& files) {
    block.offset = files.empty() ? 0 : roundUp(files.back().content.size(), block.alignment);
    const bool overflows =
        options.maxFileSize > 0 && block.offset + block.source.length > options.maxFileSize;
    if (files.empty() || options.filePerTensor || overflows) {
        files.push_back({.firstTensor = tensor});
        block.offset = 0;
    }
    block.file = static_cast<int>(files.size()) - 1;
    files.back().content.padTo(block.offset);
    files.back().content.append(block.source);
}

}  // namespace

std::vector<DataFileLayout> layOutData(const Model& model, std::span<const int> moving,
                                       std::span<const int> sameAs, const SaveOptions& options,
                                       std::span<Destination> destinations) {
    const auto originalOf = [&](int tensor) { return sameAs.empty() ? tensor : sameAs[tensor]; };
    std::vector<int> originals(moving.begin(), moving.end());
    std::erase_if(originals, [&](int tensor) { return originalOf(tensor) != tensor; });
    Blocks blocks = groupIntoBlocks(model, originals);

    for (const int index : moving) {
        Block& block = blocks.all[blocks.ofTensor[originalOf(index)]];
        block.alignment = std::max(block.alignment, alignmentFor(model.tensors[index], options));
    }

    std::vector<DataFileLayout> files;
    for (const int index : moving) {
        const Tensor& original = model.tensors[originalOf(index)];
        Block& block = blocks.all[blocks.ofTensor[originalOf(index)]];
        if (block.file == kNone) place(block, index, options, files);
        const std::uint64_t within =
            original.isExternal() ? original.payload.offset - block.source.offset : 0;
        destinations[index] = {Destination::Kind::External, block.file, block.offset + within};
        ++files[block.file].tensorCount;
    }
    return files;
}

}  // namespace onnxscope
