#include <QAccessible>
#include <QFileDialog>
#include <QLineEdit>
#include <QMenuBar>
#include <QSettings>
#include <QSplitter>
#include <QTabWidget>
#include <QTextBrowser>
#include <QTreeWidget>

#include "core/bench/history.h"
#include "tests/support/model_builder.h"
#include "tests/support/timings.h"
#include "tests/ui/window_driver.h"
#include "ui/save/save_dialog.h"
#include "ui/settings/settings.h"
#include "ui/timings/compare_dialog.h"
#include "ui/widgets/plain_text.h"
#include "ui/window/command_list.h"
#include "ui/window/help_dialogs.h"

using namespace onnxscope;
using namespace onnxscope::test;
using namespace onnxscope::ui;

namespace {

/// Calls `look` with the window on each of its pages, and with each dialog.
void visitEverything(WindowDriver& driver, const std::function<void(QWidget&)>& look) {
    MainWindow& window = *driver.window;
    look(window);
    History().add(comparisonOf("past", {timed(withThreads(1), {1, 2, 3})}));
    Document& document =
        driver.openAndDraw(writeModel(matMulChain(3, 32), driver.folder / "a.onnx")).document();
    document.select(Selection::tensor(0));
    look(window);
    driver.press(Qt::Key_2, Qt::AltModifier);
    driver.waitForText("Std. deviation");
    driver.waitForText("All weights");
    waitUntil([&] { return visibleButton(window, "Log scale") != nullptr; }, "the charts");
    look(window);
    document.select({});
    driver.press(Qt::Key_Return, Qt::ControlModifier);
    driver.waitForText("No NaN");
    look(window);
    window.findChild<QTabWidget*>("runTabs")->setCurrentIndex(1);
    look(window);
    window.findChild<QTabWidget*>("runTabs")->setCurrentIndex(2);
    driver.press(Qt::Key_Return, Qt::ControlModifier);
    driver.waitForText("Under the profiler");
    look(window);
    click(window, "Runtime…");
    look(driver.visible<QDialog>());
    driver.visible<QDialog>().reject();
    for (const auto key : {Qt::Key_E, Qt::Key_B}) {
        driver.press(key, Qt::ControlModifier);
        auto& dialog = driver.visible<QDialog>();
        look(dialog);
        dialog.reject();
    }
    driver.press(Qt::Key_T, Qt::ControlModifier);
    driver.waitForText("took ");
    look(window);
}

QList<QWidget*> tabOrderOf(QWidget& top) {
    QList<QWidget*> stops;
    top.activateWindow();
    waitUntil([&] { return top.isActiveWindow(); }, "the keyboard");
    for (int presses = 0; presses < 100; ++presses) {
        QTest::keyClick(top.focusWidget() != nullptr ? top.focusWidget() : &top, Qt::Key_Tab);
        // The properties take a press for each of their links.
        if (!stops.isEmpty() && stops.back() == top.focusWidget()) continue;
        if (stops.contains(top.focusWidget())) break;
        stops << top.focusWidget();
    }
    return stops;
}

QString nameOf(QWidget* widget) {
    return QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name);
}

}  // namespace

class TestDesktop : public QObject {
    Q_OBJECT

    TempFolder home_;

private slots:
    void initTestCase() { setUpApplication(home_.path()); }

    void theWindowAndItsPanesAreRemembered() {
        WindowDriver driver;
        const Path file = writeModel(matMulChain(2, 32), driver.folder / "a.onnx");
        driver.window->resize(790, 560);
        driver.openAndDraw(file);
        const auto panes = [&] { return driver.window->findChild<QSplitter*>("initializers"); };
        QSplitterHandle* handle = panes()->handle(1);
        const int before = panes()->sizes()[0];
        QTest::mousePress(handle, Qt::LeftButton);
        QTest::mouseMove(handle, handle->rect().center() + QPoint(0, 80));
        QTest::mouseRelease(handle, Qt::LeftButton);
        const int dragged = panes()->sizes()[0];
        QVERIFY(dragged > before + 50);
        const QSize size = driver.window->size();
        driver.press(Qt::Key_Q, Qt::ControlModifier);

        driver.window = std::make_unique<MainWindow>();
        driver.window->restoreSavedGeometry();
        driver.window->show();
        driver.openAndDraw(file);
        QCOMPARE(driver.window->size(), size);
        QVERIFY(std::abs(panes()->sizes()[0] - dragged) < 8);
    }

    void harmlessSaveOptionsAreRemembered() {
        WindowDriver driver;
        const Path file = writeModel(matMulChain(2, 32), driver.folder / "a.onnx");
        driver.window->offerToSplit({});
        chooseFile(driver, file);
        const auto& first = driver.visible<SaveDialog>();
        retype(first, "alignment", "64k");
        for (const char* option : {"Verify", "Flush", "Leave out"}) click(first, option);
        click(first, "Split");
        driver.waitForText("Wrote ");

        driver.window->offerToSplit({file});
        const auto& second = driver.visible<SaveDialog>();
        QCOMPARE(second.findChild<QLineEdit*>("alignment")->text(), "64k");
        QVERIFY(visibleButton(second, "Verify")->isChecked());
        QVERIFY(visibleButton(second, "Flush")->isChecked());
        QVERIFY(!visibleButton(second, "Leave out")->isChecked());
    }

