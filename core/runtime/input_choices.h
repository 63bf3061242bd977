#pragma once

#include <map>
#include <vector>

#include "core/runtime/preparation.h"
#include "core/shapes/input_sizes.h"

namespace onnxscope {

/// Where a model's inputs come from. Those that nothing here gives are made up.
struct InputChoices {
    /// Files of one sample each, and folders of them.
    std::vector<Path> samples;
    /// These two are by the input's name, and take the place of what a sample has for it.
    std::map<std::string, Path> files;
    std::map<std::string, std::string> typed;
    Preparation preparation;
    /// For the open dimensions.
    Binding sizes;
    std::uint64_t seed = 0;

    /// As a file if the text names one, and else as typed values. An empty text takes either back.
    void give(const std::string& input, const std::string& text);
    /// Files that are each named after one of several inputs go to those, and a file of one value
    /// goes to a model's only input. Any others are samples, and take the place of all files so
    /// far.
    void giveFiles(const std::vector<Path>& paths, const std::vector<ModelInput>& inputs);
    bool givesAny() const { return !samples.empty() || !files.empty() || !typed.empty(); }
    /// Forgets what is for inputs and dimensions that the model does not have.
    void dropStrangers(const std::vector<ModelInput>& inputs);
    bool operator==(const InputChoices&) const = default;

    /// For the worker and the settings. Bytes that mean nothing give the defaults.
    std::string serialized() const;
    static InputChoices parse(std::string_view bytes);
};

}  // namespace onnxscope
