/// \file
/// All that it takes to call Model::analyze, steady, bifurcation and the other analyses.
#pragma once

#include "odewire/answers.hpp"
#include "odewire/dynamics.hpp"
#include "odewire/model.hpp"
