#include <algorithm>

#include "odewire/error.hpp"
#include "run/result_data.hpp"
#include "text/suggest.hpp"

namespace odewire {
namespace {

std::vector<double> column_of(const Result& result, std::size_t column) {
    std::vector<double> values(result.rows());
    for (std::size_t k = 0; k < values.size(); ++k) {
        values[k] = result.row(k)[column];
    }
    return values;
}

} // namespace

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
    return column_of(*this, 0);
}

std::vector<double> Result::operator[](std::string_view name) const {
    const auto found = std::find(names().begin(), names().end(), name);
    if (found == names().end()) {
        throw ModelError("the result has no column '" + std::string(name) + "'" +
                         text::did_you_mean(name, names()));
    }
    return column_of(*this, static_cast<std::size_t>(found - names().begin()));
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
