#pragma once

#include <QSplitter>

#include "core/passes/quantize/report.h"
#include "ui/document/snapshot.h"

class QTreeWidget;
class QTreeWidgetItem;

namespace onnxscope::ui {

class Document;
class GraphNavigator;
class GraphPane;

/// The layers with a switch each, beside their graph in the colours of their errors.
class LayerSwitches : public QSplitter {
    Q_OBJECT

public:
    explicit LayerSwitches(SnapshotPtr source);
    ~LayerSwitches() override;

    /// The errors are those that it was found with.
    void showLayers(std::shared_ptr<const QuantizationReport> found);
    /// The switches alone, and then also the words beside them.
    void showPrecisions(const std::vector<Precision>& precisions);
    void showResult(const QuantizationReport& current);

signals:
    void switched(std::size_t weight, onnxscope::Precision precision);

private:
    const QuantizationReport::Layer& layerOf(const QTreeWidgetItem& row) const;
    void followGraph();

    SnapshotPtr source_;
    std::shared_ptr<const QuantizationReport> found_;
    QTreeWidget* table_;
    /// By the layers.
    std::vector<QTreeWidgetItem*> rows_;
    Document* document_;
    GraphNavigator* navigator_;
    GraphPane* pane_;
    bool isShowing_ = false;
};

}  // namespace onnxscope::ui
