#include "solve/tangents/linear_stepper.hpp"

#include <memory>

#include "linear/lanes.hpp"
#include "platform/processor.hpp"
#include "solve/base/failure.hpp"
#include "solve/base/grid.hpp"
#include "solve/compiled/workspace.hpp"
#include "solve/formulas/control.hpp"

namespace odewire::solve {
namespace {

constexpr double no_limit = std::numeric_limits<double>::infinity();
/// An unknown's atol follows this share of its largest size, as a variable's does.
constexpr double share_of_peak = 1e-6;
/// A step may be this much longer than proposed, if that finishes the passage.
constexpr double stretch_to_finish = 1.1;
/// What leaves zero like a high power of time meets no relative tolerance in its first step. That
/// is let pass once it is this share of the passage.
constexpr double share_for_birth = 1e-6;
/// Of an explicit method's stability limit. Steps that are held to more than this are stiff.
constexpr double share_if_stiff = 0.2;
/// The worst of many derivatives sets the step, and its estimate is far above its true error. At so
/// many tolerances they come out about as accurate as the variables.
constexpr double leniency = 4;
/// Noise can hold the steps short without ever having one refused.
constexpr std::size_t attempts_between_looks = 8;
constexpr std::size_t attempts_between_polls = 256;
/// In one passage. At the edge of overflow, steps too short to change anything are accepted and all
/// others overflow, so the refusals never come in a row.
constexpr std::size_t most_overflows = 1000;
constexpr std::size_t most_attempts = 1'000'000;
constexpr std::size_t cache_line = 64;

double plain_number(double value) {
    return value;
}

} // namespace

/// Its time is the offset in the solution's step.
class LinearStepper::Algebra {
public:
    using Scalar = double;
    using Vector = const double*;

    explicit Algebra(LinearStepper& stepper, Polynomial* polynomial = nullptr)
        : s_(stepper), polynomial_(polynomial) {}

    double time() const { return s_.offset_; }
    double step() const { return s_.step_; }
    static double number(double value) { return value; }
    static bool autonomous() { return false; }
    bool has_mass() const { return !s_.equations_->algebraic.empty(); }
    void apply_mass(Row name) const {
        for (const Id i : s_.equations_->algebraic) {
            std::fill_n(s_.row(name) + i * s_.width_, s_.width_, 0);
        }
    }
    double* operator[](Row name) const { return s_.row(name); }

    void combine(Row out, Row base, std::span<const Term<double, Vector>> terms) {
        solve::combine(s_.length(), s_.row(out), s_.row(base), terms);
    }
    void rates(Row out, double offset, Row x) {
        const double* coefficients = s_.coefficients_at(offset);
        s_.multiply(coefficients, s_.row(x), nullptr, s_.row(out));
        s_.feed(coefficients, s_.row(out));
    }

    void linearise() {
        const Segment& segment = s_.passage_->segment;
        const std::size_t rows = s_.equations_->pattern.size();
        const double* coefficients = s_.coefficients_at(time());
        segment.polynomial.evaluate_slope(time() / segment.step, 1 / segment.step,
                                          s_.state_slope_.data());
        s_.evaluate(s_.equations_->slopes, time(), s_.slopes_);
        double* slope = s_.row(Row::time_slope);
        const bool bordered = rows > s_.equations_->size;
        if (bordered) {
            s_.multiply(coefficients, s_.row(Row::y), nullptr, slope); // Fills in the border.
        }
        s_.add_rows(s_.slopes_.data(), s_.row(Row::y), nullptr, slope, 0, rows);
        s_.feed(s_.slopes_.data(), slope);
        if (bordered) {
            std::fill_n(s_.row(Row::sum), s_.length(), 0);
            s_.multiply(coefficients, s_.row(Row::sum), slope, slope);
        }
    }
    void factor(double shift) {
        const Passage& passage = *s_.passage_;
        if (passage.factors != nullptr && time() == 0 && step() == passage.segment.step &&
            !s_.equations_->plan.iterates()) {
            factors_ = passage.factors;
            return;
        }
        if (!s_.solver_) {
            s_.solver_.emplace(s_.equations_->plan);
        }
        const std::span jacobian(s_.coefficients_at(time()), s_.equations_->pattern.entries());
        factors_ = s_.solver_->factor(jacobian, shift) ? &*s_.solver_ : nullptr;
    }
    void solve(Row out, Row right_side) {
        if (factors_ == nullptr) {
            std::fill_n(s_.row(out), s_.length(), never);
        } else {
            factors_->solve_many(s_.row(right_side), s_.row(out), s_.width_);
        }
    }

