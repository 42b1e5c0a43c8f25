#pragma once

#include "run/compiled.hpp"
#include "solve/driver/integrator.hpp"

namespace odewire::run {

/// Every step of a run, so that its columns can be had at any time afterwards.
class Trajectory {
public:
    Trajectory(std::shared_ptr<const Compiled> compiled, std::shared_ptr<const Columns> columns)
        : compiled_(std::move(compiled)), columns_(std::move(columns)) {}

    void add(const solve::Segment& segment, const solve::Integrator& integrator);
    /// Adds the run's last point, which events may have moved from the last step's end.
    void close(const solve::Integrator& integrator);
    std::size_t numbers() const { return numbers_; }

    /// The columns after time. Throws ModelError outside the span that was solved.
    std::vector<double> operator()(double time) const;

private:
    struct Piece {
        solve::Segment segment;
        const solve::Mode* mode;
        std::size_t inputs; // Index in `inputs_`.
    };

    std::shared_ptr<const Compiled> compiled_;
    std::shared_ptr<const Columns> columns_;
    std::vector<Piece> pieces_;
    std::vector<std::vector<double>> inputs_;
    std::shared_ptr<const solve::History> history_; // The inputs hold handles into it.
    std::size_t numbers_ = 0;
};

} // namespace odewire::run
