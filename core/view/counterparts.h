#pragma once

// What became of the things in a picture after an edit, an undo or a save. It goes by names, which
// hold in both directions and across files, where provenance holds for one edit.

#include <unordered_map>

#include "core/view/grouping/scope_graph.h"

namespace onnxscope {

/// The scopes from the main graph on, as far as the other model has them.
std::vector<int> counterpartTrail(const Graph& before, std::span<const int> trail,
                                  const Graph& after);

/// For one thread at a time.
class Counterparts {
public:
    Counterparts(ScopeGraphPtr before, ScopeGraphPtr after)
        : before_(std::move(before)), after_(std::move(after)) {}

    /// Nothing is selected in place of what is gone.
    Selection of(Selection selection) const;
    /// Each once, without those.
    std::vector<Selection> of(const std::vector<Selection>& selections) const;
    /// Each group is open as its counterpart was, and else as in `usual`. A node that had a card
    /// keeps one.
    std::vector<bool> openGroups(const std::vector<bool>& wasOpen, std::vector<bool> usual) const;
    /// The node that was added, if there is just one. Else kNone.
    int soleNewNode() const;

private:
    ScopeGraphPtr before_;
    ScopeGraphPtr after_;
    /// The nodes by name, on each side. They are filled when they are first needed.
    mutable std::unordered_map<std::string_view, int> namedBefore_;
    mutable std::unordered_map<std::string_view, int> namedAfter_;
};

}  // namespace onnxscope
