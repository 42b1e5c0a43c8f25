/// \file
/// The answer of Model::verify: how many of a run's digits are right.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "odewire/result.hpp"

namespace odewire {

/// How far a run's rows are from those of two much tighter solves in short steps, one by another
/// method and one with atol 0: an estimate, not a bound.
struct Verification {
    /// The error of one column.
    struct Column {
        std::string name{};
        double error = 0;     ///< The largest absolute one of any row.
        int digits = 0;       ///< That every row has, counted from the column's largest value.
        int final_digits = 0; ///< Significant digits of the last row's own value.
        /// When the error grows to a tenth of the column's size.
        std::optional<double> lost_from{};
    };

    std::vector<Column> columns{};
    double reference_rtol = 0;        ///< Of the solves that the run was compared with.
    bool chaotic = false;             ///< Errors grew exponentially until no digit was left.
    std::vector<std::string> notes{}; ///< What else the user must know, as sentences.
    Stats stats{};                    ///< Of the run itself.
    Method reference_method = Method::automatic; ///< The other method.
    bool independent = false; ///< Both solves finished. If not, a note says what may go unseen.

    /// All of this, for a person.
    std::string report() const;
};

} // namespace odewire
