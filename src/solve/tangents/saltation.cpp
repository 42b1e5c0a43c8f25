#include "solve/tangents/saltation.hpp"

#include <algorithm>
#include <utility>

#include "linear/echelon.hpp"
#include "solve/base/failure.hpp"
#include "solve/lower/levels.hpp"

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

Saltation::Saltation(const Derivatives& derivatives, std::vector<Seed> seeds)
    : derivatives_(derivatives), problem_(derivatives.problem()), seeds_(std::move(seeds)),
      mode_(&problem_.plain()), register_count_(derivatives.time() + 1) {}

Register Saltation::take(std::vector<Register>& owner) {
    if (free_.empty()) {
        return owner.emplace_back(static_cast<Register>(register_count_++));
    }
    owner.push_back(free_.back());
    free_.pop_back();
    return owner.back();
}

void Saltation::give_back(std::vector<Register>& registers) {
    free_.insert(free_.end(), registers.begin(), registers.end());
    registers.clear();
}

/// A new register with the sum of the links, or `still` if that is zero by its form.
Register Saltation::keep(std::span<const Link> links, std::vector<Register>& owner) {
    std::vector<Link> moving;
    std::copy_if(links.begin(), links.end(), std::back_inserter(moving), [&](const Link& link) {
        return link.from != still && (link.from != derivatives_.time() || shift_ != still);
    });
    if (moving.empty()) {
        return still;
    }
    const Register kept = take(owner);
    map_.assign(kept, moving);
    return kept;
}

/// Of an expression that has just been evaluated.
Register Saltation::keep_derivative(std::size_t root, double scale, std::vector<Register>& owner) {
    links_.clear();
    values_.add_links(root, scale, links_);
    return keep(links_, owner);
}

void Saltation::evaluate(const std::vector<Id>& roots, const Mode* observer) {
    values_.evaluate(derivatives_.of(roots, observer), w_->time(), probe_->state(),
                     probe_->inputs().data(), w_->scratch);
}

/// How fast the variables alone move an expression, given its derivative.
double Saltation::drift(std::span<const Link> links, const std::vector<double>& rates) const {
    double sum = 0;
    for (const auto& [from, weight] : links) {
        if (from >= derivatives_.first_variable() && from < derivatives_.time() && weight != 0) {
            const double rate = rates[from - derivatives_.first_variable()];
            sum += rate == 0 ? 0 : weight * rate;
        }
    }
    return sum;
}

void Saltation::shift_to(Register shift) {
    if (shift == shift_) {
        return;
    }
    const Register time = derivatives_.time();
    const Register gap = keep(std::array{Link{shift, 1}, Link{time, -1}}, temporary_);
    for (Register i = 0; i < w_->size; ++i) {
        if (const Register variable = derivatives_.first_variable() + i; probe_->rates()[i] != 0) {
            map_.assign(variable, {{variable, 1}, {gap, probe_->rates()[i]}});
        }
    }
    shift_ = shift;
    shift == still ? map_.assign(time, {}) : map_.assign(time, {{shift, 1}});
}

/// Gives the algebraic variables the derivatives that their equations ask for.
void Saltation::solve_for_algebraic() {
    const Lowered& lowered = problem_.lowered();
    if (lowered.algebraic.empty()) {
        return;
    }
    std::vector<Id> residuals;
    for (const Id i : lowered.algebraic) {
        residuals.push_back(lowered.rates[i]);
    }
    evaluate(residuals);
    const Register first = derivatives_.first_variable();
    graph::Pattern pattern;
    std::vector<double> entries;
    std::vector<std::vector<Link>> right_sides(residuals.size());
    for (std::size_t row = 0; row < residuals.size(); ++row) {
        values_.add_links(row, -1, right_sides[row]);
        std::erase_if(right_sides[row], [&](const Link& link) {
            const bool unknown =
                link.from >= first && w_->dynamics().is_algebraic(link.from - first);
            if (unknown) {
                pattern.columns.push_back(link.from - first);
                entries.push_back(-link.weight);
            }
            return unknown;
        });
        pattern.end_row();
    }
    std::vector<double> scales(w_->size);
    for (std::size_t i = 0; i < scales.size(); ++i) {
        scales[i] = w_->tolerance(i);
    }
    linear::Echelon factors;
    factors.factor(pattern, entries, scales);
    factors.for_each_step([&](std::uint32_t column, std::optional<std::uint32_t> row, double pivot,
                              std::span<const linear::Echelon::Entry> known) {
        links_ = row ? right_sides[*row] : std::vector<Link>{{first + column, 1}};
        for (const auto& [other, entry] : known) {
            links_.push_back({first + other, -entry});
        }
        for (Link& link : links_) {
            link.weight /= pivot;
        }
        map_.assign(first + column, links_);
    });
}

