// The algebra of formulas/noisy_steps.hpp on a workspace's arrays.
#pragma once

#include "solve/base/grid.hpp"
#include "solve/compiled/diffusion.hpp"
#include "solve/formulas/noisy_steps.hpp"
#include "solve/methods/array_algebra.hpp"

namespace odewire::solve {

/// Stores the `Pace` of a point behind its vectors.
inline void survey(Workspace& w, double t, const Point& point) {
    std::array clock = w.clock;
    clock[Clock::time] = t;
    w.dynamics().diffusion().pace().routine(
        {clock.data(), point.y, w.inputs.data(), nullptr, point.y + Point::parts * w.size},
        w.scratch);
}

class NoisyArrays : public ArrayAlgebra {
public:
    explicit NoisyArrays(Workspace& workspace, Polynomial* polynomial = nullptr)
        : ArrayAlgebra(workspace, polynomial), diffusion_(w_.dynamics().diffusion()),
          time_(w_.time()), step_(w_.step()) {}

    double time() const { return time_; }
    double step() const { return step_; }
    double rtol() const { return w_.rtol(); }
    double peak_share() const { return w_.peak_share(); }
    Vector atol() const { return w_.now.atol; }
    Vector given_atol() const { return w_.alarms(); }

    void start_at(double t, double step, Row y) {
        time_ = t;
        step_ = step;
        points_[static_cast<std::size_t>(Row::y)] = y == Row::y ? w_.now.y : (*this)[y];
    }
    void linearise() { linearise(time_, Row::y); }
    void linearise(double t, Row y) { ArrayAlgebra::linearise(t, y); }
    void measure(Outcome::Slot /*slot*/, Row error) {
        std::copy_n((*this)[error], w_.size, (*this)[NoisyRow::error]);
    }

    void noise(Row out, double t, Row y, std::size_t draw) {
        evaluate(diffusion_.noise(), out, {t, step_}, y, draw);
    }
    void kick(Row out, double t, Row y, double step, std::size_t draw) {
        evaluate(diffusion_.kick(), out, {t, step}, y, draw);
    }
    void variances(Row out, double t, Row y) {
        evaluate(diffusion_.variances(), out, {t, step_}, y, 0);
    }

    template <class Function, class... Vectors>
    void each(Row out, Function function, Vectors... vectors) {
        double* values = (*this)[out];
        for (std::size_t i = 0; i < w_.size; ++i) {
            values[i] = function(vectors[i]...);
        }
    }
    template <class Function, class... Vectors> double most(Function function, Vectors... vectors) {
        double largest = 0;
        double total = 0;
        for (std::size_t i = 0; i < w_.size; ++i) {
            const double size = std::abs(function(vectors[i]...));
            largest = greater(size, largest);
            total += size;
        }
        return std::isfinite(total) ? largest : never;
    }

    void finish(double error, double t) {
        w_.work[Outcome::error] = error * error;
        std::copy_n((*this)[NoisyRow::next_atol], w_.size, w_.next.atol);
        survey(w_, t, w_.next);
    }

private:
    void evaluate(const Formulas& formulas, Row out, std::array<double, 2> clock, Row y,
                  std::size_t draw) {
        formulas.routine({clock.data(), (*this)[y], w_.inputs.data(),
                          &w_.work[draw_slot(draw, w_.size, diffusion_.noises())], (*this)[out]},
                         w_.scratch);
    }

    const Diffusion& diffusion_;
    double time_;
    double step_;
};

} // namespace odewire::solve
