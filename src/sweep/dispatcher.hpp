// Hands runs to threads as they ask, and their results to one thread in run order.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <optional>

#include "odewire/runs.hpp"

namespace odewire::sweep {

class Dispatcher {
public:
    /// No run starts more than `lead` runs after the first that is not yet taken, so that one slow
    /// run or a slow reader cannot fill the memory with results.
    Dispatcher(RunRange runs, std::size_t lead, std::size_t threads)
        : runs_(runs), lead_(lead), threads_(threads), claimed_(runs.first), taken_(runs.first) {}

    /// Up to `wanted` runs. None if all are out, or too many are ahead.
    RunRange claim(std::size_t wanted);
    /// Waits until a claim could succeed. False if none ever will.
    bool wait_for_runs();
    void deliver(SweepResult batch);

    /// The next batch in order, if it is there.
    std::optional<SweepResult> take();
    /// Waits for that batch, but for a moment at most.
    void wait_for_batch();

    /// Tells all threads to give up, perhaps because of an exception on one of them.
    void stop(const std::exception_ptr& cause = nullptr);
    bool stopped() const { return stopped_.load(std::memory_order_relaxed); }
    void rethrow_cause();

private:
    const RunRange runs_;
    const std::size_t lead_;
    const std::size_t threads_;

    std::mutex mutex_;
    std::condition_variable room_;
    std::condition_variable arrival_;
    std::size_t claimed_;
    std::size_t taken_;
    std::map<std::size_t, SweepResult> waiting_; // By first run.
    std::atomic<bool> stopped_ = false;
    std::exception_ptr cause_;
};

} // namespace odewire::sweep