/// Goes to the shift of a cause that is about to act. If that parts it from the one before, the
/// derivative exists only if their order makes no difference.
void Saltation::note_cause(const Cause& cause, Register shift) {
    constexpr double short_gap = 1e-8; // Of the time so far.
    if (causes_.empty()) {
        before_causes_ = probe_->point();
    }
    causes_.push_back(cause);
    if (latest_shift_ == still) {
        latest_shift_ = take(permanent_);
    }
    links_.assign(shift == still ? 0 : 1, {shift, 1});
    const std::vector<Link> own = links_;
    links_.push_back({latest_shift_, -1});
    if (causes_.size() > 1 && moves(links_)) {
        const double elapsed = w_->time() - timeline_->from;
        const double gap = short_gap * (elapsed != 0 ? std::abs(elapsed) : timeline_->span());
        if (probe_->order_matters(before_causes_, causes_, gap)) {
            listener_->doubt({Doubt::coincidence, 0, w_->time()});
        }
    }
    map_.assign(latest_shift_, own);
    shift_to(shift);
}

void Saltation::turn(std::size_t slot, double level) {
    probe_->inputs()[slot] = level;
    probe_->settle();
    solve_for_algebraic();
}

void Saltation::start(const Scene& scene, bool /*adaptive*/) {
    w_ = &scene.w;
    timeline_ = &scene.timeline;
    listener_ = &scene.listener;
    probe_.emplace(problem_, derivatives_.first_variable(), scene.w);
}

void Saltation::arrive(const Mode& mode) {
    mode_ = &mode;
    at_stop_ = true;
    probe_->rejoin(mode);
    crossings_.clear();
    cause_ = still;
    if (!std::exchange(started_, true)) {
        const auto moves_start = [&](const Seed& seed) { return seed.slot == derivatives_.time(); };
        if (std::any_of(seeds_.begin(), seeds_.end(), moves_start)) {
            shift_ = cause_ = start_shift_ = take(permanent_);
            map_.assign(start_shift_, {{derivatives_.time(), 1}});
        }
        probe_->settle();
        solve_for_algebraic();
        read_timetables();
    }
    if (!(std::abs(w_->time() - std::exchange(instant_, w_->time())) <= resolution(w_->time()))) {
        causes_.clear();
    }
}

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

