#include "core/bench/save_rates.h"

#include <absl/container/flat_hash_set.h>

#include "core/base/quantile.h"

namespace onnxscope {

std::vector<SaveRate> saveRates(std::span<const RecordPtr> all,
                                std::span<const RecordPtr> selected) {
    absl::flat_hash_set<const TimingRecord*> chosen;
    for (const RecordPtr& record : selected) chosen.insert(record.get());
    std::vector<SaveRate> rates;
    std::vector<double> seconds;
    for (const RecordPtr& record : all) {
        for (const VariantTimings& timed : record->variants) {
            const Tool tool = timed.variant.tool;
            if (timed.runs.empty() || timed.bytesWritten == 0 ||
                (tool != Tool::Onnxscope && tool != Tool::Copy))
                continue;
            seconds.clear();
            for (const TimedRun& run : timed.runs) seconds.push_back(run.seconds.total());
            rates.push_back(
                {record, &timed, quantileOf(seconds, 0.5), chosen.contains(record.get())});
        }
    }
    return rates;
}

}  // namespace onnxscope
