// Standard error and signals: what the user sees and does while a command works.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace odewire::cli {

/// Makes a closed pipe and a file-size limit into write errors, and Ctrl-C into status 130.
void handle_signals();
/// The exit status for the signal that asked us to stop.
int interrupted_status();

/// Prints "warning: ..." on standard error.
void warn(const std::string& message);
/// All that `warn` has printed.
const std::vector<std::string>& warnings_given();

/// While one exists, Ctrl-C asks for an orderly stop instead of ending the process. So make it
/// before opening any output. If standard error is a terminal, a long task shows a progress line.
class Progress {
public:
    Progress();
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    /// Fit for `Options::progress`: false once the user has asked to stop.
    bool update(double fraction);
    /// Erases the line, so that something else can be printed.
    void clear();

private:
    using Clock = std::chrono::steady_clock;

    Clock::time_point start_ = Clock::now();
    Clock::time_point next_draw_;
    double fraction_ = 0;
    bool on_terminal_;
    bool drawn_ = false;
};

} // namespace odewire::cli
