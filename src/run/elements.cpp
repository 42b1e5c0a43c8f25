#include "run/elements.hpp"

#include "model/arrays.hpp"
#include "odewire/error.hpp"
#include "run/compiled.hpp"
#include "text/elements.hpp"
#include "text/number.hpp"

namespace odewire::run {
namespace {

void free_elements(const model::BuiltInArray& array, std::span<const std::string> patterns,
                   Settings& set) {
    std::vector<std::string> names; // Spelt only if some pattern is of this array.
    for (const std::string& pattern : patterns) {
        if (pattern.substr(0, pattern.find('[')) != array.name) {
            continue;
        }
        if (names.empty()) {
            names = element_names(array);
        }
        for (const std::size_t k : text::find_elements(pattern, names)) {
            set.emplace(names[k], array.elements[k].second);
        }
        if (const auto found = std::ranges::find(names, pattern); found != names.end()) {
            set.emplace(pattern, array.elements[found - names.begin()].second);
        }
    }
}

} // namespace

std::vector<std::string> element_names(const model::BuiltInArray& array) {
    std::vector<std::string> names;
    names.reserve(array.elements.size());
    for (const auto& [k, value] : array.elements) {
        names.push_back(model::element_at(array.name, array.columns, k));
    }
    return names;
}

Options with_elements_freed(const Family& family, Options options,
                            std::span<const std::string> names) {
    if (names.empty()) {
        return options;
    }
    const std::shared_ptr<const Compiled> compiled = family.compiled_for(options);
    Settings freed;
    for (const model::BuiltInArray& array : compiled->written().arrays) {
        free_elements(array, names, freed);
    }
    if (!freed.empty() && family.starts_at_rest()) { // It would count as a step from that rest.
        const auto& [name, value] = *freed.begin();
        throw ModelError(
            Advice{"with a start at rest, an element of an array can vary only if the model sets "
                   "it, as by ",
                   Remedy{"set", text::shortest(std::get<double>(value.content)), name}});
    }
    options.set.merge(freed);
    return options;
}

} // namespace odewire::run
