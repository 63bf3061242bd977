#pragma once

// The readers of each kind of input. All throw Error.

#include "core/runtime/array.h"
#include "core/runtime/input_choices.h"

namespace onnxscope {

struct GivenInput {
    Array array;
    /// Printable: "from “cat.jpg”, 640×480, letterboxed".
    std::string origin;
    /// Its file has the very numbers.
    bool isArray = false;
};

bool isPictureFile(const Path& path);
/// Whether its shape has room for a picture's channels, height and width.
bool takesPictures(const ModelInput& input, const Preparation& preparation = {});
GivenInput readPicture(const Path& path, const ModelInput& input, const InputChoices& choices);

GivenInput readWave(const Path& path, const ModelInput& input, const InputChoices& choices);

/// A TensorProto, as ONNX's test data has them. Returns its name too.
std::pair<std::string, Array> readTensorFile(const Path& path);

/// In the shape of its brackets, or as one row. It is float64, or int64 if that is wanted and all
/// numbers are written as whole. `title` begins a sentence.
Array parseNumberList(std::string_view text, std::string title, bool wantsWholes);

/// A list such as "1, 2, 3" or "[[1, 2], [3, 4]]", or one number for all elements. For an input of
/// strings: one text, or a list in JSON.
Array parseTypedInput(std::string_view text, const ModelInput& input, const Binding& sizes);

/// The size that an axis is known to have, or else 0.
std::int64_t sizeOfAxis(const ModelInput::Axis& axis, const Binding& sizes);
/// "float32 batch×3×224×224". Printable.
std::string declarationOf(const ModelInput& input);

}  // namespace onnxscope
