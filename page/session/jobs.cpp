#include "session/jobs.hpp"

namespace odewire::page {

Jobs::Job::Job(Jobs& jobs, std::uint64_t lane, std::uint64_t serial)
    : jobs_(jobs), lane_(lane), serial_(serial) {
    const std::lock_guard guard(jobs_.mutex_);
    for (Job* other : jobs_.running_) {
        if (other->lane_ == lane_) {
            (other->serial_ <= serial_ ? other : this)->cancelled_ = true;
        }
    }
    jobs_.running_.push_back(this);
}

Jobs::Job::~Job() {
    const std::lock_guard guard(jobs_.mutex_);
    jobs_.running_.remove(this);
}

bool Jobs::Job::update(double fraction) {
    fraction_ = fraction;
    return !cancelled_ && !jobs_.closed_;
}

std::optional<double> Jobs::progress(std::uint64_t lane) const {
    const std::lock_guard guard(mutex_);
    for (const Job* job : running_) {
        if (job->lane_ == lane && !job->cancelled_) {
            return job->fraction_.load();
        }
    }
    return {};
}

} // namespace odewire::page
