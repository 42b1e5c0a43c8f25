// States of rest where the rates jump, have a kink or rise infinitely steeply. They have no
// linear part, so eigenvalues say nothing about them.
#pragma once

#include "analysis/common/flow.hpp"

namespace odewire::analysis {

/// A run stands still if it moves less than this, relative to its size, between so many visits
/// of `VectorField::settle`. To follow it much further would only add up its rounding.
constexpr double stillness = 1e-8;
constexpr int still_checkpoints = 4;

/// Whether the Jacobian describes the rates on all sides of the point. Here and below, `sizes` are
/// how large each variable has been, which gives a scale to one that is zero.
bool is_smooth_at(const VectorField& field, const Point& point, const Vector& sizes);

/// The same for a flow's rows and columns, as its free inputs change too. It must not keep time.
bool is_smooth_at(const Flow& flow, const Vector& u);

/// The state without its rounding, if a threshold may hold it: the rates are not smooth, and each
/// has both signs, or none, right beside it. A variable that only creeps fails this.
std::optional<Vector> held_still(const VectorField& field, Point point, const Vector& sizes);

/// From the mildest to the worst.
enum class Fate { unknown, returns, lingers, leaves };

/// The worst that becomes of a few runs from just beside a rest, with its conserved totals.
Fate fate_when_nudged(const VectorField& field, const std::vector<Law>& laws, const Point& rest,
                      const Vector& sizes, const Options& options);

} // namespace odewire::analysis
