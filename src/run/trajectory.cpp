#include "run/trajectory.hpp"

#include <fmt/format.h>

#include "odewire/error.hpp"

namespace odewire::run {

void Trajectory::add(const solve::Segment& segment, const solve::Integrator& integrator) {
    if (inputs_.empty() || inputs_.back() != integrator.workspace().inputs) {
        inputs_.push_back(integrator.workspace().inputs);
        numbers_ += inputs_.back().size();
    }
    pieces_.push_back({segment, &integrator.mode(), inputs_.size() - 1});
    numbers_ += segment.polynomial.coefficients.size() + sizeof(Piece) / sizeof(double);
}

void Trajectory::close(const solve::Integrator& integrator) {
    const solve::Workspace& w = integrator.workspace();
    history_ = integrator.delays() != nullptr ? integrator.delays()->history() : nullptr;
    add({w.time(),
         w.time(),
         w.time(),
         0,
         integrator.direction(),
         {w.size, 0, {w.now.y, w.now.y + w.size}}},
        integrator);
}

std::vector<double> Trajectory::operator()(double time) const {
    const double from = pieces_.front().segment.from;
    const double to = pieces_.back().segment.to;
    if (!graph::Interval::between(from, to).contains(time)) {
        throw ModelError(
            fmt::format("the time {} lies outside the solution, from {} to {}", time, from, to));
    }
    const Piece& piece =
        *--std::partition_point(pieces_.begin(), pieces_.end(), [&](const Piece& p) {
            return to < from ? p.segment.from >= time : p.segment.from <= time;
        });
    std::vector<double> y(piece.segment.polynomial.size);
    piece.segment.evaluate(time, y.data());
    std::vector<double> row(columns_->names().size());
    codegen::Scratch scratch;
    columns_->fill(*piece.mode, time, y.data(), inputs_[piece.inputs].data(), row.data(), scratch);
    row.erase(row.begin());
    return row;
}

} // namespace odewire::run
