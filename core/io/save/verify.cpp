#include "core/io/save/verify.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/load.h"
#include "core/io/load/external_keys.h"

namespace onnxscope {
namespace {

Error differenceIn(std::string_view what) {
    return {ErrorKind::VerifyFailed,
            cat("Verification failed: ", what, " read back differently from the source."),
            "Nothing was replaced. Check the disk, or save to another one."};
}

ModelPtr readBack(const SavePlan& plan, const Path& modelFile, std::span<const Path> dataFiles,
                  const Job& job) {
    LoadOptions options;
    File::openForReading(modelFile).dropFromCache();
    for (std::size_t i = 0; i < dataFiles.size(); ++i) {
        File::openForReading(dataFiles[i]).dropFromCache();
        options.relocations[plan.locations[i]] = dataFiles[i];
    }
    try {
        return loadModel(modelFile, options, job.silent());
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::Io) throw;
        throw differenceIn("the model's file");
    }
}

/// The loader forgives a misspelt "offset" or "length" where its default is right. Runtimes do not.
bool hasSoundKeys(const Tensor& written) {
    const ExternalKeys keys = readExternalKeys(written);
    return !written.isExternal() || (keys.length && keys.others.empty() && !keys.hasLooseNumber);
}

}  // namespace

void verifyWritten(const Model& source, const SavePlan& plan, const Path& modelFile,
                   std::span<const Path> dataFiles, unsigned threads, const Job& job) {
    const ModelPtr result = readBack(plan, modelFile, dataFiles, job);
    if (result->tensors.size() != source.tensors.size()) throw differenceIn("the structure");

    // Each side becomes one stream: the model without the tensors that moved, then those tensors.
    std::vector<Destination> stripped = plan.destinations;
    for (Destination& destination : stripped) {
        if (destination.kind == Destination::Kind::Unchanged) continue;
        destination.kind = Destination::Kind::Nowhere;
    }
    FileContent expected = encodeModel(source, stripped, {});
    FileContent actual = encodeModel(*result, stripped, {});
    if (expected.size() != actual.size()) throw differenceIn("the structure");

    std::map<std::uint64_t, int> tensorAt{{0, kNone}};
    const auto describe = [&](int tensor) {
        return tensor == kNone ? "the model's file"
                               : cat("tensor ", quote(source.tensors[tensor].label()));
    };
    for (int i = 0; std::cmp_less(i, stripped.size()); ++i) {
        if (stripped[i].kind != Destination::Kind::Nowhere) continue;
        const Tensor& written = result->tensors[i];
        if (!written.isReadable() || written.payload.encoding != Encoding::Raw ||
            written.bytes != source.tensors[i].bytes || !hasSoundKeys(written)) {
            throw differenceIn(describe(i));
        }
        tensorAt[expected.size()] = i;
        expected.append({ByteSource::Kind::Tensor, i, 0, written.bytes});
        actual.append({ByteSource::Kind::Tensor, i, 0, written.bytes});
    }

    constexpr std::uint64_t kChunk = 512 * kKiB;
    TensorReader sourceReader(source);
    TensorReader resultReader(*result);
    ProgressMeter meter(job, Phase::Verify, expected.size());
    runWorkers(roundUp(expected.size(), kChunk) / kChunk, threads, [&](TaskQueue& queue) {
        std::string want;
        std::string got;
        while (const auto chunk = queue.take()) {
            const std::uint64_t offset = *chunk * kChunk;
            want.resize(std::min(kChunk, expected.size() - offset));
            got.resize(want.size());
            expected.fill(offset, want, sourceReader);
            actual.fill(offset, got, resultReader);
            if (want != got) {
                const auto at = offset + (std::ranges::mismatch(want, got).in1 - want.begin());
                throw differenceIn(describe(std::prev(tensorAt.upper_bound(at))->second));
            }
            meter.advance(want.size());
        }
    });
}

}  // namespace onnxscope
