#include "sweep/lanes.hpp"

#include <cstdint>

#include "solve/formulas/cruise.hpp"
#include "solve/formulas/steps.hpp"

namespace odewire::sweep {
namespace {

using solve::Clock;
using solve::Outcome;
using solve::Point;

constexpr std::size_t cache_line = 64;

void copy_spaced(const double* from, std::size_t from_stride, std::size_t count, double* to,
                 std::size_t to_stride) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) {
        to[i * to_stride] = from[i * from_stride];
    }
}

} // namespace

Lanes::Lanes(const codegen::Kernel& kernel, std::size_t width, solve::StepKind kind,
             std::size_t variables, std::size_t inputs)
    : kernel_(&kernel), width_(width), variables_(variables), inputs_(inputs),
      first_stage_(solve::work_slot(solve::stage_row(0), variables)) {
    const solve::Tableau& method = solve::tableau_of(kind.method);
    point_size_ = (method.is_explicit() ? Point::parts : Point::rates) * variables;
    stages_size_ = method.is_explicit() || kind.dense ? method.b.size() * variables : 0;
    const std::size_t point = Point::slots(variables);
    const std::size_t work = first_stage_ + stages_size_;
    storage_.resize((2 * point + work + inputs) * width_ + cache_line / sizeof(double));
    const auto address = reinterpret_cast<std::uintptr_t>(storage_.data());
    banks_.state = storage_.data() + -address % cache_line / sizeof(double);
    banks_.result = banks_.state + point * width_;
    banks_.work = banks_.result + point * width_;
    banks_.input = banks_.work + work * width_;
    solve::move_on(banks_, variables_, width_); // Places the clock.
}

void Lanes::board(std::size_t lane, solve::Integrator& run) {
    runs_[lane] = &run;
    const graph::Memory own = run.workspace().step_memory();
    const auto put = [&](const double* from, double* bank, std::size_t count) {
        copy_spaced(from, 1, count, bank + lane, width_);
    };
    put(own.time, banks_.time, Clock::slots);
    put(own.state, banks_.state, point_size_);
    put(own.input, banks_.input, inputs_);
    put(own.work + Outcome::slots, banks_.work + Outcome::slots * width_, variables_);
}

void Lanes::cruise(codegen::Scratch& scratch) {
    fill_free_lanes();
    solve::cruise(*kernel_, banks_, variables_, width_, scratch);
    for (std::size_t lane = 0; lane < width_; ++lane) {
        if (!is_free(lane) && banks_.work[Outcome::ordinary * width_ + lane] == 0) {
            disembark(lane);
        }
    }
    solve::move_on(banks_, variables_, width_);
}

/// They shadow a run, so that they neither stop the others nor meet numbers that are slow.
void Lanes::fill_free_lanes() {
    std::size_t taken = 0;
    while (is_free(taken)) {
        ++taken;
    }
    for (std::size_t lane = 0; lane < width_; ++lane) {
        const auto shadow = [&](double* bank, std::size_t count) {
            copy_spaced(bank + taken, width_, count, bank + lane, width_);
        };
        if (is_free(lane)) {
            shadow(banks_.state, Point::slots(variables_));
            shadow(banks_.input, inputs_);
            shadow(banks_.work + Outcome::slots * width_, variables_);
        }
    }
}

void Lanes::disembark(std::size_t lane) {
    solve::Integrator& run = *std::exchange(runs_[lane], nullptr);
    const graph::Memory own = run.workspace().step_memory();
    const auto take = [&](const double* bank, double* to, std::size_t count) {
        copy_spaced(bank + lane, width_, count, to, 1);
    };
    const auto has_changed = [&](Clock::Slot slot) {
        return banks_.time[slot * width_ + lane] != own.time[slot];
    };
    if (has_changed(Clock::steps_left) || has_changed(Clock::retries_left)) {
        take(banks_.time, own.time, Clock::slots);
        take(banks_.state, own.state, point_size_);
    }
    take(banks_.result, own.result, point_size_);
    take(banks_.work, own.work, Outcome::slots);
    if (run.needs_stages()) {
        take(banks_.work + first_stage_ * width_, own.work + first_stage_, stages_size_);
    }
    run.adopt_fused_attempt();
}

} // namespace odewire::sweep
