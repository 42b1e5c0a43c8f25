// The part of `Delays` for a step that is longer than a delay, and so reads its own course.
#include "linear/finite.hpp"
#include "solve/delays/delays.hpp"

namespace odewire::solve {
namespace {

/// The course has settled once what is read from it moves by less than this share of the tolerance.
constexpr double settled_share = 0.2;
/// An iteration that gains less than this is better begun again with a shorter step.
constexpr double slowest_contraction = 0.7;
constexpr int most_passes = 12;
constexpr std::array sampled_fractions{0.3, 0.65, 1.0};

} // namespace

bool Delays::overlaps() const {
    for (std::size_t lag = 0; lag < courses_.size(); ++lag) {
        if (windows_[lag].overlaps && courses_[lag].delay != 0) {
            return true;
        }
    }
    return false;
}

/// The largest change, in tolerances, in what the rates would read on taking `polynomial_` for the
/// guess. It takes it.
double Delays::change_of_guess() {
    const std::size_t count = lags_.readings.size();
    samples_.resize(2 * count * sampled_fractions.size());
    const auto for_each_sample = [&](auto visit) {
        double* kept = samples_.data();
        for (const double s : sampled_fractions) {
            for (const Reading& reading : lags_.readings) {
                visit(reading, w_.time() + s * w_.step(), kept[0], kept[1]);
                kept += 2;
            }
        }
    };
    const auto read = [&](const Reading& reading, double t, double then) {
        return graph::read_past(then, w_.inputs[reading.slot]) -
               graph::read_past(t, w_.inputs[reading.slot + 1]);
    };
    for_each_sample([&](const Reading& reading, double t, double& then, double& before) {
        if (&reading == lags_.readings.data()) {
            polynomial_.evaluate((t - w_.time()) / w_.step(), y_.data());
            read_times(t, y_.data());
        }
        then = times_[reading.lag] > t ? t : times_[reading.lag];
        before = read(reading, t, then);
    });
    guess(polynomial_);
    double change = 0;
    for_each_sample([&](const Reading& reading, double t, double then, double before) {
        const graph::Node symbol = compiled_.columns[reading.column].symbol;
        if (symbol.bank() == Bank::state) {
            const double size = std::abs(w_.next.y[symbol.index()]);
            const double tolerance =
                w_.tolerance(symbol.index()) + w_.rtol() * size + 4 * resolution(size);
            change = std::fmax(change, std::abs(read(reading, t, then) - before) / tolerance);
        }
    });
    return change;
}

bool Delays::settle(const std::function<void(Polynomial&)>& interpolate,
                    const std::function<void()>& attempt) {
    double last_change = std::numeric_limits<double>::infinity();
    for (int pass = 0; pass < most_passes; ++pass) {
        interpolate(polynomial_);
        if (!linear::all_finite(polynomial_.coefficients)) {
            break;
        }
        const double change = change_of_guess();
        if (change <= settled_share) {
            return true;
        }
        if (needs_.adaptive && pass > 1 && change > slowest_contraction * last_change) {
            break;
        }
        last_change = change;
        attempt();
    }
    history_->flatten_guess();
    return !needs_.adaptive;
}

} // namespace odewire::solve
