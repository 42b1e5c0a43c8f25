/// \file
/// All that it takes to call Model::sweep, or to make a Sweep.
#pragma once

#include "odewire/model.hpp"
#include "odewire/runs.hpp"
