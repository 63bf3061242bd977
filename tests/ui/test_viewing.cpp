#include <QAbstractItemModelTester>
#include <QFileDialog>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QTabWidget>
#include <QTreeWidget>
#include <QWheelEvent>
#include <QWindow>

#include "core/base/text.h"
#include "tests/support/model_builder.h"
#include "tests/ui/window_driver.h"
#include "ui/properties/properties_panel.h"
#include "ui/settings/settings.h"
#include "ui/theme/theme.h"
#include "ui/weights/tensor_table_model.h"
#include "ui/widgets/focus_ring.h"
#include "ui/widgets/plain_text.h"

using namespace onnxscope;
using namespace onnxscope::test;
using namespace onnxscope::ui;

namespace {

/// Forty cards, of which the sixth has the largest weight.
onnx::ModelProto tallModel() {
    onnx::ModelProto model = matMulChain(40, 4);
    *model.mutable_graph()->mutable_initializer(5) = floatTensor("w5", {64, 64}, 1);
    return model;
}

/// With every node, since the structure would be one stack.
DocumentPage& openTallModel(WindowDriver& driver) {
    DocumentPage& page = driver.openAndDraw(writeModel(tallModel(), driver.folder / "a.onnx"));
    click(page, "Every node");
    waitUntilSettled(page);
    return page;
}

Box boxOfNode(DocumentPage& page, int node) {
    const Scene& scene = *page.navigator().scene();
    return scene.layout.boxes[scene.cardOfNode[node]];
}

void clickAt(DocumentPage& page, double x, double y) {
    QTest::mouseClick(&page.graphView(), Qt::LeftButton, {},
                      page.graphView().camera().toPixel({x, y}).toPoint());
}

QString cell(const QTableView& table, int row, int column = TensorTableModel::Name) {
    return table.model()->index(row, column).data().toString();
}

void clickHeader(const QTableView& table, int column) {
    const QHeaderView* header = table.horizontalHeader();
    QTest::mouseClick(
        header->viewport(), Qt::LeftButton, {},
        {header->sectionViewportPosition(column) + header->sectionSize(column) / 2, 5});
}

}  // namespace

class TestViewing : public QObject {
    Q_OBJECT

    TempFolder home_;

private slots:
    void initTestCase() { setUpApplication(home_.path()); }

    void sampleOpensAndBecomesARecentFile() {
        WindowDriver driver;
        click(*driver.window, "Try the sample");
        driver.waitForText("Total: 42 tensors · 176,762 elements · 690 KiB");
        driver.press(Qt::Key_W, Qt::ControlModifier);
        const auto& recent = driver.visible<QTreeWidget>();
        QCOMPARE(recent.topLevelItem(0)->text(0), "sample-resnet.onnx");
        QTest::mouseClick(recent.viewport(), Qt::LeftButton, {}, {20, 10});
        driver.waitForText("Total: 42 tensors");
    }

    void openDialogOpensAModel() {
        WindowDriver driver;
        const Path file = writeModel(matMulChain(2, 4), driver.folder / "a.onnx");
        driver.press(Qt::Key_O, Qt::ControlModifier);
        chooseFile(driver, file);
        driver.waitForText("Total: 2 tensors");
    }

    void eachFileGetsOneTab() {
        WindowDriver driver;
        const Path first = writeModel(matMulChain(1, 4), driver.folder / "a.onnx");
        const Path second = writeModel(matMulChain(2, 4), driver.folder / "b.onnx");
        driver.drop(DropTarget::Open, {first, second, first});
        QCOMPARE(driver.visible<QTabWidget>().count(), 2);
        QCOMPARE(driver.window->currentPage()->document().path(), first);
    }

    void targetsShowOnlyWhileLocalFilesHover() {
        WindowDriver driver;
        const auto* overlay = driver.window->findChild<DropOverlay*>();
        QVERIFY(!driver.dragOver(DropTarget::Split, {QUrl("mailto:nobody")}));
        QVERIFY(!overlay->isVisible());
        QVERIFY(driver.dragOver(DropTarget::Split, {QUrl::fromLocalFile("/a.onnx")}));
        QVERIFY(overlay->isVisible());
        QDragLeaveEvent leave;
        QApplication::sendEvent(driver.window->windowHandle(), &leave);
        QVERIFY(!overlay->isVisible());
    }

