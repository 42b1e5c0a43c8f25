// Which values each run of a sweep gets.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "odewire/runs.hpp"

namespace odewire::sweep {

inline bool is_random(const Vary& vary) {
    return vary.kind == Vary::Kind::uniform || vary.kind == Vary::Kind::normal;
}

/// The length of a list or grid, and one of its values.
std::size_t level_count(const Vary& vary);
double level(const Vary& vary, std::size_t index);

/// Finds any run's values from its number alone, in constant time and memory.
class Design {
public:
    /// Keeps a reference to the options. Throws ModelError, which may suggest varying `example`.
    explicit Design(const SweepOptions& options, const std::string& example = "k");

    std::size_t runs() const { return runs_; }
    /// The table's names, then the others.
    const std::vector<std::string>& names() const { return names_; }
    void fill(std::size_t run, std::span<double> values) const;
    /// For a sweep with a table.
    std::size_t table_row(std::size_t run) const {
        return run / (runs_ / options_->table.columns[0].size());
    }
    /// "run 7 (k=2, m=1)"
    std::string describe(std::size_t run) const;

private:
    void multiply_runs(std::size_t factor);
    double draw(const Vary& vary, std::uint64_t key, std::size_t sample) const;

    const SweepOptions* options_;
    std::size_t runs_ = 1;
    std::vector<std::string> names_;
    std::vector<std::uint64_t> keys_; // Each name's own stream of random numbers.
};

/// FNV-1a, which unlike std::hash is the same on every machine.
std::uint64_t hash_of(std::string_view bytes);

} // namespace odewire::sweep
