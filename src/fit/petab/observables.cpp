#include "fit/petab/observables.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "fit/petab/math.hpp"
#include "io/cell.hpp"

namespace odewire::fit::petab {
namespace {

using graph::Id;

constexpr std::size_t longest_chain = 50;

/// Counted from 1, or 0 for any other name. Version 2 lists them, and version 1 numbers them.
std::size_t placeholder_number(const Row& row, const std::string& kind, std::string_view name) {
    const std::vector<std::string> listed = row.list(kind + "Placeholders");
    if (const auto found = std::ranges::find(listed, name); found != listed.end()) {
        return found - listed.begin() + 1;
    }
    const std::string prefix = kind + "Parameter";
    std::size_t number = 0;
    if (listed.empty() && name.starts_with(prefix)) {
        const char* end = name.data() + name.size();
        const char* rest = std::from_chars(name.data() + prefix.size(), end, number).ptr;
        return std::string_view(rest, end) == "_" + row.required("observableId") ? number : 0;
    }
    return 0;
}

void read_noise_model(const Row& row, Observable& observable) {
    const std::size_t kind =
        row.choice("noiseDistribution", {"normal", "laplace", "log-normal", "log-laplace",
                                         "log10-normal", "log10-laplace"});
    const std::size_t scale = row.choice("observableTransformation", {"lin", "log", "log10"});
    if (kind >= 2 && scale > 0) {
        row.refuse("observableTransformation", "the noise distribution is logarithmic already");
    }
    observable.laplace = kind % 2 == 1;
    observable.scale = static_cast<Scale>(kind / 2 + scale);
}

} // namespace

Observables::Observables(const Rows& table, Entities& entities, ColumnList& columns,
                         Problem& problem)
    : rows_(index_by(table, "observableId")), entities_(entities), columns_(columns),
      problem_(problem) {}

const Row& Observables::row_of(const Row& measurement) const {
    const std::string id = measurement.required("observableId");
    if (const auto found = rows_.find(id); found != rows_.end()) {
        return *found->second;
    }
    measurement.refuse("observableId", "there is no such observable" + hint_among(id, rows_));
}

Measurement Observables::measurement(const Row& row) {
    Measurement made{
        .time = row.number("time"), .value = row.number("measurement"), .place = row.place()};
    std::array<Overrides, 2> overrides{Overrides{"observable"}, Overrides{"noise"}};
    std::vector<std::string> key{row.required("observableId")};
    std::size_t own_numbers = 0;
    for (Overrides& some : overrides) {
        own_numbers = made.numbers.size();
        const std::string column = some.kind + "Parameters";
        for (const std::string& part : row.list(column)) {
            const auto number = io::plain_number(part);
            key.push_back(number ? "" : part);
            some.values.push_back(
                number
                    ? entities_.graph().symbol(number_bank, made.numbers.size())
                    : parse_formula(
                          entities_.graph(), part,
                          [&](const std::string& id) { return entities_.value(id); }, row, column));
            if (number) {
                made.numbers.push_back(*number);
            }
        }
        key.emplace_back(";");
    }
    const auto [found, is_new] = made_.emplace(key, problem_.observables.size());
    if (is_new) {
        problem_.observables.push_back(observable(row, overrides));
        problem_.observables.back().own_numbers = own_numbers;
    }
    made.observable = found->second;
    if (!std::isfinite(to_scale(problem_.observables[made.observable].scale, made.value))) {
        row.refuse("measurement", std::isinf(made.value)
                                      ? "it is infinite"
                                      : "it is not above 0, but its noise is logarithmic");
    }
    return made;
}

Observable Observables::observable(const Row& measurement, std::array<Overrides, 2>& overrides) {
    const Row& row = row_of(measurement);
    const std::array roots{formula(row, "observableFormula", overrides),
                           formula(row, "noiseFormula", overrides)};
    for (const Overrides& some : overrides) {
        const std::size_t needed =
            std::max(some.needed, row.list(some.kind + "Placeholders").size());
        if (needed != some.values.size()) {
            measurement.refuse(some.kind + "Parameters",
                               fmt::format("'{}' has {} placeholder{} of this kind, not {}",
                                           row["observableId"], needed, needed == 1 ? "" : "s",
                                           some.values.size()));
        }
    }
    Observable made{row.required("observableId"), columns_.formulas(entities_.graph(), roots)};
    read_noise_model(row, made);
    return made;
}

Id Observables::formula(const Row& row, std::string_view column, std::span<Overrides> overrides) {
    const auto lookup = [&](const std::string& name) {
        for (Overrides& some : overrides) {
            if (const std::size_t number = placeholder_number(row, some.kind, name); number > 0) {
                some.needed = std::max(some.needed, number);
                return number <= some.values.size() ? some.values[number - 1]
                                                    : entities_.graph().constant(no_number);
            }
        }
        if (column == "noiseFormula" && name == row["observableId"]) {
            return formula(row, "observableFormula", overrides);
        }
        return rows_.contains(name) && !entities_.find(name) ? referred_to(name)
                                                             : entities_.value(name);
    };
    return parse_formula(entities_.graph(), row.required(column), lookup, row, column);
}

Id Observables::referred_to(const std::string& id) {
    const auto [found, is_new] = referred_.emplace(id, graph::none);
    if (is_new && depth_ < longest_chain) {
        ++depth_;
        found->second = formula(*rows_.find(id)->second, "observableFormula", {});
        --depth_;
    }
    if (found->second == graph::none) {
        throw ModelError(is_new
                             ? fmt::format("over {} observables build on each other", longest_chain)
                             : fmt::format("'{}' is defined in terms of itself", id));
    }
    return found->second;
}

} // namespace odewire::fit::petab
