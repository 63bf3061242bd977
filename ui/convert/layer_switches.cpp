#include "ui/convert/layer_switches.h"

#include <numeric>

#include <QScopedValueRollback>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/elements.h"
#include "ui/graph/graph_pane.h"
#include "ui/settings/settings.h"
#include "ui/widgets/figure_table.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

namespace {

constexpr int kLayerName = 0;
constexpr int kLayerType = 1;
constexpr int kLayerError = 3;

}  // namespace

LayerSwitches::LayerSwitches(SnapshotPtr source)
    : source_(std::move(source)),
      table_(figureTable(tr("Layers"), {tr("Layer"), tr("Now"), tr("As floats"), tr("Error")})),
      document_(new Document(this)),
      navigator_(new GraphNavigator(*document_, settings::graphSettings(), this)),
      pane_(new GraphPane(*document_, *navigator_)) {
    table_->setObjectName("layers");
    table_->setSelectionMode(QAbstractItemView::SingleSelection);
    table_->setFocusPolicy(Qt::StrongFocus);
    table_->setTextElideMode(Qt::ElideMiddle);
    pane_->hideSidePaneButton();
    setChildrenCollapsible(false);
    addWidget(table_);
    addWidget(pane_);
    setSizes({10'000, 10'000});
    connect(table_, &QTreeWidget::itemChanged, this, [this](const QTreeWidgetItem* row) {
        if (isShowing_) return;
        const Qt::CheckState state = row->checkState(kLayerName);
        emit switched(layerOf(*row).weight, state == Qt::Checked     ? layerOf(*row).coarsest
                                            : state == Qt::Unchecked ? Precision::Float
                                                                     : Precision::Int8Weight);
    });
    connect(table_, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* row) {
        if (isShowing_ || row == nullptr) return;
        if (const NodeId node = layerOf(*row).node)
            navigator_->goTo(node.scope, Selection::node(node.index));
    });
    connect(document_, &Document::selectionChanged, this, &LayerSwitches::followGraph);
}

LayerSwitches::~LayerSwitches() {
    // The views go before what they show.
    document_->disconnect(this);
    table_->disconnect(this);
    delete pane_;
    delete navigator_;
}

const QuantizationReport::Layer& LayerSwitches::layerOf(const QTreeWidgetItem& row) const {
    return found_->layers[row.data(kLayerName, Qt::UserRole).toULongLong()];
}

void LayerSwitches::showLayers(std::shared_ptr<const QuantizationReport> found) {
    const QScopedValueRollback showing(isShowing_, true);
    table_->clear();
    found_ = std::move(found);
    const std::vector<QuantizationReport::Layer>& layers = found_->layers;
    const auto amounts = std::make_shared<NodeAmounts>();
    amounts->name =
        (!found_->wasSearched() ? tr("error of the weight") : tr("effect on the outputs"))
            .toStdString();
    amounts->format = [](double error) { return formatNumber(error, 2); };
    table_->headerItem()->setText(kLayerError, !found_->wasSearched() ? tr("Error") : tr("Effect"));
    std::vector<std::size_t> order(layers.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return layers[i].error; });
    rows_.resize(layers.size());
    for (const std::size_t i : order) {
        const QuantizationReport::Layer& layer = layers[i];
        const QString label = toQt(printable(layer.label));
        QTreeWidgetItem* row = rows_[i] = addFigures(
            *table_,
            {label, {}, toQt(formatBytes(layer.floatBytes)), toQt(amounts->format(layer.error))});
        row->setData(kLayerName, Qt::UserRole, static_cast<qulonglong>(i));
        row->setToolTip(kLayerName, plainToolTip(label + '\n' + toQt(printable(layer.op))));
        row->setFlags(
            row->flags().setFlag(Qt::ItemIsUserTristate, layer.coarsest == Precision::Scheme));
        row->setDisabled(layer.coarsest == Precision::Float);
        if (!layer.node) continue;
        std::optional<double>& amount = amounts->ofNode[layer.node].amount;
        amount = std::max(amount.value_or(0), layer.error);
    }
    if (!document_->snapshot()) document_->showOnly(source_);
    navigator_->setAmounts(amounts);
}

void LayerSwitches::showPrecisions(const std::vector<Precision>& precisions) {
    const QScopedValueRollback showing(isShowing_, true);
    for (QTreeWidgetItem* row : rows_) {
        const Precision precision = precisions[layerOf(*row).weight];
        row->setCheckState(kLayerName, precision == Precision::Float ? Qt::Unchecked
                                       : precision == layerOf(*row).coarsest
                                           ? Qt::Checked
                                           : Qt::PartiallyChecked);
    }
}

void LayerSwitches::showResult(const QuantizationReport& current) {
    showPrecisions(current.precisions());
    const QScopedValueRollback showing(isShowing_, true);
    for (std::size_t i = 0; i < rows_.size(); ++i) {
        const QuantizationReport::Layer& layer = current.layers.at(i);
        rows_[i]->setText(kLayerType,
                          layer.computesInIntegers || layer.precision == Precision::Float
                              ? toQt(layer.type)
                              : tr("%1 weight").arg(toQt(layer.type)));
    }
}

void LayerSwitches::followGraph() {
    if (!found_ || !document_->graph()) return;
    const NodeId node{ScopeId(document_->graph()->index.scope), nodeOf(document_->selection())};
    const QTreeWidgetItem* current = table_->currentItem();
    if (!node || (current != nullptr && layerOf(*current).node == node)) return;
    const auto layer = std::ranges::find(found_->layers, node, &QuantizationReport::Layer::node);
    const QScopedValueRollback showing(isShowing_, true);
    table_->setCurrentItem(layer == found_->layers.end() ? nullptr
                                                         : rows_[layer - found_->layers.begin()]);
}

}  // namespace onnxscope::ui
