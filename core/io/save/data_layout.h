#pragma once

#include <span>
#include <vector>

#include "core/io/save.h"
#include "core/io/save/model_encoder.h"

namespace onnxscope {

struct DataFileLayout {
    FileContent content;
    int firstTensor = 0;
    std::size_t tensorCount = 0;
};

/// Arranges the moving tensors in data files and sets their destinations. Ranges that overlap in
/// the source move as one, so what was shared stays shared. `sameAs` is empty, or gives for each
/// tensor the one whose bytes it may use.
std::vector<DataFileLayout> layOutData(const Model& model, std::span<const int> moving,
                                       std::span<const int> sameAs, const SaveOptions& options,
                                       std::span<Destination> destinations);

}  // namespace onnxscope
