#include "platform/thread.hpp"

#include <bit>
#include <cerrno>
#include <cfenv>
#include <utility>

#include <process.h>

#include "platform/windows/win32.hpp"

namespace odewire::platform {

std::size_t usable_cores() {
    DWORD_PTR allowed = 0;
    DWORD_PTR all = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    // A mask covers one group of 64 processors, so it counts only if it leaves some out.
    return allowed != all ? std::popcount(allowed) : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

struct Thread::Running {
    static unsigned __stdcall run(void* self) noexcept {
        // Windows starts a thread with less precision in the x87 unit, where MinGW's maths runs.
        std::fesetenv(&static_cast<Running*>(self)->arithmetic);
        static_cast<Running*>(self)->work();
        return 0;
    }

    std::function<void()> work;
    std::fenv_t arithmetic{};
    HANDLE thread = nullptr;
};

Thread::Thread(std::function<void()> work) : running_(new Running{std::move(work)}) {
    std::fegetenv(&running_->arithmetic);
    const std::uintptr_t made = _beginthreadex(nullptr, stack_size, Running::run, running_.get(),
                                               STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
    running_->thread = reinterpret_cast<HANDLE>(made); // NOLINT(performance-no-int-to-ptr)
    if (running_->thread == nullptr) {
        throw std::system_error(errno, std::generic_category());
    }
}

Thread::~Thread() {
    WaitForSingleObject(running_->thread, INFINITE);
    CloseHandle(running_->thread);
}

} // namespace odewire::platform