    void measure(Outcome::Slot /*slot*/, Row error) {
        error_ = std::max(error_, s_.measure(s_.row(error)));
    }
    void coefficient(std::size_t power, Row from) {
        std::copy_n(s_.row(from), s_.length(), (*polynomial_)[power]);
    }
    /// The worst that has been measured.
    double error() const { return error_; }

private:
    LinearStepper& s_;
    Polynomial* polynomial_;
    linear::Solver* factors_ = nullptr;
    double error_ = 0;
};

LinearStepper::LinearStepper(std::size_t width, double rtol, bool adaptive,
                             std::function<void()> poll)
    : most_gains(width, no_limit), width_(width), rtol_(rtol), adaptive_(adaptive),
      poll_(std::move(poll)), gains_(width), least_gains_(width), proposal_(no_limit),
      after_transient_(no_limit) {
    StepControl<double>(1, last_ideal_, most_growth_).restart();
}

void LinearStepper::set_equations(const LinearEquations& equations) {
    if (&equations == equations_) {
        return;
    }
    std::vector<double> kept;
    if (equations_ != nullptr) {
        kept.assign(values(), values() + length());
    }
    equations_ = &equations;
    solver_.reset();
    rows_.clear();
    make_rows(static_cast<std::size_t>(Row::stages));
    std::copy_n(kept.begin(), std::min(kept.size(), length()), values());
    atol_.resize(length(), least_tolerance);
    reach.resize(equations.size);
    slack.resize(equations.size);
}

/// Each has room for the border, and starts a cache line. Only the values survive.
void LinearStepper::make_rows(std::size_t count) {
    constexpr std::size_t line = cache_line / sizeof(double);
    if (count <= rows_.size()) {
        return;
    }
    const std::size_t stride = (equations_->pattern.size() * width_ / line + 1) * line;
    std::vector<double> storage(count * stride);
    void* first = storage.data();
    std::size_t space = storage.size() * sizeof(double);
    std::align(cache_line, sizeof(double), first, space);
    std::vector<double*> rows(count); // `Row::zero` stays null.
    for (std::size_t k = 1; k < count; ++k) {
        rows[k] = static_cast<double*>(first) + (k - 1) * stride;
    }
    if (!rows_.empty()) {
        std::copy_n(values(), length(), rows[static_cast<std::size_t>(Row::y)]);
    }
    storage_ = std::move(storage);
    rows_ = std::move(rows);
}

/// At the state that was last interpolated. What is not finite, as at the root of sqrt, is zero.
void LinearStepper::evaluate(const SlopeRoutine& routine, double offset,
                             std::vector<double>& results) {
    const Segment& segment = passage_->segment;
    double t = std::clamp(segment.origin + (segment.offset + offset),
                          std::min(segment.from, segment.to), std::max(segment.from, segment.to));
    results.resize(routine.size());
    if (!routine({&t, state_.data(), const_cast<double*>(passage_->inputs), state_slope_.data(),
                  results.data()},
                 scratch_)) {
        if (&results == &coefficients_ && offset != passage_->from && offset != passage_->to) {
            note_infinities();
        }
        zero_non_finite(results);
    }
}

void LinearStepper::note_infinities() {
    const std::vector<std::uint32_t>& columns = equations_->pattern.columns;
    for (std::size_t e = 0; e < columns.size(); ++e) {
        const double* met = values() + columns[e] * width_;
        met_infinity_ |= std::isinf(coefficients_[e]) &&
                         std::any_of(met, met + width_, [](double value) { return value != 0; });
    }
    for (const Feed& each : feeds) {
        met_infinity_ |= std::isinf(coefficients_[each.coefficient]);
    }
}

const double* LinearStepper::coefficients_at(double offset) {
    if (offset != coefficients_offset_) {
        coefficients_offset_ = offset;
        passage_->segment.polynomial.evaluate(offset / passage_->segment.step, state_.data());
        evaluate(equations_->coefficients, offset, coefficients_);
    }
    return coefficients_.data();
}

/// out = base + A x, in some rows. There may be no base.
void LinearStepper::add_rows(const double* entries, const double* x, const double* base,
                             double* out, std::size_t first, std::size_t end) const {
    const graph::Pattern& pattern = equations_->pattern;
    const std::size_t width = width_;
    linear::for_each_block(
        width, [&](std::size_t lane, auto count) __attribute__((always_inline)) {
            using Lanes = linear::Lanes<decltype(count)::value>;
            for (std::size_t i = first; i < end; ++i) {
                Lanes sum = base == nullptr ? Lanes() : Lanes(base + i * width + lane);
                sum.add_row(pattern, entries, i, x + lane, width);
                sum.store(out + i * width + lane);
            }
        });
}

/// The same for the unknowns' rows, once it has solved for the border of x.
void LinearStepper::multiply(const double* entries, double* x, const double* base,
                             double* out) const {
    const std::size_t size = equations_->size;
    const std::size_t rows = equations_->pattern.size();
    for (std::size_t k = size; k < rows; ++k) {
        const std::size_t i = equations_->is_transpose ? size + rows - 1 - k : k;
        std::fill_n(x + i * width_, width_, 0);
        add_rows(entries, x, base, x, i, i + 1);
    }
    add_rows(entries, x, base, out, 0, size);
}

void LinearStepper::feed(const double* coefficients, double* out) const {
    for (const auto& [coefficient, place, weight] : feeds) {
        if (coefficients[coefficient] != 0) { // The weight of an idle branch may be undefined.
            out[place] += coefficients[coefficient] * weight;
        }
    }
}

/// The square of the largest error over its tolerance. Infinite if there is none.
double LinearStepper::measure(const double* error) {
    const double* from = row(Row::y);
    const double* to = row(Row::next);
    const double* atol = atol_.data();
    const double rtol = rtol_;
    const double newborn = forgives_births_ ? no_limit : 0;
    double largest = 0;
    double total = 0; // Only a sum passes on every NaN.
    linear::for_each_block(
        width_, [&](std::size_t lane, auto count) __attribute__((always_inline)) {
            constexpr std::size_t lanes = decltype(count)::value;
            std::array<double, lanes> gain{};
            std::array<double, lanes> worst{};
            std::array<double, lanes> sum{};
            for (std::size_t i = 0, at = lane; i < reach.size(); ++i, at += width_) {
                const double weight = reach[i];
#pragma omp simd
                for (std::size_t d = 0; d < lanes; ++d) {
                    gain[d] = greater(weight * std::abs(to[at + d]), gain[d]);
                }
            }
            for (std::size_t d = 0; d < lanes; ++d) {
                gain[d] = std::min(std::max(gain[d], least_gains_[lane + d]), most_gains[lane + d]);
            }
            for (std::size_t i = 0, at = lane; i < slack.size(); ++i, at += width_) {
                const double weight = slack[i];
#pragma omp simd
                for (std::size_t d = 0; d < lanes; ++d) {
                    const double size = greater(std::abs(from[at + d]), std::abs(to[at + d]));
                    const double allowed = rtol * size + atol[at + d] + weight * gain[d] +
                                           (from[at + d] == 0 ? newborn : 0);
                    const double ratio = std::abs(error[at + d]) / allowed;
                    worst[d] = greater(ratio, worst[d]);
                    sum[d] += ratio + (size - size);
                }
            }
            for (std::size_t d = 0; d < lanes; ++d) {
                largest = greater(worst[d], largest);
                total += sum[d];
                gains_[lane + d] = gain[d];
            }
        });
    return std::isfinite(total) ? largest * largest / (leniency * leniency) : no_limit;
}

/// The solution's own, unless that is no tableau. A solution at rest also hides its stiffness from
/// its explicit method, though not from these equations.
const Tableau& LinearStepper::choose_method(double size, bool sets_pace) {
    const Method followed = passage_->method;
    if (followed == Method::rodas5p || followed == Method::backward_euler ||
        !equations_->algebraic.empty()) {
        return tableau_of(Method::rodas5p);
    }
    const Tableau& method = tableau_of(is_explicit(followed) ? followed : Method::tsit5);
    if (stiff_ || sets_pace) {
        const double* entries = coefficients_at(offset_);
        const double sign = std::copysign(1, passage_->to - passage_->from);
        double fastest = 0;
        for (std::size_t i = 0; i < equations_->size; ++i) {
            fastest = std::max(fastest, -sign * entries[equations_->pattern.diagonal(i)]);
        }
        stiff_ = size * fastest > share_if_stiff * method.stability_limit;
    }
    return stiff_ ? tableau_of(Method::rodas5p) : method;
}

double LinearStepper::attempt(const Tableau& method) {
    make_rows(static_cast<std::size_t>(stage_row(std::max(method.c.size(), method.b.size() + 1))));
    Algebra algebra(*this);
    if (method.is_explicit()) {
        algebra.rates(Row::rate, offset_, Row::y);
        explicit_step(algebra, method);
    } else {
        rosenbrock_step(algebra, method, passage_->keeps_pieces);
    }
    return algebra.error();
}

void LinearStepper::accept(const Tableau& method) {
    if (passage_->keeps_pieces) {
        pieces_.resize(std::max(pieces_.size(), ++pieces_kept_));
        Segment& piece = pieces_[pieces_kept_ - 1];
        piece.origin = passage_->segment.origin;
        piece.offset = passage_->segment.offset + offset_;
        piece.step = step_;
        piece.polynomial.reshape(length(), method.dense.size());
        Algebra algebra(*this, &piece.polynomial);
        interpolate(algebra, method);
        if (method.dense_centre != 0) {
            expand_about_zero(std::span(piece.polynomial.coefficients), length(),
                              method.dense_centre);
        }
    }
    std::swap(rows_[static_cast<std::size_t>(Row::y)], rows_[static_cast<std::size_t>(Row::next)]);
    platform::run_vectorised<linear::lane_group>([&](auto) __attribute__((always_inline)) {
        const double share = share_of_peak * rtol_;
        const double* reached = values();
        double* atol = atol_.data();
        const std::size_t count = length();
#pragma omp simd
        for (std::size_t k = 0; k < count; ++k) {
            atol[k] = greater(share * std::abs(reached[k]), atol[k]);
        }
    });
}

/// Rates that are all rounding, as where nothing depends on a parameter, meet no relative
/// tolerance. So each atol is raised to what the last digits of the state can do in some steps. The
/// gain is raised to match, since the noise spreads to other unknowns.
void LinearStepper::allow_for_rounding() {
    constexpr double roundings = 8;
    constexpr double margin = 30; // The stages multiply noise.
    constexpr double steps = 30;
    Algebra algebra(*this);
    algebra.rates(Row::sum, offset_, Row::y);
    for (std::size_t i = 0; i < state_.size(); ++i) {
        state_[i] *=
            1 + roundings * epsilon * std::sin(static_cast<double>(attempts_ * (i * i + 1)));
    }
    evaluate(equations_->coefficients, offset_, coefficients_);
    algebra.rates(Row::argument, offset_, Row::y);
    coefficients_offset_ = never;
    for (std::size_t i = 0; i < equations_->size; ++i) {
        const double decay = std::abs(coefficients_[equations_->pattern.diagonal(i)]);
        const bool at_once = decay > 0 && std::ranges::binary_search(equations_->algebraic, i);
        const double memory = at_once ? 1 / decay : std::min(steps * std::abs(step_), 1 / decay);
        for (std::size_t d = 0, k = i * width_; d < width_; ++d, ++k) {
            const double noise =
                margin * memory * std::abs(row(Row::sum)[k] - row(Row::argument)[k]);
            if (std::isfinite(noise)) {
                atol_[k] = std::max(atol_[k], noise);
                least_gains_[d] = std::max(least_gains_[d], noise * reach[i] / rtol_);
            }
        }
    }
}

/// A refused attempt that has a digit right still shows how large each newborn is about to be.
void LinearStepper::allow_for_births(double error) {
    constexpr double one_digit = 0.1;
    if (std::sqrt(error) * rtol_ > one_digit) {
        return;
    }
    for (std::size_t k = 0; k < length(); ++k) {
        if (values()[k] == 0) {
            atol_[k] = std::max(atol_[k], one_digit * rtol_ * std::abs(row(Row::next)[k]));
        }
    }
}

void LinearStepper::expect_transient() {
    proposal_ = std::min(proposal_, after_transient_);
    in_transient_ = true;
}

void LinearStepper::advance(const Passage& passage) {
    passage_ = &passage;
    pieces_kept_ = 0;
    coefficients_offset_ = never;
    state_.resize(passage.segment.polynomial.size);
    state_slope_.resize(state_.size());
    const double whole = std::abs(passage.to - passage.from);
    const std::size_t last_attempt = attempts_ + most_attempts;
    std::size_t overflows = 0;
    int refusals = 0;
    for (offset_ = passage.from; offset_ != passage.to;) {
        const double rest = passage.to - offset_;
        const bool finishes = refusals == 0 && std::abs(rest) <= stretch_to_finish * proposal_;
        const double steps = finishes ? 1 : std::ceil(std::abs(rest) / proposal_);
        if (++attempts_ % attempts_between_polls == 0) {
            poll_();
        }
        if (attempts_ > last_attempt) {
            throw Failure(Failure::too_many_steps);
        }
        step_ = steps > 1 ? rest / steps : rest;
        const double size = std::abs(step_);
        forgives_births_ = size < share_for_birth * whole;
        const bool sets_pace = refusals > 0 || 2 * size > proposal_;
        if (refusals > 1 || (sets_pace && attempts_ % attempts_between_looks == 0)) {
            allow_for_rounding();
        }
        const Tableau& method = choose_method(size, sets_pace);
        const double error = attempt(method);
        if (adaptive_) {
            const double factor = StepControl<double>(method.error_order, last_ideal_, most_growth_)
                                      .factor(error, size, plain_number);
            // A step that was only shortened to fit says little about the next.
            const bool had_room = factor >= 1 && std::isfinite(proposal_);
            proposal_ = had_room ? std::max(proposal_, size * factor) : size * factor;
        }
        if (adaptive_ ? error <= 1 : std::isfinite(measure(values()))) {
            accept(method);
            offset_ = steps > 1 ? offset_ + step_ : passage.to;
            after_transient_ = std::exchange(in_transient_, false) ? proposal_ : after_transient_;
            refusals = 0;
        } else if (!adaptive_ || size <= std::max(resolution(offset_), epsilon * epsilon * whole) ||
                   (std::isinf(error) && ++overflows > most_overflows)) {
            throw Failure(Failure::no_derivative);
        } else if (++refusals == 1) {
            allow_for_births(error);
        }
    }
}

void LinearStepper::interpolate_at(double t, double* values) const {
    const auto kept = std::span(pieces_).first(pieces_kept_ - 1);
    const auto piece = std::partition_point(
        kept.begin(), kept.end(), [&](const Segment& each) { return each.fraction(t) == 1; });
    pieces_[static_cast<std::size_t>(piece - kept.begin())].evaluate(t, values);
}

} // namespace odewire::solve
