#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "odewire/model.hpp"

namespace odewire::page {

/// Finds the columns in which one row stands far above or below both its neighbours, which shows
/// that the rows do not resolve them. A jump, or a corner between close rows, does not count.
class Spikes {
public:
    /// The same observer, which also tells this of the rows.
    Observer watching(Observer observer) {
        observer.header = [this, next = observer.header](std::span<const std::string> names) {
            for (const std::string& name : names) {
                columns_.push_back({name});
            }
            next(names);
        };
        observer.row = [this, next = observer.row](std::span<const double> values) {
            for (std::size_t k = 0; k < values.size(); ++k) {
                columns_[k].add(values[k]);
            }
            next(values);
        };
        return observer;
    }

    std::vector<std::string> columns() const {
        constexpr double share_of_range = 0.25;
        constexpr double share_of_size = 1e-4; // Less may be the solver's error in a constant.
        std::vector<std::string> names;
        for (const Column& column : columns_) {
            if (column.spike > share_of_range * (column.high - column.low) &&
                column.spike > share_of_size * std::abs(column.high)) {
                names.push_back(column.name);
            }
        }
        return names;
    }

private:
    struct Column {
        void add(double value) {
            const double change = value - last;
            if (change * last_change < 0) {
                spike = std::max(spike, std::min(std::abs(change), std::abs(last_change)));
            }
            last = value;
            last_change = change;
            low = std::min(low, value);
            high = std::max(high, value);
        }

        std::string name;
        double last = std::numeric_limits<double>::quiet_NaN();
        double last_change = 0;
        double low = std::numeric_limits<double>::infinity();
        double high = -low;
        double spike = 0;
    };

    std::vector<Column> columns_;
};

} // namespace odewire::page
