// Each front gathers its entries and what its children left, eliminates its pivots densely, and
// leaves the rest on a stack for its parent.
#include <algorithm>

#include "linear/dense.hpp"
#include "linear/lu.hpp"
#include "linear/safety.hpp"

namespace odewire::linear {
namespace {

std::size_t leftover_count(const Front& front) {
    return front.boundary.size() * front.boundary.size();
}

class FrontalLu final : public Lu {
public:
    explicit FrontalLu(const Plan::Data& plan)
        : plan_(plan), fronts_(std::get<Fronts>(plan.layout).fronts),
          order_(std::get<Fronts>(plan.layout).order), reciprocals_(order_.size()),
          work_(order_.size()) {
        std::size_t factors = 0;
        std::size_t widest = 0;
        std::size_t stacked = 0;
        std::size_t most_stacked = 0;
        for (const Front& front : fronts_) {
            factors += front.factor_count();
            widest = std::max(widest, front.size());
            for (const Index child : front.children) {
                stacked -= leftover_count(fronts_[child]);
            }
            stacked += leftover_count(front);
            most_stacked = std::max(most_stacked, stacked);
        }
        factors_.resize(factors + dense_block);
        stack_.resize(most_stacked);
        boundary_.resize(widest + dense_block);
        matrix_.reset(widest);
    }

    bool factor(std::span<const double> jacobian, double shift) override {
        double* factors = factors_.data();
        double* top = stack_.data();
        for (const Front& front : fronts_) {
            matrix_.reset(front.size());
            for (const Front::Entry& entry : front.entries) {
                matrix_.row(entry.row)[entry.column] = jacobian[entry.source];
            }
            for (std::size_t k = 0; k < front.pivots; ++k) {
                matrix_.row(k)[k] -= plan_.is_shifted(order_[front.first + k]) ? shift : 0;
            }
            top = pop_children(front, top);
            matrix_.eliminate(front.pivots);
            keep_factors(front, factors);
            factors += front.factor_count();
            for (std::size_t i = front.pivots; i < front.size(); ++i) {
                top = std::copy_n(matrix_.row(i) + front.pivots, front.boundary.size(), top);
            }
        }
        return factors_are_safe(plan_, reciprocals_.data(), jacobian, shift);
    }

    void solve(const double* right_side, double* x) override {
        for (std::size_t i = 0; i < order_.size(); ++i) {
            work_[i] = right_side[order_[i]];
        }
        double* factors = factors_.data();
        for (const Front& front : fronts_) {
            solve_forward({factors, front.pivots, front.boundary.size()}, &work_[front.first],
                          boundary_.data());
            for (std::size_t i = 0; i < front.boundary.size(); ++i) {
                work_[front.boundary[i]] += boundary_[i];
            }
            factors += front.factor_count();
        }
        for (auto front = fronts_.rbegin(); front != fronts_.rend(); ++front) {
            factors -= front->factor_count();
            for (std::size_t i = 0; i < front->boundary.size(); ++i) {
                boundary_[i] = work_[front->boundary[i]];
            }
            solve_backward({factors, front->pivots, front->boundary.size()}, &work_[front->first],
                           boundary_.data());
        }
        for (std::size_t i = 0; i < order_.size(); ++i) {
            x[order_[i]] = work_[i];
        }
    }

private:
    double* pop_children(const Front& front, double* top) {
        for (const Index child : front.children) {
            top -= leftover_count(fronts_[child]);
        }
        const double* leftover = top;
        for (const Index child : front.children) {
            for (const Index i : fronts_[child].in_parent) {
                double* row = matrix_.row(i);
#pragma GCC unroll 4
                for (const Index j : fronts_[child].in_parent) {
                    row[j] += *leftover++;
                }
            }
        }
        return top;
    }

    void keep_factors(const Front& front, double* factors) {
        const FrontFactors kept{factors, front.pivots, front.boundary.size()};
        for (std::size_t k = 0; k < front.pivots; ++k) {
            const double* row = matrix_.row(k);
            reciprocals_[front.first + k] = row[k];
            std::copy_n(row, kept.pivots, kept.square(k));
            std::copy_n(row + kept.pivots, kept.boundary, kept.upper(k));
            for (std::size_t i = 0; i < kept.boundary; ++i) {
                kept.lower(k)[i] = matrix_.row(kept.pivots + i)[k];
            }
        }
    }

    const Plan::Data& plan_;
    const std::vector<Front>& fronts_;
    const Order& order_;
    std::vector<double> reciprocals_, work_, factors_, stack_, boundary_;
    DenseLu matrix_;
};

} // namespace

std::unique_ptr<Lu> make_frontal_lu(const Plan& plan) {
    return std::make_unique<FrontalLu>(plan.data());
}

} // namespace odewire::linear
