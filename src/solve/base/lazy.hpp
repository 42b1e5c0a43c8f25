// Compiling on demand. A run pays only for the parts of a model that it uses, and since every
// form of a part gives the same bits, no result depends on which form was ready.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "codegen/kernel.hpp"

namespace odewire::solve {

using graph::Bank;
using graph::Id;

/// The graph that a problem's parts are derived in. Whoever reads or extends it holds the lock.
struct Workshop {
    graph::Graph graph;
    std::recursive_mutex lock;
};

/// Made by the first thread that asks for it.
template <class Part> class Lazy {
public:
    const Part* ready() const { return ready_.load(std::memory_order_acquire); }

    template <class Make> const Part& get(Workshop& workshop, Make make) const {
        if (const Part* part = ready()) {
            return *part;
        }
        const std::lock_guard guard(workshop.lock);
        if (!part_) {
            part_.reset(new Part(make())); // Unlike make_unique, this needs no move.
            ready_.store(part_.get(), std::memory_order_release);
        }
        return *part_;
    }

private:
    mutable std::unique_ptr<const Part> part_;
    mutable std::atomic<const Part*> ready_{};
};

/// Expressions that are interpreted until they have run often enough to repay compiling.
class Routine {
public:
    static constexpr std::uint32_t usual_patience = 50;

    /// Stores values[i] to bank[first + i].
    Routine(Workshop& workshop, std::span<const Id> values, std::uint32_t patience = usual_patience,
            Bank bank = Bank::result, std::size_t first = 0)
        : workshop_(&workshop), stores_(codegen::stores_to(bank, values, first)),
          patience_(patience) {}

    using Function = std::function<void(const graph::Memory&, codegen::Scratch&)>;
    /// Has a function in place of expressions.
    Routine(Workshop& workshop, Function function)
        : workshop_(&workshop), function_(std::move(function)) {}

    void operator()(const graph::Memory& memory, codegen::Scratch& scratch) const {
        if (const codegen::Kernel* native = native_.ready()) {
            (*native)(memory, scratch);
        } else if (!stores_.empty()) {
            kernel(calls_.fetch_add(1, std::memory_order_relaxed) < patience_)(memory, scratch);
        } else if (function_) {
            function_(memory, scratch);
        }
    }

    std::size_t size() const { return stores_.size(); }
    std::string_view backend() const { return function_ ? "interpreter" : kernel().backend(); }

    /// Not for a routine that has a function.
    const codegen::Kernel& kernel(bool interpret = false) const {
        return (interpret ? interpreted_ : native_).get(*workshop_, [&] {
            return codegen::Kernel(workshop_->graph, stores_, {.interpret = interpret});
        });
    }

private:
    Workshop* workshop_;
    std::vector<codegen::Store> stores_;
    Function function_;
    std::uint32_t patience_ = 0;
    mutable std::atomic<std::uint32_t> calls_{};
    Lazy<codegen::Kernel> interpreted_;
    Lazy<codegen::Kernel> native_;
};

} // namespace odewire::solve
