#pragma once

#include "odewire/runs.hpp"
#include "run/family.hpp"
#include "sweep/design.hpp"

namespace odewire {

/// All that the runs of a sweep share.
struct Sweep::Plan {
    /// Throws ModelError.
    Plan(const std::shared_ptr<const run::Family>& given_family, SweepOptions given_options);
    Plan(const Plan&) = delete;
    Plan& operator=(const Plan&) = delete;

    /// The number of columns after time.
    std::size_t columns() const { return names.size() - time_column - 1; }

    SweepOptions options;
    sweep::Design design;
    std::shared_ptr<const run::Family> family; ///< With the shared settings built in.
    Options run; ///< With its rows decided, and with the varied names as its only settings.

    std::vector<std::string> names;
    std::size_t time_column;
    std::vector<std::string> run_names; ///< Time and the columns, as a single run names them.
    std::size_t rows_per_run = 0;       ///< A guess, if the rows are the steps.
    std::vector<double> times;          ///< For statistics. None if the rows are the steps.
    std::vector<std::string> warnings;  ///< Beyond the model's own.

private:
    void probe(const std::shared_ptr<const run::Family>& given_family, std::size_t number);
    void check_ensemble() const;
    void name_columns();
    void fix_band_times();
    void list_times();
    void check_stability();
};

} // namespace odewire
