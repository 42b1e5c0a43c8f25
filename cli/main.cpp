#include <cstdio>
#include <new>

#include "commands.hpp"
#include "io/output.hpp"
#include "odewire/error.hpp"
#include "platform/memory.hpp"
#include "platform/process.hpp"
#include "platform/terminal.hpp"
#include "progress.hpp"
#include "spelling.hpp"

namespace {

enum Status { done = 0, system_failed = 1, bad_input = 2, cannot_go_on = 3 };

int report_failure(const char* message, int status) {
    std::fprintf(stderr, "error: %s\n", message);
    return status;
}

int report_failure(const odewire::Error& error, int status) {
    return report_failure(error.spelt(odewire::cli::as_flag, " ").c_str(), status);
}

} // namespace

int main(int argc, char** argv) {
    using namespace odewire;
    platform::keep_freed_memory();
    platform::prepare_standard_streams();
    cli::handle_signals();
    try {
        const std::vector<cli::Command> commands{
            cli::run_command(),      cli::show_command(),      cli::analyze_command(),
            cli::exact_command(),    cli::steady_command(),    cli::bifurcation_command(),
            cli::cycle_command(),    cli::linearize_command(), cli::phase_command(),
            cli::converge_command(), cli::compare_command(),   cli::sweep_command(),
            cli::fit_command(),      cli::explore_command(),
        };
        cli::dispatch(commands, platform::arguments(argc, argv));
        return done;
    } catch (const io::ClosedPipe&) {
        return done; // The reader has all that it wants.
    } catch (const Interrupted& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return cli::interrupted_status();
    } catch (const SolveError& error) {
        return report_failure(error, cannot_go_on);
    } catch (const ModelError& error) {
        return report_failure(error, bad_input);
    } catch (const std::bad_alloc&) {
        return report_failure("out of memory", system_failed);
    } catch (const std::exception& error) {
        return report_failure(error.what(), system_failed);
    }
}