/// That which keeps one of the guards just evaluated on its threshold.
Register Saltation::shift_of_crossing(std::size_t guard) {
    links_.clear();
    values_.add_links(guard, 1, links_);
    double speed = drift(links_, probe_->rates());
    for (const Link& link : links_) {
        speed += link.from == derivatives_.time() ? link.weight : 0;
    }
    return keep_derivative(guard, -1 / speed, temporary_);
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

/// Takes a guard's derivative to zero, by a kick that moves the guard by 1.
void Saltation::project_along(std::span<const Link> guard, std::span<const double> kick) {
    const Register offset = keep(guard, temporary_);
    for (Register i = 0; i < kick.size() && offset != still; ++i) {
        if (const Register variable = derivatives_.first_variable() + i; kick[i] != 0) {
            map_.assign(variable, {{variable, 1}, {offset, -kick[i]}});
        }
    }
}

/// Whichever side of its threshold a disturbed state starts on, it is back at once, along the
/// difference between the two sides' rates. Each such kick is first made to leave the earlier
/// guards alone, so that one pass settles them all.
void Saltation::project_onto_slides() {
    const std::vector<Switch>& switches = problem_.lowered().switches;
    const auto rates_with_upper = [&](Id leader) {
        for (const Slide::Member& member : mode_->slide().members) {
            if (member.lags) { // The switches that it averages over have times of their own.
                throw Failure(Failure::no_derivative);
            }
            double* slots = &probe_->inputs()[switches[member.index].first_slot];
            slots[Switch::level] = slots[member.leader == leader ? Switch::above : Switch::below];
        }
        probe_->settle();
        return probe_->rates_in(problem_.plain());
    };
    constexpr double least_push = 1e-9; // Of what it was, before the earlier guards had their part.
    evaluate(mode_->guard_ids());
    const std::vector<double> lower = rates_with_upper(graph::none);
    std::vector<std::pair<std::vector<Link>, std::vector<double>>> settled; // Guards and kicks.
    for (const std::uint32_t leader : mode_->leaders()) {
        std::vector<Link> guard;
        values_.add_links(leader, 1, guard);
        std::vector<double> kick = rates_with_upper(leader);
        std::transform(kick.begin(), kick.end(), lower.begin(), kick.begin(), std::minus<>());
        const double whole_push = drift(guard, kick);
        for (const auto& [earlier_guard, earlier_kick] : settled) {
            const double overlap = drift(earlier_guard, kick);
            for (std::size_t i = 0; overlap != 0 && i < kick.size(); ++i) {
                kick[i] -= overlap * earlier_kick[i];
            }
        }
        const double push = drift(guard, kick);
        if (std::abs(push) > least_push * std::abs(whole_push)) { // Or the earlier ones imply it.
            for (double& part : kick) {
                part /= push;
            }
            project_along(guard, kick);
            settled.emplace_back(std::move(guard), std::move(kick));
        }
    }
}

/// A root empties its variable in a finite time, so whatever is added at the edge is gone at once.
void Saltation::project_onto_edges() {
    constexpr double least_pull = 1e3; // Its rate of decay there, times the time so far.
    const std::vector<Edge>& edges = problem_.lowered().edges;
    if (edges.empty()) {
        return;
    }
    evaluate(guards_of(edges));
    for (std::size_t k = 0; k < edges.size(); ++k) {
        const Id i = edges[k].variable;
        if (i == graph::none || values_.value(k) != 0 || probe_->rates()[i] != 0) {
            continue;
        }
        std::vector<Link> guard;
        values_.add_links(k, 1, guard);
        std::vector<double> kick(w_->size);
        kick[i] = 1;
        const double here = probe_->state()[i];
        const double size = here != 0 ? resolution(here) : std::sqrt(least_tolerance);
        const double nudge = std::copysign(size, drift(guard, kick));
        probe_->state()[i] += nudge;
        kick = probe_->rates_in(*mode_);
        probe_->state()[i] = here;
        std::ranges::transform(kick, probe_->rates(), kick.begin(), std::minus<>());
        if (-kick[i] / nudge * (w_->time() - timeline_->from) > least_pull) {
            const double push = drift(guard, kick);
            for (double& part : kick) {
                part /= push;
            }
            project_along(guard, kick);
        }
    }
}

void Saltation::depart(const Mode& mode) {
    const bool is_new = std::exchange(mode_, &mode) != &mode;
    probe_->rejoin(mode);
    solve_for_algebraic();
    shift_to(still);
    if (is_new || variation_ == nullptr) {
        variation_ = &derivatives_.in(mode);
    }
    give_back(sources_);
    values_.evaluate(variation_->sources(), w_->time(), probe_->state(), probe_->inputs().data(),
                     w_->scratch);
    for (std::size_t k = 0; k < variation_->sources().pattern().size(); ++k) {
        keep_derivative(k, 1, sources_);
    }
    project_onto_edges();
    if (is_new && !mode.leaders().empty()) {
        project_onto_slides();
    }
    give_back(temporary_);
    at_stop_ = false;
}

void Saltation::evaluate_columns(const std::vector<Id>& columns, double t, const double* y) {
    if (std::exchange(columns_mode_, mode_) != mode_) {
        columns_ = &derivatives_.of(columns, mode_);
    }
    values_.evaluate(*columns_, t, y, w_->inputs.data(), w_->scratch);
}

std::span<const Link> Saltation::links_of_column(std::size_t column) {
    links_.clear();
    values_.add_links(column, 1, links_);
    if (!stopped_) {
        std::erase_if(links_, [&](const Link& link) { return link.from == derivatives_.time(); });
        if (shift_ != still) {
            links_.push_back({derivatives_.time(), -drift(links_, probe_->rates())});
        }
    }
    return links_;
}

} // namespace odewire::solve
