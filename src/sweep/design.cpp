#include "sweep/design.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <set>
#include <utility>

#include <fmt/format.h>

namespace odewire::sweep {
namespace {

/// Run numbers are stored among the rows, as doubles.
constexpr std::size_t most_runs = 1'000'000'000'000'000;

/// Term `index` of SplitMix64 (Steele, Lea and Flood, OOPSLA 2014) seeded with `key`.
std::uint64_t random_bits(std::uint64_t key, std::uint64_t index) {
    std::uint64_t z = key + (index + 1) * 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30U) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27U) * 0x94D049BB133111EB;
    return z ^ z >> 31U;
}

/// Where a random permutation of 0 to count-1 sends `index`: a Feistel network, applied until it
/// lands in range (Black and Rogaway, CT-RSA 2002).
std::uint64_t permuted(std::uint64_t key, std::uint64_t index, std::uint64_t count) {
    const auto half = static_cast<unsigned>(std::bit_width(count) + 1) / 2;
    const std::uint64_t mask = (std::uint64_t{1} << half) - 1;
    do {
        for (std::uint64_t round = 0; round < 8; ++round) {
            const std::uint64_t low = index & mask;
            index = low << half | ((index >> half ^ random_bits(key, 8 * low + round)) & mask);
        }
    } while (index >= count);
    return index;
}

/// The standard normal's quantile: Abramowitz and Stegun 26.2.23, then Halley's method.
double normal_quantile(double fraction) {
    const double tail = std::min(fraction, 1 - fraction);
    const double t = std::sqrt(-2 * std::log(tail));
    double z = t - (2.515517 + t * (0.802853 + t * 0.010328)) /
                       (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
    for (int i = 0; i < 2; ++i) {
        const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
        const double newton = (std::erfc(z / std::numbers::sqrt2) / 2 - tail) / density;
        z += newton / (1 - z * newton / 2);
    }
    return fraction < 0.5 ? -z : z;
}

/// The point `part / whole` of the way through a range.
double within_range(const Vary& vary, double part, double whole) {
    const double low = vary.values[0];
    const double high = vary.values[1];
    if (part == 0 || part == whole) {
        return part == 0 ? low : high;
    }
    // The wider type keeps most grids of short decimals short.
    const auto between = [&](long double a, long double b) {
        return static_cast<double>((a * (whole - part) + b * part) / whole);
    };
    const double value =
        vary.log ? std::pow(10.0, between(std::log10(low), std::log10(high))) : between(low, high);
    return std::clamp(value, std::min(low, high), std::max(low, high));
}

void check_vary(const Vary& vary) {
    const auto require = [&](bool holds, std::string_view cause) {
        if (!holds) {
            throw ModelError(fmt::format("cannot vary '{}': {}", vary.name, cause));
        }
    };
    require(std::all_of(vary.values.begin(), vary.values.end(),
                        [](double value) { return std::isfinite(value); }),
            "its numbers must be finite");
    if (vary.kind == Vary::Kind::list) {
        require(!vary.values.empty(), "its list of values is empty");
        return;
    }
    require(vary.values.size() == 2, "a range or distribution takes two numbers");
    const double a = vary.values[0];
    const double b = vary.values[1];
    if (vary.kind == Vary::Kind::normal) {
        require(b >= 0, "a standard deviation cannot be negative");
        require(!vary.log || a > 0, "the median of a log-normal distribution must be above 0");
        return;
    }
    require(!vary.log || (a > 0 && b > 0), "log spacing needs both ends above 0");
    require(vary.kind != Vary::Kind::grid || vary.count >= 2 || (vary.count == 1 && a == b),
            "a grid needs at least 2 values, one for each end");
}

void check_runs_table(const Table& table) {
    if (table.names.size() != table.columns.size()) {
        throw ModelError("the table of runs needs one name for each column");
    }
    for (std::size_t j = 0; j < table.columns.size(); ++j) {
        const std::vector<double>& column = table.columns[j];
        if (column.empty() || column.size() != table.columns[0].size()) {
            throw ModelError(
                "the columns of the table of runs must be equally long, and not empty");
        }
        for (std::size_t i = 0; i < column.size(); ++i) {
            if (!std::isfinite(column[i])) {
                throw ModelError(fmt::format("row {} of the table of runs has no number for '{}'",
                                             i + 1, table.names[j]));
            }
        }
    }
}

void check_sampling(const SweepOptions& options) {
    const auto random = std::find_if(options.vary.begin(), options.vary.end(), is_random);
    if (random != options.vary.end() && options.samples == 0) {
        throw ModelError(
            Advice{"'" + random->name + "' is drawn at random, so give a number of samples (",
                   Remedy{"samples", "N"},
                   "); or make it a grid, as in " + random->name + "=LOW:HIGH:COUNT"});
    }
    if (random == options.vary.end() && (options.samples > 0 || options.latin)) {
        throw ModelError("samples need something to draw: vary a name by a range with no count, "
                         "as in k=0:1, or by a distribution, as in k=normal(1,0.1)");
    }
}

} // namespace

