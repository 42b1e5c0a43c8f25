// The part of `Saltation` that finds the shift of each crossing, gate and event, and applies it.
#include <algorithm>

#include "solve/lower/levels.hpp"
#include "solve/tangents/saltation.hpp"

namespace odewire::solve {
namespace {

bool differ(double a, double b) {
    return a != b && !(std::isnan(a) && std::isnan(b));
}

std::vector<Id> part_of(const graph::Event& event, Id graph::Assignment::*part) {
    std::vector<Id> ids;
    for (const graph::Assignment& assignment : event.assignments) {
        if (assignment.*part != graph::none) {
            ids.push_back(assignment.*part);
        }
    }
    return ids;
}

} // namespace

void Saltation::read_timetables() {
    if (problem_.schedules().size() == 0) {
        return;
    }
    evaluate(problem_.schedule_ids());
    std::size_t root = 0;
    for (std::size_t event = 0; event < problem_.events().size(); ++event) {
        const graph::Event& described = problem_.events()[event];
        const bool is_timer = problem_.timer(event).time != graph::none;
        if (described.condition != graph::none && !is_timer) {
            continue;
        }
        const std::size_t kept_before = permanent_.size();
        Timetable table;
        if (!is_timer) {
            const bool from_start = described.first == graph::none;
            table.period = keep_derivative(root, 1, permanent_);
            table.period_length = values_.value(root);
            table.first = from_start ? start_shift_ : keep_derivative(root + 1, 1, permanent_);
            table.first_time = from_start ? w_->time() : values_.value(root + 1);
            root += 3;
        }
        for (std::size_t k = 0; k < (is_timer ? 1 : described.times.size()); ++k, ++root) {
            const double time = values_.value(root);
            if (timeline_->direction * (time - w_->time()) >= 0 || same_instant(time, w_->time())) {
                table.listed.emplace_back(time, keep_derivative(root, 1, permanent_));
            } else if (is_timer) { // It can only fire at the start.
                table.listed.emplace_back(w_->time(), start_shift_);
            }
        }
        std::sort(table.listed.begin(), table.listed.end(), [&](const auto& a, const auto& b) {
            return timeline_->direction * (a.first - b.first) > 0;
        });
        if (permanent_.size() > kept_before || start_shift_ != still) {
            timetables_.emplace(event, std::move(table));
        }
    }
}

Register Saltation::scheduled_shift(std::size_t event) {
    const auto found = timetables_.find(event);
    if (found == timetables_.end()) {
        return still;
    }
    Timetable& table = found->second;
    if (problem_.events()[event].period != graph::none) {
        const double count = std::nearbyint((w_->time() - table.first_time) / table.period_length);
        return keep(std::array{Link{table.first, 1}, Link{table.period, count}}, temporary_);
    }
    if (table.listed.empty()) {
        return start_shift_;
    }
    const Register shift = table.listed.back().second;
    table.listed.pop_back();
    return shift;
}

/// Of one of the guards just evaluated. It leaves that guard's derivative in `links_`.
double Saltation::speed_of(std::size_t guard) {
    links_.clear();
    values_.add_links(guard, 1, links_);
    double speed = drift(links_, probe_->rates());
    for (const Link& link : links_) {
        speed += link.from == derivatives_.time() ? link.weight : 0;
    }
    return speed;
}

/// That which keeps such a guard on its threshold.
Register Saltation::shift_of_crossing(std::size_t guard) {
    return keep_derivative(guard, -1 / speed_of(guard), temporary_);
}

void Saltation::cross() {
    const std::vector<Switch>& switches = problem_.lowered().switches;
    std::vector<std::pair<std::uint32_t, double>> turns;
    for (std::uint32_t j = 0; j < switches.size(); ++j) {
        const std::size_t slot = switches[j].first_slot;
        const double level = level_at(switches[j], probe_->guards()[j]);
        // A sign that the run has kept is within its margin for rounding.
        const bool kept =
            switches[j].kind == graph::Op::sign && w_->inputs[slot] == probe_->inputs()[slot];
        if (differ(level, probe_->inputs()[slot]) && !kept &&
            probe_->inputs()[slot + Switch::sliding] == 0) {
            turns.emplace_back(j, level);
        }
    }
    const auto matters = [&](const auto& turn) {
        return switches[turn.first].jumps || switches[turn.first].in_event;
    };
    if (shift_ == still &&
        (!mode_->leaders().empty() || std::any_of(turns.begin(), turns.end(), matters))) {
        evaluate(mode_->guard_ids());
        for (std::size_t k = switches.size(); k < mode_->guard_ids().size(); ++k) {
            if (values_.value(k) < 0 || values_.value(k) > 1) { // A slide ends.
                cause_ = shift_of_crossing(k);
            }
        }
        for (const auto& turn : turns) {
            if (matters(turn)) {
                cause_ = crossings_.emplace_back(turn.first, shift_of_crossing(turn.first)).second;
            }
        }
    }
    auto crossing = crossings_.begin();
    for (const auto& [j, level] : turns) {
        if (crossing != crossings_.end() && crossing->first == j) {
            if (switches[j].jumps) {
                note_cause({.slot = switches[j].first_slot, .level = level}, crossing->second);
            }
            ++crossing;
        }
        turn(switches[j].first_slot, level);
    }
    turn_gates();
}

void Saltation::turn_gates() {
    const std::vector<Gate>& gates = problem_.lowered().gates;
    std::vector<std::pair<std::size_t, Register>> turns;
    for (std::size_t k = 0; k < gates.size(); ++k) {
        if (differ(w_->inputs[gates[k].slot], probe_->inputs()[gates[k].slot])) {
            if (turns.empty()) {
                evaluate(times_of(gates));
            }
            turns.emplace_back(gates[k].slot, keep_derivative(k, 1, temporary_));
        }
    }
    for (const auto& [slot, shift] : turns) {
        note_cause({.slot = slot, .level = w_->inputs[slot]}, shift);
        turn(slot, w_->inputs[slot]);
    }
}

/// A jump at the very start counts if it comes later and is lost if it comes sooner. One in time is
/// taken from its near side, so that all of it gets its shift however the comparison is written.
void Saltation::cross_at_start() {
    struct Jump {
        std::size_t slot;
        double level_before;
        Register shift;
    };
    const Lowered& lowered = problem_.lowered();
    const double direction = timeline_->direction;
    const double far = std::numeric_limits<double>::infinity();
    std::vector<Jump> jumps;
    bool one_sided = false;
    for (std::size_t k = 0; k < lowered.gates.size(); ++k) {
        if (w_->inputs[lowered.gates[k].slot] == 0) {
            evaluate(times_of(lowered.gates));
            jumps.push_back({lowered.gates[k].slot, -direction, keep_derivative(k, 1, temporary_)});
        }
    }
    for (std::size_t j = 0; j < lowered.switches.size(); ++j) {
        const Switch& each = lowered.switches[j];
        const double below = level_at(each, std::nextafter(probe_->guards()[j], -far));
        const double above = level_at(each, std::nextafter(probe_->guards()[j], far));
        if (!each.jumps || !differ(below, above) ||
            w_->inputs[each.first_slot + Switch::sliding] != 0) {
            continue;
        }
        evaluate(mode_->guard_ids());
        const double speed = direction * speed_of(j);
        if (each.follows_state || !std::isnormal(speed)) { // It may have no near side.
            shift_to(start_shift_);
            one_sided = one_sided || moves(links_);
        } else {
            shift_to(still);
            jumps.push_back({each.first_slot, speed > 0 ? below : above, shift_of_crossing(j)});
        }
    }
    std::erase_if(jumps, [&](const Jump& jump) { return jump.shift == start_shift_; });
    for (const Jump& jump : jumps) {
        shift_to(start_shift_);
        turn(jump.slot, jump.level_before);
    }
    for (const Jump& jump : jumps) {
        const Register lag =
            keep(std::array{Link{jump.shift, 1}, Link{start_shift_, -1}}, temporary_);
        one_sided = one_sided || moves(std::array{Link{lag, 1}});
        shift_to(jump.shift);
        turn(jump.slot, w_->inputs[jump.slot]);
    }
    if (one_sided) {
        listener_->doubt({Doubt::perch, 0, w_->time()});
    }
}

Follower::Ticket Saltation::fire(std::size_t event, bool set_off_by_event) {
    const graph::Event& described = problem_.events()[event];
    Firing firing{cause_};
    if (described.condition == graph::none || problem_.timer(event).time != graph::none) {
        firing.shift = scheduled_shift(event);
    } else if (!set_off_by_event && crossings_.size() == 1) {
        firing.shift = crossings_[0].second;
    } else if (!set_off_by_event && !crossings_.empty()) {
        for (const std::uint32_t j : derivatives_.switches_of(event)) {
            const auto found = std::lower_bound(crossings_.begin(), crossings_.end(),
                                                std::pair<std::uint32_t, Register>(j, 0));
            firing.shift =
                found != crossings_.end() && found->first == j ? found->second : firing.shift;
        }
    }
    if (described.values_at_trigger) {
        shift_to(firing.shift);
        evaluate(part_of(described, &graph::Assignment::value), &problem_.plain());
        for (std::size_t k = 0; k < described.assignments.size(); ++k) {
            firing.values.push_back(keep_derivative(k, 1, firing.owned));
        }
    }
    if (described.delay != graph::none) {
        shift_to(firing.shift);
        evaluate({described.delay}, &problem_.plain());
        links_.assign({{firing.shift, 1}});
        values_.add_links(0, timeline_->direction, links_);
        firing.shift = keep(links_, firing.owned);
    }
    if (free_tickets_.empty()) {
        free_tickets_.push_back(firings_.size());
        firings_.emplace_back();
    }
    const Ticket ticket = free_tickets_.back();
    free_tickets_.pop_back();
    firings_[ticket] = std::move(firing);
    return ticket;
}

void Saltation::cancel(Ticket ticket) {
    std::vector<Register>& owned = firings_[ticket].owned;
    temporary_.insert(temporary_.end(), owned.begin(), owned.end());
    free_tickets_.push_back(ticket);
}

void Saltation::execute(std::size_t event, Ticket ticket, std::span<const double> values,
                        std::span<const double> scales) {
    const graph::Event& described = problem_.events()[event];
    std::vector<Register> results = std::move(firings_[ticket].values);
    cause_ = firings_[ticket].shift;
    cancel(ticket);
    stopped_ = stopped_ || described.stops;
    if (values.empty() && !described.stops) {
        return;
    }
    note_cause({event}, cause_);
    if (results.empty()) {
        evaluate(part_of(described, &graph::Assignment::value), &problem_.plain());
        for (std::size_t k = 0; k < values.size(); ++k) {
            results.push_back(keep_derivative(k, 1, temporary_));
        }
    }
    if (const std::vector<Id> ids = part_of(described, &graph::Assignment::scale); !ids.empty()) {
        evaluate(ids, &problem_.plain());
        for (std::size_t k = 0, root = 0; k < values.size(); ++k) {
            if (described.assignments[k].scale != graph::none) {
                links_.assign({{results[k], scales[k]}});
                values_.add_links(root++, values[k], links_);
                results[k] = keep(links_, temporary_);
            }
        }
    }
    for (std::size_t k = 0; k < values.size(); ++k) {
        const graph::Node symbol = problem_.targets(event)[k];
        const bool is_input = symbol.bank() == Bank::input;
        const Register target = symbol.index() + (is_input ? 0 : derivatives_.first_variable());
        results[k] == still ? map_.assign(target, {}) : map_.assign(target, {{results[k], 1}});
    }
    probe_->assign(event, values, scales);
    probe_->settle();
    solve_for_algebraic();
}

} // namespace odewire::solve
