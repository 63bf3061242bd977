#pragma once

#include <optional>
#include <vector>

#include <QMainWindow>

#include "ui/document/workspace.h"
#include "ui/save/save_prompter.h"
#include "ui/window/drop_overlay.h"
#include "ui/window/import_tabs.h"

class QStackedWidget;
class QTabWidget;

namespace onnxscope::ui {

class DocumentPage;
struct DiffRequest;
class FolderPage;
class SaveStrip;
class TimingsPage;

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    static constexpr QSize kPreferredSize{1440, 900};

    MainWindow();
    ~MainWindow() override;

    /// Opens a tab at once and loads in the background, or shows the tab that the file has.
    DocumentPage* open(const Path& path, const LoadOptions& options = {});
    /// Brings its tab to the front.
    DocumentPage* showDocument(const Document& document);
    /// For a folder too, which gets a list of its models.
    void openAny(const Path& path);
    void browse();
    void browseForFolder();
    void browseForImport();
    /// With no files, it asks for some.
    void offerToSplit(const std::vector<Path>& files);
    /// Takes the size and position that the window had when it was last closed.
    void restoreSavedGeometry();
    void openSample();
    void closeCurrentTab();
    /// Asks how to save the current model. Without a layout, the default or else its own is
    /// offered.
    void saveCurrent(std::optional<SaveLayout> layout);
    /// Over the model's file. A model without changes gets the dialog.
    void saveChanges();
    /// Offers the steps that a crash has left unsaved.
    void offerLostSteps();
    void showTimings();
    void compareSaves();
    /// In a new tab.
    void compareModels(const DiffRequest& request);
    /// In the order of their tabs.
    QList<DocumentPage*> pages() const;

    /// Null unless a model's tab is in front.
    DocumentPage* currentPage() const;
    FolderPage* currentFolder() const;
    SaveQueue& saveQueue() { return workspace_.saveQueue(); }

signals:
    /// Another tab or view is in front, or its model has finished loading.
    void currentChanged();

protected:
    void closeEvent(QCloseEvent* event) override;
    bool focusNextPrevChild(bool forwards) override;

private:
    void followWorkspace();
    void addPage(Document* document);
    DocumentPage* pageOf(const Document& document) const;
    void chooseModels(const QString& title, DropTarget use, bool fromPyTorch = false);
    void offerImport(DocumentPage* page, const TorchSource& source);
    void openUsers(DocumentPage* page);
    void closeTab(int index);
    void removePage(QWidget* page);
    void labelTabs();
    void showCurrent();
    void takeDrop(DropTarget target, const std::vector<Path>& files);
    void addTimingsTab();
    void askAboutClosing();

    Workspace workspace_;
    SavePrompter prompter_;
    QStackedWidget* stack_;
    QTabWidget* tabs_;
    TimingsPage* timings_;
    SaveStrip* strip_;
    ImportTabs imports_;
};

}  // namespace onnxscope::ui