std::uint64_t hash_of(std::string_view bytes) {
    std::uint64_t hash = 0xCBF29CE484222325;
    for (const char byte : bytes) {
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
    }
    return hash;
}

std::size_t level_count(const Vary& vary) {
    return vary.kind == Vary::Kind::list ? vary.values.size() : vary.count;
}

double level(const Vary& vary, std::size_t index) {
    return vary.kind == Vary::Kind::list ? vary.values[index]
                                         : within_range(vary, static_cast<double>(index),
                                                        static_cast<double>(vary.count - 1));
}

Design::Design(const SweepOptions& options, const std::string& example)
    : options_(&options), names_(options.table.names) {
    check_runs_table(options.table);
    for (const Label& label : options.labels) {
        if (names_.empty() || label.cells.size() != options.table.columns[0].size()) {
            throw ModelError(fmt::format("the label '{}' needs a table of runs that sets an input "
                                         "or an initial value, and a cell for each of its rows",
                                         label.name));
        }
    }
    multiply_runs(names_.empty() ? 1 : options.table.columns[0].size());
    for (const Vary& vary : options.vary) {
        check_vary(vary);
        multiply_runs(is_random(vary) ? 1 : level_count(vary));
        names_.push_back(vary.name);
        keys_.push_back(random_bits(random_bits(options.seed, 0), hash_of(vary.name)));
    }
    if (names_.empty() && options.runs == 0) {
        throw ModelError(Advice{"a sweep needs something to vary, such as ",
                                Remedy{"vary", "0:1:100", example}, ", or a table of runs"});
    }
    check_sampling(options);
    multiply_runs(std::max<std::size_t>(options.samples, 1));
    multiply_runs(std::max<std::size_t>(options.runs, 1));

    std::set<std::string_view> seen;
    for (const std::string& name : names_) {
        if (!seen.insert(name).second) {
            throw ModelError(fmt::format("'{}' is varied twice; keep one of the two", name));
        }
        if (options.run.set.contains(name)) {
            throw ModelError(fmt::format("'{}' is both set and varied; keep one of the two", name));
        }
    }
}

void Design::multiply_runs(std::size_t factor) {
    if (factor > most_runs / runs_) {
        throw ModelError("this sweep has more than 1e15 runs; use coarser grids, or samples");
    }
    runs_ *= factor;
}

void Design::fill(std::size_t run, std::span<double> values) const {
    const auto next_digit = [&](std::size_t base) { return std::exchange(run, run / base) % base; };
    run /= std::max<std::size_t>(options_->runs, 1);
    const std::size_t sample = next_digit(std::max<std::size_t>(options_->samples, 1));
    const std::size_t tabled = options_->table.columns.size();
    for (std::size_t i = options_->vary.size(); i-- > 0;) {
        const Vary& vary = options_->vary[i];
        values[tabled + i] = is_random(vary) ? draw(vary, keys_[i], sample)
                                             : level(vary, next_digit(level_count(vary)));
    }
    for (std::size_t j = 0; j < tabled; ++j) {
        values[j] = options_->table.columns[j][run];
    }
}

std::string Design::describe(std::size_t run) const {
    std::vector<double> values(names_.size());
    fill(run, values);
    std::string list;
    for (std::size_t i = 0; i < values.size(); ++i) {
        list += fmt::format("{}{}={}", i > 0 ? ", " : "", names_[i], values[i]);
    }
    return list.empty() ? fmt::format("run {}", run) : fmt::format("run {} ({})", run, list);
}

double Design::draw(const Vary& vary, std::uint64_t key, std::size_t sample) const {
    double fraction = (static_cast<double>(random_bits(key, sample) >> 12U) + 0.5) * 0x1p-52;
    if (options_->latin) {
        const auto stratum = static_cast<double>(permuted(~key, sample, options_->samples));
        fraction =
            std::min((stratum + fraction) / static_cast<double>(options_->samples), 1 - 0x1p-53);
    }
    if (vary.kind == Vary::Kind::uniform) {
        return within_range(vary, fraction, 1);
    }
    const double offset = vary.values[1] * normal_quantile(fraction);
    return vary.log ? vary.values[0] * std::exp(offset) : vary.values[0] + offset;
}

} // namespace odewire::sweep
