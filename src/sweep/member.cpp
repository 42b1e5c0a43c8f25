#include "sweep/member.hpp"

#include <algorithm>

#include "run/diagnosis.hpp"
#include "run/settings.hpp"
#include "run/simulation.hpp"
#include "sweep/tally.hpp"

namespace odewire::sweep {

Member::Member(const Sweep::Plan& plan) : plan_(plan), options_(plan.run), row_(plan.names.size()) {
    for (const std::string& name : plan.design.names()) {
        settings_.push_back(&std::get<double>(options_.set.at(name).content));
    }
}

void Member::end() {
    guarded([&] {
        if (!failed_) {
            finish();
        }
    });
    if (integrator_) {
        add_stats(*stats_, integrator_->workspace().stats);
        integrator_.reset();
    }
}

/// Called in a handler.
void Member::note_exception() {
    try {
        throw;
    } catch (const solve::Failure& failure) {
        fail(run::explain(compiled_->system(), *integrator_, failure));
    } catch (const ModelError& error) {
        fail(error.what());
    } catch (const SolveError& error) {
        fail(error.what());
        record_->rows[plan_.time_column] = error.time();
    }
}

void Member::start(std::size_t number, Record& record, Stats& stats) {
    record_ = &record;
    stats_ = &stats;
    failed_ = false;
    last_row_time_ = first_event_ = solve::never;
    row_[0] = static_cast<double>(number);
    plan_.design.fill(number, std::span(row_).subspan(1));
    for (std::size_t i = 0; i < settings_.size(); ++i) {
        *settings_[i] = row_[1 + i];
    }
    guarded([&] {
        set_up();
        integrator_->start();
    });
}

void Member::set_up() {
    run::Instance instance = plan_.model.family().instantiate(options_);
    if (instance.compiled != compiled_) {
        auto columns = instance.compiled->columns(options_.columns);
        if (columns->names() != plan_.run_names) {
            throw ModelError("these values give the model other columns; choose some that all "
                             "runs have");
        }
        columns_ = std::move(columns);
        compiled_ = instance.compiled;
    }
    solve::Settings settings = run::solver_settings(options_, instance);
    times_.emplace(options_, instance);
    times_->request(settings);
    settings.reports_segments = plan_.options.extremes;
    if (plan_.options.extremes) {
        extremes_.restart(plan_.run_names.size() - 1, settings.to - settings.from);
    }
    record_->rows.reserve(plan_.rows_per_run * row_.size());
    integrator_.emplace(compiled_->problem(), std::move(settings), std::move(instance.inputs),
                        instance.state, static_cast<solve::Listener&>(*this));
}

void Member::finish() {
    const solve::Workspace& w = integrator_->workspace();
    if (w.time() != integrator_->settings().to && !solve::same_instant(last_row_time_, w.time())) {
        add_row(w.time(), w.now.y); // An event has stopped the run.
    }
    const std::size_t summary = plan_.time_column + plan_.run_names.size();
    if (summary == row_.size()) {
        return;
    }
    if (plan_.options.extremes) {
        fill_columns(w.time(), w.now.y);
        extremes_.include(std::span(row_).first(summary).subspan(plan_.time_column + 1));
        std::copy(extremes_.values().begin(), extremes_.values().end(), &row_[summary]);
    }
    if (plan_.options.first_event) {
        row_.back() = first_event_;
    }
    for (std::size_t start = 0; start < record_->rows.size(); start += row_.size()) {
        std::copy_n(&row_[summary], row_.size() - summary, &record_->rows[start + summary]);
    }
}

void Member::fail(std::string reason) {
    std::replace_if(
        reason.begin(), reason.end(), [](char c) { return c == '\n' || c == '\r'; }, ' ');
    failed_ = true;
    record_->failure = std::move(reason);
    record_->rows.assign(row_.size(), solve::never);
    std::copy_n(row_.begin(), plan_.time_column, record_->rows.begin());
    record_->rows[plan_.time_column] = integrator_ ? integrator_->workspace().time() : solve::never;
}

void Member::fill_columns(double t, const double* y) {
    const auto row = std::span(row_).subspan(plan_.time_column, plan_.run_names.size());
    const std::string fault =
        run::fill_row(compiled_->system(), *columns_, *integrator_, t, y, row);
    if (!fault.empty()) {
        throw SolveError(fault, t);
    }
}

void Member::add_row(double t, const double* y) {
    if (record_->rows.size() > run::most_numbers_kept) {
        throw SolveError("the run's rows have outgrown 2 GB; ask for fewer", t);
    }
    fill_columns(t, y);
    record_->rows.insert(record_->rows.end(), row_.begin(), row_.end());
    last_row_time_ = t;
}

double Member::sample(double t, const double* y) {
    add_row(t, y);
    return times_->next();
}

void Member::step(double t, const double* y) {
    if (t != last_row_time_) {
        add_row(t, y);
    }
}

void Member::segment(const solve::Segment& segment) {
    state_.resize(segment.polynomial.size);
    extremes_.search(segment.from, segment.to, [this, &segment](double t) {
        segment.evaluate(t, state_.data());
        fill_columns(t, state_.data());
        return std::span(row_).subspan(plan_.time_column + 1, plan_.run_names.size() - 1);
    });
}

void Member::event(std::size_t /*index*/, double t, const double* /*y*/) {
    first_event_ = std::isnan(first_event_) ? t : first_event_;
}

bool Member::should_go_on(double /*t*/) {
    worked_long_ = true;
    return true;
}

} // namespace odewire::sweep
