// Undo, saving, replaying and recovering the steps.

#include <random>

#include <QClipboard>
#include <QListWidget>
#include <QProcess>

#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/io/load.h"
#include "core/io/save.h"
#include "core/model/held_files.h"
#include "core/passes/guard.h"
#include "tests/support/reference.h"
#include "tests/ui/window_driver.h"
#include "ui/edit/steps_dialog.h"
#include "ui/save/save_dialog.h"
#include "ui/widgets/plain_text.h"

using namespace onnxscope;
using namespace onnxscope::test;
using namespace onnxscope::ui;

namespace {

/// With names that repeat across its scopes, and nodes without one.
onnx::ModelProto nestedModel() {
    onnx::ModelProto model =
        parsedModel(R"(g (float[n,16] x, bool c) => (float[n,16] y, float[n,16] z)
        <float k = {2}> { [mm] a = MatMul(x, w) [act] b = Elu(a) d = Mul(b, k) [call] e = local.F(d)
        y = If(c) <then_branch = t () => (float[n,16] r) { [act] s = Elu(e) r = Add(s, a) },
                   else_branch = f () => (float[n,16] r) { [act] s = Elu(b) r = Sub(s, x) }>
        f = Elu(e) z = Mul(f, k) }
        <domain: "local", opset_import: ["" : 18]> F (p) => (q) { [act] s = Elu(p) q = Neg(s) })");
    *model.mutable_graph()->add_initializer() = floatTensor("w", {16, 16}, 1);
    return model;
}

std::string bytesOf(const Model& model) {
    const TempFolder folder;
    saveModel(model, folder / "m.onnx", {.layout = SaveLayout::SingleFile, .flush = false});
    return readFile(folder / "m.onnx");
}

Arguments randomStep(const Graph& graph, std::mt19937& random) {
    const auto among = [&](const auto& list) { return list.at(random() % list.size()); };
    std::vector<ScopeId> scopes = graph.scopes();
    std::erase_if(scopes, [&](ScopeId scope) { return graph.nodes(scope).empty(); });
    const ScopeId scope = random() % 2 == 0 ? scopes.at(0) : among(scopes);
    const NodeId node = among(graph.nodes(scope));
    const ValueId value = among(graph.values(scope));
    const std::string other(among(graph.values(scope)).name());
    const std::string number = cat(random() % 90);
    return among(std::vector<Arguments>{
        {{"set-attribute", {node, "alpha", number}}},
        {{"set-operator", {node, "Selu"}}},
        {{"rename-node", {node, "node \"" + number}}},
        {{"rename", {value, "größe=" + number}}},
        {{"set-constant", {"k", number}}},
        {{"insert-node", {"Add"}},
         {"after", {value}},
         {"inputs", {std::string(graph.value(value).name()), "=" + number}}},
        {{"insert-node", {"Elu"}}, {"after", {value}}},
        {{"set-input", {node, "0", other}}},
        {{"redirect", {value, other}}},
        {{"delete", {node}}},
        {{"bypass", {node}}},
        {{"replace", {node}}, {"with", {"my.Plugin"}}, {"all-like-this", {}}},
        {{"cut-output", {value}}},
        {{"set-type", {"x", "float16"}}},
        {{"finish", {"z"}}, {"with", {"Softmax"}}},
        {{"order-outputs", {"z"}}},
        {{"simplify", {}}}});
}

/// Every node has a card, however broken the graph is.
void requireDrawable(const Snapshot& snapshot) {
    for (const ScopeId scope : snapshot.graph->scopes()) {
        const auto graph = std::make_shared<const ScopeGraph>(snapshot.graph, scope, Job(),
                                                              Outline::Structure, snapshot.gaps);
        const Scene scene =
            buildScene(graph, {.open = std::vector(graph->hierarchy.groups.size(), true)},
                       [](std::string_view, TextStyle) { return 40.0; });
        for (const int node : graph->network().shown) QVERIFY(scene.cardOfNode[node] != kNone);
    }
}

/// False if it is refused.
bool take(Document& document, const Arguments& step) {
    std::optional<bool> isTaken;
    document.edit("Edit", step, [&](const std::optional<Error>& failure) {
        if (failure && failure->cause().starts_with("Internal")) qFatal("%s", failure->what());
        isTaken = !failure;
    });
    waitUntil([&] { return isTaken.has_value(); }, "the step");
    return isTaken.value_or(false);
}

void pressAndSettle(WindowDriver& driver, Qt::Key key, Qt::KeyboardModifiers more = {}) {
    change(*driver.window->currentPage(), [&] { driver.press(key, Qt::ControlModifier | more); });
}

std::vector<std::string> journals() {
    std::vector<std::string> names = namesIn(EditHistory::journalFolder());
    std::erase_if(names, [](const std::string& name) { return !name.ends_with(".json"); });
    return names;
}

}  // namespace

class HistoryTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { setUpApplication(home_.path()); }

    void randomEditsUndoAndReplayToTheSameBytes() {
        const TempFolder folder;
        const Path path = writeModel(nestedModel(), folder / "m.onnx");
        std::size_t takenInAll = 0;
        int validInAll = 0;
        for (std::uint32_t seed = 0; seed < 40; ++seed) {
            std::mt19937 random(seed);
            Document document(path, {});
            waitUntil([&] { return document.hasGraph(); }, "the model");
            const GraphPtr source = document.snapshot()->graph;
            std::vector<std::string> bytes{readFile(path)};
            for (int i = 0; i < 10 && document.snapshot()->graph->nodeCount() > 0; ++i) {
                take(document, randomStep(*document.snapshot()->graph, random));
                bytes.resize(document.history().entries().size() + 1);
                bytes.back() = bytesOf(*document.model());
                requireDrawable(*document.snapshot());
            }
            takenInAll += bytes.size() - 1;

            const std::string text = stepsText(document.history().steps());
            GraphPtr replayed = buildGraph(loadModel(path));
            for (const Arguments& step : parseSteps(text, {}, "Steps"))
                replayed = applyStep(replayed, pipelineOf(step)).graph;
            QVERIFY2(bytesOf(replayed->model()) == bytes.back(), text.c_str());
            if (faultSince(source->sharedModel(), document.model(), {}).empty()) {
                const Conversion whole = convertModel(source, pipelineOf({{"steps", {text}}}));
                QVERIFY2(bytesOf(*whole.model()) == bytes.back(), text.c_str());
                ++validInAll;
            }
            for (int i = 0; i < 8; ++i) {
                const std::size_t count = i == 0 ? 0 : random() % bytes.size();
                document.history().goToStep(count);
                QVERIFY2(bytesOf(*document.model()) == bytes[count], text.c_str());
            }
        }
        QVERIFY(takenInAll > 150 && validInAll > 5);
    }

    void undoGoesBackPastSaves_data() {
        QTest::addColumn<bool>("isSplit");
        QTest::newRow("one file") << false;
        QTest::newRow("external data") << true;
    }

    void undoGoesBackPastSaves() {
        QFETCH(const bool, isSplit);
        WindowDriver driver;
        const Path path = driver.folder / "m.onnx";
        isSplit ? writeSplitModel(matMulChain(3, 32), path, "weights.bin")
                : writeModel(matMulChain(3, 32), path);
        const std::string original = meaningOf(path);
        const auto dataFile = [&] {
            return statusOf(driver.folder / "weights.bin").value_or(FileStatus()).version;
        };
        const FileVersion data = dataFile();
        DocumentPage& page = driver.openAndDraw(path);
        Document& document = page.document();

        QVERIFY(take(document, {{"rename-node", {"matmul0", "first"}}}));
        pressAndSettle(driver, Qt::Key_S);
        const std::string renamed = meaningOf(path);
        QVERIFY(renamed != original && dataFile() == data && !document.isModified());
        QVERIFY(take(document, {{"bypass", {"first"}}}));
        pressAndSettle(driver, Qt::Key_S);
        QCOMPARE(readModel(path).graph().initializer_size(), 2);
        QCOMPARE(dataFile() != data, isSplit);

        pressAndSettle(driver, Qt::Key_Z);
        QVERIFY(document.isModified());
        if (isSplit)
            QVERIFY_THROWS_EXCEPTION(Error,
                                     previewSave(*document.model(), driver.folder / "kept.onnx",
                                                 {.layout = SaveLayout::KeepDataFiles}));
        pressAndSettle(driver, Qt::Key_S);
        QVERIFY(meaningOf(path) == renamed);
        pressAndSettle(driver, Qt::Key_Z);
        QVERIFY(document.isModified() && !document.changedFile());
        pressAndSettle(driver, Qt::Key_S);
        QVERIFY(meaningOf(path) == original);
        pressAndSettle(driver, Qt::Key_Z, Qt::ShiftModifier);
        pressAndSettle(driver, Qt::Key_Z, Qt::ShiftModifier);
        QCOMPARE(document.model()->tensors.size(), 2);
    }

    void savingAsksFirstIfTheModelIsBrokenOrItsFileHasChanged() {
        WindowDriver driver;
        const Path path = writeModel(matMulChain(3, 16), driver.folder / "m.onnx");
        const std::string original = readFile(path);
        DocumentPage& page = driver.openAndDraw(path);
        QVERIFY(take(page.document(), {{"delete", {"matmul1"}}}));
        for (const Qt::KeyboardModifiers more : {Qt::NoModifier, Qt::ShiftModifier}) {
            driver.press(Qt::Key_S, Qt::ControlModifier | more);
            driver.waitForText("The edits have left m.onnx broken.");
            click(*driver.window, "Keep working");
        }
        QVERIFY(readFile(path) == original);
        driver.press(Qt::Key_S, Qt::ControlModifier);
        change(page, [&] { click(*driver.window, "Save anyway"); });
        QCOMPARE(readModel(path).graph().node_size(), 2);

        pressAndSettle(driver, Qt::Key_Z);
        replaceFile(path, matMulChain(5, 16).SerializeAsString());
        driver.press(Qt::Key_S, Qt::ControlModifier);
        driver.visible<SaveDialog>();
        QCOMPARE(readModel(path).graph().node_size(), 5);
    }

    void aFailedSaveHidesNoOtherProgramsFile() {
        const TempFolder folder;
        const Path path = writeModel(matMulChain(3, 16), folder / "m.onnx");
        const ModelPtr model = loadModel(path);
        const HeldFiles held(model->files);
        replaceFile(path, matMulChain(4, 16).SerializeAsString());
        QVERIFY(model->changedFile() != nullptr);
    }

    void theStepsAreListedExportedAndCopied() {
        WindowDriver driver;
        createFolders(driver.folder / "it's $here");
        const Path path = writeModel(nestedModel(), driver.folder / "it's $here" / "m.onnx");
        const Path result = path.parent_path() / "m-edited.onnx";
        DocumentPage& page = driver.openAndDraw(path);
        Document& document = page.document();
        const auto runCopiedCommand = [&] {
            trigger(*driver.window, "Copy as Command");
            tryRemove(result);
            return QProcess::execute("bash", {"-c", "PATH='" PROGRAM_FOLDER "':$PATH; " +
                                                        QApplication::clipboard()->text()}) == 0 &&
                   readFile(result) == bytesOf(*document.model());
        };
        QVERIFY(take(document, {{"set-attribute", {"act", "alpha", "-2"}}}));
        QVERIFY(take(document, {{"rename", {"z", "$(touch z) 'q'"}}}));
        QVERIFY(runCopiedCommand());
        QVERIFY(!QApplication::clipboard()->text().contains("--steps"));
        QVERIFY(take(document, {{"set-attribute", {NodeId{ScopeId(1), 0}, "alpha", "3"}}}));
        QVERIFY(take(document, {{"simplify", {}}, {"opset", {"20"}}}));
        QVERIFY(runCopiedCommand());

        click(page, "4 steps");
        auto& dialog = driver.visible<StepsDialog>();
        click(dialog, "Export");
        chooseFile(driver, driver.folder / "s.json", "Save");
        driver.waitForText("Exported");
        auto* list = dialog.findChild<QListWidget*>();
        change(page, [&] {
            QTest::mouseClick(list->viewport(), Qt::LeftButton, {},
                              list->visualItemRect(list->item(0)).center());
        });
        QVERIFY(!document.isModified());
        trigger(*driver.window, "Replay Steps from a File");
        chooseFile(driver, driver.folder / "s.json");
        driver.waitForText("Took 4 steps.");
        QVERIFY(bytesOf(*document.model()) == readFile(result));
        trigger(*driver.window, "Replay Steps from a File");
        chooseFile(driver, driver.folder / "s.json");
        driver.waitForText("Step 2 (rename z");
    }

    void stepsAreOfferedAfterACrashOnly() {
        const TempFolder folder;
        const Path path = writeModel(matMulChain(3, 16), folder / "m.onnx");
        std::string journal;
        std::string edited;
        {
            WindowDriver driver;
            Document& document = driver.openAndDraw(path).document();
            QVERIFY(take(document, {{"bypass", {"matmul0"}}}));
            QTRY_COMPARE(journals().size(), 1);
            pressAndSettle(driver, Qt::Key_S);
            QTRY_VERIFY(journals().empty());
            QVERIFY(take(document, {{"rename", {"y", "scores"}}}));
            QTRY_COMPARE(journals().size(), 1);
            QVERIFY(StepJournal::orphansIn(EditHistory::journalFolder()).empty());
            journal = readFile(EditHistory::journalFolder() / journals()[0]);
            edited = bytesOf(*document.model());
            document.history().goToStep(0);
            waitUntilSettled(*driver.window->currentPage());
            QTRY_VERIFY(journals().empty() && document.snapshot()->model == document.model());
            QVERIFY(take(document, {{"rename", {"x", "image"}}}));
            QTRY_COMPARE(journals().size(), 1);
        }
        QVERIFY(namesIn(EditHistory::journalFolder()).empty());

        const Path left = writeFile(EditHistory::journalFolder() / "left.json", journal);
        WindowDriver driver;
        driver.window->offerLostSteps();
        driver.waitForText("m.onnx had 1 step unsaved");
        click(*driver.window, "Restore");
        QTRY_VERIFY(!statusOf(left));
        QVERIFY(bytesOf(*driver.window->currentPage()->document().model()) == edited);
    }

private:
    TempFolder home_;
};

WINDOW_TEST_MAIN(HistoryTest)
#include "test_history.moc"
