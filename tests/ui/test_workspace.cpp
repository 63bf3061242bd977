// The rules between documents and saves. There is no QApplication, so a widget would abort.

#include <QPointer>
#include <QSignalSpy>
#include <QTest>

#include "tests/support/model_builder.h"
#include "ui/document/workspace.h"

using namespace onnxscope;
using namespace onnxscope::test;
using namespace onnxscope::ui;

namespace {

void waitFor(const std::function<bool()>& holds) {
    constexpr int kPatienceMilliseconds = 30'000;
    if (!QTest::qWaitFor(holds, kPatienceMilliseconds)) throw std::runtime_error("timed out");
}

const onnx::GraphProto& graphOf(const Document& document) {
    return document.snapshot()->model->proto->graph();
}

Document& loaded(Document& document) {
    waitFor([&] { return document.saveSource().model != nullptr; });
    return document;
}

Document& edited(Document& document, const std::string& from = "y", const std::string& to = "z") {
    loaded(document).edit("Rename", Arguments{{"rename", {from, to}}});
    waitFor([&] { return !document.editor().isBusy(); });
    return document;
}

}  // namespace

class WorkspaceTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { qputenv("XDG_DATA_HOME", home_.path().c_str()); }

    void init() {
        folder_ = std::make_unique<TempFolder>();
        workspace_ = std::make_unique<Workspace>();
    }

    void cleanup() {
        workspace_.reset();
        JobRunner::waitForAll();
    }

    void aFileHasOneDocument() {
        const QSignalSpy opened(workspace_.get(), &Workspace::opened);
        Document& document = workspace_->open(chain("a/m.onnx", 1));
        QCOMPARE(&workspace_->open(at("a/../a/m.onnx")), &document);
        QCOMPARE(opened.size(), 1);
        QCOMPARE(workspace_->nameOf(document), "m.onnx");

        const QPointer namesake = &workspace_->open(chain("b/m.onnx", 1));
        QCOMPARE(workspace_->nameOf(document), "a/m.onnx");
        const QSignalSpy closed(workspace_.get(), &Workspace::closed);
        workspace_->close(*namesake);
        workspace_->close(*namesake);
        QCOMPARE(closed.size(), 1);
        QCOMPARE(workspace_->nameOf(document), "m.onnx");
        QTRY_VERIFY(namesake.isNull());
    }

    void openingAgainRetriesAFailedLoad() {
        const Document& document = workspace_->open(at("m.onnx"));
        waitFor([&] { return document.error().has_value(); });
        QCOMPARE(graphOf(loaded(workspace_->open(chain("m.onnx", 2)))).node_size(), 2);
    }

    void aChangedFileIsReloadedUnlessThatLosesChanges() {
        Document& plain = loaded(workspace_->open(chain("plain.onnx", 1)));
        Document& changed = edited(workspace_->open(chain("changed.onnx", 1)));
        QVERIFY(workspace_->saveSourceOf(changed.path()).model == changed.snapshot()->model);
        chain("plain.onnx", 2);
        chain("changed.onnx", 2);
        waitFor([&] { return plain.changedFile() && changed.changedFile(); });
        QVERIFY(workspace_->saveSourceOf(plain.path()).model == nullptr);

        const QSignalSpy asked(workspace_.get(), &Workspace::reloadNeedsConsent);
        QCOMPARE(graphOf(loaded(workspace_->open(plain.path()))).node_size(), 2);
        QCOMPARE(asked.size(), 0);
        QVERIFY(workspace_->open(changed.path()).isModified());
        QCOMPARE(asked.size(), 1);
    }

    void aWrittenFileIsReloadedBeforeItsChangeIsNoticed() {
        loaded(workspace_->open(chain("m.onnx", 1)));
        Document& document = loaded(workspace_->openWritten(chain("m.onnx", 2)));
        QCOMPARE(graphOf(document).node_size(), 2);
        QVERIFY(workspace_->openWritten(edited(document).path()).isModified());
    }

    void unsavedChangesHoldTheirFiles() {
        Document& document =
            loaded(workspace_->open(writeSplitModel(matMulChain(2, 32), at("m.onnx"), "m.data")));
        QVERIFY(!workspace_->holdsOtherChanges(at("m.onnx"), nullptr));
        edited(document);
        QVERIFY(workspace_->holdsOtherChanges(at("m.onnx"), nullptr));
        QVERIFY(workspace_->holdsOtherChanges(at("m.data"), nullptr));
        QVERIFY(!workspace_->holdsOtherChanges(at("other.onnx"), nullptr));
        QVERIFY(!workspace_->holdsOtherChanges(at("m.onnx"), document.snapshot()->model));
    }

    void savedChangesMoveTheirDocumentAndCloseTheTargets() {
        Document& document = edited(workspace_->open(chain("m.onnx", 3)));
        loaded(workspace_->open(chain("target.onnx", 1)));
        save(document, "target.onnx");
        finishSaves();
        QVERIFY(workspace_->documents() == std::vector{&document});
        QVERIFY(loaded(document).path() == at("target.onnx") && !document.isModified());
        QVERIFY(graphOf(document).output(0).name() == "z");
    }

    void changesMadeDuringASaveAreKept() {
        Document& document = edited(workspace_->open(chain("m.onnx", 3)));
        const SaveSource earlier = document.saveSource();
        edited(document, "z", "later");
        workspace_->saveQueue().add(SaveRequest{earlier, at("copy.onnx"), {}});
        finishSaves();
        QVERIFY(readModel(at("copy.onnx")).graph().output(0).name() == "z");
        QVERIFY(document.path() == at("m.onnx") && document.isModified());
    }

    void aFailedSaveKeepsTheChanges() {
        Document& document = edited(workspace_->open(chain("m.onnx", 3)));
        workspace_->saveQueue().add(SaveRequest{document.saveSource(), chain("taken.onnx", 1), {}});
        finishSaves();
        QVERIFY(document.path() == at("m.onnx") && document.isModified());
    }

    void aReplacedDocumentIsLockedAndThenReloaded() {
        Document& source = loaded(workspace_->open(chain("source.onnx", 3)));
        Document& target = loaded(workspace_->open(chain("target.onnx", 1)));
        const SnapshotPtr untouched = source.snapshot();
        const QSignalSpy locks(workspace_.get(), &Workspace::beingReplacedChanged);
        save(source, "target.onnx");
        QVERIFY(target.isBeingReplaced() && !source.isBeingReplaced());
        QVERIFY(!target.push({"Too late"}, untouched));
        finishSaves();
        QCOMPARE(graphOf(loaded(target)).node_size(), 3);
        QVERIFY(!target.isBeingReplaced());
        QCOMPARE(locks.size(), 2);
        QVERIFY(loaded(source).snapshot() == untouched && source.path() == at("source.onnx"));
    }

    void anImportLocksADocumentThatLoadsMeanwhile() {
        workspace_->setImportTargets({at("m.data")});
        Document& document =
            loaded(workspace_->open(writeSplitModel(matMulChain(2, 32), at("m.onnx"), "m.data")));
        QVERIFY(!edited(document).isModified());
        workspace_->setImportTargets({});
        QVERIFY(edited(document).isModified());
    }

    void quittingWaitsForEverySave() {
        const Document& document = loaded(workspace_->open(chain("m.onnx", 1)));
        std::vector<std::string> atQuit;
        connect(workspace_.get(), &Workspace::readyToQuit, this,
                [&] { atQuit.push_back(listing(folder_->path())); });
        save(document, "a.onnx");
        save(document, "b.onnx");
        workspace_->setQuitsWhenIdle(true);
        finishSaves();
        // The user may have stayed after all, for the sake of unsaved changes.
        save(document, "c.onnx");
        finishSaves();
        QVERIFY(atQuit == std::vector<std::string>{"a.onnx b.onnx m.onnx"});
    }

    void aFailureCallsOffQuitting() {
        const Document& document = loaded(workspace_->open(chain("m.onnx", 1)));
        const QSignalSpy quits(workspace_.get(), &Workspace::readyToQuit);
        workspace_->saveQueue().add(SaveRequest{document.saveSource(), chain("taken.onnx", 1), {}});
        save(document, "a.onnx");
        workspace_->setQuitsWhenIdle(true);
        finishSaves();
        QCOMPARE(quits.size(), 0);
        workspace_->setQuitsWhenIdle(true);
        QCOMPARE(quits.size(), 1);
    }

private:
    Path at(const Path& name) const { return *folder_ / name; }
    Path chain(const Path& name, int nodes) const {
        return writeModel(matMulChain(nodes, 4), at(name));
    }
    void save(const Document& document, const Path& name) {
        workspace_->saveQueue().add(
            SaveRequest{document.saveSource(),
                        at(name),
                        {.layout = SaveLayout::SingleFile, .overwrite = true}});
    }
    void finishSaves() {
        waitFor([this] { return !workspace_->saveQueue().isBusy(); });
    }

    TempFolder home_;
    std::unique_ptr<TempFolder> folder_;
    std::unique_ptr<Workspace> workspace_;
};

QTEST_GUILESS_MAIN(WorkspaceTest)
#include "test_workspace.moc"
