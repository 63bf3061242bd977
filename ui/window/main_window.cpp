#include "ui/window/main_window.h"

#include <QBoxLayout>
#include <QCloseEvent>
#include <QMessageBox>
#include <QPushButton>
#include <QResource>
#include <QScreen>
#include <QStackedWidget>
#include <QStandardPaths>
#include <QTabBar>
#include <QTabWidget>

#include "core/base/os/file_system.h"
#include "core/base/os/scratch_folder.h"
#include "core/io/formats/safetensors.h"
#include "ui/diff/diff_page.h"
#include "ui/edit/recovery.h"
#include "ui/pytorch/import_page.h"
#include "ui/save/save_strip.h"
#include "ui/settings/settings.h"
#include "ui/timings/compare_dialog.h"
#include "ui/timings/timings_page.h"
#include "ui/widgets/file_dialog.h"
#include "ui/widgets/notice.h"
#include "ui/widgets/plain_text.h"
#include "ui/widgets/reading_order.h"
#include "ui/window/actions.h"
#include "ui/window/document_page.h"
#include "ui/window/folder_page.h"
#include "ui/window/welcome_page.h"

namespace onnxscope::ui {

namespace {

QString markOf(DocumentPage& page) {
    return page.document().isModified() ? " •" : "";
}

/// The index of a safetensors shard that came with others of its set. Any other file is itself.
Path withItsShards(const Path& file, const std::vector<Path>& all) {
    const auto index = safetensors::indexOfShard(file);
    const bool hasCompany =
        index && std::ranges::any_of(all, [&](const Path& other) {
            return other != file && (other == *index || safetensors::indexOfShard(other) == index);
        });
    return hasCompany && statusOf(*index) ? *index : file;
}

}  // namespace

MainWindow::MainWindow()
    : prompter_(workspace_, *this),
      stack_(new QStackedWidget),
      tabs_(new QTabWidget),
      timings_(new TimingsPage(saveQueue(), this)),
      strip_(new SaveStrip(saveQueue())),
      imports_(*this, workspace_, *tabs_, *strip_) {
    setWindowIcon(icon("app"));
    resize(kPreferredSize.boundedTo(screen()->availableSize() * 0.94));
    timings_->hide();
    tabs_->tabBar()->setAccessibleName(tr("Open models"));
    tabs_->setObjectName("documents");
    tabs_->setTabsClosable(true);
    tabs_->setMovable(true);
    tabs_->setElideMode(Qt::ElideMiddle);

    auto* welcome = new WelcomePage;
    stack_->addWidget(welcome);
    stack_->addWidget(tabs_);
    setCentralWidget(new QWidget);
    auto* column = new QVBoxLayout(centralWidget());
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(stack_, 1);
    column->addWidget(strip_);
    addMenusAndToolBar(*this);

    const auto openPath = [this](const Path& path) { openAny(path); };
    connect(welcome, &WelcomePage::browseRequested, this, &MainWindow::browse);
    connect(welcome, &WelcomePage::importRequested, this, &MainWindow::browseForImport);
    connect(welcome, &WelcomePage::sampleRequested, this, &MainWindow::openSample);
    connect(welcome, &WelcomePage::openRequested, this, openPath);
    connect(strip_, &SaveStrip::openRequested, this, openPath);
    connect(strip_, &SaveStrip::timingsRequested, this, &MainWindow::showTimings);
    connect(tabs_, &QTabWidget::tabCloseRequested, this, &MainWindow::closeTab);
    connect(tabs_, &QTabWidget::currentChanged, this, &MainWindow::showCurrent);
    connect(tabs_, &QTabWidget::currentChanged, strip_, &SaveStrip::dismissRemark);
    auto* drops = new DropOverlay(this, [this](const std::vector<Path>& files) {
        return currentPage() != nullptr && currentPage()->takesAsInputs(files);
    });
    connect(drops, &DropOverlay::dropped, this, &MainWindow::takeDrop);
    connect(drops, &DropOverlay::inputsDropped, this,
            [this](const std::vector<Path>& files, QPoint position) {
                if (DocumentPage* page = currentPage();
                    page != nullptr && page->takesAsInputs(files))
                    page->feed(files, position);
            });
    connect(&imports_, &ImportTabs::timed, this, [this](const TimingRecord& record) {
        timings_->showImport(record);
        addTimingsTab();
    });
    connect(&prompter_, &SavePrompter::failed, strip_, &SaveStrip::showError);
    connect(timings_, &TimingsPage::compareRequested, this, &MainWindow::compareSaves);
    connect(timings_, &TimingsPage::succeeded, strip_, &SaveStrip::showDone);
    connect(timings_, &TimingsPage::failed, strip_, &SaveStrip::showError);
    followWorkspace();
    showCurrent();
}

MainWindow::~MainWindow() {
    // The tabs outlive this part of the object, and report as they go.
    tabs_->disconnect(this);
    // Pages, also those of closed tabs, must go before the workspace's documents.
    qDeleteAll(tabs_->findChildren<DocumentPage*>());
}

void MainWindow::followWorkspace() {
    connect(&workspace_, &Workspace::opened, this, &MainWindow::addPage);
    connect(&workspace_, &Workspace::closed, this,
            [this](const Document* document) { removePage(pageOf(*document)); });
    connect(&workspace_, &Workspace::reloadNeedsConsent, this,
            [this](const Document* document) { showDocument(*document)->reload(); });
    connect(&workspace_, &Workspace::beingReplacedChanged, this, &MainWindow::currentChanged);
    connect(&workspace_, &Workspace::readyToQuit, this, &QWidget::close);
    connect(&saveQueue(), &SaveQueue::saveEnded, this,
            [this](const SaveRequest&, const Outcome<TimedSave>& outcome) {
                if (outcome.value) addTimingsTab();
            });
}

DocumentPage* MainWindow::open(const Path& path, const LoadOptions& options) {
    return showDocument(workspace_.open(path, options));
}

void MainWindow::openAny(const Path& path) {
    if (!isFolder(path)) {
        open(path);
        return;
    }
    const Path folder = realPath(path);
    settings::addRecentFile(folder);
    for (FolderPage* page : tabs_->findChildren<FolderPage*>()) {
        if (page->folder() != folder || tabs_->indexOf(page) < 0) continue;
        page->reload();
        return tabs_->setCurrentWidget(page);
    }
    auto* page = new FolderPage(folder);
    connect(page, &FolderPage::openRequested, this, &MainWindow::openAny);
    connect(page, &FolderPage::saveRequested, this,
            [this](const std::vector<Path>& given, SaveLayout layout) {
                prompter_.askAbout(given, {.layout = layout});
            });
    const int index = tabs_->addTab(page, icon("open"), withoutShortcut(shownName(folder)));
    tabs_->setTabToolTip(index, plainToolTip(shownPath(folder)));
    tabs_->setCurrentIndex(index);
}

DocumentPage* MainWindow::showDocument(const Document& document) {
    DocumentPage* page = pageOf(document);
    tabs_->setCurrentWidget(page);
    return page;
}

void MainWindow::addPage(Document* document) {
    auto* page = new DocumentPage(*document);
    connect(document, &Document::loadEnded, page, [this, page] {
        if (page->document().snapshot() &&
            !ScratchFolder::isOne(page->document().path().parent_path()))
            settings::addRecentFile(page->document().path());
        if (const auto& source = page->document().torchSource()) offerImport(page, *source);
        if (!page->document().users().empty()) openUsers(page);
        labelTabs();
        showCurrent();
    });
    connect(&document->history(), &QUndoStack::indexChanged, this, &MainWindow::showCurrent);
    connect(document, &Document::succeeded, page,
            [this, page](const QString& headline, const QString& detail) {
                strip_->showRemark(page == currentPage()
                                       ? headline
                                       : shownName(page->document().path()) + ": " + headline,
                                   detail);
            });
    connect(document, &Document::failed, strip_, &SaveStrip::showError);
    connect(page, &DocumentPage::viewChanged, this, &MainWindow::currentChanged);
    connect(page, &DocumentPage::saveRequested, this, [this, page](const SaveOptions& start) {
        prompter_.ask(page->document().saveSource(), start);
    });
    connect(page, &DocumentPage::openRequested, this, &MainWindow::openAny);
    tabs_->addTab(page, {});
    labelTabs();
}

void MainWindow::offerImport(DocumentPage* page, const TorchSource& source) {
    settings::addRecentFile(page->document().path());
    ImportPage* offer = imports_.offer(source, tabs_->indexOf(page));
    if (currentPage() == page) tabs_->setCurrentWidget(offer);
    workspace_.close(page->document());
    if (offer->isVisible()) offer->setFocus();
}

void MainWindow::openUsers(DocumentPage* page) {
    constexpr std::size_t kMaxOpened = 4;
    const std::vector<Path> users = page->document().users();
    const QString name = shownName(page->document().path());
    workspace_.close(page->document());
    if (users.size() > kMaxOpened) return openAny(users[0].parent_path());
    for (const Path& user : users) open(user);
    strip_->showRemark(tr("%1 holds the weights of this model.").arg(name), {});
}

void MainWindow::browseForFolder() {
    QFileDialog* dialog = fileDialog(this, tr("Open a folder of models"));
    dialog->setFileMode(QFileDialog::Directory);
    connect(dialog, &QFileDialog::fileSelected, this,
            [this](const QString& name) { openAny(toPath(name)); });
    dialog->open();
}

void MainWindow::browseForImport() {
    chooseModels(tr("Import from PyTorch"), DropTarget::Open, true);
}

void MainWindow::browse() {
    chooseModels(tr("Open models"), DropTarget::Open);
}

void MainWindow::offerToSplit(const std::vector<Path>& files) {
    files.empty() ? chooseModels(tr("Split weights"), DropTarget::Split)
                  : takeDrop(DropTarget::Split, files);
}

void MainWindow::restoreSavedGeometry() {
    restoreGeometry(settings::windowGeometry());
}

void MainWindow::chooseModels(const QString& title, DropTarget use, bool fromPyTorch) {
    QStringList filters{tr("ONNX models (*.onnx *.pb *.textproto *.txtpb *.prototxt *.pbtxt *.json "
                           "*.onnxjson *.onnxtxt *.onnxtext)"),
                        ImportTabs::nameFilter(),
                        tr("Safetensors (*.safetensors *.safetensors.index.json)"),
                        tr("All files (*)")};
    if (fromPyTorch) filters.removeFirst();
    const std::vector<Path> recent = settings::recentFiles();
    QFileDialog* dialog =
        fileDialog(this, title, recent.empty() ? QString() : pathText(recent[0].parent_path()),
                   filters.join(";;"));
    dialog->setFileMode(QFileDialog::ExistingFiles);
    connect(dialog, &QFileDialog::filesSelected, this, [this, use](const QStringList& names) {
        std::vector<Path> files;
        for (const QString& name : names) files.push_back(toPath(name));
        // After this dialog has closed, so that the next one gets the keyboard.
        QMetaObject::invokeMethod(this, [=, this] { takeDrop(use, files); }, Qt::QueuedConnection);
    });
    dialog->open();
}

void MainWindow::openSample() {
    // Weights are read from disk, so the sample has to be a real file.
    const Path folder = toPath(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation));
    const Path copy = folder / "sample-resnet.onnx";
    try {
        createFolders(folder);
        if (!statusOf(copy))
            replaceFile(copy,
                        QResource(":/samples/sample-resnet.onnx").uncompressedData().toStdString());
        open(copy);
    } catch (const Error& error) {
        strip_->showError(tr("The sample could not be unpacked. %1").arg(toQt(error.cause())),
                          toQt(error.remedy()));
    }
}

