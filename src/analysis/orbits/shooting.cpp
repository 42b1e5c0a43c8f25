#include "analysis/orbits/shooting.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/eigen/eigenvalues.hpp"
#include "analysis/eigen/rounding.hpp"

namespace odewire::analysis {
namespace {

/// A multiplier this far below the largest, or below 1, is lost in the error of the runs.
constexpr double least_multiplier = 1e-10;
/// One this near the unit circle is on it.
constexpr double neutral_exponent = 1e-7;
// A leg ends once disturbances have grown, or shrunk, by e to these powers.
constexpr double most_rise = 4;
constexpr double most_fall = 7;
constexpr std::size_t most_legs = 400;

} // namespace

Vector Shooting::start(const Vector& u, std::size_t leg) const {
    Vector point(u.begin() + leg * stride_, u.begin() + (leg + 1) * stride_ - 1);
    point.insert(point.end(), u.begin() + legs(u) * stride_, u.end());
    return point;
}

double Shooting::period(const Vector& u) const {
    double sum = 0;
    for (std::size_t leg = 0; leg < legs(u); ++leg) {
        sum += duration(u, leg);
    }
    return sum;
}

Vector Shooting::velocity(const Vector& state, const Vector& u) const {
    Vector point(flow_.size() + u.size() % stride_, u.back());
    std::copy_n(state.begin(), flow_.size(), point.begin());
    Vector rates = flow_.values(std::move(point));
    rates.resize(flow_.size());
    for (std::size_t i = 0; i < rates.size(); ++i) {
        rates[i] = flow_.algebraic[i] || forced_from_ ? 0 : rates[i];
    }
    return rates;
}

/// Perpendicular in scaled variables.
Vector Shooting::normal_to(Vector velocity) const {
    std::ranges::transform(velocity, scales_, velocity.begin(), std::divides());
    normalize(velocity);
    std::ranges::transform(velocity, scales_, velocity.begin(), std::divides());
    return velocity;
}

Vector Shooting::anchor(const Vector& u, Vector scales) {
    anchor_ = u;
    scales_ = std::move(scales);
    normals_.clear();
    Vector all;
    for (std::size_t leg = 0; leg < legs(u); ++leg) {
        normals_.push_back(normal_to(velocity(start(u, leg), u)));
        all.insert(all.end(), scales_.begin(), scales_.begin() + flow_.size());
        all.push_back(period(u));
    }
    all.insert(all.end(), scales_.begin() + flow_.size(), scales_.end());
    return all;
}

void Shooting::align(Vector& tangent) const {
    for (std::size_t leg = 0; leg < normals_.size(); ++leg) {
        const Vector rates = velocity(start(anchor_, leg), anchor_);
        const double shift = -dot(normals_[leg], start(tangent, leg)) / dot(normals_[leg], rates);
        for (std::size_t i = 0; i < rates.size(); ++i) {
            tangent[leg * stride_ + i] += shift * rates[i];
        }
        tangent[(leg + 1) * stride_ - 1] -= shift;
        tangent[(leg == 0 ? normals_.size() : leg) * stride_ - 1] += shift;
    }
}

// A flow keeps its constraints whatever their values, so alone it would leave them undetermined.
void Shooting::project(FlowMap::Image& end, const Vector& u,
                       const std::vector<Vector>& directions) const {
    const std::size_t n = flow_.size();
    Vector point = end.state;
    point.insert(point.end(), u.begin() + legs(u) * stride_, u.end());
    const Flow::Linearisation here = flow_.linearize(point, end.time);
    const std::vector<Index> places = flow_.places(here, scales_);
    const Flow::Linearisation square = flow_.squared(here, places);
    std::vector<Entry> entries;
    Vector by_input(n);
    for (const Entry& entry : square.entries) {
        if (places[entry.row] == Flow::no_row && entry.column < n) {
            entries.push_back(entry);
        } else if (places[entry.row] == Flow::no_row) {
            by_input[entry.row] = entry.value;
        }
    }
    for (Index i = 0; i < n; ++i) {
        entries.push_back({i, i, places[i] == Flow::no_row ? 0.0 : 1.0});
    }
    Factors factors;
    if (!factors.factor(Sparse::from_entries(n, std::move(entries)))) {
        return;
    }
    Vector misfit(n);
    for (std::size_t k = 0; k < directions.size(); ++k) {
        for (Index i = 0; i < n; ++i) {
            const double input = directions[k].size() > n ? directions[k][n] : 0;
            misfit[i] = places[i] == Flow::no_row ? square.values[i] : 0;
            end.directions[k][i] =
                places[i] == Flow::no_row ? -by_input[i] * input : end.directions[k][i];
        }
        end.directions[k] = factors.solve(end.directions[k]);
    }
    end.state = displaced(end.state, -1, factors.solve(misfit));
}

std::optional<Flow::Linearisation> Shooting::linearize(const Vector& u) {
    const Index n = flow_.size();
    std::vector<Vector> directions(scales_.size(), Vector(scales_.size()));
    for (std::size_t k = 0; k < scales_.size(); ++k) {
        directions[k][k] = k < n && flow_.algebraic[k] ? 0 : scales_[k];
    }
    Flow::Linearisation result{Vector(legs(u) * stride_), {}};
    maps_.assign(legs(u), {});
    crosses_planes_ = true;
    dilation_ = 0;
    for (Index leg = 0; leg < legs(u); ++leg) {
        auto end =
            map_.advance(start(u, leg), forced_from_.value_or(0), duration(u, leg), directions);
        if (!end) {
            return std::nullopt;
        }
        if (flow_.constraints() > 0) {
            project(*end, u, directions);
        }
        dilation_ += end->dilation;
        const Index first = leg * stride_;
        const Index following = (leg + 1) % legs(u);
        const Index next = following * stride_;
        const Vector rates = velocity(end->state, u);
        for (Index i = 0; i < n; ++i) {
            result.values[first + i] = end->state[i] - u[next + i];
            result.entries.push_back({first + i, next + i, -1});
            result.entries.push_back({first + i, first + n, rates[i]});
            for (Index k = 0; k < directions.size(); ++k) {
                result.entries.push_back({first + i, k < n ? first + k : Index(u.size() - 1),
                                          end->directions[k][i] / scales_[k]});
            }
            if (!forced_from_) {
                result.values[first + n] += normals_[leg][i] * (u[first + i] - anchor_[first + i]);
                result.entries.push_back({first + n, first + i, normals_[leg][i]});
            }
        }
        result.entries.push_back({first + n, first + n, forced_from_ ? 1.0 : 0.0});
        const Vector& normal = normals_[following];
        crosses_planes_ =
            crosses_planes_ && dot(normal, rates) > 0.7 * dot(normal_to(rates), rates);
        for (Index k = 0; k < n; ++k) {
            Vector& column = maps_[leg].emplace_back(std::move(end->directions[k]));
            if (!forced_from_) {
                column = displaced(column, -dot(normal, column) / dot(normal, rates), rates);
            }
            std::ranges::transform(column, scales_, column.begin(), std::divides());
        }
    }
    return result;
}

ComplexVector Shooting::exponents() const {
    if (map_.is_planar() && !forced_from_) {
        return {std::abs(dilation_) < neutral_exponent ? 0 : dilation_}; // Liouville's formula.
    }
    const Index n = flow_.size();
    std::vector<Vector> product = maps_[0];
    double log_scale = 0; // The product is kept near 1, since its size may pass any double's.
    for (std::size_t leg = 1; leg < maps_.size(); ++leg) {
        double largest = 1e-300;
        for (const Vector& column : product) {
            largest = std::max(largest, std::sqrt(dot(column, column)));
        }
        log_scale += std::log(largest);
        for (Vector& column : product) {
            Vector image(n);
            for (Index k = 0; k < n; ++k) {
                image = displaced(std::move(image), column[k] / largest, maps_[leg][k]);
            }
            column = std::move(image);
        }
    }
    std::vector<Entry> entries;
    for (Index k = 0; k < n * n; ++k) {
        entries.push_back({k / n, k % n, product[k % n][k / n]});
    }
    const Sparse monodromy = Sparse::from_entries(n, std::move(entries));
    ComplexVector values =
        all_finite(monodromy.values) ? plain_eigenvalues(monodromy) : ComplexVector(n, infinity);
    std::ranges::stable_sort(values, {}, [](Complex z) { return -std::abs(z); });
    const double floor =
        least_multiplier * std::max(std::abs(values[0]), legs(anchor_) > 1 ? 0. : 1.);
    values.resize(flow_.dimension() - (forced_from_ ? 0 : 1));
    for (Complex& value : values) {
        value = std::abs(value) <= floor ? -infinity : std::log(value) + log_scale;
        value.real(std::abs(value.real()) < neutral_exponent ? 0 : value.real());
    }
    return values;
}

/// The start of one step of the solver. The rest is what happens in that step.
struct Shooting::Sample {
    Vector state;
    Vector tangent;
    double speed = 0;
    double step = 0;
    double tangent_step = 0; ///< How the step's length changes along the tangent.
    double rise = 0;         ///< The growth in the logarithm of the worst disturbance.
    double fall = 0;         ///< The shrinking in that of a disturbance of the state.
};

std::vector<Shooting::Sample> Shooting::survey(const Vector& u, const Vector& tangent) {
    const std::size_t n = flow_.size();
    // A disturbance of the state is soon too small to follow. One of the input then stands in for
    // the errors that every step makes.
    std::vector<Vector> directions{{}, irregular_vector(n), Vector(n + 1)};
    std::ranges::transform(directions[1], scales_, directions[1].begin(), std::multiplies());
    directions[2][n] = 1e-2 * scales_[n];
    std::vector<Sample> samples;
    for (std::size_t leg = 0; leg < legs(u); ++leg) {
        directions[0] = start(tangent, leg);
        auto images = map_.survey(start(u, leg), duration(u, leg), directions);
        if (images.size() < 2) {
            return {};
        }
        double last_state = 0;
        double last_worst = 0;
        for (std::size_t k = 0; k < images.size(); ++k) {
            const Vector rates = velocity(images[k].state, u);
            const Vector normal = normal_to(rates);
            const double speed = dot(normal, rates);
            const auto across = [&](const Vector& v) {
                const double along = dot(normal, v) / speed;
                double size = 0;
                for (std::size_t i = 0; i < n; ++i) {
                    const double part = (v[i] - along * rates[i]) / scales_[i];
                    size += flow_.algebraic[i] ? 0 : part * part;
                }
                return std::sqrt(size);
            };
            const double state = std::log(std::fmax(across(images[k].directions[1]), 1e-7));
            const double worst =
                std::max(state, std::log(std::fmax(across(images[k].directions[2]), 1e-3)));
            if (k > 0) {
                samples.back().rise = worst - last_worst;
                samples.back().fall = last_state - state;
            }
            last_state = state;
            last_worst = worst;
            if (k + 1 < images.size()) {
                const double step = images[k + 1].time - images[k].time;
                samples.push_back(
                    {std::move(images[k].state), std::move(images[k].directions[0]), speed, step});
            }
        }
        samples.back().tangent_step = duration(tangent, leg);
    }
    return samples;
}

// Legs end where they shrink disturbances only until that outweighs all the growth. The product of
// their maps then tells the largest multiplier, or else that it is tiny.
std::vector<std::size_t> Shooting::cuts(const std::vector<Sample>& samples) const {
    double owed = 0;
    double rise = 0;
    for (const Sample& sample : samples) {
        rise = std::max(rise + sample.rise, 0.0);
        owed += rise > most_rise ? std::exchange(rise, 0) : 0;
    }
    owed = owed > 2 * most_rise && !map_.is_planar() ? owed : 0;
    std::vector<std::size_t> result{0};
    double fall = rise = 0;
    bool has_risen = false;
    for (std::size_t k = 0; k + 1 < samples.size(); ++k) {
        rise = std::max(rise + samples[k].rise, 0.0);
        fall = std::max(fall + samples[k].fall, 0.0);
        // Where a long rise ends, the orbit moves most along a branch, and a start should see that.
        const bool peaks = has_risen && rise > 1 && samples[k + 1].rise < 0;
        has_risen = rise > most_rise || (has_risen && rise > 0 && !peaks);
        if (rise > most_rise || peaks || (fall > most_fall && owed > 0)) {
            owed -= fall;
            rise = fall = 0;
            result.push_back(k + 1);
        }
    }
    return result;
}

// The first leg starts there: far from any front, where a small error in timing would be a large
// one in space, and from any sharp turn, where the orbit would soon graze its plane.
std::size_t Shooting::steadiest(const std::vector<Sample>& samples, const Vector& u) const {
    constexpr double probes = 40;
    std::vector<std::size_t> chosen;
    std::vector<Vector> rates;
    Vector gaps;
    for (std::size_t k = 0; k < samples.size(); ++k) {
        if (gaps.empty() || gaps.back() > period(u) / probes) {
            chosen.push_back(k);
            gaps.push_back(0);
            Vector& scaled = rates.emplace_back(velocity(samples[k].state, u));
            std::ranges::transform(scaled, scales_, scaled.begin(), std::divides());
        }
        gaps.back() += samples[k].step;
    }
    std::pair best(infinity, chosen[0]);
    for (std::size_t k = 0; k < chosen.size(); ++k) {
        const std::size_t before = (k == 0 ? chosen.size() : k) - 1;
        const Vector early = displaced(rates[k], -1, rates[before]);
        const Vector late = displaced(rates[(k + 1) % chosen.size()], -1, rates[k]);
        const double change =
            std::sqrt(dot(early, early)) / gaps[before] + std::sqrt(dot(late, late)) / gaps[k];
        best = std::min(best, {change / samples[chosen[k]].speed *
                                   (1 + samples[chosen[k]].speed * period(u) / probes),
                               chosen[k]});
    }
    return best.second;
}

bool Shooting::regrid(Vector& u, Vector& tangent) {
    std::vector<Sample> samples = survey(u, tangent);
    if (samples.empty()) {
        return false;
    }
    widths_.clear();
    for (std::size_t i = 0; i < flow_.size(); ++i) {
        const auto value = [&](const Sample& sample) { return sample.state[i]; };
        const auto [least, greatest] = std::ranges::minmax_element(samples, {}, value);
        widths_.push_back(value(*greatest) - value(*least));
    }
    slowest_ = std::ranges::min_element(samples, {}, &Sample::speed)->state;
    if (!map_.is_smooth()) {
        return true;
    }
    std::rotate(samples.begin(), samples.begin() + steadiest(samples, u), samples.end());
    const std::vector<std::size_t> starts = cuts(samples);
    Vector points;
    Vector slopes;
    for (std::size_t k = 0; k < samples.size(); ++k) {
        const Sample& sample = samples[k];
        if (std::ranges::binary_search(starts, k)) {
            std::ranges::copy(sample.state, std::back_inserter(points));
            std::ranges::copy(sample.tangent, std::back_inserter(slopes));
            points.push_back(0);
            slopes.push_back(0);
        }
        points.back() += sample.step;
        slopes.back() += sample.tangent_step;
    }
    points.push_back(u.back());
    slopes.push_back(tangent.back());
    u = std::move(points);
    tangent = std::move(slopes);
    return starts.size() <= most_legs;
}

} // namespace odewire::analysis
