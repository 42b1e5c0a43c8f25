#include <fmt/format.h>

#include "model/passes.hpp"
#include "text/suggest.hpp"

namespace odewire::model {
namespace {

bool may_be_stray(const Symbol& symbol) {
    return (symbol.kind == Symbol::Kind::constant || symbol.kind == Symbol::Kind::formula) &&
           !symbol.used && !symbol.declared_input && !symbol.listed_output && !symbol.variable &&
           !symbol.assigned && symbol.definer == symbol.owner &&
           symbol.name.find('.', symbol.owner->prefix.size()) != std::string::npos;
}

} // namespace

void warn_of_stray_definitions(const Draft& draft) {
    constexpr std::size_t most_examined = 10;
    std::size_t examined = 0;
    for (const Symbol& symbol : draft.symbols) {
        if (!may_be_stray(symbol) || ++examined > most_examined) {
            continue;
        }
        // A formula that nothing reads is a fair column, unless it resembles a part's input.
        const bool constant = symbol.kind == Symbol::Kind::constant;
        std::vector<std::string> known;
        for (const Symbol& other : draft.symbols) {
            if (other.owner != nullptr && other.used && other.is_input() &&
                (constant || other.owner->depth > symbol.owner->depth)) {
                known.push_back(other.name);
            }
        }
        std::string hint = text::did_you_mean(symbol.name, known);
        if (hint.empty() && constant) { // The instance's name may be far off, as a component's is.
            hint = text::did_you_mean(symbol.name.substr(symbol.name.rfind('.') + 1), known);
        }
        if (constant || !hint.empty()) {
            draft.system.warnings.push_back(
                fmt::format("{}: nothing reads {}, and it is no part of an instance{}",
                            language::position(symbol.at), language::quote(symbol.name), hint));
        }
    }
}

} // namespace odewire::model
