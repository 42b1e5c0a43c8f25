#include "analysis/modes/spectrum.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/eigen/eigenvalues.hpp"
#include "analysis/eigen/krylov.hpp"
#include "analysis/eigen/rounding.hpp"

namespace odewire::analysis {
namespace {

constexpr std::size_t largest_refined_block = 80;
/// Damping below this fraction of the frequency is rounding, in the state if not in the matrix.
constexpr double least_damping = 1e-12;

/// Those of a real matrix come in conjugate pairs. This keeps the upper one of each, once.
std::vector<Complex> estimated_eigenvalues(const Sparse& a, bool symmetric) {
    std::vector<Complex> found = inner_eigenvalues(a);
    const double noise = 1e-12 * a.norm();
    const std::vector<Complex> outer = outer_eigenvalues(a, symmetric);
    std::copy_if(outer.begin(), outer.end(), std::back_inserter(found), [&](Complex value) {
        return value == outer[0] || value.real() > noise || std::abs(value.imag()) > noise;
    });
    std::vector<Complex> values;
    for (Complex value : found) {
        value.imag(std::abs(value.imag()));
        const auto same = [&](Complex old) {
            return std::abs(old - value) <= 1e-6 * std::abs(value);
        };
        if (std::none_of(values.begin(), values.end(), same)) {
            values.push_back(value);
            if (value.imag() != 0) {
                values.push_back(std::conj(value));
            }
        }
    }
    return values;
}

std::vector<Complex> block_eigenvalues(const Sparse& a, bool symmetric, bool estimate) {
    if (a.size() == 1) {
        return {a.values[0]};
    }
    if (a.size() <= largest_refined_block) {
        return refined_eigenvalues(a);
    }
    std::vector<Complex> values = estimate    ? estimated_eigenvalues(a, symmetric)
                                  : symmetric ? symmetric_eigenvalues(a)
                                              : plain_eigenvalues(a);
    const double error = 16 * epsilon * a.norm();
    for (Complex& value : values) {
        value = {std::abs(value.real()) <= error ? 0 : value.real(),
                 std::abs(value.imag()) <= error ? 0 : value.imag()};
    }
    return values;
}

Mode mode_of(Complex value) {
    if (std::abs(value.real()) <= least_damping * std::abs(value.imag())) {
        return {{0, value.imag()},
                value.imag() == 0 ? Mode::Kind::neutral : Mode::Kind::undamped,
                infinity};
    }
    return {value, value.real() < 0 ? Mode::Kind::decaying : Mode::Kind::growing,
            1 / std::abs(value.real())};
}

} // namespace

Spectrum::Spectrum(const Sparse& jacobian, std::size_t laws, std::size_t dense_limit)
    : blocks_(irreducible_blocks(jacobian)) {
    std::vector<std::pair<Mode, Index>> found;
    for (Index b = 0; b < blocks_.size(); ++b) {
        Sparse& a = blocks_[b].matrix;
        const std::optional<Sparse> symmetric = symmetrized(a);
        if (symmetric) {
            a = *symmetric;
        } else {
            balance(a);
        }
        estimated_ = estimated_ || a.size() > dense_limit;
        for (const Complex value :
             block_eigenvalues(a, symmetric.has_value(), a.size() > dense_limit)) {
            found.emplace_back(mode_of(value), b);
        }
    }

    std::stable_sort(found.begin(), found.end(), [](const auto& a, const auto& b) {
        return std::abs(a.first.eigenvalue) < std::abs(b.first.eigenvalue);
    });
    const Mode conserved{0, Mode::Kind::conserved, infinity};
    for (std::size_t k = 0; k < std::min(laws, found.size()); ++k) {
        // An estimate does not list a repeated zero in full.
        if (!estimated_ || found[k].first.kind == Mode::Kind::neutral) {
            found[k].first = conserved;
        }
    }

    std::stable_sort(found.begin(), found.end(), [](const auto& a, const auto& b) {
        const auto rank = [](const Mode& mode) {
            const Complex z = mode.eigenvalue;
            return std::tuple(-std::abs(z.real()), -std::abs(z.imag()), mode.kind, -z.imag());
        };
        return rank(a.first) < rank(b.first);
    });
    for (const auto& [mode, block] : found) {
        modes_.push_back(mode);
        block_of_.push_back(block);
    }
}

std::vector<Weight> Spectrum::participants(const Mode& mode,
                                           std::span<const std::string> names) const {
    const Block& block = blocks_[block_of_[&mode - modes_.data()]];
    const Vector shares = participation(block.matrix, mode.eigenvalue);
    // Shares that differ only by rounding keep the variables' order.
    const double unit = 1e-4 * *std::max_element(shares.begin(), shares.end()) + 1e-300;
    std::vector<Index> order(shares.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) {
        return std::round(shares[a] / unit) > std::round(shares[b] / unit);
    });
    std::vector<Weight> result;
    for (const Index k : order) {
        if (result.size() < 5 && shares[k] > 0.05 * shares[order[0]]) {
            result.push_back({names[block.variables[k]], shares[k]});
        }
    }
    return result;
}

std::span<const Mode> moving_modes(std::span<const Mode> modes) {
    return modes.first(count_of(modes, Mode::Kind::decaying) +
                       count_of(modes, Mode::Kind::growing));
}

std::size_t count_of(std::span<const Mode> modes, Mode::Kind kind) {
    return std::count_if(modes.begin(), modes.end(),
                         [&](const Mode& mode) { return mode.kind == kind; });
}

double stiffness_ratio(std::span<const Mode> modes) {
    const std::span<const Mode> moving = moving_modes(modes);
    return moving.empty()
               ? missing
               : std::abs(moving.front().eigenvalue.real() / moving.back().eigenvalue.real());
}

double euler_step_limit(std::span<const Mode> modes) {
    double limit = infinity;
    for (const Mode& mode : modes) {
        if (mode.kind == Mode::Kind::decaying || mode.kind == Mode::Kind::undamped) {
            const double size = std::abs(mode.eigenvalue);
            limit = std::min(limit, 2 * (std::abs(mode.eigenvalue.real()) / size) / size);
        }
    }
    return limit < infinity ? snapped(limit, 8 * epsilon * limit) : limit;
}

} // namespace odewire::analysis
