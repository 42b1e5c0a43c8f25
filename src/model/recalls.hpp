// `x(...)` as an initial value or a past one, and `history` lines.
#pragma once

#include "model/passes.hpp"

namespace odewire::model {

/// What stands for `x(...)` in an expression.
Id recall(Draft& draft, const Start& use, Span whole, bool is_present);

/// Once all statements are read: those whose time follows time itself are past values, and the rest
/// are initial values. The first go into the system's delays, still in placeholders.
void sort_recalls(Draft& draft);

/// After the initial values: checks what has a past, lists the histories, and starts from its
/// history each variable that has no other start.
void choose_histories(Draft& draft, const Inliner& inline_names);

} // namespace odewire::model
