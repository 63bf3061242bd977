#include "ui/window/actions.h"

#include <QActionGroup>
#include <QCoreApplication>
#include <QMenuBar>
#include <QToolBar>

#include "ui/diff/diff_result.h"
#include "ui/graph/graph_view.h"
#include "ui/settings/settings.h"
#include "ui/widgets/browse_button.h"
#include "ui/widgets/plain_text.h"
#include "ui/window/command_list.h"
#include "ui/window/document_page.h"
#include "ui/window/edit_menu.h"
#include "ui/window/folder_page.h"
#include "ui/window/graph_menu.h"
#include "ui/window/help_dialogs.h"
#include "ui/window/main_window.h"

namespace onnxscope::ui {
namespace {

class ActionBuilder {
    Q_DECLARE_TR_FUNCTIONS(onnxscope::ui::ActionBuilder)

public:
    explicit ActionBuilder(MainWindow& window)
        : window_(&window), toolBar_(window.addToolBar(tr("Toolbar"))) {
        toolBar_->setMovable(false);
        toolBar_->setIconSize({18, 18});
        toolBar_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        toolBar_->toggleViewAction()->setVisible(false);
    }

    void addFileMenu() {
        MainWindow* window = window_;
        QMenu* menu = window->menuBar()->addMenu(tr("&File"));
        onToolBar(add(menu, tr("&Open…"), "Ctrl+O", [window] { window->browse(); }), "open",
                  tr("Open"));
        addRecentMenu(menu->addMenu(tr("Open &Recent")));
        add(menu, tr("Open a &Folder…"), "Ctrl+Shift+O", [window] { window->browseForFolder(); });
        add(menu, tr("&Import from PyTorch…"), "Ctrl+Shift+I",
            [window] { window->browseForImport(); });
        add(menu, tr("Open the Sam&ple"), "", [window] { window->openSample(); });
        addForModel(
            menu, tr("Re&load"), "F5", [](DocumentPage& page) { page.reload(); }, Needs::Weights);
        menu->addSeparator();
        addForModel(menu, tr("&Save"), "Ctrl+S",
                    [window](DocumentPage&) { window->saveChanges(); });
        QAction* saveAs = addForModel(menu, tr("Save &As…"), "Ctrl+Shift+S",
                                      [window](DocumentPage&) { window->saveCurrent({}); });
        onToolBar(saveAs, "save", tr("Save As"));
        QAction* split = addForModelOrFolder(menu, tr("Split Weights into &External Data…"),
                                             "Ctrl+E", SaveLayout::ExternalData);
        split->setWhatsThis(tr("shards, safetensors, large model"));
        onToolBar(split, "split", tr("Split"));
        onToolBar(addForModelOrFolder(menu, tr("&Merge into One File…"), "Ctrl+M",
                                      SaveLayout::SingleFile),
                  "merge", tr("Merge"));
        menu->addSeparator();
        add(menu, tr("&Close Tab"), "Ctrl+W", [window] { window->closeCurrentTab(); });
        add(menu, tr("&Quit"), "Ctrl+Q", [window] { window->close(); });
    }

    QMenu* createToolsMenu() {
        MainWindow* window = window_;
        auto* menu = new QMenu(tr("&Tools"), window);
        QAction* convert = addForModel(menu, tr("&Convert…"), "Ctrl+R",
                                       [](DocumentPage& page) { page.convert(); });
        convert->setWhatsThis(
            tr("simplify, optimize, optimise, fuse, half precision, float16, fp16, "
               "bfloat16, bf16, opset, dynamic batch, input shape"));
        onToolBar(convert, "convert", tr("Convert"));
        addForModel(menu, tr("&Quantize…"), "Ctrl+Shift+R", [](DocumentPage& page) {
            page.quantize();
        })->setWhatsThis(tr("int8, int4, calibrate, quantization, shrink, compress"));
        QAction* run = addForModel(menu, tr("&Run the Model"), "Ctrl+Return",
                                   [](DocumentPage& page) { page.run(); });
        run->setShortcuts({run->shortcut(), QKeySequence("Ctrl+Enter")});
        run->setWhatsThis(tr("inference, outputs, activations, NaN, overflow"));
        addCompareMenu(menu->addMenu(tr("Compare &With")));
        menu->addSeparator();
        add(menu, tr("Compare &Saves…"), "Ctrl+B", [window] {
            window->compareSaves();
        })->setWhatsThis(tr("benchmark, timings, speed"));
        return menu;
    }

