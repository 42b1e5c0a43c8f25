#include "analysis/branches/rest_curve.hpp"

#include <algorithm>
#include <map>

#include "analysis/eigen/eigenvalues.hpp"
#include "analysis/eigen/krylov.hpp"
#include "analysis/eigen/rounding.hpp"
#include "analysis/steady/newton.hpp"

namespace odewire::analysis {
namespace {

// Eigenvalues are needed at hundreds of points, so these are lower than for one.
constexpr std::size_t largest_followed_block = 120;
constexpr std::size_t largest_sharp_block = 12;
constexpr std::size_t fewest_estimated = 8;
constexpr std::size_t most_estimated = 48;
/// A variable's span is how far it has ranged, and at least this much of its size.
constexpr double least_span = 0.05;
/// Its scale is no more than so many times its value, or else than its change over this much of
/// the range. A wider one would hide the bends of a branch that comes down by decades.
constexpr double scale_per_value = 4;
constexpr double scale_per_slope = 0.2;
/// Below this much of its span it may be only the rounding of a zero, and gives no scale.
constexpr double finest_scale = 1e-6;
/// Damping below this fraction of the frequency is the error of the state.
constexpr double faintest_damping = 1e-12;

/// None if a block is too large.
std::optional<ComplexVector> all_eigenvalues(const Pencil& pencil) {
    const std::size_t moving = std::ranges::count(pencil.algebraic, false);
    if (moving > largest_followed_block && moving < pencil.algebraic.size()) {
        return std::nullopt;
    }
    const Sparse matrix = eliminated(pencil).matrix;
    ComplexVector values;
    if (!all_finite(matrix.values)) {
        return ComplexVector{infinity};
    }
    for (Block& block : irreducible_blocks(matrix)) {
        Sparse& a = block.matrix;
        if (a.size() > largest_followed_block) {
            return std::nullopt;
        }
        if (a.size() == 1) {
            values.emplace_back(a.values[0]);
            continue;
        }
        balance(a);
        const bool sharp = a.size() <= largest_sharp_block;
        const double error = sharp ? 0 : 16 * epsilon * a.norm();
        for (const Complex z : sharp ? refined_eigenvalues(a) : plain_eigenvalues(a)) {
            values.emplace_back(std::abs(z.real()) <= error ? 0 : z.real(), z.imag());
        }
    }
    return values;
}

/// By elimination with partial pivoting, since `Factors` does not keep it.
int sign_of_determinant(const Sparse& a) {
    std::vector<std::map<Index, double>> rows(a.size());
    a.for_each([&](Index i, Index j, double value) { rows[i][j] = value; });
    int sign = 1;
    for (Index k = 0; k < rows.size(); ++k) {
        const auto leading = [&](const std::map<Index, double>& row) {
            return !row.empty() && row.begin()->first == k ? row.begin()->second : 0;
        };
        const auto largest =
            std::ranges::max_element(rows.begin() + k, rows.end(), {},
                                     [&](const auto& row) { return std::abs(leading(row)); });
        const double pivot = leading(*largest);
        if (pivot == 0) {
            return 0;
        }
        sign *= (pivot < 0) == (largest == rows.begin() + k) ? -1 : 1;
        largest->swap(rows[k]);
        for (Index i = k + 1; i < rows.size(); ++i) {
            if (const double factor = leading(rows[i]) / pivot; factor != 0) {
                for (const auto& [j, value] : rows[k]) {
                    rows[i][j] -= factor * value;
                }
            }
            rows[i].erase(k);
        }
    }
    return sign;
}

} // namespace

RestCurve::RestCurve(const Flow& flow, const Range& range, Vector sizes)
    : flow_(flow), sizes_(std::move(sizes)), least_(flow.size(), infinity),
      greatest_(flow.size(), -infinity), wanted_(fewest_estimated) {
    scales.assign(flow.size() + 1, range.high - range.low);
    spans_ = scales;
    tolerance = 1e-9;
}

std::optional<Flow::Linearisation> RestCurve::linearize(const Vector& u) {
    last_ = flow_.squared(flow_.linearize(u), places_);
    return all_finite(last_.values) ? std::optional(last_) : std::nullopt;
}

// In a large model the window widens as the growing eigenvalues move out, and so keeps them.
ComplexVector RestCurve::exponents() {
    const Pencil pencil = flow_.pencil(last_, places_);
    std::optional<ComplexVector> values = estimates_ ? std::nullopt : all_eigenvalues(pencil);
    estimates_ = !values;
    while (estimates_) {
        values = nearest_to_zero(pencil, wanted_, factors_);
        const auto is_beyond = [&](Complex z) { return std::abs(z) > 1.5 * reach_; };
        if (values->empty() || wanted_ == most_estimated ||
            std::ranges::any_of(*values, is_beyond)) {
            break;
        }
        wanted_ = std::min(wanted_ + fewest_estimated / 2, most_estimated);
    }
    for (Complex& z : *values) {
        z.real(std::abs(z.real()) <= faintest_damping * std::abs(z.imag()) ? 0 : z.real());
        z.imag(std::abs(z.imag()) <= (estimates_ ? 1e-6 * std::abs(z) : 0) ? 0 : z.imag());
    }
    std::ranges::stable_sort(*values, {}, [](Complex z) { return -z.real(); });
    return *values;
}

// An algebraic equation may turn singular while no eigenvalue stirs.
int RestCurve::determinant_sign(const Vector& u) {
    return std::ranges::count(flow_.algebraic, true) > 0 && linearize(u)
               ? sign_of_determinant(flow_.pencil(last_, places_).matrix)
               : 0;
}

// At a fold the slope is infinite, so it may keep a scale wide but never widens it.
double RestCurve::local_scale(const Station& station, std::size_t i) const {
    const double slope = station.tangent[i] == 0 ? 0 : station.tangent[i] / station.tangent.back();
    const double scale =
        std::max(scale_per_value * std::abs(station.u[i]),
                 std::min(scale_per_slope * std::abs(slope) * scales.back(), scales[i]));
    return scale > finest_scale * spans_[i] ? scale : scales[i];
}

bool RestCurve::adapt(Station& station) {
    const std::size_t n = flow_.size();
    for (std::size_t i = 0; i < n; ++i) {
        least_[i] = std::min(least_[i], station.u[i]);
        greatest_[i] = std::max(greatest_[i], station.u[i]);
        spans_[i] = std::max(greatest_[i] - least_[i],
                             least_span * std::max(std::abs(station.u[i]), sizes_[i]));
        scales[i] =
            station.tangent.empty() ? spans_[i] : std::min(spans_[i], local_scale(station, i));
    }
    if (places_.empty() || flow_.constraints() > 0) {
        places_ = flow_.places(flow_.linearize(station.u), scales);
    }
    reach_ = 0;
    for (const Complex z : station.exponents) {
        reach_ = z.real() > 0 ? std::max(reach_, std::abs(z)) : reach_;
    }
    return true;
}

std::optional<Station> RestCurve::station_at(const Vector& u, Follower& follower) {
    widen(sizes_, {u.begin(), u.end() - 1});
    const Vector known = sizes_;
    Vector rising(u.size());
    rising.back() = 1;
    Station station{u};
    // A variable that has only been zero borrows the others' size, or else that of their change.
    const auto borrow = [&](double size) {
        sizes_ = known;
        std::ranges::replace(sizes_, 0.0, size > 0 ? size : 1);
        adapt(station);
    };
    borrow(std::ranges::max(known));
    std::optional<Station> result = follower.correct(u, rising, true);
    if (result && std::ranges::max(known) == 0) {
        Vector change;
        widen(change, {result->tangent.begin(), result->tangent.end() - 1});
        borrow(std::ranges::max(change) * scales.back() / result->tangent.back());
    }
    const bool singular = result && std::ranges::count(result->exponents, Complex()) > 0;
    return singular ? std::nullopt : result;
}

} // namespace odewire::analysis
