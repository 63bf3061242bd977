#include "core/weights/waste.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "core/analysis/duplicates.h"
#include "core/analysis/mobility.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/save.h"

namespace onnxscope {
namespace {

/// Tells whether a tensor has bytes of its own, or shares the range of one that was claimed before.
class RangeClaims {
public:
    explicit RangeClaims(const Model& model) : model_(model) {}

    bool claim(const Tensor& tensor) {
        const Payload& payload = tensor.payload;
        return !tensor.isExternal() ||
               claimed_
                   .emplace(model_.files[payload.file].version.id, payload.offset, payload.length)
                   .second;
    }

private:
    const Model& model_;
    std::set<std::tuple<FileId, std::uint64_t, std::uint64_t>> claimed_;
};

}  // namespace

std::string Waste::title() const {
    switch (kind) {
        case WasteKind::UnusedTensors:
            return items.empty() ? "No unused tensors" : countOf(items.size(), "unused tensor");
        case WasteKind::IdenticalTensors:
            return items.empty() ? "No identical tensors"
                                 : countOf(items.size(), "repeated tensor");
        default:
            return items.empty() ? "No dead bytes in data files"
                                 : "Dead bytes in " + countOf(items.size(), "data file");
    }
}

std::array<Waste, 3> findWaste(const Model& model, const Usage& usage, const StorageMap& storage,
                               const Job& job) {
    std::array<Waste, 3> all{
        {{WasteKind::UnusedTensors}, {WasteKind::IdenticalTensors}, {WasteKind::DeadBytes}}};
    auto& [unused, identical, dead] = all;
    const std::vector<Mobility> mobility = classifyMobility(model);
    RangeClaims claims(model);
    std::vector<int> candidates;
    for (int i = 0; std::cmp_less(i, model.tensors.size()); ++i) {
        const Tensor& tensor = model.tensors[i];
        if (usage.isUnused[i] || !tensor.isReadable() || !claims.claim(tensor)) continue;
        if (mobility[i] == Mobility::Free && tensor.bytes >= SaveOptions().threshold)
            candidates.push_back(i);
    }
    for (int i = 0; std::cmp_less(i, model.tensors.size()); ++i) {
        const Tensor& tensor = model.tensors[i];
        if (!usage.isUnused[i]) continue;
        const std::uint64_t stored =
            tensor.payload.storage == Storage::Memory ? tensor.bytes : tensor.payload.length;
        unused.items.push_back(
            {.tensor = i, .bytes = tensor.isReadable() && claims.claim(tensor) ? stored : 0});
    }
    const std::vector<int> originals = findIdenticalTensors(model, candidates, job);
    for (const int i : candidates) {
        if (originals[i] != i)
            identical.items.push_back(
                {.tensor = i, .original = originals[i], .bytes = model.tensors[i].bytes});
    }
    for (const FileMap& file : storage.files) {
        if (const std::uint64_t bytes = file.totals[ByteUse::Unused])
            dead.items.push_back({.file = file.file, .bytes = bytes});
    }
    for (Waste& waste : all) {
        std::ranges::stable_sort(waste.items, std::greater(), &WasteItem::bytes);
        for (const WasteItem& item : waste.items) waste.bytes += item.bytes;
    }
    model.throwIfChanged();
    return all;
}

}  // namespace onnxscope
