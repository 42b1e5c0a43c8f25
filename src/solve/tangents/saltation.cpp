#include "solve/tangents/saltation.hpp"

#include <algorithm>
#include <utility>

namespace odewire::solve {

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

void Saltation::depart(const Mode& mode) {
    const bool is_new = std::exchange(mode_, &mode) != &mode;
    probe_->rejoin(mode);
    solve_for_algebraic();
    if (variation_ == nullptr) {
        cross_at_start();
    }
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
