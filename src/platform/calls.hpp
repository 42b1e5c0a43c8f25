// How machine code for x86-64 is called, and how it calls compiled C++.
//
// It is entered under the System V convention everywhere. So on Windows the compiler saves rsi, rdi
// and xmm6 to xmm15, once in each caller. What it calls has the system's own convention.
// On AArch64 the systems differ only in reserving x18, which machine code leaves alone.
#pragma once

#include <array>
#include <cstddef>

namespace odewire::platform {

struct CallingConvention {
    std::array<int, 3> integer_arguments; ///< Registers, by their numbers in an instruction.
    /// Whether an argument's position chooses its register, so that a pointer takes up xmm0 too.
    bool by_position;
    /// Bytes of stack that the caller lends to the function called.
    std::size_t shadow_space;
};

/// A frame up to this size cannot pass the stack's guard page, and so needs no probes.
constexpr std::size_t largest_unprobed_frame = 4096;

#if defined(_WIN32) && defined(__x86_64__)
constexpr CallingConvention x86_calls{{1, 2, 8}, true, 32}; // rcx, rdx, r8

template <class... Arguments> using MachineCode = void(__attribute__((sysv_abi)) *)(Arguments...);
#else
constexpr CallingConvention x86_calls{{7, 6, 2}, false, 0}; // rdi, rsi, rdx

template <class... Arguments> using MachineCode = void (*)(Arguments...);
#endif

} // namespace odewire::platform
