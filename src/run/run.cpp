#include "run/simulation.hpp"

#include <fmt/core.h>

#include "odewire/error.hpp"
#include "run/autopsy.hpp"
#include "run/diagnosis.hpp"
#include "run/settings.hpp"

namespace odewire::run {

std::string fill_row(const model::System& system, const Columns& columns,
                     solve::Integrator& integrator, double t, const double* y,
                     std::span<double> row) {
    solve::Workspace& w = integrator.workspace();
    const auto first_undefined = [&](const double* state) {
        columns.fill(integrator.mode(), t, state, w.inputs.data(), row.data(), w.scratch);
        const auto found =
            std::find_if(row.begin(), row.end(), [](double x) { return std::isnan(x); });
        return static_cast<std::size_t>(found - row.begin());
    };
    if (first_undefined(y) == row.size()) {
        return {};
    }
    // An amount that is zero to within its tolerance may have dipped below it, under a root.
    std::vector<double> lifted(y, y + w.size);
    for (std::size_t i = 0; i < w.size; ++i) {
        lifted[i] = y[i] < 0 && y[i] > -100 * w.now.atol[i] ? 0 : y[i];
    }
    const std::size_t column = first_undefined(lifted.data());
    if (column == row.size() || system.allows_nan) {
        return {};
    }
    const std::string cause = undefined_operation(system, columns.values()[column - 1],
                                                  {&t, lifted.data(), w.inputs.data()});
    return fmt::format("cannot go on at {} = {:.12g}: the column {} is undefined{}{}; guard it "
                       "with 'if', or leave it out of the columns",
                       system.time_name, t, columns.names()[column], cause.empty() ? "" : ": ",
                       cause);
}

Simulation::Simulation(const Instance& instance, const Options& options, const Observer& observer,
                       std::shared_ptr<const Columns> columns)
    : compiled_(instance.compiled), options_(options), observer_(observer),
      times_(options, instance),
      columns_(columns ? std::move(columns) : compiled_->columns(options.columns)),
      trajectory_(options.dense ? std::make_shared<Trajectory>(compiled_, columns_) : nullptr),
      integrator_(compiled_->problem(), reporting_settings(instance), instance.inputs,
                  instance.state, *this),
      row_(columns_->names().size(), solve::never) {}

solve::Settings Simulation::reporting_settings(const Instance& instance) {
    solve::Settings settings = solver_settings(options_, instance);
    times_.request(settings);
    settings.reports_segments = options_.dense;
    return settings;
}

void Simulation::run() {
    if (observer_.warning) {
        for (const std::string& warning : compiled_->system().warnings) {
            observer_.warning(warning);
        }
    }
    if (observer_.header) {
        observer_.header(columns_->names());
    }
    const solve::Workspace& w = integrator_.workspace();
    try {
        integrator_.run();
    } catch (const solve::Failure& failure) {
        finish(true);
        const std::string message = explain(compiled_->system(), integrator_, failure);
        if (failure.cause == solve::Failure::interrupted) {
            throw Interrupted(message, w.time());
        }
        throw SolveError(message, w.time());
    } catch (const SolveError&) {
        finish(false);
        throw;
    }
    finish(w.time() != integrator_.settings().to);
}

void Simulation::finish(bool early) {
    const solve::Workspace& w = integrator_.workspace();
    if (early && !solve::same_instant(row_[0], w.time())) {
        write_row(w.time(), w.now.y, false);
    }
    if (trajectory_) {
        trajectory_->close(integrator_);
    }
}

Stats Simulation::stats() {
    Stats stats = std::move(integrator_.workspace().stats);
    stats.solve_seconds = stopwatch_.seconds();
    stats.build_seconds = compiled_->build_seconds();
    stats.backend = compiled_->problem().plain().dynamics().rates().backend();
    return stats;
}

void Simulation::write_row(double t, const double* y, bool checked) {
    const std::string fault = fill_row(compiled_->system(), *columns_, integrator_, t, y, row_);
    if (observer_.row) {
        observer_.row(row_);
    }
    if (checked && !fault.empty()) {
        throw SolveError(fault, t);
    }
}

double Simulation::sample(double t, const double* y) {
    write_row(t, y, true);
    // One step may hold any number of rows, so they too must heed an interruption.
    constexpr std::size_t numbers_between_polls = 50'000;
    numbers_since_poll_ += row_.size();
    if (numbers_since_poll_ > numbers_between_polls && !should_go_on(t)) {
        throw Interrupted(
            fmt::format("interrupted at {} = {:.12g}", compiled_->system().time_name, t), t);
    }
    return times_.next();
}

void Simulation::step(double t, const double* y) {
    if (t != row_[0]) {
        write_row(t, y, true);
    }
}

void Simulation::segment(const solve::Segment& segment) {
    trajectory_->add(segment, integrator_);
    if (trajectory_->numbers() > most_numbers_kept) {
        throw SolveError("the dense solution has outgrown 2 GB; ask for rows instead",
                         segment.from);
    }
}

void Simulation::event(std::size_t index, double t, const double* y) {
    if (observer_.event) {
        observer_.event({t,
                         index,
                         compiled_->system().events[index].name,
                         {y, y + integrator_.workspace().size}});
    }
}

void Simulation::pile_up(std::size_t index, double t) {
    if (!std::exchange(piled_up_, true) && observer_.warning) {
        const model::System& system = compiled_->system();
        observer_.warning(fmt::format("the event '{}' piles up at {} = {:.12g}; SBML lets the run "
                                      "go on, but later rows may lack its effect",
                                      system.events[index].name, system.time_name, t));
    }
}

bool Simulation::should_go_on(double t) {
    const solve::Settings& settings = integrator_.settings();
    numbers_since_poll_ = 0;
    const double length = settings.to - settings.from;
    return !options_.progress || options_.progress(length == 0 ? 1 : (t - settings.from) / length);
}

} // namespace odewire::run
