#pragma once

#include <QWidget>

#include "ui/run/profile_state.h"

class QComboBox;
class QLabel;
class QStackedWidget;
class QTreeWidget;

namespace onnxscope::ui {

class MessagePage;
class ProfileCharts;
class RowTable;

/// A profile's options, its latency and its table. It also makes the charts that go with them.
class ProfileTab : public QWidget {
    Q_OBJECT

public:
    ProfileTab(Document& document, ProfileState& state);

    /// For the caller to place.
    QWidget* charts() const;
    void start();

signals:
    void nodeChosen(onnxscope::NodeId node);
    void openRequested(const onnxscope::Path& model);

private:
    QLayout* createOptions();
    QLayout* createTableBar();
    void chooseRival();
    void openOptimised();
    void showProfiles();
    void showLatencies();
    void showRows();

    Document& document_;
    ProfileState& state_;
    QComboBox* threads_;
    QComboBox* optimisation_;
    QComboBox* rival_;
    Path rivalFile_;
    QTreeWidget* latencies_;
    QComboBox* level_;
    QWidget* optimised_;
    RowTable* table_;
    std::vector<PairedRow> rows_;
    QWidget* sweep_;
    ProfileCharts* charts_;
    MessagePage* hint_;
    QStackedWidget* chartPages_;
};

}  // namespace onnxscope::ui
