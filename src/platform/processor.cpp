#include "platform/processor.hpp"

// glibc has asked the processor already. Asking again is slow, as cpuid traps in a virtual machine.
#if defined(__x86_64__) && __has_include(<sys/platform/x86.h>)
#define _Bool bool
#include <sys/platform/x86.h>
#undef _Bool
#define ODEWIRE_CPU_HAS(feature, name) CPU_FEATURE_ACTIVE(feature)
#elif defined(__x86_64__)
#define ODEWIRE_CPU_HAS(feature, name) (__builtin_cpu_init(), __builtin_cpu_supports(name))
#else
#define ODEWIRE_CPU_HAS(feature, name) false
#endif

namespace odewire::platform {
namespace {

std::size_t find_vector_width() {
    // NOLINTBEGIN(misc-redundant-expression): on other processors all are false.
    const bool avx2 = ODEWIRE_CPU_HAS(AVX2, "avx2") && ODEWIRE_CPU_HAS(FMA, "fma");
    const bool avx512 = ODEWIRE_CPU_HAS(AVX512F, "avx512f") &&
                        ODEWIRE_CPU_HAS(AVX512DQ, "avx512dq") &&
                        ODEWIRE_CPU_HAS(AVX512VL, "avx512vl");
    // NOLINTEND(misc-redundant-expression)
    return avx2 ? (avx512 ? 8 : 4) : 2;
}

} // namespace

const std::size_t vector_width = find_vector_width();

} // namespace odewire::platform
