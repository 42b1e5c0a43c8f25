// A worker keeps more runs under way than it has lanes. Each waits in the queue of the kernel that
// its next attempt needs, so lanes stay full while runs change their methods, end and begin.
#include "sweep/worker.hpp"

#include <algorithm>
#include <deque>
#include <list>

#include "run/stopwatch.hpp"
#include "sweep/lanes.hpp"
#include "sweep/member.hpp"
#include "sweep/tally.hpp"

namespace odewire::sweep {
namespace {

constexpr std::size_t most_seats = 2 * most_lanes;
constexpr std::size_t most_idle_queues = 8;
/// Once in this many rounds the queues take turns, so that a lone run cannot hold up the rows.
constexpr std::size_t rounds_per_turn = 32;
/// Long enough to make locking negligible, and short enough for rows to flow.
constexpr double batch_seconds = 2e-3;

struct Batch {
    SweepResult result;
    std::vector<Record> records;
    std::size_t started = 0;
    std::size_t ended = 0;
};

struct Queue;

struct Seat {
    Seat(const Sweep::Plan& plan, std::function<bool()> go_on) : member(plan, std::move(go_on)) {}

    bool needs_what_it_did() {
        const solve::Integrator& integrator = member.integrator();
        return integrator.one_step() == stepper && integrator.method() == method &&
               &integrator.workspace().dynamics() == dynamics;
    }

    Member member;
    std::list<Batch>::iterator batch;
    // What its last attempt needed, and the queue for that, if any.
    const solve::OneStep* stepper = nullptr;
    Method method = Method::automatic;
    const solve::Dynamics* dynamics = nullptr;
    Queue* queue = nullptr;
};

struct Queue {
    void add(Seat& seat) { waiting[(first + waiters++) % most_seats] = &seat; }
    Seat* take() {
        --waiters;
        return waiting[std::exchange(first, (first + 1) % most_seats)];
    }
    std::size_t size() const { return waiters + riders; }

    std::shared_ptr<const run::Compiled> compiled; // Owns the kernel.
    Lanes lanes;
    std::array<Seat*, most_lanes> riding{};
    std::size_t riders = 0;
    std::array<Seat*, most_seats> waiting{}; // A ring.
    std::size_t first = 0;
    std::size_t waiters = 0;
};

class Worker {
public:
    Worker(const Sweep::Plan& plan, Dispatcher& dispatcher, Workload workload,
           const std::function<void()>& tend)
        : plan_(plan), dispatcher_(dispatcher), workload_(workload), tend_(tend) {
        for (std::size_t i = 0; i < std::min(workload.runs_at_once, most_seats); ++i) {
            free_.push_back(&seats_.emplace_back(plan, [this] { return tend_during_run(); }));
        }
    }

    /// False if there was nothing to do.
    bool do_round() {
        while (!free_.empty() && !dispatcher_.stopped() && has_run_to_start()) {
            start_run();
        }
        Queue* queue = choose_queue();
        if (queue != nullptr) {
            attempt_together(*queue);
        }
        return queue != nullptr;
    }

private:
    /// An exception is the sweep's, so it must not pass through the run, whose failure it would be.
    bool tend_during_run() {
        try {
            if (!dispatcher_.stopped()) {
                tend_();
            }
        } catch (...) {
            dispatcher_.stop(std::current_exception());
        }
        return !dispatcher_.stopped();
    }

    bool has_run_to_start() {
        if (!batches_.empty() && batches_.back().started < batches_.back().records.size()) {
            return true;
        }
        // After a refusal, ask again only when something may have changed.
        if (refused_ && free_.size() < seats_.size() && round_ % rounds_per_turn != 0) {
            return false;
        }
        const RunRange runs = dispatcher_.claim(batch_size_);
        refused_ = runs.size() == 0;
        if (!refused_) {
            const bool quick = std::exchange(since_claim_, {}).seconds() < batch_seconds;
            batch_size_ = std::clamp<std::size_t>(quick ? 2 * batch_size_ : batch_size_ / 2, 1,
                                                  workload_.largest_batch);
            batches_.push_back(
                {{.names = plan_.names, .runs = runs}, std::vector<Record>(runs.size())});
        }
        return !refused_;
    }

    void start_run() {
        Seat& seat = *free_.back();
        free_.pop_back();
        seat.batch = std::prev(batches_.end());
        seat.dynamics = nullptr;
        Batch& batch = *seat.batch;
        const std::size_t i = batch.started++;
        seat.member.start(batch.result.runs.first + i, batch.records[i], batch.result.stats);
        go_on(seat, seat.member.begin_attempt());
    }

    /// Takes a run as far as its next attempt in lanes, or to its end.
    void go_on(Seat& seat, bool attempt_due) {
        for (; attempt_due; attempt_due = seat.member.begin_attempt()) {
            if (Queue* queue = queue_for(seat)) {
                queue->add(seat);
                return;
            }
            seat.member.attempt_alone();
        }
        if (dispatcher_.stopped()) {
            return; // That may be why the run has ended.
        }
        seat.member.end();
        free_.push_back(&seat);
        if (++seat.batch->ended == seat.batch->records.size()) {
            deliver(seat.batch);
        }
    }

