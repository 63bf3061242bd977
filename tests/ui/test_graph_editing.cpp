// Each kind of edit, through the mouse and the keys, and then by what ONNX Runtime computes.

#include <algorithm>
#include <array>
#include <set>

#include <QComboBox>
#include <QCompleter>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>

#include "core/model/tensor_reader.h"
#include "core/run/run.h"
#include "core/runtime/array.h"
#include "core/view/layout/navigation.h"
#include "tests/support/model_builder.h"
#include "tests/ui/window_driver.h"
#include "ui/edit/edit_dialog.h"
#include "ui/edit/wire_dragger.h"
#include "ui/properties/properties_panel.h"
#include "ui/widgets/plain_text.h"
#include "ui/widgets/row_table.h"

using namespace onnxscope;
using namespace onnxscope::test;
using namespace onnxscope::ui;

namespace {

using Result = std::vector<double>;

const char* const kChain = R"(g (float[3] x) => (float[3] y) <float[3] w = {1, 2, 3}> {
    [act] a = LeakyRelu<alpha=0.5>(x) [scale] b = Mul(a, w) [last] y = Neg(b) })";

/// A model in the window, with every node drawn.
class Editing {
public:
    explicit Editing(const onnx::ModelProto& model)
        : page(driver.openAndDraw(writeModel(model, driver.folder / "m.onnx"))) {
        page.navigator().expandAllIn(0);
        waitUntilSettled(page);
    }
    explicit Editing(const char* text = kChain) : Editing(parsedModel(text)) {}

    const ScopeGraph& graph() const { return *page.document().graph(); }
    Selection node(const std::string& name) const {
        for (int i = 0; i < graph().index.nodeCount; ++i) {
            if (graph().node(i).name() == name) return Selection::node(i);
        }
        throw std::runtime_error("no node " + name);
    }
    Selection value(const char* name) const {
        return Selection::value(graph().whole->find(ScopeId(graph().index.scope), name).index());
    }
    QPoint pixelOf(Selection selection) const {
        const Scene& scene = *page.navigator().scene();
        const Box& box = scene.layout.boxes.at(cardsOfSelection(scene, selection).at(0));
        return page.graphView().camera().toPixel({box.centre().x, box.top + 14}).toPoint();
    }
    void clickOn(Selection selection, Qt::KeyboardModifiers modifiers = {}) const {
        QTest::mouseClick(&page.graphView(), Qt::LeftButton, modifiers, pixelOf(selection));
    }

    /// The first pencil after that text in the properties.
    EditDialog& pencilAfter(const QString& text) {
        auto& panel = *page.findChild<PropertiesPanel*>();
        QTextCursor cursor = panel.document()->find(text, 0, QTextDocument::FindCaseSensitively);
        cursor = panel.document()->find(QString(QChar::ObjectReplacementCharacter), cursor);
        cursor.setPosition(cursor.selectionStart());
        panel.setTextCursor(cursor);
        panel.ensureCursorVisible();
        QTest::mouseClick(panel.viewport(), Qt::LeftButton, {},
                          panel.cursorRect(cursor).center() + QPoint(7, 0));
        return dialog();
    }
    EditDialog& choose(const QString& item) {
        trigger(*driver.window, item);
        return dialog();
    }
    EditDialog& dialog() { return driver.visible<EditDialog>(); }
    void confirm() {
        EditDialog& open = dialog();
        change(page, [&] { QTest::keyClick(&open, Qt::Key_Return); });
    }

    /// Of the first output.
    Result run(const std::string& x = "-2, 1, 4", const std::string& input = "x") const {
        InputChoices choices;
        choices.typed[input] = x;
        const Run result = runModel(page.document().snapshot()->graph, choices, {});
        const ModelPtr holder = tensorOf(result, result.outputs.at(0));
        ReadContext context;
        const TensorType& type = result.outputs[0].type;
        return Array{type.element, type.dims, sourceOf(*holder, 0)->readAll(context)}.numbers();
    }

    WindowDriver driver;
    DocumentPage& page;
};

void pick(const QWidget& parent, const char* name, const QString& start) {
    QTest::keyClicks(parent.findChild<QComboBox*>(name), start);
}

}  // namespace

class GraphEditingTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { setUpApplication(home_.path()); }

    void thePencilsChangeANode() {
        Editing editing;
        editing.clickOn(editing.node("act"));
        retype(editing.pencilAfter("alpha"), "attribute-alpha", "wide");
        click(editing.dialog(), "Set");
        editing.driver.waitForText("which is not a number");
        retype(editing.dialog(), "attribute-alpha", "2");
        editing.confirm();
        QCOMPARE(editing.run(), (Result{4, -2, -12}));

        retype(editing.pencilAfter("Name"), "name", "<b>first");
        editing.confirm();
        QCOMPARE(editing.page.document().selection(), editing.node("<b>first"));
        change(editing.page, [&] { click(editing.pencilAfter("alpha"), "Use the default"); });
        QCOMPARE(editing.run("-100, 0, 0"), (Result{1, 0, 0}));

        retype(editing.pencilAfter("LeakyRelu"), "operator", "abs");
        editing.confirm();
        QCOMPARE(editing.run(), (Result{-2, -2, -12}));
    }

    void wordsAreOfferedAsTheSchemaHasThem() {
        Editing editing(
            R"(g (float[3] x) => (float[4] y) <int64[2] p = {1, 0}> { [pad] y = Pad(x, p) })");
        editing.page.navigator().goTo(0, editing.node("pad"));
        waitUntilSettled(editing.page);
        auto* box = editing.pencilAfter("mode").findChild<QComboBox*>();
        QVERIFY(box->findText("reflect") >= 0);
        for (int i = 0; i <= box->findText("edge"); ++i) QTest::keyClick(box, Qt::Key_Down);
        editing.confirm();
        QCOMPARE(editing.run(), (Result{-2, -2, 1, 4}));
    }

    void constantsAreTypedOrTakenFromAFile() {
        Editing editing;
        editing.clickOn(editing.node("scale"));
        auto* numbers = editing.pencilAfter("= [1, 2, 3]").findChild<QLineEdit*>("numbers");
        QTRY_COMPARE(numbers->text(), "1, 2, 3");
        retype(editing.dialog(), "numbers", "3 2 1");
        editing.confirm();
        QCOMPARE(editing.run(), (Result{3, -2, -4}));

        const std::string header = R"({"other":{"dtype":"F32","shape":[3],"data_offsets":[0,12]},)"
                                   R"("mine":{"dtype":"F32","shape":[3],"data_offsets":[12,24]}})";
        const std::array<float, 6> weights{0, 0, 0, 5, 6, 7};
        std::string bytes = std::string(8, '\0') + header;
        bytes[0] = static_cast<char>(header.size());
        bytes.append(reinterpret_cast<const char*>(weights.data()), sizeof(weights));
        const Path file = writeFile(editing.driver.folder / "w.safetensors", bytes);
        retype(editing.pencilAfter("= [3, 2, 1]"), "file", pathText(file));
        QTRY_COMPARE(editing.dialog().findChild<QComboBox*>("tensor")->count(), 2);
        pick(editing.dialog(), "tensor", "mine");
        editing.confirm();
        QCOMPARE(editing.run(), (Result{5, -6, -28}));
    }

    void typesAndShapesOfTheEnds() {
        Editing editing;
        editing.clickOn(editing.value("x"));
        pick(editing.pencilAfter("Type"), "type", "int32");
        retype(editing.dialog(), "shape", "rows, 3");
        editing.confirm();
        const ModelInput input = editing.page.document().checker().inputs().at(0);
        QCOMPARE(input.type.code, ElementType::kInt32);
        QCOMPARE(editing.run("[[-2, 1, 4], [2, 2, 2]]"), (Result{1, -2, -12, -2, -4, -6}));
    }

    void aNodeIsInsertedOnAnEdge() {
        Editing editing;
        const QPoint below = editing.pixelOf(editing.node("last")) - QPoint(0, 20);
        QTest::mouseClick(&editing.page.graphView(), Qt::LeftButton, {}, below);
        QCOMPARE(editing.page.document().selection(), editing.value("b"));
        editing.driver.press(Qt::Key_Insert);
        retype(editing.dialog(), "operator", "clip");
        QVERIFY(editing.dialog().findChild<QTextBrowser*>()->toPlainText().contains("interval"));
        retype(editing.dialog(), "input2", "5");
        editing.confirm();
        QCOMPARE(editing.run(), (Result{1, -2, -5}));
        QVERIFY(!cardsOfSelection(*editing.page.navigator().scene(), editing.node("Clip")).empty());
    }

    void namesAreCompleted() {
        Editing editing(
            R"(g (float[3] x) => (float[3] y) { first_sum = Add(x, x) [last] y = Neg(first_sum) })");
        editing.page.navigator().goTo(0, editing.node("last"));
        waitUntilSettled(editing.page);
        editing.driver.press(Qt::Key_Insert);
        retype(editing.dialog(), "operator", "sub");
        retype(editing.dialog(), "input1", "sum");
        auto* field = editing.dialog().findChild<QLineEdit*>("input1");
        QAbstractItemView* popup = field->findChild<QCompleter*>()->popup();
        QTest::keyClick(popup, Qt::Key_Down);
        QTest::keyClick(popup, Qt::Key_Return);
        QCOMPARE(field->text(), "first_sum");
        editing.confirm();
        QCOMPARE(editing.run(), (Result{8, -4, -16}));
    }

    void deletingMarksThePlaceAndDraggingMendsIt() {
        Editing editing;
        GraphView& view = editing.page.graphView();
        editing.clickOn(editing.node("scale"));
        change(editing.page, [&] { editing.driver.press(Qt::Key_Delete); });
        const Scene& scene = *editing.page.navigator().scene();
        QCOMPARE(view.look().brokenCards,
                 std::vector{scene.cardOfNode[editing.node("last").index]});

        int gaps = 0;
        for (int edge = 0; edge < std::ssize(scene.edges); ++edge)
            gaps += scene.isGap(edge) ? 1 : 0;
        QCOMPARE(gaps, 1);
        QVERIFY(editing.pixelOf(editing.node("last")).y() >
                editing.pixelOf(editing.node("act")).y());

        editing.clickOn(editing.node("last"));
        const auto handles = view.findChild<WireDragger*>()->handles();
        QCOMPARE(handles.size(), 1);
        QTest::mousePress(&view, Qt::LeftButton, {}, handles[0].pixel.toPoint());
        QTest::mouseMove(&view, editing.pixelOf(editing.node("act")));
        change(editing.page, [&] {
            QTest::mouseRelease(&view, Qt::LeftButton, {}, editing.pixelOf(editing.node("act")));
        });
        QCOMPARE(editing.run(), (Result{1, -1, -4}));
        QVERIFY(view.look().brokenCards.empty());
    }

    void theValuesThatFitAreMarkedAndNoneMakesACycle() {
        Editing editing(R"(g (float[3] x) => (float[3] y) {
            n = Shape(x) two = Concat<axis=0>(x, x) a = Abs(x) [middle] b = Neg(a) y = Relu(b) })");
        editing.page.navigator().goTo(0, editing.node("middle"));
        waitUntilSettled(editing.page);
        editing.driver.press(Qt::Key_J, Qt::ControlModifier);
        auto* table = editing.dialog().findChild<RowTable*>();
        const QAbstractItemModel& rows = *table->model();
        QTRY_COMPARE(rows.rowCount(), 3);
        QStringList listed;
        for (int row = 0; row < 3; ++row)
            listed << rows.index(row, 0).data().toString() + rows.index(row, 3).data().toString();
        QCOMPARE(listed, (QStringList{"x✓", "two", "n"}));
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                          table->visualRect(rows.index(0, 0)).center());
        editing.confirm();
        QCOMPARE(editing.run(), (Result{2, 0, 0}));
    }

    void cuttingAndReordering() {
        Editing editing;
        editing.clickOn(editing.node("scale"));
        change(editing.page,
               [&] { trigger(*editing.driver.window, "Cut Here, and Keep What Is Before"); });
        QCOMPARE(editing.run(), (Result{-1, 2, 12}));
        editing.clickOn(editing.node("act"));
        change(editing.page, [&] { trigger(*editing.driver.window, "Make It an Output"); });
        auto* outputs = editing.choose("Reorder").findChild<QListWidget*>("outputs");
        QTest::keyClick(outputs, Qt::Key_Down);
        QTest::mouseClick(editing.dialog().findChildren<QPushButton*>().at(2), Qt::LeftButton);
        editing.confirm();
        QCOMPARE(editing.run(), (Result{-1, 1, 4}));
        change(editing.page, [&] { editing.driver.press(Qt::Key_Z, Qt::ControlModifier); });
        change(editing.page,
               [&] { trigger(*editing.driver.window, "Cut Here, and Keep What Is After"); });
        QCOMPARE(editing.run("1, 1, 1", "a"), (Result{1, 2, 3}));
    }

    void allPartsLikeTheSelectionAreReplaced() {
        Editing editing(R"(g (float[3] x) => (float[3] y) { [n] a = Neg(x) [r] b = Relu(a)
            c = Neg(b) d = Relu(c) e = Floor(d) [kept] f = Neg(e) y = Relu(f) })");
        editing.page.graphView().zoomToFit();
        editing.clickOn(editing.node("n"));
        editing.clickOn(editing.node("r"), Qt::ShiftModifier);
        retype(editing.choose("Replace with One Node"), "operator", "Neg");
        click(editing.dialog(), "Replace all like this: 2 more");
        auto* matches = editing.dialog().findChild<QListWidget*>("matches");
        QVERIFY(matches->isVisible() && matches->item(1)->text().startsWith("kept"));
        matches->setCurrentRow(1);
        QTest::keyClick(matches, Qt::Key_Space);
        editing.confirm();
        QCOMPARE(editing.graph().index.nodeCount, 5);
        QCOMPARE(editing.run(), (Result{2, 0, 0}));
    }

    void wholeJobs() {
        Editing editing("g (float[1,3,1,1] x) => (float[1,3] y) { y = Flatten(x) }");
        retype(editing.choose("Accept uint8 Pictures"), "mean", "1, 2, 3");
        retype(editing.dialog(), "std", "2");
        editing.confirm();
        QCOMPARE(editing.run("5, 12, 7"), (Result{2, 5, 2}));

        const Path second =
            writeModel(parsedModel("g (float[n,3] x) => (float[n,3] y) { y = Mul(x, x) }", 13),
                       editing.driver.folder / "second.onnx");
        trigger(*editing.driver.window, "Join a Second Model");
        chooseFile(editing.driver, second);
        QTRY_VERIFY(editing.dialog().findChild<QComboBox*>() != nullptr);
        pick(editing.dialog(), "", "y");
        editing.confirm();
        QCOMPARE(editing.run("5, 12, 7"), (Result{4, 25, 4}));

        pick(editing.choose("Append Softmax"), "with", "ArgMax");
        editing.confirm();
        QCOMPARE(editing.run("5, 12, 7"), (Result{1}));
    }

    void theUserStaysInABody() {
        Editing editing(R"(g (float[3] x) => (float[3] y) { y = local.F(x) }
            <domain: "local", opset_import: ["" : 18]>
            F (p) => (q) { [act] m = LeakyRelu<alpha=0.5>(p) q = Neg(m) })");
        editing.page.navigator().goTo(1, Selection::node(0));
        waitUntilSettled(editing.page);
        retype(editing.pencilAfter("alpha"), "attribute-alpha", "3");
        editing.confirm();
        QCOMPARE(editing.run(), (Result{6, -1, -4}));
        QCOMPARE(editing.page.navigator().trail(), (std::vector{0, 1}));
        QCOMPARE(editing.page.document().selection(), editing.node("act"));
    }

    void theViewSurvivesEditsUndoAndSaving() {
        Editing editing(readModel(SAMPLE));
        DocumentPage& page = editing.page;
        const std::string name = "/layer3/layer3.0/conv2/Conv";
        page.navigator().foldAll();
        waitUntilSettled(page);
        page.navigator().goTo(0, editing.node(name));
        waitUntilSettled(page);
        page.graphView().zoomIn();
        const auto frames = [&] {
            std::set<std::string> open;
            for (const Card& card : page.navigator().scene()->cards) {
                if (card.kind == CardKind::Frame) open.insert(card.caption);
            }
            return open;
        };
        const std::set<std::string> open = frames();
        QVERIFY(open.contains("layer3.0"));
        const QPoint place = editing.pixelOf(page.document().selection());
        const auto state = [&] {
            // Each picture starts on a whole pixel.
            return std::tuple(
                (editing.pixelOf(page.document().selection()) - place).manhattanLength() <= 2,
                page.graphView().camera().zoom,
                nameOfSelection(editing.graph(), page.document().selection()),
                std::ranges::includes(frames(), open), frames().contains("layer4"));
        };
        const auto before = state();
        for (const Arguments& step : {Arguments{{"insert-node", {"Neg"}}, {"after", {"image"}}},
                                      Arguments{{"image-input", {"image"}}},
                                      Arguments{{"simplify", {}}, {"opset", {"20"}}}}) {
            change(page, [&] { page.document().edit("Edit", step); });
            QVERIFY(state() == before);
        }
        change(page, [&] { editing.driver.press(Qt::Key_S, Qt::ControlModifier); });
        QVERIFY(state() == before);
        change(page, [&] { editing.driver.press(Qt::Key_Z, Qt::ControlModifier); });
        QVERIFY(state() == before);
    }

private:
    TempFolder home_;
};

WINDOW_TEST_MAIN(GraphEditingTest)
#include "test_graph_editing.moc"
