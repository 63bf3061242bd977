#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "core/view/counterparts.h"
#include "core/view/reach.h"
#include "ui/document/document.h"
#include "ui/graph/camera.h"
#include "ui/graph/look.h"
#include "ui/settings/graph_settings.h"

namespace onnxscope::ui {

/// What is upstream or downstream of something stands out, or is all that is drawn.
struct Lineage {
    Selection origin;
    Flow flow = Flow::Upstream;
    bool isolates = false;
};

/// What the camera should do about a new scene.
struct CameraMove {
    enum class Kind : std::uint8_t { Entry, Anchor, Open, Centre, Reveal, Restore, Follow };

    Kind kind = Kind::Entry;
    /// To keep in place, to centre, or to bring into view.
    Selection target;
    Camera camera;
    /// To follow the last picture into a new snapshot. The target is then one of that picture.
    std::shared_ptr<const Counterparts> counterparts;
};

/// Where in a document's graphs the user is, and how that is drawn. Each change is laid out in the
/// background, while the last scene stays usable.
class GraphNavigator : public QObject {
    Q_OBJECT

public:
    using SceneBuilder = std::function<decltype(buildScene)>;

    GraphNavigator(Document& document, const GraphSettings& settings, QObject* parent);

    /// Null until the first layout ends.
    const std::shared_ptr<const Scene>& scene() const { return shown_.scene; }
    /// Why there is no scene, if the layout failed. The document is not affected.
    const std::optional<Error>& failure() const { return failure_; }
    const std::shared_ptr<const Dimming>& dimming() const { return shown_.dimming; }
    /// Null unless the cards are to be coloured by a measure.
    const std::shared_ptr<const Overlay>& overlay() const { return shown_.overlay; }
    /// The scopes that were entered, from the main graph on.
    const std::vector<int>& trail() const { return shown_.place.trail; }
    const std::optional<Lineage>& lineage() const { return shown_.place.lineage; }
    /// That of the scene, unless another one is under way.
    std::optional<Outline> settledOutline() const;
    const GraphSettings& settings() const { return settings_; }
    bool isBusy() const { return runner_.isBusy(); }
    bool canGoBack() const { return !history_.empty(); }

    void setSettings(const GraphSettings& settings);
    /// They colour the cards in place of the settings' measure. May be null.
    void setAmounts(std::shared_ptr<const NodeAmounts> amounts);
    /// For the layouts to come. It is called in the background.
    void setSceneBuilder(SceneBuilder builder) { builder_ = std::move(builder); }
    /// While it does not, what is selected elsewhere leaves the picture as it is.
    void setFollowsSelection(bool follows) { followsSelection_ = follows; }
    /// Lays out a new snapshot, as like the last picture as it can be.
    void startOver();
    void toggleGroup(int group);
    /// For each group of the scene.
    void setOpenGroups(std::vector<bool> open);
    /// Group 0 is the whole.
    void expandAllIn(int group);
    void foldAll();
    void setLineage(const std::optional<Lineage>& lineage);

    /// Selects without unfolding anything or moving the camera.
    void selectInPlace(Selection selection);
    void selectAllInPlace(std::vector<Selection> selections);
    /// Selects, unfolds and centres, in any scope.
    void goTo(int scope, Selection selection);
    /// A function shows the shapes of one call if `callSite` is its node, and else what all calls
    /// share.
    void enter(int scope, int callSite = kNone);
    /// To the scope at a place in the trail.
    void leaveTo(std::size_t depth);
    /// Out of a body, or else folds the group around the selection.
    void goUp();
    void goBack();
    /// Opens or folds a group, or enters a node's first body.
    void activate(Selection selection);
    void cancel();

    /// The view tells where its camera is, for Back.
    void noteCamera(const Camera& camera) { camera_ = camera; }

signals:
    /// `before` is the last scene if that was of the same graph.
    void sceneChanged(const onnxscope::ui::CameraMove& move, const onnxscope::Scene* before);
    void busyChanged();
    /// There is a `failure`. It lasts until the next layout starts.
    void failed();

private:
    struct Place {
        std::vector<int> trail{0};
        /// Null until it has been indexed.
        ScopeGraphPtr graph;
        /// Empty for those that open first.
        std::vector<bool> open;
        /// Opened only to show a selection. They fold again for the next one.
        std::vector<int> autoOpened;
        /// Plumbing that is drawn for the same reason.
        int revealed = kNone;
        std::optional<Lineage> lineage;
        Selection selection;
        DisplayOptions display;
        /// The node that a function was entered from, if any.
        CallSite callSite;
        ShapesPtr shapes;
        Camera camera;
    };
    /// Where the user was in the snapshot before, until this one has a picture.
    struct Former {
        Place place;
        std::vector<Selection> selections;
    };
    struct Shown {
        Place place;
        std::shared_ptr<const Scene> scene;
        std::shared_ptr<const Dimming> dimming;
        std::shared_ptr<const Overlay> overlay;
        /// The place's, for its call site.
        ShapesPtr shapes;
        std::shared_ptr<const NodeAmounts> amounts;
        /// These three are set only on the way to a snapshot's first picture.
        std::optional<Former> former;
        std::shared_ptr<const Counterparts> counterparts;
        std::vector<Selection> selections;
    };

    static Shown prepare(Shown next, const Shown& last, const Snapshot& snapshot,
                         const GraphSettings& settings, const CameraMove& move,
                         const SceneBuilder& build, const Job& job);
    static void carryOver(Shown& next, const Former& former);
    static void unfoldTo(Place& place, Selection selection);
    void takeFailure(const Error& error);
    void followSelection();
    void followShapes();
    /// Null if it is yet to be grouped in the chosen outline.
    ScopeGraphPtr mainGraph() const;
    /// Where the user is, or is about to be if that is in the same graph.
    Place here() const;
    Place placeAt(std::vector<int> trail) const;
    CameraMove returnTo(const Place& place) const;
    void remember();
    void leaveOutline(Place& place, CameraMove& move);
    void show(Place place, CameraMove move);

    Document& document_;
    GraphSettings settings_;
    std::shared_ptr<const NodeAmounts> amounts_;
    SceneBuilder builder_ = buildScene;
    Shown shown_;
    std::optional<Error> failure_;
    std::optional<Place> pending_;
    std::deque<Place> history_;
    Camera camera_;
    bool isSelecting_ = false;
    bool followsSelection_ = true;
    std::optional<Former> former_;
    JobRunner runner_;
};

}  // namespace onnxscope::ui
