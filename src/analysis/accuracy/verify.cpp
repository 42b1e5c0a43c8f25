#include "analysis/accuracy/verify.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "analysis/eigen/rounding.hpp"
#include "analysis/eigen/sparse.hpp"
#include "analysis/modes/warned_run.hpp"
#include "odewire/error.hpp"
#include "run/collect.hpp"
#include "text/number.hpp"

namespace odewire::analysis {
namespace {

constexpr double tightening = 1e-3;
constexpr double tightest_rtol = 1e-14;
constexpr double fixed_step_reference_rtol = 1e-12;
constexpr double lost_share = 0.1; // An error of this share of a column's size leaves no digit.
constexpr int most_digits = 15;

/// Evenly spaced rows of a run and its last one, in bounded memory.
class RowSample {
public:
    void add(std::span<const double> row) {
        if (!last_.empty() && last_[0] != row[0] && !last_is_avoided_) {
            keep(last_);
        }
        last_.assign(row.begin(), row.end());
        last_is_avoided_ = row[0] == avoided_;
    }

    /// Leaves out the rows just before and at the present time, unless they are the last.
    void avoid(double time) {
        avoided_ = time;
        last_is_avoided_ = !last_.empty() && std::abs(last_[0] - time) <= 1e-12 * std::abs(time);
    }

    std::vector<Vector> take() {
        rows_.push_back(last_);
        return std::move(rows_);
    }

private:
    void keep(const Vector& row) {
        constexpr std::size_t most_numbers = 1U << 20U;
        if (seen_++ % stride_ == 0) {
            rows_.push_back(row);
        }
        if (rows_.size() > std::max<std::size_t>(256, most_numbers / (row.size() + 4))) {
            for (std::size_t i = 1; 2 * i < rows_.size(); ++i) {
                rows_[i].swap(rows_[2 * i]);
            }
            rows_.resize((rows_.size() + 1) / 2);
            stride_ *= 2;
        }
    }

    std::vector<Vector> rows_;
    Vector last_;
    std::optional<double> avoided_;
    bool last_is_avoided_ = false;
    std::size_t seen_ = 0;
    std::size_t stride_ = 1;
};

/// Options for a solve whose error is far below the run's. Where no tighter solve exists, the
/// distance to a looser one still bounds the run's error.
Options reference_options(Options options) {
    double factor = std::max(tightening, tightest_rtol / options.rtol);
    factor = factor > 0.2 ? 100 : factor;
    if (options.step) {
        factor = fixed_step_reference_rtol / options.rtol;
    }
    options.rtol *= factor;
    if (options.atol) {
        *options.atol *= factor;
    }
    for (double& atol : options.atols) {
        atol *= factor;
    }
    options.method = Method::automatic;
    options.step.reset();
    return options;
}

Options with_no_rows(Options options) {
    options.at.clear();
    options.points.reset();
    options.every.reset();
    options.log = options.each_step = options.dense = false;
    return options;
}

/// Rows of a run, each beside the reference's. A row that the reference never reached has none.
struct RowPairs {
    std::vector<Vector> run;
    std::vector<Vector> reference;
    std::string failure;

    double error(std::size_t row, std::size_t column) const {
        if (row >= reference.size()) {
            return infinity;
        }
        const double a = run[row][column];
        const double b = reference[row][column];
        if (a == b || (std::isnan(a) && std::isnan(b))) {
            return 0;
        }
        return std::isfinite(a - b) ? std::abs(a - b) : infinity;
    }

    double size(std::size_t column) const {
        double largest = 0;
        for (const Vector& row : reference) {
            largest =
                std::isfinite(row[column]) ? std::max(largest, std::abs(row[column])) : largest;
        }
        return largest;
    }

