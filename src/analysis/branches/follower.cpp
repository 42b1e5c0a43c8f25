#include "analysis/branches/follower.hpp"

#include <algorithm>

#include "analysis/eigen/rounding.hpp"

namespace odewire::analysis {
namespace {

// Lengths are the largest change of any unknown, in its scale. The input's scale is its range.
constexpr double first_step = 0.005;
constexpr double longest_step = 0.25;
constexpr double longest_input_step = 0.02;
/// The change of the unit tangent that a step aims for, and the most that it may have.
constexpr double aimed_bend = 0.15;
constexpr double sharpest_bend = 0.45;
constexpr int most_corrections = 8;
/// A change is bracketed to this share of a step, over which a cubic is as good as the curve.
/// Newton's method then need not go near a branch point, where its matrix is singular.
constexpr double narrow_bracket = 1.0 / 40;
/// Off centre, so that no round number falls on a cut.
constexpr double split_fraction = 0.4871;

double growth_of(const Station& station, std::size_t k) {
    return k < station.exponents.size() ? station.exponents[k].real() : -infinity;
}

/// Among some exponents, which must be in order. The search ends where real parts alone are too
/// far.
std::size_t nearest_to(Complex z, const ComplexVector& exponents) {
    const std::size_t middle =
        std::ranges::partition_point(exponents, [&](Complex w) { return w.real() > z.real(); }) -
        exponents.begin();
    std::size_t best = exponents.size();
    double least = infinity;
    const auto tries = [&](std::size_t k) {
        if (const double distance = std::abs(exponents[k] - z); distance < least) {
            least = distance;
            best = k;
        }
        return std::abs(exponents[k].real() - z.real()) < least;
    };
    for (std::size_t k = middle; k < exponents.size() && tries(k); ++k) {
    }
    for (std::size_t k = middle; k > 0 && tries(k - 1); --k) {
    }
    return best;
}

/// The real part of each exponent at two stations. Two that are each other's nearest are the same
/// one, and the rest are paired by rank.
std::vector<std::pair<double, double>> matched_growths(const ComplexVector& before,
                                                       const ComplexVector& now) {
    std::vector<std::pair<double, double>> pairs;
    std::vector<bool> is_taken(before.size());
    Vector others;
    for (std::size_t k = 0; k < now.size(); ++k) {
        const std::size_t match = nearest_to(now[k], before);
        if (match < before.size() && nearest_to(before[match], now) == k) {
            is_taken[match] = true;
            pairs.emplace_back(before[match].real(), now[k].real());
        } else {
            others.push_back(now[k].real());
        }
    }
    for (std::size_t k = 0, next = 0; k < before.size() && next < others.size(); ++k) {
        if (!is_taken[k]) {
            pairs.emplace_back(before[k].real(), others[next++]);
        }
    }
    return pairs;
}

/// Where on [0, 1] a function starts or ceases to be above zero: by the Illinois method, or by
/// halving while an end has no size to go by.
template <class Function> double sign_change(double at_low, double at_high, Function f) {
    double kept = 0;
    double newest = 1;
    for (int step = 0; step < 40 && std::abs(newest - kept) > 1e-9; ++step) {
        const bool halves = !std::isnormal(at_low) || !std::isnormal(at_high);
        const double next = std::lerp(kept, newest, halves ? 0.5 : at_low / (at_low - at_high));
        const double value = f(next);
        if (!halves && (value == 0 || std::abs(next - newest) < 1e-8)) {
            return next;
        }
        if ((value > 0) != (at_high > 0)) {
            kept = newest;
            at_low = at_high;
        } else {
            at_low /= 2;
        }
        newest = next;
        at_high = value;
    }
    return newest;
}

} // namespace

std::size_t Station::unstable_modes() const {
    return std::ranges::count_if(exponents, [](Complex z) { return z.real() > 0; });
}

double Follower::length(const Vector& v) const {
    double largest = 0;
    for (std::size_t i = 0; i < v.size(); ++i) {
        largest =
            std::isnan(v[i]) ? infinity : std::max(largest, std::abs(v[i]) / curve_.scales[i]);
    }
    return largest;
}

double Follower::inner(const Vector& a, const Vector& b) const {
    double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        sum += a[i] / curve_.scales[i] * (b[i] / curve_.scales[i]);
    }
    return sum;
}