    void graphIsDrawnInBothThemes() {
        WindowDriver driver;
        DocumentPage& page = openTallModel(driver);
        const Box card = boxOfNode(page, 0);
        const QPoint title =
            page.graphView().camera().toPixel({card.left + 4, card.top + 12}).toPoint();
        for (const ThemeChoice choice : {ThemeChoice::Dark, ThemeChoice::Light}) {
            applyTheme(choice);
            const QImage image = page.graphView().grab().toImage();
            QCOMPARE(image.pixelColor(title).rgb(), theme().colourOf(OperatorFamily::Layer).rgb());
            QCOMPARE(image.pixelColor(2, 2).lightness() < 128, choice == ThemeChoice::Dark);
        }
    }

    void graphSelectsInTheTableAndProperties() {
        WindowDriver driver;
        DocumentPage& page = openTallModel(driver);
        const auto& table = driver.visible<QTableView>();
        const Box card = boxOfNode(page, 1);
        clickAt(page, card.centre().x, card.top + 8);
        QVERIFY(page.document().selection() == Selection::node(1));
        QCOMPARE(table.selectionModel()->selectedRows().value(0).data(), "w1");
        QVERIFY(driver.visible<PropertiesPanel>().toPlainText().contains("matmul1"));

        clickAt(page, card.centre().x, card.bottom - 10);
        QVERIFY(page.document().selection() == Selection::tensor(1));
        clickAt(page, card.centre().x + 1, card.bottom + 10);
        QCOMPARE(page.document().selection().kind, Selection::Kind::Value);
        clickAt(page, card.left - 100, card.top);
        QVERIFY(page.document().selection() == Selection());
        QVERIFY(!table.selectionModel()->hasSelection());
    }

