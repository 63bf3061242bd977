#pragma once

#include "core/pytorch/request.h"

namespace onnxscope {

/// The files that an import was allowed to replace when it began. It saves hours later.
class ReplacementConsent {
public:
    /// `startNs` is by the clock of the target's file system.
    ReplacementConsent(const ImportRequest& request, std::vector<Path> foreseen,
                       std::int64_t startNs)
        : request_(request), foreseen_(std::move(foreseen)), startNs_(startNs) {}

    /// Throws if the save would replace any other file.
    void require(const SaveSummary& plan, const Job& job) const;

private:
    const ImportRequest& request_;
    std::vector<Path> foreseen_;
    std::int64_t startNs_;
};

}  // namespace onnxscope