double Follower::cosine(const Vector& a, const Vector& b) const {
    return inner(a, b) / std::sqrt(inner(a, a)) / std::sqrt(inner(b, b));
}

// The last row fixes one unknown that changes fast along the curve. A row for the arclength
// would be dense, and would fill the factors whenever it became a pivot.
bool Follower::factor(Flow::Linearisation& here, const Vector& tangent, bool holds_input) {
    const std::size_t size = tangent.size();
    const auto share = [&](std::size_t i) { return std::abs(tangent[i]) / curve_.scales[i]; };
    if (holds_input || share(size - 1) > 0.5 * length(tangent)) {
        pinned_ = size - 1;
    } else if (pinned_ >= size || share(pinned_) < 0.5 * length(tangent)) {
        pinned_ = 0;
        for (std::size_t i = 0; i < size; ++i) {
            pinned_ = share(i) > share(pinned_) ? i : pinned_;
        }
    }
    for (Entry& entry : here.entries) {
        entry.value *= curve_.scales[entry.column];
    }
    here.entries.push_back({static_cast<Index>(size - 1), static_cast<Index>(pinned_), 1});
    return all_finite(here.values) &&
           factors_.factor(Sparse::from_entries(size, std::move(here.entries)));
}

Vector Follower::solved(Vector right_side, double pinned) {
    right_side.resize(curve_.scales.size());
    right_side.back() = pinned;
    Vector x = factors_.solve(right_side);
    std::ranges::transform(x, curve_.scales, x.begin(), std::multiplies());
    return x;
}

std::optional<Station> Follower::correct(Vector guess, const Vector& tangent, bool holds_input) {
    Vector u = std::move(guess);
    double last = 2;
    for (int iteration = 0; iteration < most_corrections; ++iteration) {
        std::optional<Flow::Linearisation> here = curve_.linearize(u);
        if (!here || !factor(*here, tangent, holds_input)) {
            return std::nullopt;
        }
        const Vector along = solved({}, 1);
        const double agreement = inner(tangent, along);
        Vector step = solved(here->values, 0);
        if (holds_input) {
            step.back() = 0;
        } else {
            step = displaced(step, -inner(tangent, step) / agreement, along);
        }
        u = displaced(std::move(u), -1, step);
        const double size = length(step);
        const bool is_noise = iteration > 2 && size < 100 * curve_.tolerance && size > last / 4;
        if ((size < curve_.tolerance || is_noise) && length(along) < infinity) {
            if (!curve_.is_suited()) {
                break;
            }
            return Station{u, unit(displaced(Vector(u.size()), agreement < 0 ? -1 : 1, along)),
                           curve_.exponents()};
        }
        // The first step along an orbit mostly shifts its timing, which the second makes good.
        if (!(size < (iteration == 1 ? 2 : 0.7) * last)) {
            break;
        }
        last = size;
    }
    return std::nullopt;
}

// The matrix is singular there, so any solve gives its null vector. A hair away it has factors.
std::optional<Vector> Follower::across(const Station& station) {
    auto here = curve_.linearize(displaced(station.u, curve_.tolerance, station.tangent));
    if (!here) {
        return std::nullopt;
    }
    Vector sizes(station.u.size());
    for (const auto& [i, j, value] : here->entries) {
        sizes[i] += std::abs(value) * curve_.scales[j];
    }
    if (!factor(*here, station.tangent, false)) {
        return std::nullopt;
    }
    std::ranges::transform(irregular_vector(sizes.size()), sizes, sizes.begin(), std::multiplies());
    const Vector v = solved(sizes, 0);
    const Vector& t = station.tangent;
    const Vector direction = unit(displaced(v, -inner(t, v) / inner(t, t), t));
    return all_finite(direction) ? std::optional(direction) : std::nullopt;
}

void Follower::start(Station station, bool from_branch_point) {
    here_ = std::move(station);
    from_branch_point_ = from_branch_point;
    step_ = first_step;
}

