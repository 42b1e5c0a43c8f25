// The algebra of formulas/steps.hpp on graph nodes, which records a step as one kernel.
#pragma once

#include "graph/rewrite.hpp"
#include "solve/base/polynomial.hpp"
#include "solve/base/recorded.hpp"
#include "solve/compiled/dynamics.hpp"
#include "solve/formulas/cruise.hpp"
#include "solve/formulas/norm.hpp"
#include "solve/formulas/steps.hpp"

namespace odewire::solve {

/// Every operation rounds exactly as its twin in `ArrayAlgebra`.
class GraphAlgebra {
public:
    using Scalar = Recorded;
    using Vector = const std::vector<Id>*;

    GraphAlgebra(graph::Graph& graph, const Dynamics& dynamics)
        : graph_(graph), dynamics_(dynamics), size_(dynamics.size()) {
        outcome_.fill(graph_.constant(0));
        row(Row::y) = load(Point::values);
        row(Row::rate) = load(Point::rates);
    }

    Scalar time() { return {&graph_, clock(Clock::time)}; }
    Scalar step() { return {&graph_, clock(Clock::step)}; }
    Scalar number(double value) { return {&graph_, graph_.constant(value)}; }
    bool autonomous() const { return dynamics_.autonomous(); }
    Vector operator[](Row name) { return &row(name); }

    void combine(Row out, Row base, std::span<const Term<Scalar, Vector>> terms) {
        std::vector<Id> sums(size_);
        for (std::size_t i = 0; i < size_; ++i) {
            Id sum = base == Row::zero ? graph::none : row(base)[i];
            for (const auto& [weight, vector] : terms) {
                sum = sum == graph::none ? graph_.mul(weight.id, (*vector)[i])
                                         : graph_.fma(weight.id, (*vector)[i], sum);
            }
            sums[i] = sum;
        }
        row(out) = std::move(sums);
    }

    void rates(Row out, Scalar t, Row y) { row(out) = at(t, y, dynamics_.rate_ids()); }

    bool has_mass() const { return !dynamics_.algebraic().empty(); }
    void apply_mass(Row name) {
        for (const Id i : dynamics_.algebraic()) {
            row(name)[i] = graph_.constant(0);
        }
    }

    void linearise() {
        const Linearisation& linear = dynamics_.linearisation();
        const auto slopes = std::span(linear.values).subspan(linear.pattern.entries());
        row(Row::time_slope).assign(slopes.begin(), slopes.end());
    }

    void factor(Scalar shift) {
        const Linearisation& linear = dynamics_.linearisation();
        const auto entries = std::span(linear.values).first(linear.pattern.entries());
        lu_ = linear.plan.record_factor(graph_, entries, shift.id);
        outcome_[Outcome::trouble] = lu_.trouble;
    }

    void solve(Row out, Row right_side) {
        row(out) = dynamics_.linearisation().plan.record_solve(graph_, lu_, row(right_side));
    }

    void measure(Outcome::Slot slot, Row error) {
        const Weighing<Scalar> weigh{{&graph_, clock(Clock::rtol)},
                                     {&graph_, clock(Clock::peak_share)},
                                     number(least_alarming_size)};
        const std::vector<Id> atol = load(Point::tolerances);
        std::vector<Scalar> ratios;
        std::vector<Scalar> margins;
        next_atol_.clear();
        for (std::size_t i = 0; i < size_; ++i) {
            const Weighed<Scalar> each = weigh(
                {&graph_, row(error)[i]}, {&graph_, row(Row::y)[i]}, {&graph_, row(Row::next)[i]},
                {&graph_, atol[i]}, {&graph_, graph_.symbol(Bank::work, Outcome::slots + i)});
            ratios.push_back(each.ratio);
            margins.push_back(each.alarm_margin);
            next_atol_.push_back(each.next_atol.id);
        }
        // Only a sum passes on every NaN.
        const Scalar total = fold(ratios, std::plus<>());
        const Scalar largest = fold(ratios, greater<Scalar>);
        outcome_[slot] = fma(largest, largest, total - total).id;
        outcome_[Outcome::alarm_margin] = fold(margins, lesser<Scalar>).id;
    }

    void largest(Row out, std::span<const Term<Scalar, Vector>> terms) {
        std::vector<Id> sizes(size_);
        for (std::size_t i = 0; i < size_; ++i) {
            std::vector<Scalar> parts;
            for (const auto& term : terms) {
                parts.push_back(abs(Scalar{&graph_, (*term.vector)[i]}));
            }
            sizes[i] = (abs(terms[0].weight) * fold(parts, greater<Scalar>)).id;
        }
        row(out) = std::move(sizes);
    }

