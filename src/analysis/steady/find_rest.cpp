#include "analysis/steady/find_rest.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/common/formula.hpp"
#include "analysis/steady/newton.hpp"
#include "analysis/steady/threshold.hpp"

namespace odewire::analysis {
namespace {

/// A run this near a stable equilibrium, relative to each variable's size, is taken to end there.
constexpr double nearness = 1e-3;

bool is_near(const Vector& a, const Vector& b, const Vector& sizes, double fraction = nearness) {
    for (std::size_t i = 0; i < a.size(); ++i) {
        if (std::abs(a[i] - b[i]) > fraction * sizes[i] && sizes[i] > 0) {
            return false;
        }
    }
    return true;
}

/// Whether a state of amounts, none negative, has come to hold a negative one, or else a new zero.
bool loses_amounts(const Vector& from, const Vector& to, bool zero_counts) {
    bool lost = false;
    for (std::size_t i = 0; i < from.size(); ++i) {
        if (from[i] < 0) {
            return false;
        }
        lost = lost || to[i] < 0 || (zero_counts && to[i] == 0 && from[i] > 0);
    }
    return lost;
}

/// What an equilibrium's eigenvalues say.
struct Outlook {
    bool unstable = false;
    bool undecided = false; ///< One is zero, or there are none.
};

class Search {
public:
    Search(const VectorField& field, const std::vector<Law>& laws, const Point& start,
           const Options& options)
        : field_(field), laws_(laws), start_(start), options_(options), newton_(field, laws, start),
          last_(start.state) {
        widen(sizes_, start.state);
    }

    std::optional<Vector> by_newton() { return newton_.solve(start_.state); }

    /// Where a run settles.
    std::optional<Vector> by_integration() {
        std::optional<Vector> rest;
        int still = 0;
        field_.settle(start_, options_, [&](const Vector& state) {
            widen(sizes_, state);
            still = is_near(state, last_, sizes_, stillness) ? still + 1 : 0;
            last_ = state;
            rest = resting_place(state);
            if (!rest && still >= still_checkpoints) {
                rest = held_still(field_, at(state), sizes_);
            }
            return !rest;
        });
        return rest;
    }

    /// An equilibrium with no amount lost that the run went by, such as the centre of a cycle.
    std::optional<Vector> circled() const {
        return passed_ && !loses_amounts(start_.state, *passed_, true) ? passed_ : std::nullopt;
    }

    /// The same, if need be by damping the run.
    std::optional<Vector> by_relaxation() {
        if (!circled()) {
            const std::optional<Vector> rest = newton_.solve(relaxed(field_, start_));
            passed_ = rest ? rest : passed_;
        }
        return circled();
    }

    /// Any that the run went by, or one found from other guesses.
    std::optional<Vector> from_elsewhere() {
        const int attempts = start_.state.size() <= largest_quick_block ? 12 : 1;
        for (int attempt = 0; attempt < attempts && !passed_; ++attempt) {
            Vector guess = start_.state;
            for (std::size_t i = 0; i < guess.size(); ++i) {
                const double spread =
                    std::pow(10.0, attempt / 4) * std::sin(1.0 + 2.4 * attempt + 1.7 * i);
                guess[i] += spread * (guess[i] == 0 ? 1 : std::abs(guess[i]));
            }
            passed_ = newton_.solve(guess);
        }
        return passed_;
    }

    SolveError failure() const {
        const Vector rates = field_.rates(at(last_));
        const auto slower = [](double a, double b) { return std::abs(a) < std::abs(b); };
        const std::size_t i = std::max_element(rates.begin(), rates.end(), slower) - rates.begin();
        return {
            fmt::format("no equilibrium found: Newton's method does not converge, and a run does "
                        "not settle ({0} reaches {1}, with {0}' = {2}). If there is one, set "
                        "the initial values nearer to it",
                        field_.names()[i], decimal(last_[i]), decimal(rates[i])),
            start_.time};
    }

    Outlook outlook(const Vector& state) const {
        const std::optional<Spectrum> found =
            spectrum_at(field_, laws_, at(state), sizes_, largest_quick_block);
        return {found && count_of(found->modes(), Mode::Kind::growing) > 0,
                !found || count_of(found->modes(), Mode::Kind::neutral) > 0};
    }

    const Vector& sizes() const { return sizes_; }

private:
    Point at(const Vector& state) const { return {start_.time, state, start_.inputs}; }

    std::optional<Vector> resting_place(const Vector& state) {
        std::optional<Vector> rest = newton_.at_rest(state, sizes_);
        const bool is_here = rest.has_value();
        if (!is_here && (state.size() <= largest_quick_block || tried_.empty() ||
                         !is_near(state, tried_, sizes_))) {
            tried_ = state;
            rest = newton_.solve(state);
        }
        if (!rest) {
            return std::nullopt;
        }
        passed_ = circled() ? passed_ : rest;
        if (!is_near(*rest, state, sizes_)) {
            return std::nullopt;
        }
        const auto [unstable, undecided] = outlook(*rest);
        return !unstable && (is_here || !undecided) ? rest : std::nullopt;
    }

    const VectorField& field_;
    const std::vector<Law>& laws_;
    Point start_;
    const Options& options_;
    Newton newton_;
    Vector last_;
    Vector sizes_; // How large each variable has been.
    Vector tried_; // A large model is spared Newton's method until it has moved on from here.
    std::optional<Vector> passed_;
};

} // namespace

std::optional<Spectrum> spectrum_at(const VectorField& field, const std::vector<Law>& laws,
                                    const Point& point, const Vector& sizes,
                                    std::size_t dense_limit) {
    return is_smooth_at(field, point, sizes)
               ? std::optional(
                     Spectrum(free_jacobian(field, point).matrix, laws.size(), dense_limit))
               : std::nullopt;
}

FoundRest find_rest(const VectorField& field, const std::vector<Law>& laws, const Point& start,
                    const Options& options) {
    Search search(field, laws, start, options);
    FoundRest result;
    std::optional<Vector> found = search.by_newton();
    const auto [unstable, undecided] = found ? search.outlook(*found) : Outlook{};
    // Newton's method may land anywhere on a line of equilibria, at negative amounts, or at an
    // extinction that cannot last. The state that a run reaches is the better answer then.
    const bool doubtful = !found || undecided || loses_amounts(start.state, *found, unstable);
    std::optional<Vector> reached;
    if ((doubtful || unstable) && found != start.state) {
        reached = search.by_integration();
        if (doubtful && !reached) {
            reached = search.by_relaxation();
        }
        if (doubtful && reached) {
            Vector sizes;
            widen(sizes, *reached);
            result.integrated = !found || !is_near(*reached, *found, sizes);
            found = reached;
        } else if (reached) {
            result.settles_at = *reached;
        }
    }
    if (!found) {
        found = search.from_elsewhere();
    }
    if (!found) {
        throw search.failure();
    }
    result.state = *found;
    result.sizes = search.sizes();
    result.has_negative_amounts = !reached && loses_amounts(start.state, *found, false);
    return result;
}

} // namespace odewire::analysis
