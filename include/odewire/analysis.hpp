// All that it takes to call Model::analyze, exact, steady, converge and compare.
#pragma once

#include "odewire/answers.hpp"
#include "odewire/model.hpp"
