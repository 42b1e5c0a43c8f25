#include "solve/tangents/tangents.hpp"

#include "linear/lanes.hpp"

namespace odewire::solve {

Tangents::Tangents(const Derivatives& derivatives, std::vector<Seed> seeds, std::size_t directions)
    : Saltation(derivatives, std::move(seeds)), directions_(directions),
      width_(linear::width_for(directions)), registers_(register_count() * width_) {
    for (const Seed& seed : seeds_) {
        registers_[seed.slot * width_ + seed.direction] += seed.weight;
    }
}

void Tangents::start(const Scene& scene, bool adaptive) {
    Saltation::start(scene, adaptive);
    size_up_seeds();
    peaks_.resize(w_->size);
    constexpr double first_share = 1e-4; // A state at rest would take the span in one step.
    first_step_ = adaptive ? first_share * scene.timeline.span() : never;
    stepper_.emplace(width_, w_->rtol(), adaptive, [this, &listener = scene.listener] {
        if (!listener.should_go_on(w_->time())) {
            throw Failure(Failure::interrupted);
        }
    });
}

/// Keeping the run to their pace lets the tangents share its steps. Steps that time can hardly tell
/// apart they take alone.
double Tangents::largest_step() const {
    constexpr double least_roundings = 1e6;
    const bool is_first = std::isinf(stepper_->proposal()) && !std::isnan(first_step_);
    return std::max(is_first ? first_step_ : stepper_->proposal(),
                    least_roundings * resolution(w_->time()));
}

/// The largest share by which each direction moves a number that the run starts from. Infinite if
/// one of those is zero.
void Tangents::size_up_seeds() {
    seed_shares_.assign(width_, 0);
    for (const auto& [slot, direction, weight] : seeds_) {
        if (weight != 0 && slot != derivatives_.time()) {
            const Register first = derivatives_.first_variable();
            const double value = slot < first ? w_->inputs[slot] : w_->now.y[slot - first];
            seed_shares_[direction] = std::max(seed_shares_[direction], std::abs(weight / value));
        }
    }
}

/// A direction that moves some variable by a share of its peak may be taken to move each by as
/// much, and need then be no more accurate than that variable is. One tiny variable must not excuse
/// all the others, so the share is at most that of the seeds. Where those have none, it is that of
/// the largest derivative to the largest variable.
///
/// A variable that stays at zero has no size, so it counts as the largest, but for little.
void Tangents::weigh_variables() {
    constexpr double share_if_absent = 1e-6;
    const Workspace& w = *w_;
    std::vector<double>& reach = stepper_->reach;
    std::vector<double>& slack = stepper_->slack;
    double largest = 0;
    for (std::size_t i = 0; i < w.size; ++i) {
        const double size = std::max(std::abs(w.now.y[i]), std::abs(w.next.y[i]));
        peaks_[i] = std::max(peaks_[i], size);
        slack[i] = w.now.atol[i] + w.rtol() * size;
        reach[i] = 1 / std::max(peaks_[i], slack[i] / w.rtol());
        largest = std::max(largest, peaks_[i]);
    }
    largest = largest > 0 ? largest : 1;
    for (std::size_t i = 0; i < w.size; ++i) {
        if (peaks_[i] == 0) {
            slack[i] = share_if_absent * w.rtol() * largest;
            reach[i] = share_if_absent / largest;
        }
    }
    for (std::size_t d = 0; d < directions_; ++d) {
        double& most = stepper_->most_gains[d] = seed_shares_[d];
        if (std::isinf(most) || most == 0) {
            most = 0;
            for (std::size_t i = 0; i < w.size; ++i) {
                const double weight = (peaks_[i] == 0 ? share_if_absent : 1) / largest;
                most = std::max(most, weight * std::abs(of_variable(i)[d]));
            }
        }
    }
}

void Tangents::follow(const Stride& stride) {
    const Segment& segment = stride.segment;
    const double length = length_of(stride);
    weigh_variables();
    step_end_ = segment.to;
    has_pieces_ = stride.interpolated && length != 0;
    lost_ = true;
    const double shift = 1 / segment.step * (1 / tableau_of(Method::rodas5p).gamma);
    stepper_->advance(
        {segment, w_->inputs.data(), stride.method, 0, length, has_pieces_,
         stride.method == Method::rodas5p ? w_->matrix.factors_for(w_->time(), shift) : nullptr});
    lost_ = false;
    if (stepper_->has_met_infinity() && !std::exchange(has_warned_of_infinity_, true)) {
        listener_->doubt({Doubt::perch, 0, w_->time()});
    }
    if (!perches_.empty() && !stride.cut) {
        watch_perches();
    }
}

bool Tangents::moves(std::span<const Link> links) {
    constexpr double cancelled = 1e-5;
    constexpr double noise = 1e3;                  // In absolute tolerances.
    const bool has_error = !std::isnan(step_end_); // None before the first departure.
    catch_up();
    for (std::size_t d = 0; d < directions_; ++d) {
        double sum = 0;
        double allowed = 0;
        for (const auto& [from, weight] : links) {
            const double slope = registers_[from * width_ + d];
            sum += slope == 0 ? 0 : weight * slope;
            allowed += slope == 0 ? 0 : cancelled * std::abs(weight * slope);
            if (has_error && from >= derivatives_.first_variable() && from < derivatives_.time()) {
                allowed += noise * std::abs(weight) * atol(from - derivatives_.first_variable(), d);
            }
        }
        if (std::abs(sum) > allowed) {
            return true;
        }
    }
    return false;
}

/// A guard that stays at zero takes another side, or none, under the least disturbance.
void Tangents::find_perches() {
    const Lowered& lowered = problem_.lowered();
    perches_.clear();
    for (std::size_t j = 0; j < lowered.switches.size(); ++j) {
        const double* slots = &w_->inputs[lowered.switches[j].first_slot];
        if (lowered.switches[j].kind == graph::Op::sign && slots[Switch::level] == 0 &&
            slots[Switch::sliding] == 0) {
            perches_.push_back(j);
        }
    }
    for (std::size_t k = 0; k < lowered.edges.size(); ++k) {
        perches_.push_back(lowered.switches.size() + k);
    }
    if (!perches_.empty() && perch_partials_ == nullptr) {
        std::vector<Id> guards = guards_of(lowered.switches);
        const std::vector<Id> edges = guards_of(lowered.edges);
        guards.insert(guards.end(), edges.begin(), edges.end());
        perch_partials_ = &derivatives_.of(guards);
    }
}

void Tangents::watch_perches() {
    perch_values_.evaluate(*perch_partials_, step_end_, w_->next.y, w_->inputs.data(), w_->scratch);
    std::erase_if(perches_, [&](std::size_t k) {
        return k >= problem_.lowered().switches.size() && perch_values_.value(k) != 0;
    });
    std::copy_n(stepper_->values(), w_->size * width_, variables());
    std::vector<Link> links;
    for (const std::size_t k : perches_) {
        links.clear();
        perch_values_.add_links(k, 1, links);
        if (moves(links)) {
            perches_.clear();
            return listener_->doubt({Doubt::perch, 0, w_->time()});
        }
    }
}

void Tangents::arrive(const Mode& mode) {
    if (!std::isnan(step_end_)) {
        std::copy_n(stepper_->values(), w_->size * width_, variables());
    }
    Saltation::arrive(mode);
}

void Tangents::catch_up() {
    registers_.resize(register_count() * width_);
    if (!map_.empty()) {
        map_.apply(registers_.data(), width_);
        map_.clear();
    }
}

void Tangents::depart(const Mode& mode) {
    Saltation::depart(mode);
    catch_up();
    const LinearEquations& equations = variation().tangent();
    stepper_->set_equations(equations);
    std::copy_n(variables(), w_->size * width_, stepper_->values());
    step_end_ = w_->time();
    has_pieces_ = false;
    find_perches();

    stepper_->feeds.clear();
    auto coefficient = static_cast<std::uint32_t>(equations.pattern.entries());
    for (std::size_t i = 0; i < w_->size; ++i) {
        for (const std::uint32_t source : variation().feeds().row(i)) {
            for (std::size_t d = 0; d < directions_; ++d) {
                if (const double weight = registers_[sources()[source] * width_ + d]; weight != 0) {
                    stepper_->feeds.push_back(
                        {coefficient, static_cast<std::uint32_t>(i * width_ + d), weight});
                }
            }
            ++coefficient;
        }
    }
}

void Tangents::observe(const std::vector<Id>& columns, double t, const double* y) {
    observed_.assign(columns.size() * width_, never);
    if (lost_ || w_ == nullptr) {
        return;
    }
    if (is_at_stop()) {
        catch_up();
    } else if (has_pieces_ && t != step_end_) {
        stepper_->interpolate_at(t, variables());
    } else if (!std::isnan(step_end_)) {
        std::copy_n(stepper_->values(), w_->size * width_, variables());
    }
    evaluate_columns(columns, t, y);
    for (std::size_t k = 0; k < columns.size(); ++k) {
        sum_links(links_of_column(k), registers_.data(), width_, &observed_[k * width_]);
    }
}

std::span<const double> Tangents::of_variable(std::size_t i) {
    return {stepper_->values() + i * width_, directions_};
}

} // namespace odewire::solve