    /// When the error first exceeds a share of the column's size.
    std::optional<double> time_beyond(double share, std::size_t column) const {
        const double limit = share * size(column);
        for (std::size_t row = 0; row < run.size(); ++row) {
            if (error(row, column) > limit) {
                return run[row][0];
            }
        }
        return {};
    }
};

/// `end` is where the last row would be, had no event stopped the run.
RowPairs pair_with_reference(const run::Family& family, const Options& options,
                             std::vector<Vector> rows, std::optional<double> end) {
    Options tight = with_no_rows(reference_options(options));
    for (const Vector& row : rows) {
        tight.at.push_back(row[0]);
    }
    tight.at.back() = end.value_or(tight.at.back());
    RowPairs pairs{std::move(rows), {}, {}};
    const auto keep = [&](std::span<const double> row) {
        pairs.reference.emplace_back(row.begin(), row.end());
    };
    try {
        run::stream(family.instantiate(tight), tight, {.row = keep});
    } catch (const Interrupted&) {
        throw;
    } catch (const SolveError& error) {
        pairs.failure = error.what();
        pairs.reference.resize(std::max<std::size_t>(pairs.reference.size(), 1) - 1);
    }
    return pairs;
}

/// Solves as asked, and again for the reference.
RowPairs solve_twice(const run::Family& family, const Options& options, Observer observer,
                     Stats& stats) {
    RowSample sample;
    bool stopped = false;
    const bool rows_are_steps = options.each_step || options.step;
    observer.row = [&, pass_on = observer.row](std::span<const double> row) {
        sample.add(row);
        if (pass_on) {
            pass_on(row);
        }
    };
    const run::Instance instance = family.instantiate(options);
    observer.event = [&, pass_on = observer.event](const EventRecord& event) {
        const graph::Event& action = instance.system().events[event.index].action;
        stopped = stopped || action.stops;
        // The reference finds this event a little earlier or later, so a row on it compares
        // nothing.
        if (rows_are_steps && action.condition != graph::none) {
            sample.avoid(event.time);
        }
        if (pass_on) {
            pass_on(event);
        }
    };
    stats = stream(family, options, observer);
    // The reference must find its own time of stopping, a little earlier or later.
    const auto end = options.at.empty() || options.to ? instance.to : options.at.back();
    return pair_with_reference(family, options, sample.take(), stopped ? end : std::nullopt);
}

int digits_within(double error, double size) {
    if (error == 0) {
        return most_digits;
    }
    const double digits = std::floor(std::log10(size / error));
    return digits > 0 ? static_cast<int>(std::min<double>(digits, most_digits)) : 0;
}

void measure_column(const RowPairs& pairs, std::size_t index, Verification::Column& column) {
    constexpr double margin = 1.25; // For the reference's own error.
    for (std::size_t row = 0; row < pairs.run.size(); ++row) {
        column.error = std::max(column.error, margin * pairs.error(row, index));
    }
    const std::size_t last = pairs.run.size() - 1;
    column.digits = digits_within(column.error, pairs.size(index));
    column.final_digits =
        digits_within(margin * pairs.error(last, index), std::abs(pairs.run[last][index]));
    column.lost_from = pairs.time_beyond(lost_share, index);
}

/// The user's rows may be too few to show when and how the digits went, so this looks at many.
/// An error that grows like a power of time spends most of the run on its last factor of 100;
/// one that grows exponentially does not.
void survey_loss(const run::Family& family, const Options& options, double end,
                 Verification& result) {
    Options survey = with_no_rows(options);
    survey.to = end;
    survey.points = 4001;
    Stats unused;
    const RowPairs pairs = solve_twice(family, survey, {}, unused);
    const double start = pairs.run[0][0];
    for (std::size_t i = 0; i < result.columns.size() && pairs.failure.empty(); ++i) {
        const auto lost = pairs.time_beyond(lost_share, i + 1);
        const auto early = pairs.time_beyond(lost_share / 100, i + 1);
        if (lost && early && early != lost && (*early - start) / (*lost - start) > 0.3) {
            result.chaotic = true;
            result.columns[i].digits = result.columns[i].final_digits = 0;
            result.columns[i].error = std::max(result.columns[i].error, pairs.size(i + 1));
            result.columns[i].lost_from = lost;
        } else if (lost && result.columns[i].lost_from) {
            result.columns[i].lost_from = lost;
        } else if (result.columns[i].error < lost_share * pairs.size(i + 1)) {
            result.columns[i].lost_from.reset(); // The user's rows only met it near zero.
        }
    }
}

void explain_loss(const Options& options, const std::string& time_name, double start,
                  Verification& result) {
    const Verification::Column* first = nullptr;
    const auto delay = [&](const Verification::Column& column) {
        return column.lost_from ? std::abs(*column.lost_from - start) : infinity;
    };
    for (const Verification::Column& column : result.columns) {
        first = column.lost_from && (first == nullptr || delay(column) < delay(*first)) ? &column
                                                                                        : first;
    }
    if (first == nullptr) {
        return;
    }
    const char* cause = result.chaotic
                            ? "Errors grow exponentially, as in a chaotic or unstable system: a "
                              "tighter tolerance only puts that time off a little."
                        : options.step ? "Take a smaller step, or leave the step to the solver."
                                       : "Try a tighter rtol or atol.";
    result.notes.push_back(fmt::format("No digit of {} can be trusted from {} = {} on.",
                                       first->name, time_name,
                                       text::rounded(first->lost_from.value_or(start))));
    result.notes.emplace_back(cause);
}

} // namespace

Verification verify(const run::Family& family, const Options& options, const Observer& observer) {
    Verification result{.reference_rtol = reference_options(options).rtol};
    std::string time_name;
    Observer watching = observer;
    watching.header = [&](std::span<const std::string> names) {
        time_name = names[0];
        for (const std::string& name : names.subspan(1)) {
            result.columns.push_back({name});
        }
        if (observer.header) {
            observer.header(names);
        }
    };
    const RowPairs pairs = solve_twice(family, options, watching, result.stats);
    bool doubtful = false;
    for (std::size_t i = 0; i < result.columns.size(); ++i) {
        measure_column(pairs, i + 1, result.columns[i]);
        doubtful = doubtful || result.columns[i].digits < 3;
    }
    const double end = pairs.run.back()[0];
    if (!pairs.failure.empty()) {
        result.notes.push_back("The reference solve failed: " + pairs.failure);
    } else if (pairs.reference.back()[0] != end) {
        result.notes.push_back(fmt::format("The run stops at {} = {}, and the reference at {}.",
                                           time_name, end, pairs.reference.back()[0]));
    }
    if (doubtful && !options.step) {
        survey_loss(family, options, end, result);
    }
    explain_loss(options, time_name, pairs.run[0][0], result);
    return result;
}

} // namespace odewire::analysis
