// Compiles a piece of code once for each family of vector instructions, and runs the best.
#pragma once

#include <cstddef>
#include <type_traits>

namespace odewire::platform {

/// The doubles in this processor's widest vector register: 8 with AVX-512, 4 with AVX2 and FMA, and
/// otherwise 2.
extern const std::size_t vector_width;

template <std::size_t count> using Width = std::integral_constant<std::size_t, count>;

#if defined(__x86_64__)
template <class Work> [[gnu::target("avx512f,fma"), gnu::flatten]] auto run_avx512(Work work) {
    return work(Width<8>{});
}

template <class Work> [[gnu::target("avx2,fma"), gnu::flatten]] auto run_avx2(Work work) {
    return work(Width<4>{});
}

/// Out of line, so that the caller sets up no frame for code that it seldom runs.
template <class Work> [[gnu::noinline]] auto run_sse2(Work work) {
    return work(Width<2>{});
}
#endif

/// Returns `work(Width)`, in which std::fma is one instruction wherever the processor has it. Only
/// what is inlined into `work` gains, so mark it, and what it calls, always_inline. Capture numbers
/// by value, or each store through a pointer might change them.
template <std::size_t widest = 8, class Work> auto run_vectorised(Work work) {
#if defined(__x86_64__)
    if constexpr (widest >= 8) {
        if (vector_width >= 8) {
            return run_avx512(work);
        }
    }
    return vector_width >= 4 ? run_avx2(work) : run_sse2(work);
#else
    return work(Width<2>{});
#endif
}

} // namespace odewire::platform
