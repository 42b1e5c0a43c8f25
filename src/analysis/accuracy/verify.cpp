#include "analysis/accuracy/verify.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "analysis/accuracy/deviation.hpp"
#include "analysis/eigen/rounding.hpp"
#include "analysis/modes/warned_run.hpp"
#include "text/number.hpp"

namespace odewire::analysis {
namespace {

constexpr double lost_share = 0.1; // An error of this share of a column's size leaves no digit.
constexpr int most_digits = 15;
constexpr int fewest_undoubted_digits = 3;
constexpr std::size_t survey_points = 4001;

/// Solves as asked, and keeps enough rows to judge by.
SampledRun sampled_run(const run::Family& family, const Options& options, Observer observer) {
    SampledRun run{family.instantiate(options), options};
    RowSample sample;
    const bool rows_are_steps = options.each_step || options.step;
    observer.row = [&, pass_on = observer.row](std::span<const double> row) {
        sample.add(row);
        if (pass_on) {
            pass_on(row);
        }
    };
    observer.event = [&, pass_on = observer.event](const EventRecord& event) {
        const graph::Event& action = run.instance.system().events[event.index].action;
        run.stopped = run.stopped || action.stops;
        // A reference finds this event a little earlier or later, so a row on it compares nothing.
        if (rows_are_steps && action.condition != graph::none) {
            sample.avoid(event.time);
        }
        if (pass_on) {
            pass_on(event);
        }
    };
    run.stats = stream(family, options, observer);
    run.rows = sample.take();
    return run;
}

/// Solves for the references, and notes whatever they leave unchecked.
std::vector<Reference> references_for(const SampledRun& run, Verification& result) {
    const std::string& time_name = run.instance.system().time_name;
    std::vector<Reference> references;
    const auto add = [&](std::optional<Reference> reference, std::string_view solve,
                         std::string_view unseen) {
        if (!reference) {
            result.notes.push_back(
                fmt::format("A solve {} would cost too much, so {} may go unseen.", solve, unseen));
            return false;
        }
        if (!reference->finished) {
            result.notes.push_back(fmt::format(
                "The solve {} did not get past {} = {}, so from there {} may go unseen.", solve,
                time_name, text::rounded(reference->reached), unseen));
        }
        return references.emplace_back(std::move(*reference)).finished;
    };
    const bool method_checked =
        add(by_other_method(run), fmt::format("by {}", to_string(other_method(run))),
            "a fault of the run's method");
    const bool atol_checked =
        add(with_relative_control(run), "with atol 0", "growth from beneath the tolerance");
    result.independent = method_checked && atol_checked;
    if (!method_checked && !atol_checked) {
        const Reference& last = references.emplace_back(merely_tighter(run));
        result.notes.push_back(last.finished ? "The figures rest on a solve that is merely tighter."
                                             : "The reference solve failed: " + last.failure);
    }
    const double end = run.rows.back()[0];
    const auto ends_elsewhere = [&](const Reference& one) {
        return one.finished && one.reached != end;
    };
    if (const auto other = std::ranges::find_if(references, ends_elsewhere);
        other != references.end()) {
        result.notes.push_back(fmt::format("The run stops at {} = {}, and the reference at {}.",
                                           time_name, end, other->reached));
    }
    return references;
}

int digits_within(double error, double size) {
    if (error == 0) {
        return most_digits;
    }
    const double digits = std::floor(std::log10(size / error));
    return digits > 0 ? static_cast<int>(std::min<double>(digits, most_digits)) : 0;
}

Verification::Column measured_column(std::string name, const Rows& rows, const Deviation& deviation,
                                     std::size_t column) {
    constexpr double margin = 1.25; // For the references' own errors.
    const double error = margin * deviation.largest(column);
    const double final_error = margin * deviation.at(rows.size() - 1, column);
    return {std::move(name), error, digits_within(error, deviation.size(column)),
            digits_within(final_error, std::abs(rows.back()[column])),
            deviation.time_beyond(lost_share, column)};
}

/// An error that grows exponentially takes about as long over each factor of 100. One that grows
/// like a power of time, from the start or from a mishap, spends most of its life on the last.
/// One from a feature that the run leapt has no time to grow at all.
bool grows_exponentially(const Deviation& deviation, std::size_t column, double start) {
    constexpr double least_share_before_last_factor = 0.3;
    constexpr double least_share_of_growth = 0.02;
    constexpr double most_slowing = 8;
    const auto age_at = [&](double share) {
        return std::abs(deviation.time_beyond(share, column).value_or(missing) - start);
    };
    const double lost = age_at(lost_share);
    const double small = age_at(lost_share / 100);
    const double tiny = age_at(lost_share / 100 / 100);
    return small < lost && small > least_share_before_last_factor * lost &&
           lost - small < most_slowing * (small - tiny) &&
           lost - tiny > least_share_of_growth * lost;
}

/// Whether the run has its digits back once its atol is 0.
bool atol_is_at_fault(const SampledRun& run, const Reference& truth, const Verification& result) {
    const Reference repeated = repeated_with_relative_control(run);
    const Deviation deviation(repeated.rows, {&truth, 1});
    for (std::size_t i = 0; i < result.columns.size(); ++i) {
        if (result.columns[i].lost_from && deviation.time_beyond(lost_share / 100, i + 1)) {
            return false;
        }
    }
    return repeated.finished;
}

/// The user's rows may be too few to show when and how the digits went, so this looks at many.
/// Returns whether the run's atol lost them.
bool survey_loss(const run::Family& family, const SampledRun& asked, Verification& result) {
    Options options = asked.options;
    options.at.clear();
    options.every.reset();
    options.log = options.each_step = options.dense = false;
    options.to = asked.rows.back()[0];
    options.points = survey_points;
    const SampledRun run = sampled_run(family, options, {});
    Reference reference = with_relative_control(run);
    const bool atol_lost_them = reference.finished && atol_is_at_fault(run, reference, result);
    if (!reference.finished) {
        reference = merely_tighter(run);
    }
    const Deviation deviation(run.rows, {&reference, 1});
    for (std::size_t i = 0; i < result.columns.size() && reference.finished; ++i) {
        Verification::Column& column = result.columns[i];
        const std::optional<double> lost = deviation.time_beyond(lost_share, i + 1);
        if (!atol_lost_them && grows_exponentially(deviation, i + 1, run.instance.from)) {
            result.chaotic = true;
            column.digits = column.final_digits = 0;
            column.error = std::max(column.error, deviation.size(i + 1));
            column.lost_from = lost;
        } else if (lost && column.lost_from) {
            column.lost_from = lost;
        } else if (column.error < lost_share * deviation.size(i + 1)) {
            column.lost_from.reset(); // The user's rows only met it near zero.
        }
    }
    return atol_lost_them;
}

const char* cause_of_loss(const Options& options, bool chaotic, bool atol_lost_them) {
    if (options.step) {
        return "Take a smaller step, or leave the step to the solver.";
    }
    if (atol_lost_them) {
        return "A value that matters is smaller than atol: with atol 0 the digits are back.";
    }
    return chaotic ? "Errors grow exponentially, as in a chaotic or unstable system: a tighter "
                     "tolerance only puts that time off a little."
                   : "Try a tighter rtol, or a limit on the size of steps.";
}

void explain_loss(const SampledRun& run, bool atol_lost_them, Verification& result) {
    const double start = run.instance.from;
    const auto delay = [&](const Verification::Column& column) {
        return column.lost_from ? std::abs(*column.lost_from - start) : infinity;
    };
    const auto first = std::ranges::min_element(result.columns, {}, delay);
    if (first != result.columns.end() && first->lost_from) {
        result.notes.push_back(fmt::format("No digit of {} can be trusted from {} = {} on.",
                                           first->name, run.instance.system().time_name,
                                           text::rounded(first->lost_from.value_or(start))));
        result.notes.emplace_back(cause_of_loss(run.options, result.chaotic, atol_lost_them));
    }
}

} // namespace

Verification verify(const run::Family& family, const Options& options, const Observer& observer) {
    std::vector<std::string> names;
    Observer watching = observer;
    watching.header = [&](std::span<const std::string> header) {
        names.assign(header.begin(), header.end());
        if (observer.header) {
            observer.header(header);
        }
    };
    const SampledRun run = sampled_run(family, options, watching);
    Verification result{.reference_rtol = reference_rtol(options),
                        .stats = run.stats,
                        .reference_method = other_method(run)};
    const std::vector<Reference> references = references_for(run, result);
    const Deviation deviation(run.rows, references);
    for (std::size_t column = 1; column < names.size(); ++column) {
        result.columns.push_back(measured_column(names[column], run.rows, deviation, column));
    }
    const bool doubtful = std::ranges::any_of(
        result.columns, [](const auto& column) { return column.digits < fewest_undoubted_digits; });
    const bool atol_lost_them = doubtful && !options.step && survey_loss(family, run, result);
    explain_loss(run, atol_lost_them, result);
    return result;
}

} // namespace odewire::analysis
