#include "ui/weights/tensor_table_model.h"

#include <algorithm>
#include <numeric>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/tensor_reader.h"
#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

constexpr std::size_t kLongestCell = 300;

/// Pads numbers, so that "layers.2" sorts before "layers.10".
std::string naturalKey(std::string_view name) {
    constexpr std::size_t kWidth = 8;
    constexpr std::string_view kDigits = "0123456789";
    std::string key;
    while (!name.empty()) {
        const std::size_t digits = std::min(name.find_first_not_of(kDigits), name.size());
        const std::size_t end = std::min(name.find_first_of(kDigits, digits), name.size());
        if (digits > 0) key.append(kWidth - std::min(kWidth, digits), '0');
        key += name.substr(0, end);
        name.remove_prefix(end);
    }
    return asciiLower(key);
}

bool isNumber(int column) {
    return column >= TensorTableModel::Elements && column <= TensorTableModel::Share;
}

QVariant alignmentOf(int column) {
    return (Qt::AlignVCenter | (isNumber(column) ? Qt::AlignRight : Qt::AlignLeft)).toInt();
}

}  // namespace

void TensorTableModel::setModel(ModelPtr model) {
    beginResetModel();
    model_ = std::move(model);
    totalBytes_ = model_ ? model_->tensorBytes() : 0;
    largestBytes_ =
        totalBytes_ > 0 ? std::ranges::max(model_->tensors, {}, &Tensor::bytes).bytes : 1;
    searchTexts_.clear();
    sortTensors();
    applyFilter();
    endResetModel();
}

void TensorTableModel::setFilter(const QString& words) {
    beginResetModel();
    words_.clear();
    for (const QString& word : words.toLower().replace(u'×', u'x').split(' ', Qt::SkipEmptyParts)) {
        words_.push_back(word.toStdString());
    }
    applyFilter();
    endResetModel();
}

void TensorTableModel::toggleSort(int column) {
    const bool descends =
        column == sortColumn_ ? sortOrder_ == Qt::AscendingOrder : isNumber(column);
    sort(column, descends ? Qt::DescendingOrder : Qt::AscendingOrder);
}

void TensorTableModel::sort(int column, Qt::SortOrder order) {
    beginResetModel();
    sortColumn_ = column;
    sortOrder_ = order;
    sortTensors();
    applyFilter();
    endResetModel();
}

void TensorTableModel::sortTensors() {
    sorted_.resize(model_ ? model_->tensors.size() : 0);
    std::iota(sorted_.begin(), sorted_.end(), 0);
    if (!model_) return;
    const auto sortBy = [&](const auto& keyOf) {
        std::vector<std::decay_t<decltype(keyOf(Tensor()))>> keys;
        keys.reserve(sorted_.size());
        for (const Tensor& tensor : model_->tensors) keys.push_back(keyOf(tensor));
        std::ranges::stable_sort(sorted_, [&](int a, int b) {
            return sortOrder_ == Qt::AscendingOrder ? keys[a] < keys[b] : keys[b] < keys[a];
        });
    };
    if (isNumber(sortColumn_)) {
        sortBy([&](const Tensor& tensor) {
            return sortColumn_ == Elements ? tensor.elements : tensor.bytes;
        });
    } else {
        sortBy([&](const Tensor& tensor) { return naturalKey(cellText(tensor, sortColumn_)); });
    }
}

void TensorTableModel::applyFilter() {
    if (model_ && !words_.empty() && searchTexts_.empty()) {
        for (const Tensor& tensor : model_->tensors) {
            const std::string text = cat(cellText(tensor, Name), " ", cellText(tensor, Type), " ",
                                         cellText(tensor, Shape), " ", cellText(tensor, Stored));
            searchTexts_.push_back(toQt(text).toLower().replace(u'×', u'x').toStdString());
        }
    }
    shown_.clear();
    rows_.assign(sorted_.size(), kNone);
    for (const int tensor : sorted_) {
        const auto isFound = [&](const std::string& word) {
            return searchTexts_[tensor].find(word) != std::string::npos;
        };
        if (!std::ranges::all_of(words_, isFound)) continue;
        rows_[tensor] = static_cast<int>(shown_.size());
        shown_.push_back(tensor);
    }
}

QString TensorTableModel::totalText() const {
    std::uint64_t bytes = 0;
    std::uint64_t elements = 0;
    for (const int tensor : shown_) {
        bytes += model_->tensors[tensor].bytes;
        elements += model_->tensors[tensor].elements;
    }
    const QString all = toQt(countOf(sorted_.size(), "tensor"));
    const QString amount = toQt(cat(countOf(elements, "element"), " · ", formatBytes(bytes)));
    if (words_.empty()) return tr("Total: %1 · %2").arg(all, amount);
    return tr("%1 of %2 · %3 · %4 of the total")
        .arg(toQt(formatCount(shown_.size())), all, amount, toQt(formatShare(bytes, totalBytes_)));
}

int TensorTableModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(shown_.size());
}

int TensorTableModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : ColumnCount;
}

std::string TensorTableModel::cellText(const Tensor& tensor, int column) const {
    switch (column) {
        case Name: return printable(tensor.label(), kLongestCell);
        case Type: return tensor.type.name();
        case Shape: return formatDims(tensor.dims);
        case Elements: return formatCount(tensor.elements);
        case Size: return formatBytes(tensor.bytes);
        case Share: return formatShare(tensor.bytes, totalBytes_);
        default: return printable(model_->storedIn(tensor), kLongestCell);
    }
}

QString TensorTableModel::toolTip(const Tensor& tensor) const {
    std::string text = cat(cellText(tensor, Name), "\n", roleName(tensor.role), " · ",
                           cellText(tensor, Type), " ", cellText(tensor, Shape), " · ",
                           countOf(tensor.bytes, "byte"), " · ", cellText(tensor, Stored));
    if (!tensor.isReadable()) text += "\n" + unreadableTensorError(*model_, tensor).cause();
    return plainToolTip(toQt(text));
}

QVariant TensorTableModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) return {};
    const Tensor& tensor = model_->tensors[shown_[index.row()]];
    const bool isMarked = index.column() == Stored && !tensor.isReadable();
    switch (role) {
        case Qt::DisplayRole: return toQt(cellText(tensor, index.column()));
        case Qt::ToolTipRole: return toolTip(tensor);
        case Qt::TextAlignmentRole: return alignmentOf(index.column());
        case Qt::DecorationRole: return isMarked ? icon("warning", &Theme::error) : QVariant();
        case Qt::ForegroundRole:
            if (isMarked) return theme().error;
            return index.column() == Type || index.column() == Stored ? theme().muted
                                                                      : theme().text;
        case kBarRole:
            return static_cast<double>(tensor.bytes) / static_cast<double>(largestBytes_);
        default: return {};
    }
}

QVariant TensorTableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal) return {};
    if (role == Qt::TextAlignmentRole) return alignmentOf(section);
    if (role != Qt::DisplayRole) return {};
    const QStringList titles{tr("Name"), tr("Type"),  tr("Shape"), tr("Elements"),
                             tr("Size"), tr("Share"), tr("Stored")};
    // In the text, because the style's own arrow covers a title that is aligned right.
    const QString arrow = sortOrder_ == Qt::AscendingOrder ? " ↑" : " ↓";
    return titles.value(section) + (section == sortColumn_ ? arrow : QString());
}

}  // namespace onnxscope::ui
