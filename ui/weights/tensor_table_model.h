#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <QAbstractTableModel>

#include "core/model/model.h"

namespace onnxscope::ui {

/// A model's tensors as rows. It sorts and filters plain indices, which stays immediate at
/// 100,000 rows where a proxy model would not.
class TensorTableModel : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column : std::uint8_t { Name, Type, Shape, Elements, Size, Share, Stored, ColumnCount };
    /// A row's size as a fraction of the largest tensor's.
    static constexpr int kBarRole = Qt::UserRole;

    using QAbstractTableModel::QAbstractTableModel;

    void setModel(ModelPtr model);
    /// Keeps the rows that have every word in their name, type, shape or place, in any case.
    void setFilter(const QString& words);

    /// Reverses the order, or sorts by a new column: numbers from the largest, text from A.
    void toggleSort(int column);

    int tensorAt(int row) const { return shown_[row]; }
    /// kNone if it is filtered out.
    int rowOf(int tensor) const { return rows_[tensor]; }
    /// "42 tensors · 176,762 elements · 690 KiB", or how much of that is shown.
    QString totalText() const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

private:
    std::string cellText(const Tensor& tensor, int column) const;
    QString toolTip(const Tensor& tensor) const;
    void sortTensors();
    void applyFilter();

    ModelPtr model_;
    std::uint64_t totalBytes_ = 0;
    std::uint64_t largestBytes_ = 0;
    int sortColumn_ = Size;
    Qt::SortOrder sortOrder_ = Qt::DescendingOrder;
    std::vector<std::string> words_;
    std::vector<std::string> searchTexts_;
    std::vector<int> sorted_;
    std::vector<int> shown_;
    std::vector<int> rows_;
};

}  // namespace onnxscope::ui
