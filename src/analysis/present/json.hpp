// The pieces of which answers in JSON are made.
#pragma once

#include "analysis/eigen/sparse.hpp"
#include "io/format.hpp"
#include "odewire/answers.hpp"

namespace odewire::analysis {

using io::Json;

template <class Range, class Convert> Json array_of(const Range& items, Convert convert) {
    Json list = Json::array();
    for (const auto& item : items) {
        list.add(convert(item));
    }
    return list;
}

/// Null if there are no values.
template <class Value>
Json by_name(const std::vector<std::string>& names, const std::vector<Value>& values) {
    Json object = values.empty() ? Json() : Json::object();
    for (std::size_t i = 0; i < values.size(); ++i) {
        object.add(names[i], values[i]);
    }
    return object;
}

inline Json complex_json(Complex z) {
    return Json::object().add("re", z.real() + 0.0).add("im", z.imag() + 0.0);
}

Json mode_json(const Mode& mode);
Json steady_json(const SteadyState& rest);

} // namespace odewire::analysis