/// A step of the present length, or else onto the end of the range.
std::optional<Station> Follower::attempt(bool& lands) {
    Vector guess = displaced(last_.u, step_, last_.tangent);
    const auto is_outside = [&](double at) { return at < range_.low || at > range_.high; };
    std::optional<Station> there;
    if (!is_outside(guess.back())) {
        there = correct(guess, last_.tangent);
    }
    const Vector& reached = there ? there->u : guess;
    lands = is_outside(reached.back());
    if (lands) {
        const double end = std::clamp(reached.back(), range_.low, range_.high);
        const double along = (end - last_.at()) / (reached.back() - last_.at());
        guess = displaced(last_.u, along, displaced(reached, -1, last_.u));
        guess.back() = end;
        step_ *= along;
        there = correct(guess, last_.tangent, true);
    }
    const bool strays = there && length(displaced(there->u, -1, guess)) >
                                     (from_branch_point_ ? first_step / 2 : sharpest_bend * step_) +
                                         100 * curve_.tolerance;
    return strays ? std::nullopt : there;
}

/// At a kink of the rates the curve goes on along the tangent of the far side, one way or the
/// other.
std::optional<Station> Follower::round_corner() {
    const double reach = 1e4 * curve_.tolerance;
    auto beyond = curve_.linearize(displaced(last_.u, reach / 10, last_.tangent));
    if (!beyond || !factor(*beyond, last_.tangent, false)) {
        return std::nullopt;
    }
    const Vector far = unit(solved({}, 1));
    for (const double sign : {1, -1}) {
        const Vector direction = displaced(Vector(far.size()), sign, far);
        const Vector guess = displaced(last_.u, reach, direction);
        auto there = correct(guess, direction);
        if (there && cosine(there->tangent, direction) > 0.999 &&
            std::abs(cosine(there->tangent, last_.tangent)) < 0.999 &&
            length(displaced(there->u, -1, guess)) < reach) {
            step_ = first_step;
            return there;
        }
    }
    return std::nullopt;
}

// An exponent that heads for zero is met, so that no step passes a pair of changes.
void Follower::choose_step(double bend) {
    const double taken = step_;
    step_ *= std::clamp(aimed_bend / bend, 0.5, 2.0);
    for (const auto& [before, now] : matched_growths(last_.exponents, here_.exponents)) {
        if (const double left = now / before; left > 0 && left < 1) {
            step_ = std::min(step_, std::max(1.3 * taken * left / (1 - left), first_step / 5));
        }
    }
}

Follower::Outcome Follower::advance() {
    changes_.clear();
    last_ = here_;
    // In other unknowns, the way across a curve would no longer be at right angles to it.
    if (!from_branch_point_ && !curve_.adapt(last_)) {
        return Outcome::stalled;
    }
    last_.tangent = unit(last_.tangent);
    step_ = std::min({step_, longest_step,
                      longest_input_step * curve_.scales.back() / std::abs(last_.tangent.back())});
    bool lands = false;
    for (; step_ > 10 * curve_.tolerance; step_ /= 3) {
        std::optional<Station> there = attempt(lands);
        // At the tip of a pitchfork an exponent touches zero, and right there its sign is noise.
        if (there && !lands && !from_branch_point_ &&
            std::ranges::any_of(matched_growths(last_.exponents, there->exponents), [](auto pair) {
                return std::abs(pair.second) < 0.01 * std::abs(pair.first) &&
                       std::isfinite(pair.first);
            })) {
            step_ *= 1.3;
            there = attempt(lands);
        }
        const double bend = there ? length(displaced(there->tangent, -1, last_.tangent)) : infinity;
        changes_.clear();
        if (there && (from_branch_point_ || (bend < sharpest_bend && scan(last_, *there, 0, 1)))) {
            here_ = *there;
            if (!std::exchange(from_branch_point_, false)) {
                join_changes();
                choose_step(bend);
            }
            return lands ? Outcome::left_range : Outcome::moved;
        }
    }
    changes_.clear();
    here_ = last_;
    if (std::min(last_.at() - range_.low, range_.high - last_.at()) <
        1e3 * curve_.tolerance * curve_.scales.back()) {
        return Outcome::left_range;
    }
    const std::optional<Station> there = from_branch_point_ ? std::nullopt : round_corner();
    if (there && heading(last_) * heading(*there) < 0) {
        changes_.push_back({last_, 0.0, true});
    }
    here_ = there.value_or(last_);
    return there ? Outcome::moved : Outcome::stalled;
}

