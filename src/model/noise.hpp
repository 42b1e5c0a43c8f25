// White noise. While a model is built it stands in the rates, and then it is taken out of them, so
// that whatever does not know of it sees the drift.
#pragma once

#include <functional>

#include "model/source.hpp"

namespace odewire::model {

struct Draft;

/// Noise k while it stands in an expression. It changes with time, and so shares time's bank.
inline graph::Id noise_symbol(graph::Graph& graph, std::size_t k) {
    return graph.symbol(graph::Bank::time, 1 + k);
}

/// Fills `noise_terms`, and drops the outputs that read noise. Throws ModelError for any noise that
/// is not linear, or is read elsewhere. `inline_names` replaces an expression's placeholders.
void separate_noise(Draft& draft, const std::function<graph::Id(graph::Id)>& inline_names);

/// Puts the terms back into the rates, for showing them.
System with_noise_in_rates(System system);

/// The same model without its noise terms.
std::shared_ptr<const Source> drift_of(std::shared_ptr<const Source> source);

} // namespace odewire::model
