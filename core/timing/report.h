#pragma once

#include <string>

#include "core/timing/standings.h"

namespace onnxscope {

/// A line for each run.
std::string timingsCsv(const Standings& standings);
std::string timingsJson(const Standings& standings);

/// The model, its size, the folder and the number of runs, on one printable line.
std::string describeRecord(const TimingRecord& record);

}  // namespace onnxscope