/// On Hermite's cubic, and so without exponents.
Station Follower::between(const Station& a, const Station& b, double along) const {
    const Vector chord = displaced(b.u, -1, a.u);
    const double first = inner(chord, chord) / inner(chord, a.tangent);
    const double second = inner(chord, chord) / inner(chord, b.tangent);
    const double rest = 1 - along;
    Station result{a.u, chord};
    for (std::size_t i = 0; i < chord.size(); ++i) {
        const double early = first * a.tangent[i] - chord[i];
        const double late = second * b.tangent[i] - chord[i];
        result.u[i] += along * (chord[i] + rest * (rest * early - along * late));
        result.tangent[i] += rest * (1 - 3 * along) * early - along * (2 - 3 * along) * late;
    }
    result.tangent = unit(result.tangent);
    return result;
}

bool Follower::passed(const Vector& u) const {
    const Vector chord = displaced(here_.u, -1, last_.u);
    const double along = inner(displaced(u, -1, last_.u), chord) / inner(chord, chord);
    return along > 1e-6 && along < 1 + 1e-6 &&
           length(displaced(between(last_, here_, along).u, -1, u)) < 2e-3 * length(chord);
}

/// Whether the input rises or falls, or 0 if its change is lost in the errors.
int Follower::heading(const Station& station) const {
    const double slope = station.tangent.back() / curve_.scales.back();
    return std::abs(slope) < curve_.tolerance / 10 ? 0 : (slope > 0 ? 1 : -1);
}

bool Follower::scan(const Station& a, const Station& b, double from, double to) {
    if (a.unstable_modes() == b.unstable_modes() && heading(a) * heading(b) >= 0) {
        return true;
    }
    // What may be such a tip is not approached, once the cubic is as good as the curve.
    if (a.unstable_modes() == b.unstable_modes() && length(displaced(b.u, -1, a.u)) < first_step &&
        length(displaced(b.tangent, -1, a.tangent)) < aimed_bend / 3) {
        return resolve(a, b, from);
    }
    // Nor does a cut fall on it.
    const double turn = a.tangent.back() / (a.tangent.back() - b.tangent.back());
    const double split =
        std::abs(turn - split_fraction) < 0.1 ? 0.6 * split_fraction : split_fraction;
    std::optional<Station> middle;
    if (to - from > narrow_bracket) {
        const Station guess = between(a, b, split);
        middle = correct(guess.u, guess.tangent);
    }
    if (!middle || length(displaced(middle->tangent, -1, a.tangent)) > sharpest_bend) {
        // Newton's method may fail right beside a branch point, but not in most of a step.
        return to - from < 0.3 && resolve(a, b, from);
    }
    const double cut = std::lerp(from, to, split);
    return scan(a, *middle, from, cut) && scan(*middle, b, cut, to);
}

/// None if the exponent jumps across zero, as at a kink or by way of infinity.
std::optional<Change> Follower::crossing(const Station& a, const Station& b, std::size_t k) {
    Station station;
    sign_change(growth_of(a, k), growth_of(b, k), [&](double along) {
        station = between(a, b, along);
        station.exponents = curve_.linearize(station.u) ? curve_.exponents() : ComplexVector();
        return growth_of(station, k);
    });
    const auto is_upright = [&](const Station& end) {
        return std::abs(end.tangent.back()) < 100 * curve_.tolerance * curve_.scales.back();
    };
    const double reach = std::max(growth_of(a, k), growth_of(b, k));
    if (!(std::abs(growth_of(station, k)) <= 0.01 * reach)) {
        return std::nullopt;
    }
    // Where the matrix is singular, an estimate's imaginary part is noise.
    const auto is_real = [&](const Station& end) {
        return k >= end.exponents.size() || end.exponents[k].imag() == 0;
    };
    const Complex exponent = station.exponents[k];
    return Change{station, is_real(a) && is_real(b) ? exponent.real() : exponent,
                  is_upright(a) || is_upright(b)};
}

