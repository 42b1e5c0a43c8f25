// One fused step for several runs at once. A run stays in its lane while it cruises. All else about
// it is its own integrator's, so each keeps its time, step size, method and events.
#pragma once

#include <array>
#include <vector>

#include "solve/driver/integrator.hpp"

namespace odewire::sweep {

constexpr std::size_t most_lanes = 8;

/// The packed form of the attempt that a run has begun. Null if it has none.
const codegen::Kernel* packed_step(solve::Integrator& run, std::size_t width);

/// The packed form of one fused step, with room for its banks.
class Lanes {
public:
    /// For the attempt that the run has begun.
    Lanes(const codegen::Kernel& kernel, std::size_t width, solve::Integrator& run);

    Lanes(Lanes&&) = default; ///< A copy would point into the original.

    const codegen::Kernel& kernel() const { return *kernel_; }
    bool is_free(std::size_t lane) const { return runs_[lane] == nullptr; }

    /// Takes a run that has begun an attempt.
    void board(std::size_t lane, solve::Integrator& run);
    /// Goes on until some runs need their drivers, and frees their lanes. Each is left as its own
    /// `Integrator::attempt` would have left it. There must be a run on board.
    void cruise(codegen::Scratch& scratch);

private:
    void put(const double* from, double* bank, std::size_t count, std::size_t lane) const;
    void take(const double* bank, double* to, std::size_t count, std::size_t lane) const;
    bool step_with_noise(codegen::Scratch& scratch);
    void fill_free_lanes();
    void disembark(std::size_t lane);

    const codegen::Kernel* kernel_;
    std::size_t width_;
    std::size_t variables_;
    // In slots of a bank.
    std::size_t inputs_;
    std::size_t point_size_;
    std::size_t first_stage_;
    std::size_t stages_size_ = 0;
    std::size_t first_draw_ = 0;
    std::size_t draws_ = 0; // Only with noise are there any.

    std::array<solve::Integrator*, most_lanes> runs_{};
    std::vector<double> storage_;
    graph::Memory banks_;
};

} // namespace odewire::sweep