void MainWindow::closeCurrentTab() {
    if (tabs_->count() > 0) closeTab(tabs_->currentIndex());
}

void MainWindow::closeTab(int index) {
    if (auto* offer = qobject_cast<ImportPage*>(tabs_->widget(index)))
        return offer->unlessRunning([this, offer] { removePage(offer); });
    auto* page = qobject_cast<DocumentPage*>(tabs_->widget(index));
    if (tabs_->widget(index) == timings_) return tabs_->removeTab(index);
    if (page == nullptr) return removePage(tabs_->widget(index));
    if (page->document().isModified()) tabs_->setCurrentWidget(page);
    page->unlessUnsaved([this, page] { workspace_.close(page->document()); });
}

void MainWindow::removePage(QWidget* page) {
    tabs_->removeTab(tabs_->indexOf(page));
    page->deleteLater();
    labelTabs();
}

void MainWindow::saveCurrent(std::optional<SaveLayout> layout) {
    DocumentPage* page = currentPage();
    if (page == nullptr || !page->document().hasGraph()) return;
    const bool hasData = !page->document().snapshot()->model->dataFiles().empty();
    const SaveOptions asItIs{.layout = hasData ? SaveLayout::ExternalData : SaveLayout::SingleFile};
    prompter_.ask(page->document().saveSource(),
                  {.layout = layout.value_or(settings::saveDefaults().value_or(asItIs).layout),
                   .safetensors = usesSafetensors(*page->document().model())});
}

