#pragma once

#include <memory>
#include <unordered_map>

#include "core/base/job.h"
#include "core/model/model.h"

namespace onnxscope::wire {

/// The content of a tensor's only data field, left in the file.
struct SkippedData {
    DataField field = DataField::None;
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
};

struct Structure {
    std::shared_ptr<const onnx::ModelProto> proto;
    std::unordered_map<const onnx::TensorProto*, SkippedData> skipped;
};

/// Gives what protobuf's own parser would, less the payloads of `skipFromBytes` or more.
Structure parseModel(const File& file, std::uint64_t skipFromBytes, const Job& job);

}  // namespace onnxscope::wire
