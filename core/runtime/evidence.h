#pragma once

#include "core/runtime/check_request.h"
#include "core/runtime/runner.h"

namespace onnxscope {

/// What two models made of the same inputs. With another batch, the first may have run several
/// times.
struct Observation {
    std::vector<Results> first;
    Results second;
    /// Printable: each input with its shape and where it came from.
    std::vector<std::string> inputs;
    /// The second model's, if the models' batches differ.
    std::int64_t batch = 0;
    /// On made-up inputs, that says nothing against either model.
    bool skipsNanInBoth = true;
};

/// Adds up what runs have shown, and knows what they have not.
class Evidence {
public:
    explicit Evidence(const CheckRequest& request);

    /// With `onlyWhereWeak`, outputs that have shown enough are left as they are.
    void add(const Observation& observation, bool onlyWhereWeak = false);
    /// Only if it differs, or reaches a branch or fills an output that the others did not. Returns
    /// whether. Rounding alone can make extreme inputs differ, so that is only noted.
    bool addIfTelling(const Observation& observation, bool isExtreme);
    /// A printable sentence on something that could not be tried.
    void addGap(std::string sentence);

    bool differs() const { return check_.differs(); }
    /// How many branches have not run, and how many outputs have shown little or nothing.
    std::size_t shortfall() const;
    OutputCheck conclude() const;

private:
    /// Of the first model's values.
    struct Spread {
        Interval range{HUGE_VAL, -HUGE_VAL};
        std::uint64_t largestCount = 0;
        std::uint64_t nansInBoth = 0;
        bool hasCleanRun = false;
        /// No tolerance applies.
        bool isExact = false;
    };

    ValueDifference compare(const ValuePair& pair, const Observation& observation,
                            Spread& spread) const;
    void addIntermediates(const Observation& observation);
    /// Part of a sentence, or empty if the output has shown enough.
    std::string weaknessOf(std::size_t output) const;
    /// As for the probabilities of many classes, which all lie within the tolerance of each other.
    bool isToleranceTooWide(std::size_t output) const;

    const CheckRequest* request_;
    OutputCheck check_;
    std::vector<Spread> spreads_;
    std::array<std::vector<bool>, 2> hasRun_;
    std::vector<std::string> gaps_;
};

}  // namespace onnxscope
