#include "solve/formulas/cruise.hpp"

#include "solve/base/grid.hpp"
#include "solve/base/recorded.hpp"
#include "solve/formulas/control.hpp"

namespace odewire::solve {

Course record_course(graph::Graph& graph, int error_order, Id error_id, Id trouble, Id margin) {
    const auto number = [&](double value) { return Recorded{&graph, graph.constant(value)}; };
    const Recorded zero = number(0), one = number(1), error{&graph, error_id};
    const auto if_refused = [&](Recorded then, Recorded otherwise) {
        return if_less(one, error, then, otherwise);
    };
    std::array<Recorded, Clock::slots> now{};
    for (std::size_t slot = 0; slot < now.size(); ++slot) {
        now[slot] = {&graph, graph.symbol(Bank::time, slot)};
    }
    const Recorded step = now[Clock::step];
    const Recorded reached = now[Clock::elapsed] + step;
    const Recorded end = now[Clock::origin] + reached;

    std::array next = now;
    StepControl control(error_order, next[Clock::last_ideal], next[Clock::most_growth]);
    next[Clock::step] = step * control.factor(error, abs(step), number);
    next[Clock::elapsed] = if_refused(now[Clock::elapsed], reached);
    next[Clock::time] = if_refused(now[Clock::time], end);
    next[Clock::steps_left] = now[Clock::steps_left] - if_refused(zero, one);
    next[Clock::retries_left] = now[Clock::retries_left] - if_refused(one, zero);

    // Even the sharpest cut must leave a step that time can tell.
    Recorded sound = if_less(number(4 * resolution(1)) * abs(reached), abs(step), one, zero);
    sound.id = graph.select(trouble, zero.id, sound.id);
    const Recorded retries = if_refused(if_less(zero, now[Clock::retries_left], sound, zero), zero);
    Recorded goes_on = if_less(zero, now[Clock::steps_left], sound, zero);
    goes_on = if_less(Recorded{&graph, margin}, zero, zero, goes_on);
    goes_on = if_less(now[Clock::largest_step], abs(next[Clock::step]), zero, goes_on);
    const Recorded farthest = abs(reached + number(most_stretch) * next[Clock::step]);
    goes_on = if_less(farthest, now[Clock::horizon], goes_on, zero);

    Course course{if_less(error, one, goes_on, retries).id, retries.id, {}};
    for (const Recorded value : next) {
        course.clock.push_back(value.id);
    }
    return course;
}

} // namespace odewire::solve