    void addViewMenu() {
        MainWindow* window = window_;
        QMenu* menu = window->menuBar()->addMenu(tr("&View"));
        toolBar_->addSeparator();
        addViewChoice(menu, DocumentPage::View::Graph, tr("&Graph"), "Alt+1", "graph");
        addViewChoice(menu, DocumentPage::View::Weights, tr("&Weights"), "Alt+2", "weights")
            ->setWhatsThis(tr("tensors, initializers, statistics, histogram, duplicates"));
        QAction* findings =
            addViewChoice(menu, DocumentPage::View::Findings, tr("Fi&ndings"), "Alt+3", "findings");
        findings->setWhatsThis(tr("check, validate, problems, errors, TensorRT, trtexec, NaN"));
        QObject::connect(window, &MainWindow::currentChanged, findings,
                         [window, findings] { showCount(*findings, window->currentPage()); });
        // Wide enough for a count, which arrives while the user may be aiming at the next button.
        findings->setIconText(tr("Findings %1").arg(100));
        QWidget* button = toolBar_->widgetForAction(findings);
        button->setMinimumWidth(button->sizeHint().width());
        addViewChoice(menu, DocumentPage::View::Run, tr("&Run"), "Alt+4", "run")
            ->setWhatsThis(tr("profile, latency, benchmark, inputs"));
        toolBar_->addSeparator();
        onToolBar(add(menu, tr("&Timings"), "Ctrl+T", [window] { window->showTimings(); }),
                  "timings", tr("Timings"));
        menu->addSeparator();
        addForModel(menu, tr("Zoom &In"), "Ctrl++",
                    [](DocumentPage& page) { page.graphView().zoomIn(); });
        addForModel(menu, tr("Zoom &Out"), "Ctrl+-",
                    [](DocumentPage& page) { page.graphView().zoomOut(); });
        addForModel(menu, tr("&Actual Size"), "Ctrl+1",
                    [](DocumentPage& page) { page.graphView().zoomToActualSize(); });
        addForModel(menu, tr("&Fit the Whole Graph"), "Ctrl+0",
                    [](DocumentPage& page) { page.graphView().zoomToFit(); });
        addForModel(menu, tr("Zoom to the &Selection"), "Ctrl+2",
                    [](DocumentPage& page) { page.graphView().zoomToSelection(); });
        menu->addSeparator();
        QAction* side = addForModel(menu, tr("Side &Pane"), "F9", [](DocumentPage& page) {
            page.setShowsSidePane(!page.showsSidePane());
        });
        side->setCheckable(true);
        QObject::connect(window, &MainWindow::currentChanged, side, [window, side] {
            side->setChecked(side->isEnabled() && window->currentPage()->showsSidePane());
        });
        addForModel(
            menu, tr("Fi&lter the Tensors"), "Ctrl+L",
            [](DocumentPage& page) { page.focusFilter(); }, Needs::Weights);
        menu->addSeparator();
        addThemeMenu(menu->addMenu(tr("T&heme")));
    }

    void addHelpMenu() {
        MainWindow* window = window_;
        QMenu* menu = window->menuBar()->addMenu(tr("&Help"));
        add(menu, tr("&Find a Command…"), "Ctrl+Shift+P",
            [window] { (new CommandList(*window))->open(); });
        add(menu, tr("&Keyboard Shortcuts"), "F1",
            [window] { (new ShortcutsDialog(*window))->open(); });
        add(menu, tr("&About onnxscope"), "", [window] { (new AboutDialog(*window))->open(); });
    }

private:
    enum class Needs : std::uint8_t { Graph, Weights };

    QAction* add(QMenu* menu, const QString& text, const char* keys,
                 const std::function<void()>& run) {
        QAction* action = menu->addAction(text);
        action->setShortcut(QKeySequence(keys));
        QObject::connect(action, &QAction::triggered, window_, run);
        return action;
    }

    /// Enabled only while what it needs is loaded and in front.
    QAction* addForModel(QMenu* menu, const QString& text, const char* keys,
                         const std::function<void(DocumentPage&)>& run,
                         Needs needs = Needs::Graph) {
        MainWindow* window = window_;
        QAction* action = add(menu, text, keys, [window, run] { run(*window->currentPage()); });
        QObject::connect(window, &MainWindow::currentChanged, action, [window, action, needs] {
            DocumentPage* page = window->currentPage();
            action->setEnabled(page != nullptr && page->document().snapshot() &&
                               (needs == Needs::Weights || page->document().hasGraph()));
        });
        return action;
    }

    QAction* addForModelOrFolder(QMenu* menu, const QString& text, const char* keys,
                                 SaveLayout layout) {
        MainWindow* window = window_;
        QAction* action = add(menu, text, keys, [window, layout] {
            FolderPage* folder = window->currentFolder();
            folder != nullptr ? folder->askToSave(layout) : window->saveCurrent(layout);
        });
        QObject::connect(window, &MainWindow::currentChanged, action, [window, action] {
            DocumentPage* page = window->currentPage();
            action->setEnabled(page != nullptr ? page->document().hasGraph()
                                               : window->currentFolder() != nullptr);
        });
        return action;
    }

    static void showCount(QAction& action, DocumentPage* page) {
        std::span<const Finding> found;
        if (page != nullptr) found = page->document().checker().findings();
        action.setIconText(found.empty() ? tr("Findings") : tr("Findings %1").arg(found.size()));
        constexpr std::array kColours{&Theme::error, &Theme::warning, &Theme::text};
        action.setIcon(icon(
            "findings",
            found.empty() ? &Theme::text : kColours[static_cast<std::size_t>(found[0].severity)]));
    }

