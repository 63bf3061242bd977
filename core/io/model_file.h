#pragma once

#include "core/model/model.h"
#include "onnxscope/onnxscope.h"

namespace onnxscope {

/// Between the stable interface and the model behind it.
struct ModelFileAccess {
    static const ModelPtr& modelOf(const ModelFile& file);
    static ModelFile withModel(ModelFile file, ModelPtr model);
};

}  // namespace onnxscope
