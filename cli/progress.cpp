#include "progress.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>

#include <fmt/format.h>

#include "platform/process.hpp"
#include "platform/terminal.hpp"

namespace odewire::cli {
namespace {

using namespace std::chrono_literals;

constexpr int signal_status_base = 128;

std::vector<std::string> printed_warnings;

// A signal handler can reach nothing but globals.
std::atomic<int> stop_signal{0};
std::atomic<int> orderly_tasks{0};

void on_stop_signal(int signal) {
    if (orderly_tasks == 0) {
        platform::exit_at_once(signal_status_base + signal);
    }
    stop_signal = signal;
}

std::string duration_text(double seconds) {
    if (seconds < 100) {
        return fmt::format("{:.0f} s", seconds);
    }
    return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                          : fmt::format("{:.3g} h", seconds / 3600);
}

} // namespace

void handle_signals() {
    platform::handle_stop_signals(on_stop_signal);
}

int interrupted_status() {
    return signal_status_base + (stop_signal != 0 ? stop_signal.load() : SIGINT);
}

const std::vector<std::string>& warnings_given() {
    return printed_warnings;
}

void warn(const std::string& message) {
    printed_warnings.push_back(message);
    std::fputs(("warning: " + message + "\n").c_str(), stderr);
}

Progress::Progress()
    : next_draw_(start_ + 500ms), on_terminal_(platform::is_terminal(platform::Stream::error)) {
    ++orderly_tasks;
}

Progress::~Progress() {
    clear();
    --orderly_tasks;
}

bool Progress::update(double fraction) {
    const Clock::time_point now = Clock::now();
    if (fraction < fraction_) { // Another solve has begun.
        start_ = now;
    }
    fraction_ = fraction;
    if (on_terminal_ && now >= next_draw_) {
        constexpr std::size_t width = 30;
        const double done = fraction > 0 ? std::min(fraction, 1.0) : 0;
        const double spent = std::chrono::duration<double>(now - start_).count();
        const std::string left =
            done > 0 ? ", about " + duration_text(spent * (1 - done) / done) + " left" : "";
        const std::string bar(static_cast<std::size_t>(done * width), '#');
        std::fputs(fmt::format("\r[{:<{}}] {:.1f}%{}\x1B[K", bar, width, 100 * done, left).c_str(),
                   stderr);
        drawn_ = true;
        next_draw_ = now + 100ms;
    }
    return stop_signal == 0;
}

void Progress::clear() {
    if (drawn_) {
        std::fputs("\r\x1B[K", stderr);
        drawn_ = false;
    }
}

} // namespace odewire::cli