void MainWindow::saveChanges() {
    DocumentPage* page = currentPage();
    if (page == nullptr || page->document().isBeingReplaced()) return;
    page->document().isModified() ? prompter_.saveInPlace(page->document()) : saveCurrent({});
}

void MainWindow::offerLostSteps() {
    JobRunner::once(
        *this,
        [folder = EditHistory::journalFolder()](const Job&) {
            return StepJournal::orphansIn(folder);
        },
        [this](const Outcome<std::vector<StepJournal::Orphan>>& outcome) {
            auto* column = static_cast<QVBoxLayout*>(centralWidget()->layout());
            for (const StepJournal::Orphan& orphan :
                 outcome.value.value_or(std::vector<StepJournal::Orphan>()))
                column->insertWidget(1,
                                     recoveryNotice(orphan, [this](const Path& path) -> Document& {
                                         return open(path)->document();
                                     }));
        });
}

void MainWindow::showTimings() {
    addTimingsTab();
    tabs_->setCurrentWidget(timings_);
}

void MainWindow::compareSaves() {
    std::vector<SaveSource> models;
    for (DocumentPage* page : pages()) {
        if (!page->document().hasGraph()) continue;
        models.insert(page == currentPage() ? models.begin() : models.end(),
                      page->document().saveSource());
    }
    auto* dialog = new CompareDialog(std::move(models), this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &CompareDialog::requested, this, [this](const ComparisonOptions& options) {
        showTimings();
        saveQueue().add(options);
    });
    dialog->open();
}

