#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTableWidget>
#include <QTreeWidget>

#include "core/runtime/output_check.h"
#include "tests/support/model_builder.h"
#include "tests/ui/window_driver.h"
#include "ui/convert/convert_dialog.h"
#include "ui/save/save_dialog.h"
#include "ui/save/save_strip.h"
#include "ui/widgets/notice.h"

using namespace onnxscope;
using namespace onnxscope::test;
using namespace onnxscope::ui;

namespace {

const onnx::GraphProto& graphOf(DocumentPage& page) {
    return page.document().snapshot()->model->proto->graph();
}

void editSelected(WindowDriver& driver, Selection selection, const QString& item) {
    DocumentPage& page = *driver.window->currentPage();
    page.document().select(selection);
    change(page, [&] { trigger(*driver.window, item); });
}

void tick(const QWidget& parent, const char* name) {
    parent.findChild<QCheckBox*>(name)->click();
}

}  // namespace

class EditingTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { setUpApplication(home_.path()); }

    void editsCanBeUndoneAndRedone() {
        WindowDriver driver;
        const Path path = writeModel(matMulChain(3, 16), driver.folder / "m.onnx");
        const std::string file = readFile(path);
        DocumentPage& page = driver.openAndDraw(path);
        editSelected(driver, Selection::node(1), "Bypass the Node");
        QCOMPARE(graphOf(page).node_size(), 2);
        QCOMPARE(driver.window->windowTitle(), "m.onnx • – onnxscope");
        editSelected(driver, Selection::node(0), "Make It an Output");
        editSelected(driver, Selection::node(1), "Drop the Output");
        QCOMPARE(graphOf(page).initializer_size(), 1);

        page.document().select(Selection::node(0));
        driver.press(Qt::Key_F2);
        retype(driver.visible<QDialog>(), "name", "features");
        change(page, [&] { click(driver.visible<QDialog>(), "Rename"); });
        QVERIFY(graphOf(page).output(0).name() == "features");

        for (int i = 0; i < 4; ++i)
            change(page, [&] { driver.press(Qt::Key_Z, Qt::ControlModifier); });
        QCOMPARE(graphOf(page).node_size(), 3);
        QCOMPARE(driver.window->windowTitle(), "m.onnx – onnxscope");
        change(page, [&] { trigger(*driver.window, "Redo: Bypass a node"); });
        QCOMPARE(graphOf(page).node_size(), 2);
        QVERIFY(readFile(path) == file);

        const auto* strip = driver.window->findChild<SaveStrip*>();
        QTRY_COMPARE(strip->findChildren<Notice*>().size(), 1);
        driver.window->showTimings();
        QTRY_COMPARE(strip->findChildren<Notice*>().size(), 0);
    }

    void stepsOfALargeModelAreRebuiltWhenTheyAreUndone() {
        WindowDriver driver;
        DocumentPage& page =
            driver.openAndDraw(writeModel(matMulChain(4, 16), driver.folder / "m.onnx"));
        Document& document = page.document();
        document.setMaxRecentNodes(0);
        editSelected(driver, Selection::node(1), "Bypass the Node");
        const std::weak_ptr<const Snapshot> middle = document.snapshot();
        editSelected(driver, Selection::node(1), "Bypass the Node");
        QTRY_VERIFY(middle.expired());
        const Snapshot* last = document.snapshot().get();
        document.history().undo();
        QVERIFY(document.snapshot().get() == last);
        QCOMPARE(document.saveSource().model->proto->graph().node_size(), 3);
        change(page, [] {});
        QCOMPARE(graphOf(page).node_size(), 3);
        change(page, [&] {
            document.history().redo();
            document.history().setIndex(0);
        });
        QCOMPARE(graphOf(page).node_size(), 4);
        QVERIFY(!document.isModified() && document.snapshot()->changes.empty());
    }

    void theSelectedOfTwoNodesWithOneNameIsBypassed() {
        WindowDriver driver;
        const onnx::ModelProto model = parsedModel(
            "g (float[2] x) => (float[2] y) { [n] a = Relu(x) [n] b = Neg(a) y = Tanh(b) }");
        DocumentPage& page = driver.openAndDraw(writeModel(model, driver.folder / "m.onnx"));
        editSelected(driver, Selection::node(1), "Bypass the Node");
        QVERIFY(graphOf(page).node_size() == 2 && graphOf(page).node(0).op_type() == "Relu");
    }

    void theDialogHasEveryPassAndCountsTheRules() {
        WindowDriver driver;
        const onnx::ModelProto model = parsedModel(
            "g (float[2] x) => (float[2] y) { a = Identity(x) b = Identity(a) dead = Neg(x) y = "
            "Tanh(b) }");
        driver.openAndDraw(writeModel(model, driver.folder / "m.onnx"));
        driver.press(Qt::Key_R, Qt::ControlModifier);
        auto& dialog = driver.visible<ConvertDialog>();
        for (const Pass& pass : allPasses()) {
            const QRegularExpression name(QString("^%1").arg(pass.parameters[0].flag));
            QCOMPARE(dialog.findChildren<QWidget*>(name).isEmpty(),
                     pass.section == Section::Edits || name.match("quantize").hasMatch());
        }
        auto* skipped = dialog.findChild<QPushButton*>("skip-rule");
        QVERIFY(!skipped->isEnabled());
        tick(dialog, "simplify");
        const auto timesOf = [figures =
                                  dialog.findChild<QTreeWidget*>("change")](const char* rule) {
            const auto rows = figures->findItems(rule, Qt::MatchExactly);
            return rows.isEmpty() ? QString() : rows[0]->text(3);
        };
        QTRY_COMPARE(timesOf("remove-no-op"), "2×");
        QCOMPARE(timesOf("remove-unused"), "1×");
        skipped->menu()->actions()[0]->trigger();
        QCOMPARE(skipped->text(), "remove-unused");
        QTRY_COMPARE(timesOf("remove-unused"), "");
        QCOMPARE(timesOf("remove-no-op"), "2×");
    }

    void aRefusedEditChangesNothing() {
        WindowDriver driver;
        DocumentPage& page =
            driver.openAndDraw(writeModel(matMulChain(1, 4), driver.folder / "m.onnx"));
        page.document().select(Selection::node(0));
        trigger(*driver.window, "Drop the Output");
        driver.waitForText("A model needs at least one output.");
        QVERIFY(!page.document().isModified());
    }

    void extractingAndMetadata() {
        WindowDriver driver;
        DocumentPage& page =
            driver.openAndDraw(writeModel(matMulChain(4, 16), driver.folder / "m.onnx"));
        trigger(*driver.window, "Extract Between Values");
        driver.visible<QDialog>().findChild<QPlainTextEdit*>("from")->setPlainText("h0");
        change(page, [&] { click(driver.visible<QDialog>(), "Extract"); });
        QCOMPARE(graphOf(page).node_size(), 3);
        editSelected(driver, Selection::node(1), "Extract the Selection");
        QVERIFY(graphOf(page).initializer_size() == 1 &&
                graphOf(page).initializer(0).name() == "w2");

        trigger(*driver.window, "Edit the Metadata");
        auto& table = driver.visible<QTableWidget>();
        table.item(0, 0)->setText("author");
        table.item(0, 1)->setText("<b>me");
        change(page, [&] { click(driver.visible<QDialog>(), "Apply"); });
        QVERIFY(page.document().snapshot()->summary.metadata.at(0) ==
                std::pair(std::string("author"), std::string("<b>me")));
    }

    void enterRenamesAndAWrongNameStaysToBeCorrected() {
        WindowDriver driver;
        DocumentPage& page =
            driver.openAndDraw(writeModel(matMulChain(2, 16), driver.folder / "m.onnx"));
        page.document().select(Selection::node(0));
        driver.press(Qt::Key_F2);
        const auto& dialog = driver.visible<QDialog>();
        auto* name = dialog.findChild<QLineEdit*>("name");
        retype(dialog, "name", "y");
        QTest::keyClick(name, Qt::Key_Return);
        QTRY_VERIFY(dialog.findChild<QLabel*>("problem")->text().contains("“y”"));
        QVERIFY(dialog.isVisible() && name->text() == "y" && !page.document().isModified());
        QTest::keyClicks(name, "0");
        change(page, [&] { QTest::keyClick(name, Qt::Key_Return); });
        QVERIFY(graphOf(page).node(0).output(0) == "y0");
    }

    void everyMenuFitsAScreen720High() {
        const WindowDriver driver;
        constexpr int kRoomBelowTheMenuBar = 640;
        for (const QMenu* menu : driver.window->findChildren<QMenu*>())
            QVERIFY2(menu->sizeHint().height() <= kRoomBelowTheMenuBar, qPrintable(menu->title()));
    }

    void aFindingIsFixed() {
        WindowDriver driver;
        const onnx::ModelProto model = parsedModel(
            "g (float[batch,2,2] x) => (float[?,?] y) <int64[2] s = {1, -1}> { y = Reshape(x, s) "
            "}");
        DocumentPage& page = driver.openAndDraw(writeModel(model, driver.folder / "m.onnx"));
        driver.press(Qt::Key_3, Qt::AltModifier);
        change(page, [&] { click(page, "Fix"); });
        driver.waitForText("No problem found.");
        driver.waitForText("Repaired 1 node");
    }

    void unsavedChangesAreAskedAbout() {
        WindowDriver driver;
        const Path path = writeModel(matMulChain(3, 16), driver.folder / "m.onnx");
        DocumentPage& page = driver.openAndDraw(path);
        editSelected(driver, Selection::node(1), "Bypass the Node");
        for (const char* item : {"Close Tab", "Reload", "Quit"}) {
            trigger(*driver.window, item);
            driver.waitForText("3 → 2 nodes");
            click(driver.visible<QMessageBox>(), "Keep working");
            QVERIFY(driver.window->isVisible() && page.document().isModified());
        }
        trigger(*driver.window, "Close Tab");
        click(driver.visible<QMessageBox>(), "Save As…");
        auto& dialog = driver.visible<SaveDialog>();
        driver.waitForText("With your changes: 3 → 2 nodes");
        dialog.accept();
        QTRY_COMPARE(driver.window->windowTitle(), "m-edited.onnx – onnxscope");
        waitUntilSettled(page);
        QCOMPARE(readModel(driver.folder / "m-edited.onnx").graph().node_size(), 2);
        QCOMPARE(readModel(path).graph().node_size(), 3);

        editSelected(driver, Selection::node(1), "Bypass the Node");
        trigger(*driver.window, "Reload");
        change(page, [&] { click(driver.visible<QMessageBox>(), "Discard the changes"); });
        QCOMPARE(graphOf(page).node_size(), 2);
        QVERIFY(!page.document().history().canUndo());
    }

    void noSaveStrandsChanges() {
        WindowDriver driver;
        const Path edited = writeModel(matMulChain(3, 16), driver.folder / "edited.onnx");
        DocumentPage& page = driver.openAndDraw(edited);
        editSelected(driver, Selection::node(1), "Bypass the Node");
        driver.openAndDraw(writeModel(matMulChain(1, 16), driver.folder / "other.onnx"));
        trigger(*driver.window, "Save As");
        retype(driver.visible<SaveDialog>(), "target", "edited.onnx");
        driver.waitForText("Another tab has unsaved changes to “edited.onnx”.");
        driver.visible<SaveDialog>().reject();

        const SnapshotPtr saved = page.document().snapshot();
        driver.window->saveQueue().add(
            SaveRequest{page.document().saveSource(), edited, {.overwrite = true}});
        QVERIFY(!page.document().push({"Too late"}, saved));
        QTRY_VERIFY(page.document().snapshot() != saved);
        QVERIFY(!page.document().isModified() && !page.document().isBeingReplaced());
        QCOMPARE(graphOf(page).node_size(), 2);
    }

    void aFailedLayoutKeepsTheChanges() {
        WindowDriver driver;
        DocumentPage& page =
            driver.openAndDraw(writeModel(matMulChain(3, 16), driver.folder / "m.onnx"));
        Document& document = page.document();
        const auto failsToDraw = [&](const QString& item) {
            const SnapshotPtr before = document.snapshot();
            trigger(*driver.window, item);
            waitUntil([&] { return document.snapshot() != before; }, "the edit");
            driver.waitForText("The graph could not be laid out.");
        };
        document.select(Selection::node(1));
        waitUntilSettled(page);
        page.navigator().setSceneBuilder([](auto&&...) -> Scene { throw std::bad_alloc(); });
        failsToDraw("Bypass the Node");
        QVERIFY(document.isModified() && !document.error());
        QTRY_COMPARE(document.checker().state(), Checker::State::Done);

        failsToDraw("Undo");
        QCOMPARE(graphOf(page).node_size(), 3);
        failsToDraw("Redo");
        trigger(*driver.window, "Save As");
        driver.visible<SaveDialog>().accept();
        QTRY_COMPARE(driver.window->windowTitle(), "m-edited.onnx – onnxscope");
        QCOMPARE(readModel(driver.folder / "m-edited.onnx").graph().node_size(), 2);

        waitUntil([&] { return document.saveSource().model && page.navigator().failure(); },
                  "the saved model");
        page.navigator().setSceneBuilder(buildScene);
        click(page, "Try again");
        waitUntilSettled(page);
        QVERIFY(!visibleText(page).contains("could not be laid out"));
    }

    void theCheckCoversEarlierEdits() {
        WindowDriver driver;
        driver.openAndDraw(writeModel(matMulChain(3, 16), driver.folder / "m.onnx"));
        editSelected(driver, Selection::node(1), "Bypass the Node");
        driver.press(Qt::Key_R, Qt::ControlModifier);
        tick(driver.visible<ConvertDialog>(), "checkOutputs");
        driver.waitForText("The output is not the same");
    }

    void theCheckLeavesSizesAtWhichTheSourceFails() {
        WindowDriver driver;
        const onnx::ModelProto model = parsedModel(
            "g (float[n,2] x) => (float[?] y) <int64[1] s = {4}> { y = Reshape(x, s) }");
        DocumentPage& page = driver.openAndDraw(writeModel(model, driver.folder / "m.onnx"));
        click(page, "Input sizes…");
        retype(page, "size0.1", "3");
        waitUntil([&] { return visibleButton(page, "n=3") != nullptr; }, "the size");
        change(page, [&] { page.document().edit("Rename", Arguments{{"rename", {"y", "z"}}}); });
        driver.press(Qt::Key_R, Qt::ControlModifier);
        tick(driver.visible<ConvertDialog>(), "checkOutputs");
        driver.waitForText("so both ran on “x” float32 2×2");
    }

    void theViewStaysWhereAnEditWasMade() {
        WindowDriver driver;
        DocumentPage& page =
            driver.openAndDraw(writeModel(matMulChain(60, 4), driver.folder / "m.onnx"));
        page.navigator().goTo(0, Selection::node(40));
        waitUntilSettled(page);
        const Point centre = page.graphView().camera().toScene({});
        editSelected(driver, Selection::node(40), "Bypass the Node");
        QCOMPARE(page.graphView().camera().toScene({}).y, centre.y);
    }

    void theDialogShowsTheChangeAndChecksTheOutputs() {
        WindowDriver driver;
        DocumentPage& page =
            driver.openAndDraw(writeModel(matMulChain(2, 16), driver.folder / "m.onnx"));
        page.document().select(Selection::node(0));
        driver.press(Qt::Key_R, Qt::ControlModifier);
        auto& dialog = driver.visible<ConvertDialog>();
        QVERIFY(!visibleButton(dialog, "Apply")->isEnabled());
        dialog.findChild<QComboBox*>("fp16")->setCurrentText("float16");
        tick(dialog, "keep-fp32-selection");
        tick(dialog, "checkOutputs");
        driver.waitForText("The output is the same within 0.01");
        QCOMPARE(dialog.findChild<QTreeWidget*>("change")->topLevelItem(2)->text(2), "1.50 KiB");

        tick(dialog, "intermediates");
        retype(dialog, "tolerance", "0");
        driver.waitForText("The first node that diverges is");
        QVERIFY(visibleButton(dialog, "Apply anyway") != nullptr);
        change(page, [&] { click(dialog, "Apply and go to that node"); });
        const Selection selection = page.document().selection();
        QCOMPARE(selection.kind, Selection::Kind::Node);
        QVERIFY(graphOf(page).node(selection.index).output(0) == "y");
    }

    void theCheckSaysWhatItHasNotCovered() {
        WindowDriver driver;
        const onnx::ModelProto model =
            parsedModel("g (float[4] x) => (float[4] y) { i = Identity(x) y = Sub(i, i) }");
        driver.openAndDraw(writeModel(model, driver.folder / "m.onnx"));
        driver.press(Qt::Key_R, Qt::ControlModifier);
        auto& dialog = driver.visible<ConvertDialog>();
        tick(dialog, "simplify");
        tick(dialog, "checkOutputs");
        driver.waitForText("not everything was covered. “y” was the same value in every element.");
        dialog.findChild<QComboBox*>("fp16")->setCurrentText("float16");
        retype(dialog, "calibration", QString::fromStdString((driver.folder / "").string()));
        driver.waitForText("has no samples.");
    }

    void couldNotRunIsNoPass() {
        WindowDriver driver;
        driver.openAndDraw(
            writeModel(parsedModel("g (float[n] x) => (float[n] y) { y = local.Mystery(x) }"),
                       driver.folder / "m.onnx"));
        driver.press(Qt::Key_R, Qt::ControlModifier);
        auto& dialog = driver.visible<ConvertDialog>();
        retype(dialog, "dim", "m=2");
        driver.waitForText("No input has a dimension “m”.");
        retype(dialog, "dim", "n=2");
        tick(dialog, "checkOutputs");
        driver.waitForText("Could not compare the outputs.");
        QVERIFY(visibleButton(dialog, "Save anyway…") != nullptr);
    }

private:
    TempFolder home_;
};

WINDOW_TEST_MAIN(EditingTest)
#include "test_editing.moc"