    void load_stages(const Tableau& method) {
        for (std::size_t j = 0; j <= method.b.size(); ++j) {
            if (stage_row(method, j) != Row::rate) {
                std::vector<Id>& stage = row(stage_row(method, j));
                for (std::size_t i = 0; i < size_; ++i) {
                    stage.push_back(graph_.symbol(Bank::work, work_slot(stage_row(j), size_) + i));
                }
            }
        }
    }
    void coefficient(std::size_t /*power*/, Row from) {
        for (const Id id : row(from)) {
            coefficients_.push_back({&graph_, id});
        }
    }
    std::vector<codegen::Store> finish_interpolant(const Tableau& method) {
        if (method.dense_centre != 0) {
            expand_about_zero(std::span(coefficients_), size_, number(method.dense_centre));
        }
        for (std::size_t k = 0; k < coefficients_.size(); ++k) {
            store(Bank::result, k, {&coefficients_[k].id, 1});
        }
        return std::move(stores_);
    }

    bool switched() const { return dynamics_.switched(); }
    bool screens() const { return dynamics_.screens(); }
    void screen() {
        const std::array roots = dynamics_.margins().all();
        const std::vector<Id> found = graph::rewrite(graph_, roots, [&](Id original, Id rebuilt) {
            const graph::Node node = graph_[original];
            if (node.op != graph::Op::symbol ||
                (node.bank() != Bank::result && node.bank() != Bank::work)) {
                return rebuilt;
            }
            if (node.bank() == Bank::result) {
                return row(Row::next)[node.index()];
            }
            const std::size_t k = node.index() - Outcome::slope(0, size_);
            return row(
                std::array{Row::argument, Row::sum, Row::time_slope}.at(k / size_))[k % size_];
        });
        std::copy(found.begin(), found.end(), &outcome_[Outcome::edge_margin]);
    }

    /// Stores the attempt's end and outcome. With `cruises`, an ordinary attempt leaves what the
    /// driver would have for the next: its end or, if it was refused, its start.
    std::vector<codegen::Store> finish(const Tableau& method, bool keeps_stages, bool cruises) {
        const Id no = graph_.constant(0);
        Course course{no, no, {}};
        if (cruises) {
            Scalar margin{&graph_, outcome_[Outcome::alarm_margin]};
            for (std::size_t k = Outcome::edge_margin; k < Outcome::alarm_margin && screens();
                 ++k) {
                margin = lesser(margin, {&graph_, outcome_[k]});
            }
            Id error = outcome_[Outcome::error];
            if (const Id dense = outcome_[Outcome::dense_error];
                switched() && !method.is_explicit()) {
                error =
                    graph_.select(graph_.make(graph::Op::less_equal, dense, error), error, dense);
            }
            course = record_course(graph_, method.error_order, error, outcome_[Outcome::trouble],
                                   margin.id);
        }
        store(Bank::result, Point::parts * size_, course.clock);
        const std::array ends{&row(Row::next), &next_atol_, &row(Row::next_rate)};
        for (std::size_t part = 0; part < ends.size(); ++part) {
            std::vector<Id> end = *ends[part];
            for (std::size_t i = 0; i < end.size(); ++i) {
                end[i] = graph_.select(course.retries, graph_.state(part * size_ + i), end[i]);
            }
            store(Bank::result, part * size_, end);
        }
        for (std::size_t i = 0; keeps_stages && i < method.b.size(); ++i) {
            store(Bank::work, work_slot(stage_row(i), size_), row(stage_row(i)));
        }
        outcome_[Outcome::ordinary] = course.ordinary;
        store(Bank::work, 0, outcome_);
        return std::move(stores_);
    }

protected:
    /// Joins values pairwise, so that the wait grows with the logarithm of their number.
    template <class Join> Scalar fold(std::vector<Scalar> values, Join join) {
        for (std::size_t k = 0; k + 1 < values.size(); k += 2) {
            values.push_back(join(values[k], values[k + 1]));
        }
        return values.empty() ? number(0) : values.back();
    }

    std::vector<Id>& row(Row name) { return rows_.at(static_cast<std::size_t>(name)); }
    Id clock(Clock::Slot slot) { return graph_.symbol(Bank::time, slot); }

    /// Expressions of the time and state, at another point.
    std::vector<Id> at(Scalar t, Row y, std::span<const Id> roots) {
        return graph::rewrite(graph_, roots, [&](Id original, Id rebuilt) {
            const graph::Node node = graph_[original];
            if (node.op != graph::Op::symbol || node.bank() == Bank::input) {
                return rebuilt;
            }
            return node.bank() == Bank::time ? t.id : row(y)[node.index()];
        });
    }

    std::vector<Id> load(Point::Part part) {
        std::vector<Id> symbols(size_);
        for (std::size_t i = 0; i < size_; ++i) {
            symbols[i] = graph_.state(part * size_ + i);
        }
        return symbols;
    }

    void store(Bank bank, std::size_t first, std::span<const Id> values) {
        const std::vector<codegen::Store> more = codegen::stores_to(bank, values, first);
        stores_.insert(stores_.end(), more.begin(), more.end());
    }

    graph::Graph& graph_;
    const Dynamics& dynamics_;
    std::size_t size_;
    std::array<std::vector<Id>, static_cast<std::size_t>(stage_row(most_stages))> rows_;
    linear::RecordedLu lu_;
    std::array<Id, Outcome::slots> outcome_{};
    std::vector<Id> next_atol_;
    std::vector<Scalar> coefficients_;
    std::vector<codegen::Store> stores_;
};

} // namespace odewire::solve
