#include "core/run/saved_values.h"

#include <set>

#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/io/save/save_plan.h"
#include "core/io/tensor_export.h"

namespace onnxscope {

std::vector<Path> saveValues(const Run& run, const std::vector<const RunValue*>& values,
                             const Path& folder, bool overwrite, const Job& job) {
    std::vector<Path> paths;
    // Some file systems do not tell the cases apart.
    std::set<std::string> taken;
    std::uint64_t bytes = 0;
    for (const RunValue* value : values) {
        const std::string stem = fileStemFor(value->name);
        std::string name = stem;
        for (int number = 2; !taken.insert(asciiLower(name)).second; ++number)
            name = cat(stem, "-", number);
        paths.push_back(folder / (name + ".npy"));
        if (const auto existing = entryStatusOf(paths.back()))
            requireReplaceable(paths.back(), existing->type, overwrite);
        bytes += value->type.bytes();
    }
    createFolders(folder);
    ProgressMeter meter(job, Phase::Write, bytes);
    for (std::size_t i = 0; i < values.size(); ++i) {
        exportTensor(*tensorOf(run, *values[i]), 0, paths[i], overwrite, job.silent());
        meter.advance(values[i]->type.bytes());
    }
    return paths;
}

}  // namespace onnxscope
