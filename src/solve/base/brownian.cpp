#include "solve/base/brownian.hpp"

#include <numbers>

#include "platform/processor.hpp"

namespace odewire::solve {
namespace {

constexpr std::size_t words_per_window = 16;
using Normals = std::array<float, 2 * words_per_window>;

/// -2 log(u) for the u in (0, 1] that 31 bits stand for.
[[gnu::always_inline]] inline float squared_radius(std::uint32_t bits) {
    constexpr auto root_of_half = std::bit_cast<std::int32_t>(std::numbers::sqrt2_v<float> / 2);
    const float u = (static_cast<float>(static_cast<std::int32_t>(bits)) + 0.5F) * 0x1p-31F;
    const std::int32_t exponent = (std::bit_cast<std::int32_t>(u) - root_of_half) >> 23;
    const auto mantissa = std::bit_cast<float>(std::bit_cast<std::int32_t>(u) - (exponent << 23));
    const float s = (mantissa - 1) / (mantissa + 1);
    const float q = s * s;
    const float atanh = s * (1 + q * (1.0F / 3 + q * (1.0F / 5 + q * (1.0F / 7))));
    return -2 * std::numbers::ln2_v<float> * static_cast<float>(exponent) - 4 * atanh;
}

/// By Box and Muller, Annals of Mathematical Statistics 29 (1958), in single precision and plain
/// arithmetic, which runs packed and gives the same bits on every processor.
Normals normals(const Random& random, Random::Place place) {
    std::array<std::uint64_t, words_per_window> words;
    random.fill(place, words);
    Normals made;
    platform::run_vectorised([&](auto /*width*/) {
#pragma omp simd
        for (std::size_t k = 0; k < words_per_window; ++k) {
            const auto high = static_cast<std::uint32_t>(words[k] >> 32U);
            const auto low = static_cast<std::uint32_t>(words[k]);
            const float radius = std::sqrt(squared_radius(high >> 1U));
            // The angle is within an eighth of a turn, and the two lowest bits choose its axis.
            const float x = static_cast<float>(static_cast<std::int32_t>(low | 1U)) *
                            (std::numbers::pi_v<float> * 0x1p-33F);
            const float q = x * x;
            const float sine = x * (1 - q * (1.0F / 6 - q * (1.0F / 120 - q * (1.0F / 5040))));
            const float cosine =
                1 - q * (0.5F - q * (1.0F / 24 - q * (1.0F / 720 - q * (1.0F / 40320))));
            const auto along = std::bit_cast<std::uint32_t>(radius * cosine) ^ (high << 31U);
            const auto across = std::bit_cast<std::uint32_t>(radius * sine);
            const std::uint32_t swap = (along ^ across) & (0U - (low & 1U));
            made[k] = std::bit_cast<float>(along ^ swap);
            made[words_per_window + k] = std::bit_cast<float>(across ^ swap);
        }
    });
    return made;
}

/// Fills the nine points between `from` and `to`, and those two.
void bridge(double from, double to, double deviation, const float* variates, double* points) {
    std::array<double, 11> walk{};
#pragma GCC unroll 10
    for (std::size_t k = 0; k < 10; ++k) {
        walk[k + 1] = walk[k] + deviation * variates[k];
    }
    const double slope = (to - from - walk[10]) * 0.1;
#pragma GCC unroll 10
    for (std::size_t k = 0; k < 10; ++k) {
        points[k] = from + (walk[k] + static_cast<double>(k) * slope);
    }
    points[10] = to;
}

} // namespace

// The tree has no top. Its root is the first window of whole times, and each wider first window
// goes on from the end of the one below.
void Brownian::make(Place place, Kept& kept) {
    const bool goes_on = place.number == 0 && place.exponent >= 0;
    const std::size_t size = motions_ * points;
    std::size_t known = 0; // Where the window starts that it builds on.
    if (!goes_on || place.exponent > 0) {
        const double* other =
            window({place.number / 10, place.exponent + (goes_on ? -1 : 1), place.negative});
        known = static_cast<std::size_t>(other - values_.data());
    }
    if (kept.end == 0) {
        constexpr std::size_t usual_windows = 8;
        values_.reserve(usual_windows * size);
        values_.resize(kept.end = values_.size() + size);
    }
    kept.place = place;

    const double deviation = std::sqrt(power_of_ten(place.exponent));
    const auto decade = static_cast<std::uint64_t>(std::int64_t{place.exponent} + farthest_decade);
    for (std::size_t j = 0; j < motions_; ++j) {
        const Normals variates = normals(
            random_, {first_stream_ + j, place.number * words_per_window / Random::block_size,
                      2 * decade + (place.negative ? 1 : 0)});
        const double* other = &values_[known + j * points];
        double* own = &values_[kept.end - size + j * points];
        if (goes_on) {
            own[0] = 0;
            for (std::size_t k = 1; k < points; ++k) {
                own[k] = k <= bridges && place.exponent > 0 ? other[10 * k]
                                                            : own[k - 1] + deviation * variates[k];
            }
            continue;
        }
        other += place.number % 10 * bridges;
        for (std::size_t k = 0; k < bridges; ++k) {
            bridge(other[k], other[k + 1], deviation, &variates[10 * k], own + 10 * k);
        }
    }
}

} // namespace odewire::solve