void MainWindow::compareModels(const DiffRequest& request) {
    auto* page = new DiffPage(request);
    const int index = tabs_->addTab(page, icon("diff"), withoutShortcut(page->title()));
    tabs_->setTabToolTip(index, plainToolTip(page->title()));
    tabs_->setCurrentIndex(index);
}

void MainWindow::addTimingsTab() {
    if (tabs_->indexOf(timings_) < 0) tabs_->addTab(timings_, icon("timings"), tr("Timings"));
}

DocumentPage* MainWindow::currentPage() const {
    return qobject_cast<DocumentPage*>(tabs_->currentWidget());
}

FolderPage* MainWindow::currentFolder() const {
    return qobject_cast<FolderPage*>(tabs_->currentWidget());
}

QList<DocumentPage*> MainWindow::pages() const {
    QList<DocumentPage*> all;
    for (int i = 0; i < tabs_->count(); ++i) {
        if (auto* page = qobject_cast<DocumentPage*>(tabs_->widget(i))) all.append(page);
    }
    return all;
}

DocumentPage* MainWindow::pageOf(const Document& document) const {
    for (DocumentPage* page : pages()) {
        if (&page->document() == &document) return page;
    }
    return nullptr;
}

void MainWindow::labelTabs() {
    for (DocumentPage* page : pages()) {
        const Document& document = page->document();
        const int index = tabs_->indexOf(page);
        tabs_->setTabText(index, withoutShortcut(workspace_.nameOf(document)) + markOf(*page));
        tabs_->setTabToolTip(index, plainToolTip(shownPath(document.path())));
        tabs_->setTabIcon(index, document.error() ? icon("error", &Theme::error) : QIcon());
    }
}

