#include "tests/core/faulty_disk.h"
#include "tests/core/testing.h"

using namespace onnxscope;
using namespace onnxscope::test;

class OddDiskTest : public QObject {
    Q_OBJECT

private slots:
    void init() {
        folder_ = std::make_unique<TempFolder>();
        out_ = *folder_ / "out";
        source_ = writeModel(matMulChain(2, 16, 1), *folder_ / "source.onnx");
        target_ = writeSplitModel(matMulChain(2, 16, 2), out_ / "m.onnx", "m.onnx.data");
    }

    void openingReadsNextToNoWeights() {
        onnx::ModelProto model = matMulChain(8, 256);
        *model.mutable_graph()->add_node() =
            makeConstant(typedTensor("c", TensorProto::INT64, 50'000, 1));
        *model.mutable_graph()->add_initializer() = typedTensor("f", TensorProto::FLOAT, 50'000, 1);
        for (const Path& path :
             {writeModel(model, source_), writeSplitModel(model, target_, "d")}) {
            const FaultyDisk disk;
            QVERIFY(loadModel(path)->tensorBytes() > 2 * kMiB);
            QVERIFY2(disk.bytesRead > 0 && disk.bytesRead < 8 * kKiB, cat(disk.bytesRead).c_str());
        }
    }

    void checksFreeSpaceBeforeWriting() {
        const std::uint64_t needed =
            previewSave(*loadModel(source_), target_, {.overwrite = true}).totalBytes();
        int writes = 0;
        FaultyDisk disk([&](std::string_view call) {
            writes += call == "pwrite" ? 1 : 0;
            return 0;
        });
        disk.freeBytes = needed - 1;
        VERIFY_REFUSED(resave(source_, target_, {.overwrite = true}), NoSpace, "The save needs");
        QCOMPARE(writes, 0);
        disk.freeBytes = needed;
        resave(source_, target_, {.overwrite = true});
        QVERIFY(writes > 0);
    }

    void verifyingCatchesAnyFlippedBit() {
        writeModel(modelOf({floatTensor("out", {16}, 1), floatTensor("in", {4}, 2)}), source_);
        const Path target = out_ / "new.onnx";
        const SaveOptions options{.threshold = 64, .threads = 1, .verify = true};
        const FolderContent before = contentOf(out_);
        const std::uint64_t total = previewSave(*loadModel(source_), target, options).totalBytes();
        for (std::uint64_t at = 0; at < total; ++at) {
            FaultyDisk disk;
            disk.bytesUntilFlip = static_cast<std::int64_t>(at);
            const std::string problem =
                unlessRefused([&] { resave(source_, target, options); }, ErrorKind::VerifyFailed,
                              at < 64 ? "tensor “out”" : "");
            QVERIFY2(problem.empty(), cat("byte ", at, " of ", total, ": ", problem).c_str());
            QVERIFY(contentOf(out_) == before);
        }
    }

    void savesWhereAFeatureIsRefused() {
        writeModel(matMulChain(2, 725), source_);  // Large enough for direct writes.
        const std::string meaning = meaningOf(source_);
        const std::vector<std::pair<std::string_view, int>> refusals{
            {"fcntl", EINVAL},  {"direct pwrite", EINVAL}, {"fallocate", EOPNOTSUPP},
            {"link", EPERM},    {"fchmod", EPERM},         {"fchown", EPERM},
            {"flock", ENOLCK},  {"fsync", EINVAL},         {"sync_file_range", ENOSYS},
            {"statvfs", ENOSYS}};
        for (const auto& refusal : refusals) {
            writeSplitModel(matMulChain(2, 16, 2), target_, "m.onnx.data");
            const FaultyDisk disk(
                [&](std::string_view call) { return call == refusal.first ? refusal.second : 0; });
            resave(source_, target_, {.overwrite = true});
            QVERIFY2(meaningOf(target_) == meaning, std::string(refusal.first).c_str());
            QCOMPARE(listing(out_), "m.onnx m.onnx.data"s);
        }
    }

    void carriesOnAfterShortAndInterruptedTransfers() {
        bool interrupts = false;
        FaultyDisk disk([&](std::string_view call) {
            if (call != "pread" && call != "pwrite" && call != "open" && call != "fsync") return 0;
            interrupts = !interrupts;
            return interrupts ? EINTR : 0;
        });
        disk.mostPerCall = 7;
        resave(source_, target_, {.threads = 1, .overwrite = true});
        QCOMPARE(meaningOf(target_), meaningOf(source_));
    }

    void flushesOnlyWhenAskedAndBeforeAnyRename() {
        std::string order;
        const FaultyDisk disk([&](std::string_view call) {
            if (call == "fsync" || call == "rename") order += call[0];
            return 0;
        });
        resave(source_, out_ / "a.onnx", {.flush = false});
        QCOMPARE(std::exchange(order, ""), "rr"s);
        // Both files, then the folder once the data has its name, and again for the model.
        resave(source_, out_ / "b.onnx");
        QCOMPARE(order, "ffrfrf"s);
    }

    void reportsAFailedFlushOfManyFiles() {
        writeModel(matMulChain(200, 2), source_);
        const FolderContent before = contentOf(out_);
        const FaultyDisk disk([](std::string_view call) { return call == "syncfs" ? ENOSPC : 0; });
        VERIFY_REFUSED(resave(source_, out_ / "new.onnx", {.threshold = 0, .filePerTensor = true}),
                       NoSpace, "Could not flush");
        QVERIFY(contentOf(out_) == before);
    }

private:
    std::unique_ptr<TempFolder> folder_;
    Path out_;
    Path source_;
    Path target_;
};

REGISTER_SUITE(OddDiskTest)
#include "odd_disk_test.moc"
