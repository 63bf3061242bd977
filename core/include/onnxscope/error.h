#pragma once

#include <exception>
#include <stdexcept>
#include <string>
#include <utility>

namespace onnxscope {

enum class ErrorKind {
    Io,
    NotAModel,
    Damaged,
    PastLimit,
    BadOption,
    DataUnavailable,
    SourceChanged,
    TooLargeForOneFile,
    TargetExists,
    TargetInUse,
    NoSpace,
    VerifyFailed,
};

/// A job could not be done. Both texts are whole sentences and safe to print.
class Error : public std::runtime_error {
public:
    Error(ErrorKind kind, const std::string& cause, std::string remedy = {})
        : std::runtime_error(cause), kind_(kind), remedy_(std::move(remedy)) {}

    ErrorKind kind() const { return kind_; }
    std::string cause() const { return what(); }
    const std::string& remedy() const { return remedy_; }

private:
    ErrorKind kind_;
    std::string remedy_;
};

/// A job stopped because it was asked to.
class Cancelled : public std::exception {
public:
    const char* what() const noexcept override { return "Cancelled."; }
};

}  // namespace onnxscope
