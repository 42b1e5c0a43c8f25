#include "odewire/options.hpp"

#include <algorithm>
#include <array>

#include "io/cell.hpp"
#include "odewire/error.hpp"
#include "text/suggest.hpp"

namespace odewire {
namespace {

constexpr std::array<std::string_view, 12> method_names{
    "auto",    "euler", "backward-euler", "tsit5",    "vern7", "vern9",
    "rodas5p", "bdf",   "heun",           "midpoint", "rk4",   "adams"};

} // namespace

std::string_view to_string(Method method) {
    return method_names.at(static_cast<std::size_t>(method));
}

Method parse_method(std::string_view name) {
    const auto* const found = std::find(method_names.begin(), method_names.end(), name);
    if (found != method_names.end()) {
        return static_cast<Method>(found - method_names.begin());
    }
    const std::vector<std::string> known(method_names.begin(), method_names.end());
    // Those of SciPy, MATLAB and R. The nearest name would be a method with fixed steps.
    constexpr std::array<std::string_view, 12> foreign{"rk23",   "rk45",   "dop853", "dopri5",
                                                       "radau",  "lsoda",  "ode23",  "ode45",
                                                       "ode113", "ode15s", "ode23s", "cvode"};
    std::string hint = std::ranges::count(foreign, io::lower_case(name)) > 0
                           ? "; 'auto' takes its place, stiff or not"
                           : text::did_you_mean(name, known);
    if (hint.empty()) {
        for (const std::string& method : known) {
            hint += (hint.empty() ? "; choose from " : ", ") + method;
        }
    }
    throw ModelError("there is no method '" + std::string(name) + "'" + hint);
}

} // namespace odewire
