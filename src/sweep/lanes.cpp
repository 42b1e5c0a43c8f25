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

const codegen::Kernel* packed_step(solve::Integrator& run, std::size_t width) {
    const solve::Dynamics& dynamics = run.workspace().dynamics();
    if (run.noisy() != nullptr) {
        return dynamics.diffusion().fused(run.method(), width);
    }
    return run.one_step() != nullptr ? dynamics.fused(run.one_step()->kind(), width) : nullptr;
}

Lanes::Lanes(const codegen::Kernel& kernel, std::size_t width, solve::Integrator& run)
    : kernel_(&kernel), width_(width), variables_(run.workspace().size),
      inputs_(run.mode().input_slots()), point_size_(Point::parts * variables_),
      first_stage_(solve::work_slot(solve::stage_row(0), variables_)) {
    if (run.noisy() != nullptr) {
        const std::span<const double> draws = run.noisy()->draws();
        first_draw_ = static_cast<std::size_t>(draws.data() - run.workspace().work.data());
        draws_ = draws.size();
    } else {
        const solve::StepKind kind = run.one_step()->kind();
        const solve::Tableau& method = solve::tableau_of(kind.method);
        point_size_ = (method.is_explicit() ? Point::parts : Point::rates) * variables_;
        stages_size_ = method.is_explicit() || kind.dense ? method.b.size() * variables_ : 0;
    }
    const std::size_t point = Point::slots(variables_);
    const std::size_t work = std::max(first_stage_ + stages_size_, first_draw_ + draws_);
    storage_.resize((2 * point + work + inputs_ + Clock::slots) * width_ +
                    cache_line / sizeof(double));
    const auto address = reinterpret_cast<std::uintptr_t>(storage_.data());
    banks_.state = storage_.data() + -address % cache_line / sizeof(double);
    banks_.result = banks_.state + point * width_;
    banks_.work = banks_.result + point * width_;
    banks_.input = banks_.work + work * width_;
    if (draws_ > 0) {
        banks_.time = banks_.input + inputs_ * width_; // No kernel sets this clock.
    } else {
        solve::move_on(banks_, variables_, width_); // Places the clock.
    }
}

void Lanes::put(const double* from, double* bank, std::size_t count, std::size_t lane) const {
    copy_spaced(from, 1, count, bank + lane, width_);
}

void Lanes::take(const double* bank, double* to, std::size_t count, std::size_t lane) const {
    copy_spaced(bank + lane, width_, count, to, 1);
}

void Lanes::board(std::size_t lane, solve::Integrator& run) {
    runs_[lane] = &run;
    const graph::Memory own = run.workspace().step_memory();
    put(own.time, banks_.time, Clock::slots, lane);
    put(own.state, banks_.state, point_size_, lane);
    put(own.input, banks_.input, inputs_, lane);
    put(own.work + Outcome::slots, banks_.work + Outcome::slots * width_, variables_, lane);
    put(own.work + first_draw_, banks_.work + first_draw_ * width_, draws_, lane);
}

/// Returns whether every run goes on. Each draws its own increments.
bool Lanes::step_with_noise(codegen::Scratch& scratch) {
    (*kernel_)(banks_, scratch);
    bool all_go_on = true;
    for (std::size_t lane = 0; lane < width_; ++lane) {
        if (is_free(lane)) {
            continue;
        }
        const graph::Memory own = runs_[lane]->workspace().step_memory();
        if (runs_[lane]->cruise_on(banks_.work + lane, banks_.result + lane, width_)) {
            put(own.time, banks_.time, Clock::step + 1, lane);
            put(own.work + first_draw_, banks_.work + first_draw_ * width_, draws_, lane);
            continue;
        }
        take(banks_.state, own.state, point_size_, lane);
        take(banks_.result, own.result, point_size_ + solve::Pace::slots, lane);
        take(banks_.work, own.work, Outcome::slots, lane);
        std::exchange(runs_[lane], nullptr)->noisy()->adopt_fused_attempt();
        all_go_on = false;
    }
    std::swap(banks_.state, banks_.result);
    return all_go_on;
}

void Lanes::cruise(codegen::Scratch& scratch) {
    fill_free_lanes();
    if (draws_ > 0) {
        while (step_with_noise(scratch)) {
        }
        return;
    }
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
            shadow(banks_.time, draws_ > 0 ? Clock::slots : 0);
            shadow(banks_.input, inputs_);
            shadow(banks_.work + Outcome::slots * width_, variables_);
        }
    }
}

void Lanes::disembark(std::size_t lane) {
    solve::Integrator& run = *std::exchange(runs_[lane], nullptr);
    const graph::Memory own = run.workspace().step_memory();
    const auto has_changed = [&](Clock::Slot slot) {
        return banks_.time[slot * width_ + lane] != own.time[slot];
    };
    if (has_changed(Clock::steps_left) || has_changed(Clock::retries_left)) {
        take(banks_.time, own.time, Clock::slots, lane);
        take(banks_.state, own.state, point_size_, lane);
    }
    take(banks_.result, own.result, point_size_, lane);
    take(banks_.work, own.work, Outcome::slots, lane);
    if (run.needs_stages()) {
        take(banks_.work + first_stage_ * width_, own.work + first_stage_, stages_size_, lane);
    }
    run.adopt_fused_attempt();
}

} // namespace odewire::sweep
