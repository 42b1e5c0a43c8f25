// A model's instances and the wires between them.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace odewire::model {

struct Draft;

struct Diagram {
    struct Part {
        std::string name;
        std::string component;
        std::size_t parent; ///< The top level is part 0.
    };
    /// A port, or any other name of a part.
    struct End {
        std::size_t part;
        std::string name;
    };
    struct Binding {
        End from, to;
        bool is_shared; ///< The two are one variable.
    };

    std::vector<Part> parts;
    std::vector<std::vector<End>> connections;
    std::vector<Binding> bindings;
};

/// From a draft that has been assembled.
Diagram diagram_of(Draft& draft);

} // namespace odewire::model
