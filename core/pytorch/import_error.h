#pragma once

#include <cstdint>

#include "onnxscope/error.h"

namespace onnxscope {

/// A failure that one particular option mends, so that a front end can point to it.
class ImportError : public Error {
public:
    enum class Lack : std::uint8_t { Python, ExampleInputs };

    ImportError(Lack lack, const std::string& cause, std::string remedy)
        : Error(ErrorKind::BadOption, cause, std::move(remedy)), lack_(lack) {}

    static ImportError ofPython(const std::string& cause) {
        return {Lack::Python, cause,
                "Choose the python program of an environment that has PyTorch."};
    }

    Lack lack() const { return lack_; }

private:
    Lack lack_;
};

}  // namespace onnxscope