    /// Whether an attempt goes through lanes depends on the run alone, never on its company.
    Queue* queue_for(Seat& seat) {
        if (!seat.needs_what_it_did()) {
            seat.stepper = seat.member.integrator().one_step();
            seat.dynamics = &seat.member.integrator().workspace().dynamics();
            seat.method = seat.member.integrator().method();
            seat.queue = workload_.lanes > 1 ? find_queue(seat) : nullptr;
        }
        return seat.queue;
    }

    Queue* find_queue(Seat& seat) {
        const codegen::Kernel* kernel = packed_step(seat.member.integrator(), workload_.lanes);
        if (kernel == nullptr) {
            return nullptr;
        }
        for (Queue& queue : queues_) {
            if (&queue.lanes.kernel() == kernel) {
                return &queue;
            }
        }
        if (queues_.size() > seats_.size() + most_idle_queues) { // Runs have builds of their own.
            queues_.remove_if([&](const Queue& queue) {
                return std::none_of(seats_.begin(), seats_.end(),
                                    [&](const Seat& other) { return other.queue == &queue; });
            });
        }
        queues_.push_back(
            {seat.member.compiled(), Lanes(*kernel, workload_.lanes, seat.member.integrator())});
        return &queues_.back();
    }

    Queue* choose_queue() {
        const bool takes_turns = ++round_ % rounds_per_turn == 0;
        if (takes_turns && !queues_.empty()) {
            queues_.splice(queues_.end(), queues_, queues_.begin());
        }
        Queue* chosen = nullptr;
        std::size_t most = 0;
        for (Queue& queue : queues_) {
            if (queue.size() > most && !(takes_turns && chosen != nullptr)) {
                chosen = &queue;
                most = queue.size();
            }
        }
        return chosen;
    }

    void attempt_together(Queue& queue) {
        for (std::size_t lane = 0; lane < workload_.lanes && queue.waiters > 0; ++lane) {
            if (queue.riding[lane] == nullptr) {
                queue.riding[lane] = queue.take();
                queue.lanes.board(lane, queue.riding[lane]->member.integrator());
                ++queue.riders;
            }
        }
        queue.lanes.cruise(scratch_);
        std::array<Seat*, most_lanes> seats{};
        std::size_t count = 0;
        for (std::size_t lane = 0; lane < workload_.lanes; ++lane) {
            if (queue.riding[lane] != nullptr && queue.lanes.is_free(lane)) {
                seats[count++] = std::exchange(queue.riding[lane], nullptr);
            }
        }
        queue.riders -= count;

        // Each phase is a short chain of dependent operations, and side by side they overlap.
        for (std::size_t k = 0; k < count; ++k) {
            seats[k]->member.judge();
        }
        for (std::size_t k = 0; k < count; ++k) {
            seats[k]->member.finish_attempt();
        }
        for (std::size_t k = 0; k < count; ++k) {
            Seat& seat = *seats[k];
            const bool attempt_due = seat.member.begin_attempt();
            if (attempt_due && seat.needs_what_it_did()) {
                queue.add(seat);
            } else {
                go_on(seat, attempt_due);
            }
        }
    }

    void deliver(std::list<Batch>::iterator batch) {
        SweepResult& result = batch->result;
        result.values.reserve(result.runs.size() * batch->records[0].rows.size());
        for (std::size_t i = 0; i < batch->records.size(); ++i) {
            Record& record = batch->records[i];
            result.values.insert(result.values.end(), record.rows.begin(), record.rows.end());
            if (!record.failure.empty()) {
                result.failures.push_back({result.runs.first + i, std::move(record.failure)});
            }
            std::ranges::move(record.events, std::back_inserter(result.events));
            add_run_warnings(result.run_warnings, record.warnings);
        }
        dispatcher_.deliver(std::move(result));
        batches_.erase(batch);
        tend_();
    }

    const Sweep::Plan& plan_;
    Dispatcher& dispatcher_;
    Workload workload_;
    const std::function<void()>& tend_;

    std::list<Batch> batches_;
    std::size_t batch_size_ = 1;
    run::Stopwatch since_claim_;
    bool refused_ = false;

    std::deque<Seat> seats_;
    std::vector<Seat*> free_;
    std::list<Queue> queues_;
    std::size_t round_ = 0;
    codegen::Scratch scratch_;
};

} // namespace

void work(const Sweep::Plan& plan, Dispatcher& dispatcher, Workload workload,
          const std::function<void()>& tend, const std::function<bool()>& wait) {
    Worker worker(plan, dispatcher, workload, tend);
    while (!dispatcher.stopped() && (worker.do_round() || wait())) {
    }
}

} // namespace odewire::sweep
