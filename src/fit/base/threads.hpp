// Work on several threads that still obeys Ctrl-C.
#pragma once

#include <atomic>
#include <functional>
#include <thread>

namespace odewire::fit {

/// Any thread may use it, but only the one that made it calls `progress`.
class Watch {
public:
    explicit Watch(std::function<bool(double)> progress) : progress_(std::move(progress)) {}

    bool go_on();
    /// Throws Interrupted unless `go_on`.
    void check();
    bool stopped() const { return stopped_; }
    void advance(double fraction) { done_ += fraction; }

private:
    std::function<bool(double)> progress_;
    std::thread::id owner_ = std::this_thread::get_id();
    std::atomic<bool> stopped_ = false;
    std::atomic<double> done_ = 0;
};

/// Calls `task(index)` for each index below `count`, on the calling thread and others.
/// Once a task has thrown, no more begin, and the exception of the lowest index is passed on.
void in_parallel(std::size_t count, std::size_t threads, Watch& watch,
                 const std::function<void(std::size_t)>& task);

} // namespace odewire::fit
