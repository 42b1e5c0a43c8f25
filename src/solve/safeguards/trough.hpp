// Variables that feed only each other, as the exposed and the infected of an epidemic do, can sink
// together far beneath their tolerances and then grow again from what is left.
#pragma once

#include "solve/compiled/workspace.hpp"

namespace odewire::solve {

/// Finds the variables that have sunk and whose rates would vanish if they all did, and lowers
/// their tolerances in step with the least sunk of them. No error from outside can reach such a
/// group.
class Trough {
public:
    /// `sizes` holds each variable's largest so far.
    void follow(Workspace& w, const Point& point, std::span<const double> sizes);

private:
    void find_members(const graph::Tape& rates);

    std::vector<bool> sunk_;
    std::vector<bool> members_;
};

} // namespace odewire::solve
