#include "run/run.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "linear/finite.hpp"
#include "odewire/error.hpp"
#include "run/autopsy.hpp"
#include "run/diagnosis.hpp"
#include "run/settings.hpp"
#include "run/slopes.hpp"
#include "solve/safeguards/singular_start.hpp"
#include "solve/tangents/tangents.hpp"

namespace odewire::run {
namespace {

/// One step may hold any number of rows, so they too must heed an interruption.
constexpr std::size_t numbers_between_polls = 50'000;

void throw_if_any(const std::string& fault, double t) {
    if (!fault.empty()) {
        throw SolveError(fault, t);
    }
}

std::shared_ptr<solve::Tangents> tangents_by(std::span<const std::size_t> slots,
                                             const Instance& instance, const Options& options) {
    std::vector<solve::Seed> seeds;
    if (instance.start_seeds) {
        seeds = (*instance.start_seeds)(*instance.compiled, options);
    }
    for (std::size_t d = 0; d < slots.size(); ++d) {
        seeds.push_back({slots[d], d});
    }
    const Slopes& slopes = instance.compiled->slopes();
    seeds = slopes.at_start(instance, std::move(seeds));
    return std::make_shared<solve::Tangents>(slopes.derivatives(seeds), seeds, slots.size());
}

} // namespace

std::string instance_name(const model::Event& event) {
    // A loop's index cannot be called "in".
    return event.instance.substr(event.instance.starts_with("in ") ? 3 : 0);
}

void require_segments(const model::System& system) {
    if (!system.noise_terms.empty()) {
        throw ModelError("a path with noise has no dense solution and no exact extremes, since it "
                         "is rough between any two times; ask for rows at the times wanted");
    }
}

void Run::reset(Instance instance, const std::shared_ptr<const Columns>& columns,
                solve::Saltation* follower) {
    integrator_.reset();
    times_.emplace(options_, instance);
    solve::Settings settings = solver_settings(options_, instance);
    times_->request(settings);
    settings.reports_segments = sink_.wants_segments();
    if (settings.reports_segments) {
        require_segments(instance.system());
    }
    settings.keeps_past = options_.dense;
    if (options_.dense && !columns->varied().empty()) {
        throw ModelError("sensitivities have no dense solution; ask for rows at the times wanted");
    }
    tangents_ =
        columns->varied().empty() ? nullptr : tangents_by(columns->varied(), instance, options_);
    settings.follower = follower_ = tangents_ ? tangents_.get() : follower;

    if (columns_ != columns) {
        columns_ = columns;
        row_.resize(columns_->names().size());
    }
    compiled_ = std::move(instance.compiled);
    last_row_time_ = solve::never;
    numbers_since_poll_ = 0;
    topics_warned_of_.clear();
    integrator_.emplace(compiled_->problem(), std::move(settings), std::move(instance.inputs),
                        instance.state, static_cast<solve::Listener&>(*this));
}

std::string Run::finish() {
    return integrator_->workspace().time() == integrator_->settings().to ? std::string()
                                                                         : write_last_row();
}

void Run::fail(const solve::Failure& failure) {
    write_last_row();
    const std::string message = explain(compiled_->system(), *integrator_, failure);
    const double t = integrator_->workspace().time();
    if (failure.cause == solve::Failure::interrupted) {
        throw Interrupted(message, t);
    }
    throw SolveError(message, t);
}

std::span<const double> Run::columns_at(double t, const double* y) {
    throw_if_any(fill_row(t, y), t);
    return std::span(row_).subspan(1);
}

std::string Run::fill_row(double t, const double* y) {
    std::fill(row_.begin() + 1 + std::ssize(columns_->values()), row_.end(), 0);
    std::string fault = fill_values(t, y);
    if (follower_ != nullptr) {
        follower_->observe(columns_->values(), t, y);
    }
    if (tangents_) {
        fill_derivatives(t);
    }
    return fault;
}

void Run::fill_derivatives(double t) {
    const std::size_t count = columns_->values().size();
    for (std::size_t k = 0; k < count; ++k) {
        std::size_t place = 1 + k;
        for (const double slope : tangents_->observed(k)) {
            place += count;
            row_[place] = slope + 0.0; // Never -0.
            if (!std::isfinite(slope) && std::isfinite(row_[1 + k]) && !tangents_->is_lost()) {
                warn("no derivative",
                     fmt::format("at {} = {:.12g}, {} has no finite value",
                                 compiled_->system().time_name, t, columns_->names()[place]));
            }
        }
    }
}

/// It may point `y` at a state within the tolerance at which the columns have values.
std::string Run::fill_values(double t, const double*& y) {
    const model::System& system = compiled_->system();
    solve::Workspace& w = integrator_->workspace();
    // The formula of an unknown gives infinity where its equations are singular.
    const bool has_unknowns = compiled_->written().implicit;
    const auto first_undefined = [&](const double* state) {
        columns_->fill(integrator_->mode(), t, state, w.inputs.data(), row_.data(), w.scratch);
        const auto found = std::find_if(row_.begin(), row_.end(), [&](double x) {
            return std::isnan(x) || (has_unknowns && std::isinf(x));
        });
        return static_cast<std::size_t>(found - row_.begin());
    };
    if (first_undefined(y) == row_.size()) {
        return {};
    }
    // An amount that is zero to within its tolerance may have dipped below it, under a root.
    lifted_.resize(w.size);
    for (std::size_t i = 0; i < w.size; ++i) {
        lifted_[i] = y[i] < 0 && y[i] > -100 * w.now.atol[i] ? 0 : y[i];
    }
    y = lifted_.data();
    const std::size_t column = first_undefined(y);
    if (column == row_.size() || system.allows_nan || (t == w.time() && fill_in_limits())) {
        return {};
    }
    const std::string cause = undefined_operation(system, columns_->values()[column - 1],
                                                  {&t, lifted_.data(), w.inputs.data()});
    if (const std::string& name = columns_->names()[column];
        has_unknowns &&
        std::ranges::count(compiled_->written().variables, name, &model::Variable::name) > 0) {
        return fmt::format("cannot go on at {} = {:.12g}: the equations are singular here, and "
                           "give {} no value{}{}",
                           system.time_name, t, name, cause.empty() ? "" : ": ", cause);
    }
    return fmt::format("cannot go on at {} = {:.12g}: the column {} is undefined{}{}; guard it "
                       "with 'if', or leave it out of the columns",
                       system.time_name, t, columns_->names()[column], cause.empty() ? "" : ": ",
                       cause);
}

/// Where the rates are singular too, as in a tank that is empty, a column that is 0/0 has the value
/// that it tends to just afterwards. True if all then have one.
bool Run::fill_in_limits() {
    constexpr double closer = 1e-4;
    constexpr double agreement = 1e-6;
    solve::Workspace& w = integrator_->workspace();
    std::vector<double> rates(w.size);
    w.rates(w.time(), w.now.y, rates.data());
    if (linear::all_finite(rates)) {
        return false;
    }
    std::array<std::vector<double>, 2> rows;
    double room = integrator_->settings().to - w.time();
    for (std::vector<double>& row : rows) {
        const auto departure = solve::step_off(w, rates, std::exchange(room, closer * room));
        if (!departure) {
            return false;
        }
        row.resize(row_.size());
        columns_->fill(integrator_->mode(), w.time() + departure->elapsed, departure->state.data(),
                       w.inputs.data(), row.data(), w.scratch);
    }
    for (std::size_t k = 0; k < row_.size(); ++k) {
        const bool settles = std::abs(rows[1][k] - rows[0][k]) <= agreement * std::abs(rows[1][k]);
        const bool vanishes = std::abs(rows[1][k]) < std::abs(rows[0][k]) / 10;
        row_[k] =
            !std::isnan(row_[k]) || !(settles || vanishes) ? row_[k] : (settles ? rows[1][k] : 0);
    }
    return std::none_of(row_.begin(), row_.end(), [](double x) { return std::isnan(x); });
}

std::string Run::write_row(double t, const double* y) {
    std::string fault = fill_row(t, y);
    last_row_time_ = t;
    sink_.row(row_);
    return fault;
}

std::string Run::write_last_row() {
    const solve::Workspace& w = integrator_->workspace();
    return solve::same_instant(last_row_time_, w.time()) ? std::string()
                                                         : write_row(w.time(), w.now.y);
}

void Run::warn(std::string_view topic, const std::string& text) {
    if (std::count(topics_warned_of_.begin(), topics_warned_of_.end(), topic) == 0) {
        topics_warned_of_.emplace_back(topic);
        sink_.warning(topic, text);
    }
}

double Run::sample(double t, const double* y) {
    throw_if_any(write_row(t, y), t);
    numbers_since_poll_ += row_.size();
    if (numbers_since_poll_ > numbers_between_polls && !should_go_on(t)) {
        throw Interrupted(
            fmt::format("interrupted at {} = {:.12g}", compiled_->system().time_name, t), t);
    }
    return times_->next();
}

void Run::step(double t, const double* y) {
    if (t != last_row_time_) {
        throw_if_any(write_row(t, y), t);
    }
}

void Run::before_event(double t, const double* y) {
    if (sink_.wants_event_records()) {
        fill_row(t, y); // A column that is undefined only here is NaN, and ends no run.
        before_event_.assign(row_.begin() + 1, row_.end());
    }
}

std::vector<double> Run::written_state(double t, const double* y) {
    solve::Workspace& w = integrator_->workspace();
    if (!compiled_->written().implicit) {
        return {y, y + compiled_->system().variables.size()};
    }
    const Columns& variables = compiled_->written_variables();
    std::vector<double> row(variables.names().size());
    variables.fill(integrator_->mode(), t, y, w.inputs.data(), row.data(), w.scratch);
    return {row.begin() + 1, row.end()};
}

EventRecord Run::event_record(std::size_t index, double t, const double* y) {
    const model::System& system = compiled_->system();
    const model::Event& event = system.events[index];
    const std::size_t bracketed = event.instance.empty() ? 0 : event.instance.size() + 3;
    fill_row(t, y);
    if (event.action.assignments.empty()) {
        before_event_.assign(row_.begin() + 1, row_.end());
    }
    return {.time = t,
            .index = index,
            .name = event.name,
            .state = written_state(t, y),
            .trigger = event.name.substr(0, event.name.size() - bracketed),
            .instance = instance_name(event),
            .before = before_event_,
            .after = {row_.begin() + 1, row_.end()}};
}

void Run::pile_up(std::size_t index, double t) {
    const model::System& system = compiled_->system();
    warn("pile-up", fmt::format("the event '{}' piles up at {} = {:.12g}; SBML lets the run go on, "
                                "but later rows may lack its effect",
                                system.events[index].name, system.time_name, t));
}

void Run::doubt(const solve::Doubt& doubt) {
    constexpr std::array topics{"regrowth",    "rounding", "graze",
                                "coincidence", "perch",    "reflection"};
    const bool has_no_slope = doubt.kind == solve::Doubt::graze && follower_ != nullptr;
    warn(topics.at(doubt.kind),
         explain(compiled_->system(), *integrator_, doubt) +
             (has_no_slope ? ". A graze has no derivative, so later sensitivities may mean nothing"
                           : ""));
}

bool Run::should_go_on(double t) {
    numbers_since_poll_ = 0;
    return sink_.should_go_on(t);
}

} // namespace odewire::run
