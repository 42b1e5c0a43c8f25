#pragma once

#include "structure/dae.hpp"

namespace odewire::structure {

/// The root of a residual a*sign(y)*|y|^p + b, however that is spelt; otherwise `none`. It has just
/// one, but no search can follow it through zero, where a flow through an orifice starts or
/// reverses.
Id root_of_power_law(Dae& dae, Id residual, Id y);

} // namespace odewire::structure
