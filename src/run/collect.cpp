#include "run/collect.hpp"

#include <algorithm>

#include "odewire/error.hpp"
#include "run/result_data.hpp"
#include "run/simulation.hpp"

namespace odewire::run {
namespace {

/// Keeps a run for a Result, up to a limit on its size.
class Collector {
public:
    explicit Collector(std::vector<std::string> warnings) { data_->warnings = std::move(warnings); }

    Observer observer() {
        return {.row =
                    [this](std::span<const double> row) {
                        count(row.size(), row[0]);
                        data_->values.insert(data_->values.end(), row.begin(), row.end());
                    },
                .event =
                    [this](const EventRecord& event) {
                        count(event.state.size() + 20, event.time);
                        data_->events.push_back(event);
                    },
                .warning = [this](const std::string& text) { data_->warnings.push_back(text); }};
    }

    void reserve(std::size_t numbers) {
        data_->values.reserve(std::min(numbers, most_numbers_kept));
    }

    Result result(Simulation& simulation) {
        data_->names = {simulation.columns(), &simulation.columns()->names()};
        data_->stats = simulation.stats();
        if (const auto& trajectory = simulation.trajectory()) {
            data_->dense = [trajectory](double time) { return (*trajectory)(time); };
        }
        return Result(data_);
    }

private:
    void count(std::size_t numbers, double time) {
        numbers_ += numbers;
        if (numbers_ > most_numbers_kept) {
            numbers_ = 0;
            throw SolveError("the result has outgrown 2 GB; ask for fewer rows or columns, or "
                             "stream them",
                             time);
        }
    }

    std::shared_ptr<Result::Data> data_ = std::make_shared<Result::Data>();
    std::size_t numbers_ = 0;
};

} // namespace

Result collect(const Instance& instance, const Options& options,
               std::vector<std::string> warnings) {
    Collector collector(std::move(warnings));
    const Observer observer = collector.observer();
    Simulation simulation(instance, options, observer);
    collector.reserve(options.at.size() * simulation.columns()->names().size());
    const auto partial = [&] { return std::make_shared<Result>(collector.result(simulation)); };
    try {
        simulation.run();
    } catch (const Interrupted& error) {
        throw Interrupted(error.what(), error.time(), partial());
    } catch (const SolveError& error) {
        throw SolveError(error.what(), error.time(), partial());
    }
    return collector.result(simulation);
}

Stats stream(const Instance& instance, const Options& options, const Observer& observer,
             std::shared_ptr<const Columns> columns) {
    Simulation simulation(instance, options, observer, std::move(columns));
    simulation.run();
    return simulation.stats();
}

} // namespace odewire::run