    QAction* addViewChoice(QMenu* menu, DocumentPage::View view, const QString& text,
                           const char* keys, const char* iconName) {
        QAction* action = addForModel(
            menu, text, keys, [view](DocumentPage& page) { page.showView(view); },
            view == DocumentPage::View::Weights ? Needs::Weights : Needs::Graph);
        action->setCheckable(true);
        onToolBar(action, iconName, QString(text).remove('&'));
        const auto refresh = [window = window_, action, view] {
            action->setChecked(action->isEnabled() && window->currentPage()->view() == view);
        };
        QObject::connect(window_, &MainWindow::currentChanged, action, refresh);
        QObject::connect(action, &QAction::triggered, action, refresh);
        return action;
    }

    void onToolBar(QAction* action, const char* iconName, const QString& label) {
        action->setToolTip(action->toolTip().remove(u'…') + " (" + action->shortcut().toString() +
                           ")");
        action->setIcon(icon(iconName));
        action->setIconVisibleInMenu(false);
        action->setIconText(label);
        toolBar_->addAction(action);
    }

    void addRecentMenu(QMenu* menu) {
        QObject::connect(menu, &QMenu::aboutToShow, window_, [window = window_, menu] {
            menu->clear();
            const std::vector<Path> files = settings::recentFiles();
            for (const Path& path : files) {
                menu->addAction(withoutShortcut(shownPath(path)), window,
                                [window, path] { window->openAny(path); });
            }
            menu->addSeparator();
            menu->addAction(tr("Clear the List"), settings::clearRecentFiles)
                ->setEnabled(!files.empty());
        });
    }

    /// The model in front is the later one.
    void addCompareMenu(QMenu* menu) {
        MainWindow* window = window_;
        const auto compare = [window](DocumentPage* page, const DiffRequest::Source& earlier) {
            if (page == nullptr || !page->document().hasGraph()) return;
            const Document& document = page->document();
            window->compareModels({.sources = {earlier, {.snapshot = document.snapshot()}},
                                   .inputs = document.inputsAtSizes()});
        };
        QAction* changes =
            addForModel(menu, tr("The &Saved File"), "Ctrl+Shift+C", [compare](DocumentPage& page) {
                compare(&page, {.snapshot = page.document().snapshot(), .isAsLoaded = true});
            });
        QAction* other = addForModel(menu, tr("Another &File…"), "", [compare](DocumentPage& page) {
            askForPath(&page, tr("The earlier model"), page.document().path().parent_path(),
                       tr("Models (*.onnx);;All files (*)"),
                       [compare, &page](const Path& file) { compare(&page, {file}); });
        });
        for (QAction* action : {changes, other}) action->setWhatsThis(tr("differences, changes"));
        QObject::connect(window, &MainWindow::currentChanged, menu, [window, changes] {
            changes->setEnabled(window->currentPage() != nullptr &&
                                window->currentPage()->document().isModified());
        });
        QObject::connect(menu, &QMenu::aboutToShow, window, [window, menu, compare] {
            qDeleteAll(menu->actions().mid(2));
            const DocumentPage* current = window->currentPage();
            for (DocumentPage* page : window->pages()) {
                if (current == nullptr || page == current || !page->document().hasGraph() ||
                    !menu->actions()[1]->isEnabled())
                    continue;
                menu->addAction(withoutShortcut(shownNameAndFolder(page->document().path())), page,
                                [window, compare, page] {
                                    if (page->document().hasGraph())
                                        compare(window->currentPage(),
                                                {.snapshot = page->document().snapshot()});
                                });
            }
        });
    }

    void addThemeMenu(QMenu* menu) {
        auto* group = new QActionGroup(menu);
        const auto addChoice = [&](ThemeChoice choice, const QString& text) {
            QAction* action = group->addAction(add(menu, text, "", [choice] {
                settings::setThemeChoice(choice);
                applyTheme(choice);
            }));
            action->setCheckable(true);
            action->setChecked(choice == settings::themeChoice());
        };
        addChoice(ThemeChoice::System, tr("&System"));
        addChoice(ThemeChoice::Light, tr("&Light"));
        addChoice(ThemeChoice::Dark, tr("&Dark"));
    }

    MainWindow* window_;
    QToolBar* toolBar_;
};

}  // namespace

void addMenusAndToolBar(MainWindow& window) {
    ActionBuilder builder(window);
    builder.addFileMenu();
    // Now, so that Convert is beside Merge in the toolbar.
    QMenu* tools = builder.createToolsMenu();
    window.menuBar()->addMenu(new EditMenu(window));
    builder.addViewMenu();
    window.menuBar()->addMenu(new GraphMenu(window));
    window.menuBar()->addMenu(tools);
    builder.addHelpMenu();
}

}  // namespace onnxscope::ui