    void damagedSettingsAreHarmless() {
        WindowDriver driver;
        for (const char* key : {"windowPlace", "panes/graph", "compare/repeat", "theme"})
            QSettings().setValue(key, "-7x");
        driver.window->restoreSavedGeometry();
        QCOMPARE(driver.window->size(), QSize(1280, 720));
        QCOMPARE(settings::paneShare("graph", 54), 54);
        QCOMPARE(settings::themeChoice(), ThemeChoice::System);
    }

    void helpListsTheKeysAndTheLicence() {
        WindowDriver driver;
        driver.press(Qt::Key_F1);
        auto& sheet = driver.visible<ShortcutsDialog>();
        const QString text = sheet.findChild<QTextBrowser*>()->toPlainText();
        QVERIFY(text.contains("Merge into One File\nCtrl+M") && text.contains("Walk along edges"));
        click(sheet, "Close");
        driver.window->menuBar()->actions().back()->menu()->actions().back()->trigger();
        driver.waitForText("GNU General Public License");
    }

    void aCommandIsFoundByItsWords() {
        WindowDriver driver;
        driver.press(Qt::Key_P, Qt::ControlModifier | Qt::ShiftModifier);
        auto& commands = driver.visible<CommandList>();
        auto* field = commands.findChild<QLineEdit*>();
        // Without a model it is listed, but cannot be run.
        retype(commands, "command", "weights split");
        QTest::keyClick(field, Qt::Key_Return);
        QVERIFY(commands.isVisible());
        // A click on such a row must not run the highlighted one.
        retype(commands, "command", "file");
        auto* list = commands.findChild<QTreeWidget*>();
        const QTreeWidgetItem* disabled = list->findItems("Reload", Qt::MatchExactly).at(0);
        QVERIFY(disabled->isDisabled() && list->currentItem() != nullptr);
        QTest::mouseClick(list->viewport(), Qt::LeftButton, {},
                          list->visualItemRect(disabled).center());
        QVERIFY(commands.isVisible());
        retype(commands, "command", "fp16");
        QVERIFY(!list->findItems("Convert…", Qt::MatchExactly).at(0)->isHidden());
        retype(commands, "command", "no such words");
        QVERIFY(!list->isVisible());
        retype(commands, "command", "HELP");
        QTest::keyClick(field, Qt::Key_Down);
        QTest::keyClick(field, Qt::Key_Return);
        driver.visible<ShortcutsDialog>();
    }

    void aTypedPathOpensAlsoInTheFolderThatIsShown() {
        WindowDriver driver;
        const Path model = writeModel(matMulChain(1, 4), driver.folder / "typed.onnx");
        driver.openAndDraw(writeModel(matMulChain(1, 4), driver.folder / "first.onnx"));
        driver.press(Qt::Key_O, Qt::ControlModifier);
        auto& dialog = driver.visible<QFileDialog>();
        waitUntil([&] { return dialog.isActiveWindow(); }, "the dialog");
        retype(dialog, "fileNameEdit", pathText(model));
        QCOMPARE(dialog.selectedFiles(), QStringList{pathText(model)});
    }

    void noTwoCommandsShareAShortcut() {
        const WindowDriver driver;
        QMap<QString, QString> owners;
        for (const QAction* action : driver.window->findChildren<QAction*>()) {
            for (const QKeySequence& keys : action->shortcuts()) {
                const QString other = std::exchange(owners[keys.toString()], action->text());
                QVERIFY2(other.isEmpty(), qUtf8Printable(other + " and " + action->text()));
            }
        }
        QCOMPARE(owners["Ctrl+I"], "Show &Weights");
    }

    void tabReachesEveryControlInReadingOrderAndEachHasAName() {
        WindowDriver driver;
        QStringList orders;
        visitEverything(driver, [&](QWidget& top) {
            const QList<QWidget*> stops = tabOrderOf(top);
            QStringList names;
            for (QWidget* stop : stops) names << nameOf(stop);
            QVERIFY2(!names.contains(""), qUtf8Printable(names.join('|')));
            orders << names.join('|') + '|' + names.join('|');
        });
        for (const auto& [page, order] : std::initializer_list<std::pair<int, const char*>>{
                 {0, "Open a model…|Import from PyTorch…|Try the sample"},
                 {1, "Find in the graph|Graph|Filter the tensors|Initializers|Properties"},
                 {2,
                  "Treemap of the weights|Charts|Export the tensor|Log scale|Filter the "
                  "tensors|Not grouped|Scan all weights|Export|Tensors"},
                 {3, "Graph|Inputs|Runtime…|Run|x|File…|All inputs from"},
                 {7, "Save as|Browse…|In one data file|Data file"},
                 {8, "Runs|Cancel|Start"},
                 {9,
                  "Compare saves…|Filter the history|History of timings|Rename|Delete|Clear…"}}) {
            QVERIFY2(orders.at(page).contains(order), qUtf8Printable(orders[page]));
        }
    }

    /// That is 1920×1080 at 200%.
    void everythingFitsASmallScreen() {
        WindowDriver driver;
        visitEverything(driver, [](QWidget& top) {
            QCoreApplication::processEvents();
            const QSize needed = top.minimumSizeHint();
            QCOMPARE(needed.boundedTo({960, 540}), needed);
        });
    }
};

WINDOW_TEST_MAIN(TestDesktop)
#include "test_desktop.moc"
