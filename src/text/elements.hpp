#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace odewire::text {

/// A name without its indices, and those: "cell[3].v" is "cell[].v" and 3.
struct Indexed {
    std::string family;
    std::vector<std::ptrdiff_t> indices;
};

Indexed split_indices(std::string_view name);

/// The positions of the names that a pattern stands for, in the order of their indices. In
/// "u[*,2]" a star is any index. In "u[*]" and "cell[*].v" it is any number of them, and "u" means
/// "u[*]".
std::vector<std::size_t> find_elements(std::string_view pattern,
                                       std::span<const std::string> names);

/// An SBML species' concentration for its amount, and the reverse: "[S](0)" and "S(0)".
std::string with_brackets_toggled(std::string_view name);

} // namespace odewire::text
