#include <thread>

#include "tests/core/testing.h"

using namespace onnxscope;
using namespace onnxscope::test;

namespace {

SaveOptions replacing(SaveOptions options = {}) {
    options.overwrite = true;
    return options;
}

/// Does something once, when a save is under way and before it commits.
Job onceWriting(const std::function<void()>& action) {
    return {.onProgress = [action, done = false](const Progress& progress) mutable {
        if (progress.phase == Phase::Write && progress.done == progress.total &&
            !std::exchange(done, true))
            action();
    }};
}

}  // namespace

class SafetyTest : public QObject {
    Q_OBJECT

private slots:
    void cancellingALargeSaveLeavesNoName() {
        const TempFolder folder;
        const Path source = writeModel(matMulChain(5, 1024), folder / "a.onnx");
        const std::stop_source stop;
        const auto cancel = [&](const Progress& progress) {
            if (progress.phase == Phase::Write && progress.done > 0) stop.request_stop();
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled,
                                 resave(source, folder / "b.onnx", {}, {stop.get_token(), cancel}));
        QCOMPARE(listing(folder.path()), "a.onnx"s);
    }

    void init() {
        folder_ = std::make_unique<TempFolder>();
        out_ = *folder_ / "out";
        source_ = writeSplitModel(matMulChain(3, 16, 1), *folder_ / "in/source.onnx", "d");
        target_ = writeSplitModel(matMulChain(3, 16, 2), out_ / "m.onnx", "m.onnx.data");
    }

    void replacesNothingUnlessAllowed() {
        const FolderContent before = contentOf(out_);
        VERIFY_REFUSED(resave(source_, target_), TargetExists, "“m.onnx” already exists");
        QVERIFY(contentOf(out_) == before);
        fs::remove(target_);
        VERIFY_REFUSED(resave(source_, target_), TargetExists, "“m.onnx.data” already exists");
        VERIFY_REFUSED(resave(source_, out_, replacing()), BadOption, "is a folder");
        VERIFY_REFUSED(resave(source_, out_ / "absent/m.onnx"), Io, "does not exist");
    }

    void savesOverItsOwnSource() {
        const std::string meaning = meaningOf(target_);
        const ModelPtr open = loadModel(target_);
        saveModel(*open, target_, replacing({.alignment = 4096}));
        QCOMPARE(meaningOf(target_), meaning);
        QCOMPARE(listing(out_), "m.onnx m.onnx.data"s);
        // The old offsets mean nothing in the new files.
        VERIFY_REFUSED(readTensor(*open, 1), SourceChanged, "Reload");

        const SaveSummary merged =
            resave(target_, target_, replacing({.layout = SaveLayout::SingleFile}));
        VERIFY_CONTAINS(notesOf(merged), "left in place: “m.onnx.data”");
        QCOMPARE(readFile(target_), matMulChain(3, 16, 2).SerializeAsString());
    }

