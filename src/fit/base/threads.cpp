#include "fit/base/threads.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <list>
#include <vector>

#include "odewire/error.hpp"
#include "platform/thread.hpp"

namespace odewire::fit {

bool Watch::go_on() {
    if (progress_ && !stopped_ && std::this_thread::get_id() == owner_) {
        try {
            stopped_ = !progress_(std::min(done_.load(), 1.0));
        } catch (...) {
            stopped_ = true;
            throw;
        }
    }
    return !stopped_;
}

void Watch::check() {
    if (!go_on()) {
        throw Interrupted("the fit was interrupted", std::nan(""));
    }
}

void in_parallel(std::size_t count, std::size_t threads, Watch& watch,
                 const std::function<void(std::size_t)>& task) {
    std::vector<std::exception_ptr> errors(count);
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        for (std::size_t index = next++; index < count; index = next++) {
            try {
                task(index);
            } catch (...) {
                errors[index] = std::current_exception();
                next = count;
            }
        }
    };
    std::vector<std::future<void>> others;
    std::list<platform::Thread> helpers;
    for (std::size_t thread = 1; thread < std::min(threads, count); ++thread) {
        const auto share = std::make_shared<std::packaged_task<void()>>(work);
        others.push_back(share->get_future());
        helpers.emplace_back([share] { (*share)(); });
    }
    work();
    for (const std::future<void>& other : others) {
        while (other.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready) {
            watch.go_on();
        }
    }
    for (const std::exception_ptr& error : errors) {
        if (error) {
            std::rethrow_exception(error);
        }
    }
}

} // namespace odewire::fit
