#pragma once

#include "core/graph/ids.h"

namespace onnxscope {

/// Finds the tensor that a node other than a Constant has as an attribute, such as the filling of a
/// ConstantOfShape.
class AttributeTensors {
public:
    explicit AttributeTensors(const Model& model) {
        for (int i = 0; const Tensor& tensor : model.tensors) {
            if (tensor.role == TensorRole::Attribute && tensor.node != kNone)
                tensors_[{ScopeId(tensor.scope), tensor.node}] = TensorId(i);
            ++i;
        }
    }

    /// kNone if it has none.
    TensorId of(NodeId node) const { return tensors_.get(node); }

private:
    NodeMap<TensorId> tensors_;
};

}  // namespace onnxscope
