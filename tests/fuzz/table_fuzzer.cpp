// To each reader of tables, any bytes give either sound data or a ModelError.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <set>

#include "fit/data/readings.hpp"
#include "io/table.hpp"
#include "odewire/error.hpp"

namespace {

bool is_sound(const odewire::Table& table) {
    const std::set<std::string> names(table.names.begin(), table.names.end());
    if (names.size() < 2 || names.size() != table.columns.size() || names.contains("")) {
        return false;
    }
    const std::vector<double>& argument = table.columns[0];
    const auto is_full = [&](const std::vector<double>& column) {
        return column.size() == argument.size() &&
               std::none_of(column.begin(), column.end(), [](double x) { return std::isinf(x); });
    };
    const auto out_of_order = [](double a, double b) { return !(a < b); };
    return !argument.empty() && std::all_of(table.columns.begin(), table.columns.end(), is_full) &&
           std::adjacent_find(argument.begin(), argument.end(), out_of_order) == argument.end();
}

bool is_sound(const odewire::Array& array) {
    return !array.values.empty() &&
           array.values.size() % std::max<std::size_t>(array.columns, 1) == 0 &&
           std::ranges::all_of(array.values, [](double x) { return std::isfinite(x); });
}

bool is_sound(const odewire::fit::Readings& readings) {
    return std::ranges::all_of(readings.measured, [&](const auto& column) {
        return column.numbers.size() == readings.times.size();
    });
}

odewire::model::System measured_system() {
    odewire::model::System system;
    system.variables.push_back({"x", system.graph.input(0)});
    system.inputs.push_back({"k"});
    system.columns = {"x"};
    return system;
}

template <class Check> void require_unless_refused(Check check) {
    try {
        if (!check()) {
            std::abort();
        }
    } catch (const odewire::ModelError&) {
        return;
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace odewire::io;
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);
    std::vector<std::string> warnings;
    require_unless_refused([&] { return is_sound(parse_table(bytes, "t").table); });
    require_unless_refused([&] { return is_sound(parse_array(bytes, "t", warnings)); });
    require_unless_refused([&] {
        return std::ranges::is_sorted(parse_table(bytes, "t", TableUse::schedule).table.columns[0]);
    });
    require_unless_refused([&] {
        const Runs runs =
            parse_runs(bytes, "t", [](std::string_view name) { return name.size() == 1; });
        return runs.numbers.names.size() == runs.numbers.columns.size();
    });
    require_unless_refused([&] {
        return is_sound(odewire::fit::readings_in_file(bytes, "t", measured_system(), {}));
    });
    return 0;
}
