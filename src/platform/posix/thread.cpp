#include "platform/thread.hpp"

#include <algorithm>
#include <system_error>
#include <thread>
#include <utility>

#include <pthread.h>
#include <sched.h>

namespace odewire::platform {

std::size_t usable_cores() {
#if defined(__linux__)
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return CPU_COUNT(&allowed);
    }
#endif
    return std::max(std::thread::hardware_concurrency(), 1U);
}

struct Thread::Running {
    static void* run(void* self) noexcept {
        static_cast<Running*>(self)->work();
        return nullptr;
    }

    std::function<void()> work;
    pthread_t thread{};
};

Thread::Thread(std::function<void()> work) : running_(new Running{std::move(work)}) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    std::size_t usual = 0;
    pthread_attr_getstacksize(&attributes, &usual);
    pthread_attr_setstacksize(&attributes, std::max(usual, stack_size));
    const int error = pthread_create(&running_->thread, &attributes, Running::run, running_.get());
    pthread_attr_destroy(&attributes);
    if (error != 0) {
        throw std::system_error(error, std::generic_category());
    }
}

Thread::~Thread() {
    pthread_join(running_->thread, nullptr);
}

} // namespace odewire::platform
