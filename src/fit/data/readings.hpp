// A table of measurements, with each column given its meaning in a model.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/system.hpp"
#include "odewire/fit.hpp"

namespace odewire::fit {

struct Readings {
    /// By the model's name. An empty cell is NaN.
    struct Column {
        std::string name;
        std::vector<double> numbers{};
    };

    std::string origin;
    std::vector<std::size_t> lines{}; ///< What messages call each row.
    std::vector<double> times{};
    bool from_dates = false; ///< The times count days from the earliest row.
    std::vector<Column> measured{};
    std::map<std::string, std::vector<double>> deviations{}; ///< By what is measured.
    std::vector<Column> settings{};
    std::map<std::string, std::vector<std::string>> labels{}; ///< The columns of `by`.
    std::vector<std::string> warnings{};

    std::string place(std::size_t row) const;
    /// Throws ModelError, naming the file and the row.
    [[noreturn]] void refuse(std::size_t row, const std::string& cause) const;
};

Readings readings_in_file(std::string_view bytes, const std::string& origin,
                          const model::System& system, const std::vector<std::string>& by);
Readings readings_in_memory(const FitData& data, const model::System& system,
                            const std::vector<std::string>& by);

} // namespace odewire::fit
