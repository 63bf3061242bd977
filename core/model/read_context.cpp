#include "core/model/read_context.h"

#include <algorithm>

#include "core/base/os/system.h"

namespace onnxscope {

std::shared_ptr<const File> ReadContext::open(const SourceFile& file) {
    // Several jobs may read at once, and a save writes too.
    static const std::uint64_t kMaxOpenFiles =
        std::clamp<std::uint64_t>(openFileLimit() / 8, 1, 32);
    {
        const std::scoped_lock lock(mutex_);
        if (const auto found = openFiles_.find(file.version.id); found != openFiles_.end())
            return found->second;
    }
    if (auto held = file.held()) return held;
    if (!statusOf(file.path)) throw sourceChangedError(file);
    auto opened = std::make_shared<const File>(File::openForReading(file.path));
    if (!isSameVersion(file.path, file.version, opened->status().version))
        throw sourceChangedError(file);
    const std::scoped_lock lock(mutex_);
    if (openFiles_.size() == kMaxOpenFiles) openFiles_.clear();
    openFiles_.emplace(file.version.id, opened);
    return opened;
}

ReadContext::VarintIndex& ReadContext::varintIndex(const SourceFile& file, const Payload& payload) {
    const std::scoped_lock lock(mutex_);
    return varintIndices_[{file.version.id, payload.offset}];
}

std::shared_ptr<const std::string> ReadContext::tile(TileKey key,
                                                     const std::function<std::string()>& make) {
    constexpr std::size_t kMaxTiles = 5;
    std::unique_lock lock(mutex_);
    const auto found = std::ranges::find(tiles_, key, &decltype(tiles_)::value_type::first);
    if (found != tiles_.end()) {
        tiles_.splice(tiles_.begin(), tiles_, found);
    } else {
        tiles_.emplace_front(key, std::make_shared<Tile>());
        if (tiles_.size() > kMaxTiles) tiles_.pop_back();
    }
    const std::shared_ptr<Tile> wanted = tiles_.front().second;
    lock.unlock();

    const std::scoped_lock making(wanted->mutex);
    if (wanted->bytes.empty()) wanted->bytes = make();
    return {wanted, &wanted->bytes};
}

}  // namespace onnxscope
