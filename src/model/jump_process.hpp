// A model as a stochastic run takes it.
#pragma once

#include <memory>

#include "model/source.hpp"

namespace odewire::model {

/// In its systems each reaction goes one way, with its propensity for a whole rate, and species
/// have a rate of 0. Building one throws ModelError if the model cannot be fired.
std::shared_ptr<const Source> as_jump_process(const std::shared_ptr<const Source>& source);

/// "the reaction 'A -> B' (file:3:10)".
std::string described(const Reaction& reaction);

} // namespace odewire::model
