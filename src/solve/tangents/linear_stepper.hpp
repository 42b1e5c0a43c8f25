// Takes linear equations across one step of the solution that they follow, with the same formulas
// and control as any run. Most often that is one step of their own, and otherwise a few.
#pragma once

#include "linear/solver.hpp"
#include "solve/base/polynomial.hpp"
#include "solve/formulas/steps.hpp"
#include "solve/tangents/derivatives.hpp"

namespace odewire::solve {

/// Its vectors are interleaved, as in linear/lanes.hpp.
class LinearStepper {
public:
    /// Adds a coefficient of the equations, times a weight, to one place of the rates.
    struct Feed {
        std::uint32_t coefficient;
        std::uint32_t place;
        double weight;
    };

    /// A part of the solution's step, from and to offsets from its start.
    struct Passage {
        const Segment& segment;
        const double* inputs;
        Method method; ///< The solution's.
        double from;
        double to;
        bool keeps_pieces = false;
        /// The solution's own factors for the whole step, if it is a Rosenbrock one that left any.
        linear::Solver* factors = nullptr;
    };

    /// Without `adaptive`, a passage is one step. `poll` is called now and then, and may throw.
    LinearStepper(std::size_t width, double rtol, bool adaptive, std::function<void()> poll);

    /// The values of the first unknowns carry over.
    void set_equations(const LinearEquations& equations);
    double* values() { return row(Row::y); }
    /// The error that the last attempt allowed in an unknown, however small it is.
    double atol(std::size_t i, std::size_t vector) const {
        return atol_[i * width_ + vector] + slack[i] * gains_[vector];
    }
    double proposal() const { return proposal_; }
    /// Whether an infinite coefficient has met a value inside a passage, and been left out.
    bool has_met_infinity() const { return met_infinity_; }
    /// Says that the values have jumped, so that a transient may follow.
    void expect_transient();

    /// Throws Failure if the values cannot be followed.
    void advance(const Passage& passage);
    /// The values at a time in the last passage, if that kept its pieces.
    void interpolate_at(double t, double* values) const;

    std::vector<Feed> feeds;
    // An error in an unknown is judged beside its own size, and also beside its `slack` times the
    // vector's gain. That is the largest product of an unknown with its `reach`, up to a limit.
    std::vector<double> reach;
    std::vector<double> slack;
    std::vector<double> most_gains;

private:
    class Algebra;

    double* row(Row name) const { return rows_[static_cast<std::size_t>(name)]; }
    std::size_t length() const { return equations_->size * width_; }
    void make_rows(std::size_t count);
    void evaluate(const SlopeRoutine& routine, double offset, std::vector<double>& results);
    void note_infinities();
    const double* coefficients_at(double offset);
    void add_rows(const double* entries, const double* x, const double* base, double* out,
                  std::size_t first, std::size_t end) const;
    void multiply(const double* entries, double* x, const double* base, double* out) const;
    void feed(const double* coefficients, double* out) const;
    double measure(const double* error);

    const Tableau& choose_method(double size, bool sets_pace);
    double attempt(const Tableau& method);
    void accept(const Tableau& method);
    void allow_for_rounding();
    void allow_for_births(double error);

    std::size_t width_;
    double rtol_;
    bool adaptive_;
    std::function<void()> poll_;
    std::size_t attempts_ = 0;
    const LinearEquations* equations_ = nullptr;
    std::optional<linear::Solver> solver_;
    std::vector<double> storage_;
    std::vector<double*> rows_;
    std::vector<double> atol_;
    std::vector<double> gains_, least_gains_;

    const Passage* passage_ = nullptr;
    double offset_ = 0;
    double step_ = 0;
    bool forgives_births_ = false;
    std::vector<double> state_, state_slope_;
    std::vector<double> coefficients_, slopes_;
    double coefficients_offset_ = 0;
    codegen::Scratch scratch_;

    bool met_infinity_ = false;
    bool stiff_ = false;
    double proposal_;
    double after_transient_; // What the first step after the last jump led to.
    bool in_transient_ = false;
    double last_ideal_ = 0, most_growth_ = 0; // For `StepControl`.
    std::vector<Segment> pieces_;
    std::size_t pieces_kept_ = 0;
};

} // namespace odewire::solve
