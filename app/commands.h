#pragma once

#include <string>
#include <vector>

#include "core/io/load.h"
#include "core/io/save.h"

namespace onnxscope::cli {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFoundError = 1;
inline constexpr int kExitFailed = 2;

struct ModelArguments {
    Path path;
    LoadOptions load;
    bool json = false;
};

struct SaveArguments {
    Path target;
    SaveOptions options;
    bool dryRun = false;
};

struct WindowArguments {
    std::vector<std::string> models;
    LoadOptions load;
    std::string screenshot;
    std::string theme;
};

/// Also refuses a --locate that names none of the model's data files.
ModelPtr loadSource(const ModelArguments& source, const Job& job = {});

int runInfo(const Model& model, bool json);
int runTensors(const Model& model, bool json, bool csv);
int runCheck(const Model& model, bool json);
/// Both split and merge.
int runSave(const ModelArguments& source, const SaveArguments& arguments);
int runWindow(const WindowArguments& arguments, char* programName);

}  // namespace onnxscope::cli
