#pragma once

#include <functional>
#include <map>

#include <QObject>

#include "core/pytorch/import.h"

class QTabWidget;

namespace onnxscope::ui {

class ImportPage;
class MainWindow;
class SaveStrip;

/// The window's tabs for PyTorch files, and what follows when an import ends.
class ImportTabs : public QObject {
    Q_OBJECT

public:
    /// `isNeeded` says which files unsaved changes need.
    ImportTabs(MainWindow& window, QTabWidget& tabs, SaveStrip& strip,
               std::function<bool(const Path&)> isNeeded);

    /// Going by its name alone.
    static bool isLikelyFromPyTorch(const Path& file);
    static QString nameFilter();

    /// The layout to start with, should the file be offered.
    void prefer(const Path& entry, SaveLayout layout) { layouts_[entry] = layout; }
    /// The file's tab. If it has none that fits, one is put at `index`.
    ImportPage* offer(const TorchSource& source, int index);
    /// Null if no import runs.
    ImportPage* running() const;
    std::vector<Path> filesBeingReplaced() const;

signals:
    void runningChanged();
    void timed(const onnxscope::TimingRecord& record);

private:
    void label(ImportPage& page);
    void takeResult(const ImportPage& page, const ImportResult& result);
    void openWithFindings(const Path& model);

    MainWindow& window_;
    QTabWidget& tabs_;
    SaveStrip& strip_;
    std::function<bool(const Path&)> isNeeded_;
    std::map<Path, SaveLayout> layouts_;
};

}  // namespace onnxscope::ui