    void neverReplacesANeighboursData_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QByteArray>("start");
        QTest::newRow("a copy") << "copy.onnx" << QByteArray();
        QTest::newRow("no extension") << "backup" << QByteArray();
        QTest::newRow("an unknown field first")
            << "copy.onnx" << QByteArray::fromStdString(varintField(99, 1));
        QTest::newRow("json") << "copy.json" << QByteArray();
        QTest::newRow("a long comment first")
            << "copy.textproto" << QByteArray(1000, '#').append('\n');
    }

    void neverReplacesANeighboursData() {
        QFETCH(const QString, name);
        QFETCH(const QByteArray, start);
        const Path neighbour = out_ / name.toStdString();
        resave(target_, neighbour, {.layout = SaveLayout::KeepDataFiles});
        writeFile(neighbour, start.toStdString() + readFile(neighbour));
        const std::string data = readFile(out_ / "m.onnx.data");

        VERIFY_REFUSED(resave(source_, target_, replacing({.location = "m.onnx.data"})),
                       TargetInUse, "holds the weights of");
        VERIFY_CONTAINS(notesOf(resave(source_, target_, replacing())), "goes to “m.onnx.2.data”");
        QCOMPARE(meaningOf(target_), meaningOf(source_));
        QCOMPARE(readFile(out_ / "m.onnx.data"), data);
    }

    void neverReplacesTheDataOfAModelFurtherUp() {
        const Path top = *folder_ / "top.onnx";
        resave(source_, top, {.location = "one/two/m.onnx.data"});
        const std::string meaning = meaningOf(top);
        VERIFY_CONTAINS(notesOf(resave(target_, *folder_ / "one/two/m.onnx", replacing())),
                        "holds the weights of “top.onnx”");
        QCOMPARE(meaningOf(top), meaning);
    }

    void shardsOfALongNameStepAsideToo() {
        const Path target = out_ / (std::string(200, 'x') + ".onnx");
        const SaveOptions shards = replacing({.maxFileSize = 1024});
        const std::string old = meaningOf(target_);
        resave(target_, target, shards);
        fs::copy_file(target, out_ / "copy.onnx");
        resave(source_, target, shards);
        QCOMPARE(meaningOf(target), meaningOf(source_));
        QCOMPARE(meaningOf(out_ / "copy.onnx"), old);
    }

    void neverWritesOneKindOfFileOverTheOther() {
        const FolderContent before = contentOf(folder_->path());
        VERIFY_REFUSED(resave(source_, out_ / "m.onnx.data", replacing()), TargetInUse,
                       "holds the weights of “m.onnx”");
        VERIFY_REFUSED(resave(source_, out_ / "new.onnx", replacing({.location = "m.onnx"})),
                       TargetInUse, "is a model");
        VERIFY_REFUSED(
            resave(source_, *folder_ / "new.onnx", replacing({.location = "out/m.onnx.data"})),
            TargetInUse, "holds the weights");
        QVERIFY(contentOf(folder_->path()) == before);
    }

    void neverWritesThroughLinksIntoACache() {
        const Path blobs = *folder_ / "blobs";
        fs::create_directory(blobs);
        for (const char* name : {"m.onnx", "m.onnx.data"}) {
            fs::rename(out_ / name, blobs / cat("blob-", name));
            fs::permissions(blobs / cat("blob-", name), fs::perms::owner_read);
            fs::create_symlink(blobs / cat("blob-", name), out_ / name);
        }
        const FolderContent cache = contentOf(blobs);
        const std::string meaning = meaningOf(target_);
        VERIFY_CONTAINS(notesOf(resave(target_, target_, replacing({.alignment = 4096}))),
                        "links are replaced by regular files");
        QVERIFY(contentOf(blobs) == cache);
        QCOMPARE(meaningOf(target_), meaning);
        QVERIFY(!fs::is_symlink(target_) && !fs::is_symlink(out_ / "m.onnx.data"));
        QVERIFY((fs::status(target_).permissions() & fs::perms::owner_write) != fs::perms::none);
    }

    void keepsPermissions() {
        fs::permissions(target_, fs::perms(0640));
        fs::permissions(out_ / "m.onnx.data", fs::perms(0400));
        resave(source_, target_, replacing());
        QCOMPARE(fs::status(target_).permissions(), fs::perms(0640));
        QCOMPARE(fs::status(out_ / "m.onnx.data").permissions(), fs::perms(0400));
        // A new data file is as private as its model.
        resave(source_, target_, replacing({.location = "new.data"}));
        QCOMPARE(fs::status(out_ / "new.data").permissions(), fs::perms(0640));
    }

    void refusesASecondSaveToTheSameTarget() {
        std::string problem = "The second save did not run.";
        resave(source_, target_, replacing(), onceWriting([&] {
                   problem = unlessRefused([&] { resave(target_, target_, replacing()); },
                                           ErrorKind::TargetInUse, "Another save");
               }));
        QCOMPARE(problem, ""s);
        QCOMPARE(meaningOf(target_), meaningOf(source_));
    }

    void racingSavesLeaveOneWholeModel() {
        const Path other = writeModel(matMulChain(3, 16, 3), *folder_ / "in/other.onnx");
        const auto saveOften = [&](const Path& source) {
            for (int round = 0; round < 40; ++round) {
                try {
                    resave(source, target_, replacing({.flush = false}));
                } catch (const Error& error) {
                    if (error.kind() != ErrorKind::TargetInUse) throw;
                }
            }
        };
        std::thread rival(saveOften, other);
        saveOften(source_);
        rival.join();
        QVERIFY(meaningOf(target_) == meaningOf(source_) || meaningOf(target_) == meaningOf(other));
        QCOMPARE(listing(out_), "m.onnx m.onnx.data"s);
    }

    void twoTargetsCannotTakeOneDataName() {
        const SaveOptions options = replacing({.location = "common.data"});
        const Job rival = onceWriting([&] { resave(target_, out_ / "b.onnx", options); });
        VERIFY_REFUSED(resave(source_, out_ / "a.onnx", options, rival), TargetInUse,
                       "Something else wrote “common.data”");
        QCOMPARE(meaningOf(out_ / "b.onnx"), meaningOf(target_));
    }

    void noticesACopyMadeDuringTheSave() {
        const std::string old = meaningOf(target_);
        const Job copying = onceWriting([&] { fs::copy_file(target_, out_ / "copy.onnx"); });
        VERIFY_REFUSED(resave(source_, target_, replacing(), copying), TargetInUse,
                       "Since the save began");
        QCOMPARE(meaningOf(out_ / "copy.onnx"), old);
    }

    void refusesASourceThatChanged() {
        const FolderContent before = contentOf(out_);
        const Path data = *folder_ / "in/d";
        const auto replaceKeepingSizeAndTime = [&] {
            const Path other =
                writeFile(*folder_ / "in/other", seededBytes(fs::file_size(data), 9));
            fs::last_write_time(other, fs::last_write_time(data));
            fs::rename(other, data);
        };
        const ModelPtr stale = loadModel(source_);
        replaceKeepingSizeAndTime();
        VERIFY_REFUSED(saveModel(*stale, target_, replacing()), SourceChanged, "“d” has changed");
        VERIFY_REFUSED(
            resave(source_, target_, replacing(), onceWriting(replaceKeepingSizeAndTime)),
            SourceChanged, "Reload");
        QVERIFY(contentOf(out_) == before);
    }

    void cancellingAtAnyReportChangesNothing() {
        const FolderContent before = contentOf(out_);
        const ModelPtr model = loadModel(source_);
        std::set<Phase> cancelledIn;
        for (int stopAt = 0;; ++stopAt) {
            std::stop_source stop;
            int reports = 0;
            const Job job{stop.get_token(), [&](const Progress& progress) {
                              if (reports++ != stopAt) return;
                              stop.request_stop();
                              cancelledIn.insert(progress.phase);
                          }};
            try {
                saveModel(*model, target_, replacing({.deduplicate = true, .verify = true}), job);
                QVERIFY(!stop.stop_requested());
                break;
            } catch (const Cancelled&) {
                QVERIFY(contentOf(out_) == before);
            }
        }
        QCOMPARE(cancelledIn, (std::set{Phase::Plan, Phase::Write, Phase::Flush, Phase::Verify}));
    }

private:
    std::unique_ptr<TempFolder> folder_;
    Path out_;
    Path source_;
    Path target_;
};

REGISTER_SUITE(SafetyTest)
#include "safety_test.moc"