/// Whether points of the cubic between two stations solve the equations. A residual is measured by
/// the slopes at those two, since at a branch point its own may all be zero.
bool Follower::is_on_curve(const Station& a, const Station& b, const std::vector<Vector>& points) {
    const double distance = 1e-3 * length(displaced(b.u, -1, a.u)) + 100 * curve_.tolerance;
    Vector allowed(a.u.size());
    for (const Station* end : {&a, &b}) {
        const std::optional<Flow::Linearisation> there = curve_.linearize(end->u);
        if (!there) {
            return false;
        }
        for (const auto& [i, j, value] : there->entries) {
            allowed[i] += distance * std::abs(value) * curve_.scales[j];
        }
    }
    return std::ranges::all_of(points, [&](const Vector& u) {
        const std::optional<Flow::Linearisation> there = curve_.linearize(u);
        return there &&
               std::equal(there->values.begin(), there->values.end(), allowed.begin(),
                          [](double value, double most) { return std::abs(value) <= most; });
    });
}

/// Adds the changes in a narrow bracket. False if its ends prove to lie on different curves.
bool Follower::resolve(const Station& a, const Station& b, double place) {
    const std::size_t known = changes_.size();
    const std::size_t before = a.unstable_modes();
    const std::size_t after = b.unstable_modes();
    for (std::size_t k = std::min(before, after); k < std::max(before, after); ++k) {
        if (std::optional<Change> change = crossing(a, b, k)) {
            change->place = place;
            changes_.push_back(std::move(*change));
        }
    }
    if (heading(a) * heading(b) < 0) {
        const double along = sign_change(a.tangent.back(), b.tangent.back(), [&](double fraction) {
            return between(a, b, fraction).tangent.back();
        });
        Change turn{between(a, b, along), std::nullopt, true, place};
        turn.station.exponents = a.exponents;
        // At a fold the determinant turns with the input, so that the bordered one keeps its sign.
        if (changes_.size() == known &&
            ((before + after) % 2 == 1 ||
             curve_.determinant_sign(a.u) * curve_.determinant_sign(b.u) < 0)) {
            turn.exponent = 0.0;
        }
        changes_.push_back(std::move(turn));
    }
    std::vector<Vector> points{between(a, b, split_fraction).u};
    for (std::size_t k = known; k < changes_.size(); ++k) {
        points.push_back(changes_[k].station.u);
    }
    return is_on_curve(a, b, points);
}

// A fold is a turn and a crossing, a complex pair is two crossings, and symmetry repeats them.
void Follower::join_changes() {
    std::vector<Change> joined;
    for (Change& change : changes_) {
        const auto same = std::ranges::find_if(joined, [&](const Change& other) {
            const Complex first = other.exponent.value_or(0);
            const Complex second = change.exponent.value_or(0);
            const double gap = length(displaced(change.station.u, -1, other.station.u));
            return std::abs(std::abs(first.imag()) - std::abs(second.imag())) <=
                       1e-4 * std::abs(first.imag()) &&
                   (other.exponent && change.exponent
                        ? gap < 1e-3 * narrow_bracket * step_
                        : change.place - other.place < 2 * narrow_bracket);
        });
        if (same == joined.end()) {
            joined.push_back(std::move(change));
            continue;
        }
        if (!change.exponent) {
            same->station.u = change.station.u; // The turn is the sharper of the two.
        }
        same->turns = same->turns || change.turns;
        same->exponent = same->exponent ? same->exponent : change.exponent;
    }
    changes_ = std::move(joined);
}

bool Escape::is_seen(double size, double at) {
    if (size > 1.25 * size_) {
        const double change = std::abs(at - at_);
        times_ = change < 1e-4 && change <= std::max(change_, 1e-9) ? times_ + 1 : 0;
        size_ = size;
        at_ = at;
        change_ = change;
    }
    return times_ >= 3;
}

} // namespace odewire::analysis
