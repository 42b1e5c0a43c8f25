/// \file
/// The whole library.
#pragma once

#include "odewire/analysis.hpp"
#include "odewire/answers.hpp"
#include "odewire/component.hpp"
#include "odewire/dynamics.hpp"
#include "odewire/error.hpp"
#include "odewire/fit.hpp"
#include "odewire/model.hpp"
#include "odewire/odeint.hpp"
#include "odewire/options.hpp"
#include "odewire/page.hpp"
#include "odewire/plot.hpp"
#include "odewire/result.hpp"
#include "odewire/running_plot.hpp"
#include "odewire/runs.hpp"
#include "odewire/sweep.hpp"
#include "odewire/traced.hpp"
#include "odewire/verify.hpp"