    void tableSelectsAndRevealsInTheGraph() {
        WindowDriver driver;
        DocumentPage& page = openTallModel(driver);
        auto& table = driver.visible<QTableView>();
        const GraphView& view = page.graphView();
        const auto isInView = [&](int node) {
            return boxOfNode(page, node).touches(view.camera().area(view.size()));
        };
        QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, {10, 5});
        QVERIFY(view.look().highlightedCards ==
                std::vector{page.navigator().scene()->cardOfNode[5]});
        QVERIFY(!isInView(39));
        QTest::keyClick(&table, Qt::Key_End, Qt::ControlModifier);
        QVERIFY(page.document().selection() == Selection::tensor(39));
        QTRY_VERIFY(isInView(39));
    }

    void propertyLinksCanBeFollowedByKeyboard() {
        WindowDriver driver;
        DocumentPage& page = openTallModel(driver);
        page.document().select(Selection::tensor(30));
        driver.visible<PropertiesPanel>().setFocus();
        // Past the pencil of its values.
        driver.press(Qt::Key_Tab);
        driver.press(Qt::Key_Tab);
        driver.press(Qt::Key_Return);
        QTRY_VERIFY(page.document().selection() == Selection::node(30));
    }

    void dragPansAndWheelZoomsAboutTheCursor() {
        WindowDriver driver;
        DocumentPage& page = openTallModel(driver);
        GraphView& view = page.graphView();
        const Point grabbed = view.camera().toScene({300, 400});
        QTest::mousePress(&view, Qt::LeftButton, {}, {300, 400});
        QTest::mouseMove(&view, {280, 200});
        QTest::mouseRelease(&view, Qt::LeftButton, {}, {280, 200});
        QCOMPARE(view.camera().toPixel(grabbed).toPoint(), QPoint(280, 200));
        QVERIFY(page.document().selection() == Selection());

        QWheelEvent wheel({280, 200}, {}, {}, {0, 240}, {}, Qt::ControlModifier, Qt::NoScrollPhase,
                          false);
        QApplication::sendEvent(&view, &wheel);
        QVERIFY(view.camera().zoom > 1.5);
        QVERIFY((view.camera().toPixel(grabbed) - QPointF(280, 200)).manhattanLength() <= 1);

        driver.press(Qt::Key_0, Qt::ControlModifier);
        const Box area = view.camera().area(view.size());
        QVERIFY(area.united(page.navigator().scene()->bounds) == area);
    }

    void tableSortsFiltersAndTotals() {
        WindowDriver driver;
        driver.openAndDraw(writeModel(tallModel(), driver.folder / "a.onnx"));
        const auto& table = driver.visible<QTableView>();
        const QAbstractItemModelTester tester(table.model());
        QStringList largest;
        for (int column = 0; column < TensorTableModel::ColumnCount; ++column) {
            if (!table.isColumnHidden(column)) largest << cell(table, 0, column);
        }
        QCOMPARE(largest.join('|'), "w5|float32|64×64|16.0 KiB|86.8%|inline");

        clickHeader(table, TensorTableModel::Name);
        QCOMPARE(cell(table, 2) + cell(table, 10), "w2w10");
        clickHeader(table, TensorTableModel::Name);
        QCOMPARE(cell(table, 0), "w39");

        driver.press(Qt::Key_L, Qt::ControlModifier);
        QTest::keyClicks(QApplication::focusWidget(), "W3 4x4");
        QCOMPARE(table.model()->rowCount(), 11);
        driver.waitForText("11 of 40 tensors · 176 elements · 704 B");
        QTest::keyClicks(QApplication::focusWidget(), " nothing");
        driver.waitForText("No tensor matches.");
    }

    void textFromAModelStaysText() {
        WindowDriver driver;
        const std::string markup = "<b>&x</b>";
        onnx::ModelProto model = matMulChain(1, 4);
        model.set_doc_string(markup + "\x1b\xff");
        model.mutable_graph()->mutable_initializer(0)->set_name(markup);
        driver.openAndDraw(writeModel(model, driver.folder / "<i>a&b.onnx"));
        QVERIFY(driver.visible<PropertiesPanel>().toPlainText().contains("<b>&x</b>\\x1b\\xff"));
        const QModelIndex name = driver.visible<QTableView>().model()->index(0, 0);
        QVERIFY(name.data(Qt::ToolTipRole).toString().contains("&lt;b&gt;&amp;x"));
        QCOMPARE(driver.visible<QTabWidget>().tabText(0), "<i>a&&b.onnx");
        for (const QLabel* label : driver.window->findChildren<QLabel*>()) {
            QVERIFY(!label->text().contains("<i>") || label->textFormat() == Qt::PlainText);
        }
    }

    void wrongFileIsNamedAndCanBeTriedAgain() {
        WindowDriver driver;
        const Path file = writeFile(driver.folder / "a.onnx", "<!DOCTYPE html><html></html>");
        driver.drop(DropTarget::Open, {file});
        driver.waitForText("is a web page");
        QVERIFY(settings::recentFiles().empty());
        QVERIFY(!visibleButton(*driver.window, "Split")->isEnabled());
        writeModel(matMulChain(2, 4), file);
        click(*driver.window, "Try again");
        driver.waitForText("Total: 2 tensors");
    }

    void renamedDataFileIsOfferedButNotUsedUnasked() {
        WindowDriver driver;
        const Path file =
            writeSplitModel(matMulChain(2, 32), driver.folder / "a.onnx", "a.onnx.data");
        std::filesystem::rename(driver.folder / "a.onnx.data", driver.folder / "a.onnx_data");
        const Document& document = driver.openAndDraw(file).document();
        driver.waitForText("“a.onnx.data” is missing");
        QVERIFY(!document.snapshot()->model->tensors[0].isReadable());
        click(*driver.window, "Use “a.onnx_data”");
        QTRY_VERIFY(document.snapshot()->model->tensors[0].isReadable());
        QVERIFY(!visibleText(*driver.window).contains("is missing"));
    }

    void missingDataFileCanBeLocated() {
        WindowDriver driver;
        const Path made =
            writeSplitModel(matMulChain(2, 32), driver.folder / "old/a.onnx", "w.bin");
        const Path file = writeFile(driver.folder / "new/a.onnx", readFile(made));
        const Document& document = driver.openAndDraw(file).document();
        click(*driver.window, "Locate…");
        chooseFile(driver, driver.folder / "old/w.bin");
        driver.waitForText("“w.bin” is read from");
        QVERIFY(document.snapshot()->dataProblems.empty());
    }

    void dataFileThatArrivesLateIsNoticed() {
        WindowDriver driver;
        const Path file = writeSplitModel(matMulChain(2, 32), driver.folder / "a.onnx", "w.bin");
        std::filesystem::rename(driver.folder / "w.bin", driver.folder / "w.part");
        const Document& document = driver.openAndDraw(file).document();
        std::filesystem::rename(driver.folder / "w.part", driver.folder / "w.bin");
        click(*driver.window, "Reload");
        QTRY_VERIFY(document.snapshot()->dataProblems.empty());
    }

    void outsideFolderIsReadOnlyWhenAllowed() {
        WindowDriver driver;
        std::filesystem::create_directory(driver.folder / "export");
        const Path file =
            writeSplitModel(matMulChain(2, 32), driver.folder / "export/a.onnx", "../w.bin");
        const Document& document = driver.openAndDraw(file).document();
        driver.waitForText("outside the model's folder");
        click(*driver.window, "Allow that folder");
        QTRY_VERIFY(document.snapshot()->dataProblems.empty());
    }

    void worstFindingIsShownAndCanBeDismissed() {
        WindowDriver driver;
        onnx::ModelProto model = matMulChain(2, 4);
        model.set_ir_version(40);
        driver.openAndDraw(writeModel(model, driver.folder / "a.onnx"));
        driver.waitForText("IR version 40 is newer");
        click(*driver.window, "Dismiss");
        QVERIFY(!visibleText(*driver.window).contains("IR version 40"));
    }

    void namesakesAndFailuresShowOnTheirTabs() {
        WindowDriver driver;
        driver.openAndDraw(writeModel(matMulChain(1, 4), driver.folder / "fp32/a.onnx"));
        const auto& tabs = driver.visible<QTabWidget>();
        QCOMPARE(tabs.tabText(0), "a.onnx");
        driver.drop(DropTarget::Open, {writeFile(driver.folder / "int8/a.onnx", "")});
        QCOMPARE(tabs.tabText(0) + ' ' + tabs.tabText(1), "fp32/a.onnx int8/a.onnx");
        QTRY_VERIFY(!tabs.tabIcon(1).isNull());
        QVERIFY(tabs.tabIcon(0).isNull());
    }

    void tableOfASplitModelFitsASmallWindow() {
        WindowDriver driver;
        onnx::ModelProto model = matMulChain(1, 4);
        *model.mutable_graph()->add_initializer() = floatTensor("conv", {512, 256, 3, 3}, 1);
        driver.openAndDraw(writeSplitModel(model, driver.folder / "a.onnx",
                                           "a-long-name-for-the-weights.onnx.data"));
        const auto& table = driver.visible<QTableView>();
        for (const int width : {1280, 1000}) {
            driver.window->resize(width, 720);
            QTRY_COMPARE(table.horizontalHeader()->length(), table.viewport()->width());
            QVERIFY(table.columnWidth(TensorTableModel::Name) >= 150);
        }
    }

    void keyboardShowsItsFocusAndClearsTheFilter() {
        WindowDriver driver;
        driver.openAndDraw(writeModel(tallModel(), driver.folder / "a.onnx"));
        const auto& table = driver.visible<QTableView>();
        driver.press(Qt::Key_L, Qt::ControlModifier);
        driver.press(Qt::Key_5);
        QCOMPARE(table.model()->rowCount(), 4);
        driver.press(Qt::Key_Escape);
        QCOMPARE(table.model()->rowCount(), 40);
        driver.press(Qt::Key_Tab);
        QCOMPARE(driver.visible<FocusRing>().parentWidget(), &table);
    }

    void changedSourceOffersReload() {
        WindowDriver driver;
        const Path file = writeModel(matMulChain(2, 32), driver.folder / "a.onnx");
        driver.openAndDraw(file);
        writeModel(matMulChain(3, 32), file);
        driver.waitForText("has changed on disk");
        click(*driver.window, "Reload");
        driver.waitForText("Total: 3 tensors");
        QVERIFY(!visibleText(*driver.window).contains("has changed on disk"));
    }
};

WINDOW_TEST_MAIN(TestViewing)
#include "test_viewing.moc"
