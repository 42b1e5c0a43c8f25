// Brownian motions as functions of time, so that no choice of steps or rows can change them.
//
// It is Levy's construction in base ten. The values at the multiples of 10^k are given by those of
// 10^(k+1) and by Brownian bridges, whose variates are addressed by their place. So a time costs
// one bridge for each digit that it does not share with a recent one.
#pragma once

#include <vector>

#include "solve/base/decimal.hpp"
#include "solve/base/random.hpp"

namespace odewire::solve {

class Brownian {
public:
    /// Independent motions, from the streams `first_stream` and up. All are 0 at time 0.
    Brownian(Random random, std::uint64_t first_stream, std::size_t motions)
        : random_(random), first_stream_(first_stream), motions_(motions) {}

    /// Puts motion j at values[j].
    void at(Decimal time, double* values) {
        const auto distance = static_cast<std::uint64_t>(std::abs(time.digits));
        const double* first =
            window({distance / cells, time.exponent, time.digits < 0}) + distance % cells;
        for (std::size_t j = 0; j < motions_; ++j) {
            values[j] = first[j * points];
        }
    }

private:
    // A window is made at once, since variates are cheap only in batches.
    static constexpr std::size_t bridges = 3;
    static constexpr std::size_t cells = 10 * bridges;
    static constexpr std::size_t points = cells + 1;

    /// Windows count from time 0, in either direction.
    struct Place {
        std::uint64_t number = 0;
        int exponent = farthest_decade + 1;
        bool negative = false;

        bool operator==(const Place&) const = default;
    };
    struct Kept {
        Place place;
        std::size_t end = 0; ///< Of its room in `values_`, once it has some.
    };

    /// Two windows are kept of each decade, since rows look back from the end of their step.
    Kept& room_for(Place place) {
        return kept_[(2 * static_cast<std::size_t>(place.exponent) + place.number % 2) %
                     kept_.size()];
    }
    /// The points of each motion in turn. They last until the next call.
    const double* window(Place place) {
        Kept& kept = room_for(place);
        if (kept.place != place) {
            make(place, kept);
        }
        return values_.data() + kept.end - motions_ * points;
    }
    void make(Place place, Kept& kept);

    Random random_;
    std::uint64_t first_stream_;
    std::size_t motions_;
    std::array<Kept, 32> kept_{};
    std::vector<double> values_;
};

} // namespace odewire::solve
