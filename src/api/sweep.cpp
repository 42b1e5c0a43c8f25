#include "odewire/sweep.hpp"

#include "sweep/plan.hpp"

namespace odewire {

Sweep::Sweep(const Model& model, SweepOptions options)
    : plan_(std::make_shared<const Plan>(model.family_, std::move(options))) {}

SweepResult Model::sweep(const SweepOptions& options) const {
    const Sweep sweep(*this, options);
    if (options.quantiles.empty()) {
        return sweep.run(sweep.runs());
    }
    SweepCollector collector(sweep);
    sweep.stream(sweep.runs(), [&](const SweepResult& batch) { collector.add(batch); });
    return collector.result();
}

} // namespace odewire
