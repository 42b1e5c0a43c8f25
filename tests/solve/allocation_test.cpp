#include <atomic>
#include <cstdlib>
#include <new>

#include "running.hpp"

namespace {
std::atomic<std::size_t> allocations;
} // namespace

// Not inlined, or GCC takes free for the wrong partner of new.
[[gnu::noinline]] void* operator new(std::size_t size) {
    ++allocations;
    if (void* memory = std::malloc(size + 1)) {
        return memory;
    }
    throw std::bad_alloc();
}
[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
    return std::malloc(size + 1);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept {
    std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
    std::free(memory);
}

namespace odewire::solve {
namespace {

class OrdinaryStep : public UnderEachMethod {};
INSTANTIATE_TEST_SUITE_P(, OrdinaryStep, adaptive_methods(), method_name);

TEST_P(OrdinaryStep, AllocatesNothing) {
    for (const std::string extra :
         {"", " + 0.1*sin(t)", " + 0.1*x/(9 + x)", " + 0.1*sqrt(9 + x)", "; when x > 9: stop",
          "\nfor i in 1..600\nu[i]' = x - u[i]; u[i](0) = 1\nend"}) {
        const Model model = Model::parse("x(0) = 1; x'(0) = 0; x'' = -x" + extra);
        const auto count = [&](double to) {
            const std::size_t before = allocations;
            const std::size_t steps =
                model.simulate({.to = to, .points = 3, .method = GetParam(), .rtol = 1e-5})
                    .stats()
                    .steps;
            return std::pair(allocations - before, steps);
        };
        for (std::size_t steps = 0; steps < 5000;) { // Until all that is needed is compiled.
            steps += count(400).second;
        }
        const auto [few, few_steps] = count(100);
        const auto [many, many_steps] = count(400);
        ASSERT_GT(many_steps, few_steps + 100) << extra;
        // The rare steps that a safeguard looks into may allocate.
        EXPECT_LE(many, few + 12) << extra;
    }
}

} // namespace
} // namespace odewire::solve
