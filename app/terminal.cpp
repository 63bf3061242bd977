#include "app/terminal.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/base/units.h"

namespace onnxscope::cli {
namespace {

constexpr std::string_view kClearLine = "\r\033[K";

std::string barFor(const Progress& progress) {
    constexpr std::uint64_t kCells = 20;
    std::string bar;
    for (std::uint64_t cell = 1; cell <= kCells; ++cell) {
        bar += progress.done * kCells >= cell * progress.total ? "█" : "░";
    }
    return bar;
}

}  // namespace

void printResult(std::string_view text) {
    writeStandardOutput(text);
}

void printMessage(std::string_view text) {
    writeStandardError(cat(text, "\n"));
}

std::string adviceFor(const Error& error) {
    const auto with = [&error](std::string_view hint) { return cat(error.remedy(), " ", hint); };
    if (!error.commandHint().empty()) return with(error.commandHint());
    switch (error.kind()) {
        case ErrorKind::TargetExists: return with("Pass --force to allow that.");
        case ErrorKind::DataUnavailable: return with("See --data-dir DIR and --locate NAME=FILE.");
        case ErrorKind::TooLargeForOneFile: return with("See “onnxscope split --help”.");
        default: return error.remedy();
    }
}

std::string TextTable::text(std::string_view indent) const {
    constexpr std::size_t kMaxColumnWidth = 72;  // One long name must not push every row aside.
    std::vector<std::size_t> widths(alignments_.size());
    for (const auto& row : rows_) {
        for (std::size_t i = 0; i < row.size(); ++i) {
            widths[i] = std::max(widths[i], std::min(kMaxColumnWidth, characterCount(row[i])));
        }
    }
    std::string out;
    for (const auto& row : rows_) {
        std::string line(indent);
        for (std::size_t i = 0; i < row.size(); ++i) {
            const std::string padding(widths[i] - std::min(widths[i], characterCount(row[i])), ' ');
            line += alignments_[i] == 'r' ? cat(padding, row[i], "  ") : cat(row[i], padding, "  ");
        }
        out += cat(line.substr(0, line.find_last_not_of(' ') + 1), "\n");
    }
    return out;
}

TerminalJob::TerminalJob() : job_{stop_.get_token(), {}} {
    if (standardErrorIsTerminal()) {
        job_.onProgress = [this](const Progress& progress) { draw(progress); };
    }
}

TerminalJob::~TerminalJob() {
    if (drawn_) writeStandardError(kClearLine);
}

void TerminalJob::draw(const Progress& progress) {
    constexpr double kRedrawSeconds = 0.1;
    const bool phaseBegins = progress.done == 0 && progress.phase != drawnPhase_;
    if (sinceDrawn_.seconds() < kRedrawSeconds && !phaseBegins) return;
    sinceDrawn_.lap();
    drawnPhase_ = progress.phase;
    std::string line(progress.activity.empty() ? phaseActivity(progress.phase) : progress.activity);
    if (progress.total > 0) line += cat(" ", barFor(progress), " ", progress.text());
    drawLine(line);
}

void TerminalJob::showStatus(const std::string& text, std::uint64_t done, std::uint64_t total) {
    showStatus(cat(barFor({.done = done, .total = total}), " ", text));
}

bool TerminalJob::showStatus(const std::string& text) {
    if (job_.onProgress) drawLine(text);
    return job_.onProgress != nullptr;
}

void TerminalJob::print(const std::string& line) const {
    printMessage(cat(drawn_ ? kClearLine : "", line));
}

void TerminalJob::drawLine(const std::string& line) {
    drawn_ = true;
    writeStandardError(cat(kClearLine, printable(line, terminalWidth() - 2)));
}

}  // namespace onnxscope::cli
