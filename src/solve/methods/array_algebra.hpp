// The algebra of formulas/steps.hpp on a workspace's arrays.
#pragma once

#include "solve/base/polynomial.hpp"
#include "solve/compiled/workspace.hpp"
#include "solve/formulas/steps.hpp"

namespace odewire::solve {

/// Of the tolerance. No iteration corrects a stage, and later stages multiply its error by
/// hundreds.
constexpr double stage_solve_share = 1e-4;

class ArrayAlgebra {
public:
    using Scalar = double;
    using Vector = const double*;

    explicit ArrayAlgebra(Workspace& workspace, Polynomial* polynomial = nullptr)
        : w_(workspace), polynomial_(polynomial), points_{nullptr, w_.now.y, w_.now.rate, w_.next.y,
                                                          w_.next.rate} {}

    double time() const { return w_.time(); }
    double step() const { return w_.step(); }
    static double number(double value) { return value; }
    bool autonomous() const { return w_.dynamics().autonomous(); }
    double* operator[](Row row) const {
        return row < Row::argument ? points_[static_cast<std::size_t>(row)]
                                   : w_.work.data() + work_slot(row, w_.size);
    }

    void combine(Row out, Row base, std::span<const Term<double, Vector>> terms) {
        solve::combine(w_.size, (*this)[out], (*this)[base], terms);
    }
    void rates(Row out, double t, Row y) { w_.right_side(t, (*this)[y], (*this)[out]); }
    bool has_mass() const { return !w_.dynamics().algebraic().empty(); }
    void apply_mass(Row row) { w_.apply_mass((*this)[row]); }

    void linearise() { linearise(time(), Row::y); }
    void linearise(double t, Row y) {
        w_.matrix.linearise(t, (*this)[y]);
        if (!autonomous()) {
            double* slopes = (*this)[Row::time_slope];
            w_.evaluate(w_.dynamics().linearisation().time_slopes, t, (*this)[y], slopes);
            zero_non_finite({slopes, w_.size});
        }
    }
    void factor(double shift) { w_.matrix.factor(shift); }
    void solve(Row out, Row right_side) {
        w_.matrix.solve((*this)[right_side], (*this)[out], stage_solve_share);
    }
    void measure(Outcome::Slot slot, Row error) { w_.work[slot] = w_.measure((*this)[error]); }
    void largest(Row out, std::span<const Term<double, Vector>> terms) {
        double* sizes = (*this)[out];
        std::fill_n(sizes, w_.size, 0);
        for (const auto& term : terms) {
#pragma omp simd
            for (std::size_t i = 0; i < w_.size; ++i) {
                sizes[i] = greater(std::abs(term.weight * term.vector[i]), sizes[i]);
            }
        }
    }
    void coefficient(std::size_t power, Row from) {
        std::copy_n((*this)[from], w_.size, (*polynomial_)[power]);
    }
    bool switched() const {
        return w_.dynamics().switched();
    }
    bool screens() const {
        return w_.dynamics().screens();
    }
    void screen() {
        w_.screen();
    }

protected:
    Workspace& w_;
    Polynomial* polynomial_;
    std::array<double*, static_cast<std::size_t>(Row::argument)> points_;
};

} // namespace odewire::solve
