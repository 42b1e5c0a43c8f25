// PEtab's observables, with each measurement's overrides in their placeholders.
#pragma once

#include "fit/petab/entities.hpp"

namespace odewire::fit::petab {

class Observables {
public:
    Observables(const Rows& table, Entities& entities, ColumnList& columns, Problem& problem);

    /// Adds to the problem any observable that it needs. Measurements whose overrides differ only
    /// in their numbers share one.
    Measurement measurement(const Row& row);

private:
    /// The overrides of one kind, and how many of them the formulas have read.
    struct Overrides {
        std::string kind; ///< "observable" or "noise".
        std::vector<graph::Id> values{};
        std::size_t needed = 0;
    };

    const Row& row_of(const Row& measurement) const;
    Observable observable(const Row& measurement, std::array<Overrides, 2>& overrides);
    graph::Id formula(const Row& row, std::string_view column, std::span<Overrides> overrides);
    graph::Id referred_to(const std::string& id);

    std::map<std::string, const Row*, std::less<>> rows_;
    Entities& entities_;
    ColumnList& columns_;
    Problem& problem_;
    std::map<std::vector<std::string>, std::size_t> made_; // By id and overrides.
    std::map<std::string, graph::Id> referred_;            // `none` while it is being read.
    std::size_t depth_ = 0;
};

} // namespace odewire::fit::petab
