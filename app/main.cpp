#include <exception>
#include <new>

#include "app/command_line.h"
#include "app/commands.h"
#include "app/terminal.h"
#include "core/base/os/console.h"
#include "core/base/text.h"
#include "core/base/worker.h"
#include "ui/widgets/picture_reader.h"

using namespace onnxscope;

int main(int argc, char** argv) {
    surviveFileSizeLimit();
    ui::readPicturesWithQt();
    if (const auto status = runIfWorker(argc, argv)) return *status;
    try {
        return cli::runCommandLine(argc, argv);
    } catch (const Error& error) {
        cli::printMessage(cat("error: ", error.cause(), "\n", cli::adviceFor(error)));
    } catch (const Cancelled&) {
        cli::printMessage("Cancelled. Nothing was changed.");
    } catch (const std::bad_alloc&) {
        cli::printMessage("error: Out of memory. Close other programs and try again.");
    } catch (const std::exception& error) {
        cli::printMessage(cat("internal error: ", printable(error.what())));
    }
    return cli::kExitFailed;
}
