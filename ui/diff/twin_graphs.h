#pragma once

#include <QSplitter>

#include "ui/diff/diff_result.h"
#include "ui/graph/camera.h"

namespace onnxscope::ui {

class Document;
class GraphNavigator;
class GraphPane;

/// The two graphs of a diff. Whichever the user pans, folds or selects in, the other follows.
class TwinGraphs : public QSplitter {
    Q_OBJECT

public:
    explicit TwinGraphs(DiffResultPtr result);
    ~TwinGraphs() override;

    Document& document(std::size_t side) { return *sides_[side].document; }
    GraphNavigator& navigator(std::size_t side) { return *sides_[side].navigator; }
    GraphPane& pane(std::size_t side) { return *sides_[side].pane; }

    void setAmounts(const SideAmounts& amounts);
    /// Selects it and its partner. Without one, the other graph shows the same place.
    void goTo(std::size_t side, Node node);

signals:
    /// By the user, in one of the graphs.
    void nodeSelected(std::size_t side, onnxscope::Node node);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Twin {
        Document* document = nullptr;
        GraphNavigator* navigator = nullptr;
        GraphPane* pane = nullptr;
        Camera lastCamera;
        /// That camera was of this scene.
        const void* lastScene = nullptr;
    };

    QWidget* createTwin(std::size_t side);
    Node nearestPartner(std::size_t side, Node node) const;
    void followSelection(std::size_t leader);
    void followFolding(std::size_t leader);
    void followCamera(std::size_t leader);
    /// Puts a node that both have at the same pixel.
    void align(std::size_t leader);

    DiffResultPtr result_;
    std::array<Twin, 2> sides_;
    /// The one that was last used.
    std::optional<std::size_t> leader_;
    /// The leader's selection has no partner, and the other shows only its place.
    bool isAlone_ = false;
    bool isAligning_ = false;
};

}  // namespace onnxscope::ui
