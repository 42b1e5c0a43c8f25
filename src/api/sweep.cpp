#include "odewire/sweep.hpp"

#include <set>

#include "io/cell.hpp"
#include "io/read_file.hpp"
#include "io/table.hpp"
#include "run/elements.hpp"
#include "sweep/plan.hpp"

namespace odewire {
namespace {

/// The names that a column of a table of runs may set.
class Settable {
public:
    explicit Settable(const Model& model) {
        for (const auto& names : {model.inputs(), model.outputs()}) {
            known_.insert(names.begin(), names.end());
        }
        for (const std::string& variable : model.variables()) {
            known_.insert({variable, variable + "(0)"});
        }
    }

    bool has(std::string_view header) const { return known_.contains(name_in(header)); }

    /// Without its unit: "x(0) [mg]", "k (1/s)", "k / h" or "k, mm".
    std::string name_in(std::string_view header) const {
        for (std::size_t end = header.size(); end != 0 && end != std::string_view::npos;
             end = header.find_last_of("([,/", end - 1)) {
            std::string name(header.substr(0, end));
            std::erase(name, ' ');
            const std::string_view unit = header.substr(end);
            const bool is_index = !unit.empty() && unit.find_first_not_of("([,0123456789]) ") ==
                                                       std::string_view::npos;
            if (known_.contains(name) && !is_index) {
                return name;
            }
        }
        return std::string(io::trimmed(header.substr(0, header.find(" ["))));
    }

private:
    std::set<std::string> known_;
};

} // namespace

void SweepOptions::read_table(const Model& model, const std::string& path) {
    const Settable settable(run.set.empty() ? model : model.with(run.set));
    io::Runs runs = io::parse_runs(io::read_file(path), path,
                                   [&](std::string_view header) { return settable.has(header); });
    table = std::move(runs.numbers);
    for (std::string& name : table.names) {
        name = settable.name_in(name);
    }
    labels.clear();
    for (auto& [name, cells] : runs.texts) {
        labels.push_back({std::move(name), std::move(cells)});
    }
}

Sweep::Sweep(const Model& model, SweepOptions options) {
    Settings freed =
        run::with_elements_freed(*model.family_, options.run, options.run.sensitivity).set;
    std::erase_if(freed, [&](const auto& setting) { // Each run sets these itself.
        return std::ranges::count(options.vary, setting.first, &Vary::name) +
                   std::ranges::count(options.table.names, setting.first) >
               0;
    });
    options.run.set.merge(freed);
    plan_ = std::make_shared<const Plan>(model.family_, std::move(options));
}

SweepResult Model::sweep(const SweepOptions& options) const {
    const Sweep sweep(*this, options);
    if (!options.has_statistics()) {
        return sweep.run(sweep.runs());
    }
    SweepCollector collector(sweep);
    sweep.stream(sweep.runs(), [&](const SweepResult& batch) { collector.add(batch); });
    return collector.result();
}

} // namespace odewire
