#include "sweep/member.hpp"

#include <algorithm>

#include "sweep/rows.hpp"
#include "sweep/tally.hpp"

namespace odewire::sweep {

Member::Member(const Sweep::Plan& plan, std::function<bool()> go_on)
    : plan_(plan), go_on_(std::move(go_on)), options_(plan.run), run_(options_, *this),
      row_(plan.names.size()) {
    for (const std::string& name : plan.design.names()) {
        settings_.push_back(&std::get<double>(options_.set.at(name).content));
    }
}

void Member::start(std::size_t number, Record& record, Stats& stats) {
    number_ = number;
    options_.run_number = number;
    record_ = &record;
    stats_ = nullptr;
    failed_ = false;
    first_event_ = solve::never;
    std::ranges::fill(row_, solve::never); // Extremes stay so, if the run fails.
    row_[0] = static_cast<double>(number);
    plan_.design.fill(number, std::span(row_).subspan(1));
    for (std::size_t i = 0; i < settings_.size(); ++i) {
        *settings_[i] = row_[1 + i];
    }
    guarded([&] {
        set_up();
        stats_ = &stats;
        run_.start();
    });
}

run::Instance Member::instantiate() {
    if (plan_.options.runs <= 1) {
        return plan_.family->instantiate(options_);
    }
    if (const std::size_t point = number_ / plan_.options.runs; point != point_) {
        instance_ = plan_.family->instantiate(options_);
        point_ = point;
    }
    return instance_;
}

void Member::set_up() {
    run::Instance instance = instantiate();
    if (instance.compiled != owner_of_columns_) {
        auto columns = instance.compiled->columns_for(options_);
        if (columns->names() != plan_.run_names) {
            throw ModelError(
                "these values give the model other columns; choose some that all runs have");
        }
        columns_ = std::move(columns);
        owner_of_columns_ = instance.compiled;
    }
    run_.reset(std::move(instance), columns_);
    if (plan_.options.extremes) {
        const solve::Settings& settings = integrator().settings();
        extremes_.restart(plan_.run_names.size() - 1, settings.to - settings.from);
    }
    record_->rows.reserve(plan_.rows_per_run * row_.size());
}

void Member::end() {
    if (!failed_) {
        guarded([&] { finish(); });
    }
    if (stats_ != nullptr) {
        add_stats(*stats_, integrator().workspace().stats);
    }
}

void Member::finish() {
    const solve::Workspace& w = integrator().workspace();
    if (std::string fault = run_.finish(); !fault.empty()) {
        fail(std::move(fault), w.time());
        return;
    }
    const std::size_t summary = plan_.time_column + plan_.run_names.size();
    if (summary == row_.size()) {
        return;
    }
    if (plan_.options.extremes) {
        if (counts(w.time())) {
            extremes_.include(run_.columns_at(w.time(), w.now.y));
        }
        std::copy(extremes_.values().begin(), extremes_.values().end(), &row_[summary]);
    }
    if (plan_.options.first_event) {
        row_.back() = first_event_;
    }
    for (std::size_t start = 0; start < record_->rows.size(); start += row_.size()) {
        std::copy_n(&row_[summary], row_.size() - summary, &record_->rows[start + summary]);
    }
}

/// Called in a handler, which stays small enough for each attempt to be inlined.
void Member::note_exception() {
    try {
        throw;
    } catch (const ModelError& error) {
        fail(error.what(), solve::never);
    } catch (const SolveError& error) {
        fail(error.what(), error.time());
    }
}

void Member::fail(std::string reason, double time) {
    put_on_one_line(reason);
    failed_ = true;
    record_->failure = std::move(reason);
    std::vector<double>& rows = record_->rows;
    const std::size_t width = row_.size();
    if (plan_.options.runs == 0) {
        rows.clear();
        record_->warnings.clear(); // They were about the rows.
    }
    while (!rows.empty() && rows[rows.size() - width + plan_.time_column] == time) {
        rows.resize(rows.size() - width);
    }
    std::fill(row_.begin() + static_cast<std::ptrdiff_t>(plan_.time_column), row_.end(),
              solve::never);
    row_[plan_.time_column] = time;
    rows.insert(rows.end(), row_.begin(), row_.end());
}

void Member::row(std::span<const double> values) {
    std::vector<double>& rows = record_->rows;
    if (rows.size() > run::most_numbers_kept) {
        throw SolveError("the run's rows have outgrown 2 GB; ask for fewer", values[0]);
    }
    // Most rows are so short that calls to copy them would cost more than this loop.
    for (std::size_t j = 0; j < row_.size(); ++j) {
        const std::size_t column = j - plan_.time_column;
        rows.push_back(j >= plan_.time_column && column < values.size() ? values[column] : row_[j]);
    }
}

bool Member::counts(double t) {
    const solve::Settings& settings = integrator().settings();
    const double after = plan_.options.after.value_or(t);
    return settings.to < settings.from ? t <= after : t >= after;
}

void Member::segment(const solve::Segment& segment) {
    const double from = counts(segment.from) ? segment.from : plan_.options.after.value_or(0);
    if (!counts(segment.to) || (from == segment.to && from != segment.from)) {
        return; // What a jump at that very time leaves behind is still of the transient.
    }
    state_.resize(segment.polynomial.size);
    extremes_.search(from, segment.to, [this, &segment](double t) {
        segment.evaluate(t, state_.data());
        return run_.columns_at(t, state_.data());
    });
}

void Member::event(std::size_t index, double t, const double* y) {
    if (!counts(t)) {
        return;
    }
    first_event_ = std::isnan(first_event_) ? t : first_event_;
    if (plan_.options.events) {
        record_->events.push_back({number_, run_.event_record(index, t, y)});
        if (numbers_in(record_->events) > run::most_numbers_kept) {
            throw SolveError("the run's events have outgrown 2 GB; ask for fewer columns", t);
        }
    }
}

void Member::warning(std::string_view topic, const std::string& text) {
    record_->warnings.push_back(
        {std::string(topic), 1, plan_.design.describe(number_) + ": " + text});
}

} // namespace odewire::sweep
