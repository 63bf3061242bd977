#pragma once

#include "core/passes/batch/batch_layout.h"
#include "core/passes/opset/node_writer.h"

namespace onnxscope {

/// Writes the nodes that rearrange samples. A lifted value has the shape that it was traced with,
/// after one more axis for the batch.
class SampleWriter {
public:
    /// The input has the batch, as such, along the axis.
    SampleWriter(GraphEditor& editor, TracedShapes& traced, Value input, int axis, const Job& job);

    /// `value` is the one of the source that `now` stands for.
    Value lift(Value now, Value value, const BatchLayout& layout);
    Value lower(Value lifted, Value value, const BatchLayout& layout);
    Value rearrange(Value now, Value value, const BatchLayout& from, const BatchLayout& to);
    /// The traced sizes again, from ones of which these have grown with the batch.
    Value shrink(Value now, Value value, const std::vector<bool>& hasGrown);

    /// A list of one: what a traced size becomes.
    Value grown(std::int64_t size);
    Value grown(Value size);
    Value withEntry(Value list, int length, int position, Value entry);
    Value entriesOf(Value list, const Numbers& positions);

    NodeWriter nodes;
    /// A list of one.
    Value batch;

private:
    /// 1 for each axis, but the batch for these.
    Value factors(const std::vector<bool>& isBatch);
    Value tracedSizes(Value now, Value value, const BatchLayout& layout);
    /// The counts of elements outside and inside the batch, of which one may be -1.
    std::pair<Value, Value> sidesOf(Value sizes, Value value, const BatchLayout& layout);
    bool hasNothingOutside(Value value, const BatchLayout& layout);

    TracedShapes& traced_;
};

}  // namespace onnxscope
