// Any bytes give either a table that can be interpolated or a ModelError.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <set>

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

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    try {
        if (!is_sound(
                odewire::io::parse_table({reinterpret_cast<const char*>(data), size}, "t").table)) {
            std::abort();
        }
    } catch (const odewire::ModelError&) {
        return 0;
    }
    return 0;
}
