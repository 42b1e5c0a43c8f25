// What jumps do to derivatives (Galán, Feehery and Barton, Applied Numerical Mathematics 31, 1999).
//
// A jump comes a little later or earlier as a parameter moves: its shift. Within a stop the
// registers hold derivatives at the shifted time, and time's register holds the shift. Going from
// one shift to another adds the rates times the difference. So causes that merely coincide each
// keep their own shift, and between them the rates are those that would hold if they came apart.
#pragma once

#include "solve/compiled/safeguard.hpp"
#include "solve/tangents/derivatives.hpp"
#include "solve/tangents/probe.hpp"
#include "solve/tangents/seed.hpp"

namespace odewire::solve {

/// The half of a follower that tangents and adjoints share. It writes each stop into `map_`.
class Saltation : public Follower {
public:
    /// The seeds are those of the start, with all that follows from them.
    Saltation(const Derivatives& derivatives, std::vector<Seed> seeds);

    /// Takes note of some of the user's expressions, in a row of the run.
    virtual void observe(const std::vector<Id>& columns, double t, const double* y) = 0;

    void start(const Scene& scene, bool adaptive) override;
    void arrive(const Mode& mode) override;
    void cross() override;
    Ticket fire(std::size_t event, bool set_off_by_event) override;
    void cancel(Ticket ticket) override;
    void execute(std::size_t event, Ticket ticket, std::span<const double> values,
                 std::span<const double> scales) override;
    void depart(const Mode& mode) override;

protected:
    /// How far into its step a stride goes.
    static double length_of(const Stride& stride) {
        const Segment& segment = stride.segment;
        return stride.cut ? segment.fraction(segment.to) * segment.step : segment.step;
    }

    /// Whether some links of the registers, with all of `map_` applied, are known not to cancel.
    virtual bool moves(std::span<const Link> /*links*/) { return false; }

    bool is_at_stop() const { return at_stop_; }
    std::size_t register_count() const { return register_count_; }
    const Mode& mode() const { return *mode_; }
    /// These two hold since the last departure.
    const Variation& variation() const { return *variation_; }
    const std::vector<Register>& sources() const { return sources_; }

    void evaluate_columns(const std::vector<Id>& columns, double t, const double* y);
    /// The derivative of one of them: at a fixed time, unless an event has stopped the run.
    std::span<const Link> links_of_column(std::size_t column);

    const Derivatives& derivatives_;
    const Problem& problem_;
    const std::vector<Seed> seeds_;
    Workspace* w_ = nullptr;
    Listener* listener_ = nullptr;
    LinearMap map_;

private:
    /// Stands for a register that would hold zero.
    static constexpr Register still = graph::none;

    struct Firing {
        Register shift = still;
        std::vector<Register> values{}; ///< If they were read when it fired.
        std::vector<Register> owned{};
    };
    /// The shifts of the times of an event that is not watched.
    struct Timetable {
        Register first = still, period = still;
        double first_time = 0, period_length = 0;
        std::vector<std::pair<double, Register>> listed; ///< The next one last.
    };

    Register take(std::vector<Register>& owner);
    void give_back(std::vector<Register>& registers);
    Register keep(std::span<const Link> links, std::vector<Register>& owner);
    Register keep_derivative(std::size_t root, double scale, std::vector<Register>& owner);
    void evaluate(const std::vector<Id>& roots, const Mode* observer = nullptr);

    double drift(std::span<const Link> links, const std::vector<double>& rates) const;
    void shift_to(Register shift);
    void solve_for_algebraic();
    void note_cause(const Cause& cause, Register shift);
    void turn(std::size_t slot, double level);

    void read_timetables();
    Register scheduled_shift(std::size_t event);
    double speed_of(std::size_t guard);
    Register shift_of_crossing(std::size_t guard);
    void turn_gates();
    void cross_at_start();
    void project_along(std::span<const Link> guard, std::span<const double> kick);
    void project_onto_slides();
    void project_onto_edges();

    const Timeline* timeline_ = nullptr;
    const Mode* mode_;
    const Variation* variation_ = nullptr;
    std::size_t register_count_;
    std::vector<Register> free_, permanent_, temporary_, sources_;
    Register start_shift_ = still;
    std::map<std::size_t, Timetable> timetables_; // Of the events whose times can move.
    std::vector<Firing> firings_;
    std::vector<Ticket> free_tickets_;

    // The present stop, taken one cause at a time.
    bool started_ = false;
    bool at_stop_ = false;
    bool stopped_ = false;
    Register shift_ = still; // That which time's register holds.
    Register cause_ = still; // The shift of the latest cause.
    std::vector<std::pair<std::uint32_t, Register>> crossings_;
    std::optional<Probe> probe_;
    // The causes of this instant, which may take several stops, and the point before them.
    std::vector<Cause> causes_;
    Probe::Point before_causes_;
    double instant_ = never;
    Register latest_shift_ = still; // A lasting copy of the last one's.

    Partials::Values values_;
    std::vector<Link> links_;
    const Mode* columns_mode_ = nullptr;
    const Partials* columns_ = nullptr;
};

} // namespace odewire::solve
