#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <mutex>
#include <optional>

namespace odewire::page {

/// The work under way, so that a newer request can cancel an older one. Threads may share it.
class Jobs {
public:
    /// Listed while it lives. It cancels the earlier jobs of its lane, or is cancelled by a later.
    class Job {
    public:
        Job(Jobs& jobs, std::uint64_t lane, std::uint64_t serial);
        Job(const Job&) = delete;
        Job& operator=(const Job&) = delete;
        ~Job();

        /// Fit for `Options::progress`.
        bool update(double fraction);

    private:
        friend class Jobs;

        Jobs& jobs_;
        const std::uint64_t lane_;
        const std::uint64_t serial_;
        std::atomic<double> fraction_ = 0;
        std::atomic<bool> cancelled_ = false;
    };

    /// How far the lane's job has come, if it has one.
    std::optional<double> progress(std::uint64_t lane) const;
    /// Cancels every job, now and from now on.
    void close() { closed_ = true; }

private:
    mutable std::mutex mutex_;
    std::list<Job*> running_;
    std::atomic<bool> closed_ = false;
};

} // namespace odewire::page
