#pragma once

#include <map>
#include <string>

#include "solve/compiled/problem.hpp"

namespace odewire::run {

/// The expressions that a run reports. Immutable to its users, so threads may share it.
class Columns {
public:
    /// `names` starts with time's. The caller holds the workshop's lock.
    Columns(const solve::Problem& problem, std::vector<std::string> names,
            std::vector<graph::Id> values, std::vector<std::size_t> varied = {});

    const std::vector<std::string>& names() const { return names_; }
    /// Those after time, in the system's graph.
    const std::vector<graph::Id>& values() const { return values_; }
    /// For each of these slots of the start, a row goes on with the values' derivatives by it.
    const std::vector<std::size_t>& varied() const { return varied_; }

    /// Fills a row's time and values. `inputs` are a run's, as they stand in that mode.
    void fill(const solve::Mode& mode, double t, const double* y, const double* inputs, double* row,
              codegen::Scratch& scratch) const;

private:
    const solve::Routine& formulas(const solve::Mode& mode) const;

    const solve::Problem& problem_;
    std::vector<std::string> names_;
    std::vector<graph::Id> values_;
    std::vector<std::size_t> varied_;
    std::vector<std::uint32_t> variables_; // Of the leading columns that are plain variables.
    std::optional<solve::Routine> plain_;  // The rest.
    mutable std::map<const solve::Mode*, solve::Routine> sliding_;
};

} // namespace odewire::run
