// Expressions made callable: as machine code where an emitter fits the processor, and otherwise
// on the interpreter. The two agree bit for bit.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "graph/tape.hpp"
#include "platform/calls.hpp"

namespace odewire::codegen {

struct Store {
    graph::Bank bank;
    std::uint32_t index;
    graph::Id value;
};

/// Stores of values[i] to bank[first + i].
std::vector<Store> stores_to(graph::Bank bank, std::span<const graph::Id> values,
                             std::size_t first = 0);

struct Target {
    /// With several lanes, every bank holds a symbol's value for each: bank[index*lanes + lane].
    std::size_t lanes = 1;
    bool interpret = false;
    bool baseline = false; ///< Leaves AVX-512 unused, so that tests reach the AVX2 code anywhere.
};

/// The most lanes that this processor runs at once. Any power of two up to it is a valid target.
std::size_t widest_lanes();

/// Room for a kernel's intermediate values. One serves all kernels of a thread.
using Scratch = std::vector<double>;

/// Immutable, so threads may share it. No slot may be both read and stored by one call, or
/// stored twice. Lanes run fastest on banks aligned to 64 bytes.
/// Expressions that call an external are always interpreted, so that exceptions can pass.
class Kernel {
public:
    Kernel() = default; ///< Does nothing.
    Kernel(const graph::Graph& graph, std::span<const Store> stores, Target target = {});

    void operator()(const graph::Memory& memory, Scratch& scratch) const {
        if (scratch.size() < scratch_size_) {
            scratch.resize(scratch_size_);
        }
        if (entry_ != nullptr) {
            entry_(&memory, scratch.data());
        } else {
            interpret(memory, scratch);
        }
    }

    /// "x86-64", "aarch64" or "interpreter".
    std::string_view backend() const;
    /// Why this machine gave no code, where expressions and target allowed it. Otherwise empty.
    std::string_view obstacle() const { return obstacle_; }
    /// Bytes of machine code and constants.
    std::size_t code_size() const;

private:
    struct Program;
    void interpret(const graph::Memory& memory, Scratch& scratch) const;

    std::shared_ptr<const Program> program_;
    platform::MachineCode<const graph::Memory*, double*> entry_ = nullptr;
    std::size_t scratch_size_ = 0;
    std::string_view obstacle_;
};

} // namespace odewire::codegen