void MainWindow::showCurrent() {
    stack_->setCurrentIndex(tabs_->count() > 0 ? 1 : 0);
    DocumentPage* page = currentPage();
    setWindowTitle(page != nullptr
                       ? shownName(page->document().path()) + markOf(*page) + " – onnxscope"
                       : "onnxscope");
    emit currentChanged();
}

void MainWindow::takeDrop(DropTarget target, const std::vector<Path>& files) {
    if (target == DropTarget::Compare) {
        // A drag has no order, so the older file is the one that was before.
        const auto ageOf = [](const Path& file) {
            return statusOf(file).value_or(FileStatus()).version.modifiedNs;
        };
        const bool isInOrder = ageOf(files[0]) <= ageOf(files[1]);
        const Path& first = files[isInOrder ? 0 : 1];
        return compareModels({.sources = {{{first}, {files[isInOrder ? 1 : 0]}}},
                              .inputs = settings::inputsOf(first)});
    }
    std::vector<Path> toSave;
    for (const Path& file : files) {
        if (target != DropTarget::Open && !ImportTabs::isLikelyFromPyTorch(file)) {
            toSave.push_back(file);
            continue;
        }
        if (target == DropTarget::Split) imports_.prefer(entryPath(file), SaveLayout::ExternalData);
        openAny(withItsShards(file, files));
    }
    prompter_.askAbout(toSave, {.layout = target == DropTarget::Merge ? SaveLayout::SingleFile
                                                                      : SaveLayout::ExternalData});
}

bool MainWindow::focusNextPrevChild(bool forwards) {
    return moveFocusInReadingOrder(*this, forwards);
}

void MainWindow::closeEvent(QCloseEvent* event) {
    event->ignore();
    if (saveQueue().isBusy()) return askAboutClosing();
    if (ImportPage* page = imports_.running()) {
        tabs_->setCurrentWidget(page);
        return page->unlessRunning([this] { close(); });
    }
    for (DocumentPage* page : pages()) {
        if (!page->document().isModified()) continue;
        tabs_->setCurrentWidget(page);
        return page->unlessUnsaved([this, page] {
            workspace_.close(page->document());
            close();
        });
    }
    event->accept();
    settings::setWindowGeometry(saveGeometry());
}

void MainWindow::askAboutClosing() {
    auto* question = new QMessageBox(this);
    question->setAttribute(Qt::WA_DeleteOnClose);
    question->setWindowTitle(tr("Quit onnxscope?"));
    question->setTextFormat(Qt::PlainText);
    const SaveRequest* save = saveQueue().runningSave();
    const bool isBatch = saveQueue().runningBatch() != nullptr;
    question->setText(
        isBatch ? tr("Several models are still being saved.\n\nCancelling keeps those that are "
                     "done, and leaves every other file as it was.")
        : save == nullptr
            ? tr("Saves are still being compared.\n\nCancelling keeps the timings so far.")
            : tr("%1 is still being saved.\n\nCancelling the save leaves every file as it was.")
                  .arg(shownName(save->target)));
    QPushButton* stay = question->addButton(tr("Keep working"), QMessageBox::RejectRole);
    QPushButton* cancel = question->addButton(
        save == nullptr ? tr("Cancel it and quit") : tr("Cancel the save and quit"),
        QMessageBox::DestructiveRole);
    question->setDefaultButton(question->addButton(tr("Quit when done"), QMessageBox::AcceptRole));
    question->setEscapeButton(stay);
    connect(question, &QMessageBox::buttonClicked, this,
            [this, stay, cancel](const QAbstractButton* button) {
                if (button == cancel) saveQueue().cancelAll();
                workspace_.setQuitsWhenIdle(button != stay);
            });
    question->open();
}

}  // namespace onnxscope::ui
