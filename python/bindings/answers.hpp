// What the analyses' answers have in common.
#pragma once

#include "bindings.hpp"
#include "convert.hpp"
#include "odewire/analysis.hpp"

namespace odewire::python {

template <class Answer> Record with_report(const Answer& answer) {
    Record record;
    record.add("report", answer.report()).add("json", answer.json());
    return record;
}

/// A dict by name, or None if there are no values.
template <class Item>
nb::object by_name(const std::vector<std::string>& names, const std::vector<Item>& values) {
    nb::dict named;
    for (std::size_t i = 0; i < values.size(); ++i) {
        named[plain(names[i])] = plain(values[i]);
    }
    return values.size() == names.size() ? nb::object(named) : nb::none();
}

template <> nb::object Plain<Mode>::of(const Mode& item);
template <> nb::object Plain<SteadyState>::of(const SteadyState& item);

} // namespace odewire::python
