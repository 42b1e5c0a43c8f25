// Sparse rows and then a dense block, or the same rows as machine code once that pays.
#include <algorithm>
#include <utility>

#include "linear/dense.hpp"
#include "linear/elimination.hpp"
#include "linear/lanes.hpp"
#include "linear/lu.hpp"
#include "linear/panels.hpp"
#include "linear/safety.hpp"
#include "platform/processor.hpp"

namespace odewire::linear {
namespace {

/// Compiling an operation takes as long as this many runs of it through index arrays.
constexpr double compile_cost = 500;
/// The same for the part of a compilation that does not depend on its size.
constexpr double fixed_compile_cost = 50'000;
constexpr double cost_of_a_row = 5;

std::size_t solves_that_pay_for_kernels(const Plan::Data& plan) {
    const double rows = cost_of_a_row * static_cast<double>(plan.diagonal.size() + 1);
    const double compiling =
        fixed_compile_cost + compile_cost * (plan.factor_cost + plan.solve_cost + 2 * rows);
    return static_cast<std::size_t>(compiling / (plan.solve_cost + plan.factor_cost / 8 + rows));
}

class RowLu final : public Lu {
public:
    explicit RowLu(const Plan& plan)
        : plan_(plan), fill_(plan.data().fill()), factors_(factor_count(fill_)),
          work_(fill_.size()), panels_(plan.data()), dense_(fill_.dense_size()),
          patience_(solves_that_pay_for_kernels(plan.data())) {}

    bool factor(std::span<const double> jacobian, double shift) override {
        if (kernels_ == nullptr && plan_.recordable()) {
            consider_kernels();
        }
        if (kernels_ != nullptr) {
            double trouble = 0;
            auto* entries = const_cast<double*>(jacobian.data());
            kernels_->factor({&shift, nullptr, entries, factors_.data(), &trouble}, scratch_);
            return trouble == 0;
        }
        const std::size_t first = fill_.sparse_size;
        platform::run_vectorised<4>([&](auto) __attribute__((always_inline)) {
            elimination().factor_sparse_rows(jacobian.data(), shift);
        });
        panels_.reduce(jacobian, shift, factors_.data(), dense_);
        dense_.eliminate(dense_.size());
        for (std::size_t i = 0; i < dense_.size(); ++i) {
            factors_[first + i] = dense_.row(i)[i];
        }
        return factors_are_safe(plan_.data(), factors_.data(), jacobian, shift);
    }

    void solve(const double* right_side, double* x) override {
        if (kernels_ != nullptr) {
            auto* state = const_cast<double*>(right_side);
            kernels_->solve({nullptr, state, nullptr, factors_.data(), x}, scratch_);
            return;
        }
        ++uncounted_solves_;
        platform::run_vectorised<4>([&](auto) __attribute__((always_inline)) {
            auto rows = elimination();
            rows.forward(right_side);
            if (dense_.size() > 0) {
                dense_.solve(&work_[fill_.sparse_size]);
            }
            rows.backward(x);
        });
    }

    bool solve_many(const double* right_sides, double* x, std::size_t width) override {
        ++uncounted_solves_;
        work_.resize(std::max(work_.size(), fill_.size() * width));
        double* work = work_.data();
        const double* reciprocals = factors_.data();
        const double* lower = reciprocals + fill_.size();
        const double* upper = lower + fill_.lower.entries();
        const Index* order = fill_.order.data();
        for_each_block(
            width, [&](std::size_t lane, auto count) __attribute__((always_inline)) {
                constexpr std::size_t lanes = decltype(count)::value;
                for (std::size_t i = 0; i < fill_.size(); ++i) {
                    Lanes<lanes> sum(right_sides + order[i] * width + lane);
                    sum.add_row(fill_.lower, lower, i, work, lanes);
                    sum.store(work + i * lanes);
                }
                if (dense_.size() > 0) {
                    solve_dense_block(lanes);
                }
                for (std::size_t i = fill_.size(); i-- > 0;) {
                    Lanes<lanes> sum;
                    sum.add(i < fill_.sparse_size ? reciprocals[i] : 1, work + i * lanes);
                    if (i < fill_.sparse_size) {
                        sum.add_row(fill_.upper, upper, i, work, lanes);
                    }
                    sum.store(work + i * lanes);
                    sum.store(x + order[i] * width + lane);
                }
            });
        return true;
    }

private:
    [[gnu::noinline]] void solve_dense_block(std::size_t lanes) {
        std::vector<double> one(dense_.size() + dense_block);
        double* block = &work_[fill_.sparse_size * lanes];
        for (std::size_t d = 0; d < lanes; ++d) {
            for (std::size_t i = 0; i < dense_.size(); ++i) {
                one[i] = block[i * lanes + d];
            }
            dense_.solve(one.data());
            for (std::size_t i = 0; i < dense_.size(); ++i) {
                block[i * lanes + d] = one[i];
            }
        }
    }

    Elimination<NumberMath, double> elimination() {
        return {NumberMath{}, plan_.data(), factors_.data(), work_.data()};
    }

    void consider_kernels() {
        const Plan::Data& shared = plan_.data();
        if ((shared.solves_without_kernels += std::exchange(uncounted_solves_, 0)) < patience_) {
            return;
        }
        std::call_once(shared.compiled, [&] { shared.kernels = compile(plan_); });
        if (shared.kernels.solve.backend() != "interpreter") { // That would be slower still.
            kernels_ = &shared.kernels;
        }
    }

    const Plan& plan_;
    const Fill& fill_;
    std::vector<double> factors_, work_;
    Panels panels_;
    DenseLu dense_;
    std::size_t patience_;
    std::size_t uncounted_solves_ = 0;
    const LuKernels* kernels_ = nullptr;
    codegen::Scratch scratch_;
};

} // namespace

std::unique_ptr<Lu> make_row_lu(const Plan& plan) {
    return std::make_unique<RowLu>(plan);
}

} // namespace odewire::linear
