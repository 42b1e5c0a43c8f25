#include <algorithm>

#include "odewire/error.hpp"
#include "run/result_data.hpp"
#include "text/elements.hpp"
#include "text/suggest.hpp"

namespace odewire {

std::vector<std::size_t> find_columns(std::string_view name, std::span<const std::string> names) {
    const auto found = std::find(names.begin(), names.end(), name);
    return found != names.end() ? std::vector<std::size_t>(1, found - names.begin())
                                : text::find_elements(name, names);
}

std::vector<double> run::columns_named(std::string_view name, std::span<const std::string> names,
                                       std::span<const double> rows) {
    const std::vector<std::size_t> columns = find_columns(name, names);
    if (columns.empty()) {
        throw ModelError("there is no column '" + std::string(name) + "'" +
                         text::did_you_mean(name, names));
    }
    std::vector<double> values;
    values.reserve(rows.size() / names.size() * columns.size());
    for (std::size_t start = 0; start < rows.size(); start += names.size()) {
        for (const std::size_t column : columns) {
            values.push_back(rows[start + column]);
        }
    }
    return values;
}

Result::Result(std::shared_ptr<const Data> data) : data_(std::move(data)) {}

const std::vector<std::string>& Result::names() const {
    return *data_->names;
}

std::size_t Result::rows() const {
    return data_->values.size() / names().size();
}

std::span<const double> Result::values() const {
    return data_->values;
}

std::span<const double> Result::row(std::size_t index) const {
    if (index >= rows()) {
        throw ModelError("there is no row " + std::to_string(index) + " among " +
                         std::to_string(rows()));
    }
    return values().subspan(index * names().size(), names().size());
}

std::vector<double> Result::time() const {
    return (*this)[names()[0]];
}

std::vector<double> Result::operator[](std::string_view name) const {
    return run::columns_named(name, names(), values());
}

std::vector<double> Result::operator()(double time) const {
    if (!data_->dense) {
        throw ModelError("this result holds only its rows; simulate with the option dense");
    }
    return data_->dense(time);
}

const std::vector<EventRecord>& Result::events() const {
    return data_->events;
}

const std::vector<std::string>& Result::warnings() const {
    return data_->warnings;
}

const Stats& Result::stats() const {
    return data_->stats;
}

} // namespace odewire
