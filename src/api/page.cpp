// The page itself is a module, so that no other command pays for loading a web server.
#include "odewire/page.hpp"

#include <cmath>
#include <set>

#include "api/page_module.hpp"
#include "fit/data/readings.hpp"
#include "io/read_file.hpp"
#include "platform/process.hpp"
#include "plot/layout.hpp"
#include "run/compiled.hpp"
#include "run/family.hpp"

namespace odewire {
namespace {

template <class Function> Function* from_page_module(const char* name) {
    std::string error;
    void* function = platform::load_from_module("odewire_page", name, error);
    if (function == nullptr) {
        throw SystemError("cannot open odewire's page module: " + error);
    }
    return reinterpret_cast<Function*>(function);
}

Page serve(const Model* model, const std::string& path, const ExploreOptions& options) {
    std::unique_ptr<Page::Server> server;
    from_page_module<decltype(odewire_serve_page)>("odewire_serve_page")(model, path, io::read_file,
                                                                         options, server);
    return Page(std::move(server));
}

std::vector<Start::Entry> entries_of(const run::Compiled& compiled,
                                     std::span<const double> values) {
    const model::System& written = compiled.written();
    std::vector<Start::Entry> entries;
    const auto add = [&](const std::string& name, std::size_t slot, graph::Id fallback) {
        entries.push_back({name, values[slot], fallback == graph::none && std::isnan(values[slot]),
                           !compiled.slot_of(name)});
    };
    std::set<std::string_view> outputs;
    for (const model::Output& output : written.outputs) {
        outputs.insert(output.name);
    }
    for (std::size_t i = 0; i < written.inputs.size(); ++i) {
        const model::Input& input = compiled.system().inputs[i];
        if (!input.structural || !outputs.contains(input.name)) { // Else it follows a formula.
            add(input.name, i, input.value);
        }
    }
    std::map<std::string_view, graph::Id> stated;
    for (const model::Variable& variable : written.variables) {
        stated.emplace(variable.name, variable.initial);
    }
    for (std::size_t i = 0; i < compiled.system().variables.size(); ++i) {
        const model::Variable& variable = compiled.system().variables[i];
        const auto own = stated.find(variable.name);
        // Where only the reduced system has a start, equations decide it.
        if (own != stated.end() &&
            (own->second != graph::none || variable.initial == graph::none)) {
            add(variable.name + "(0)", compiled.state_slot() + i, variable.initial);
        }
    }
    return entries;
}

} // namespace

Start Model::start(const Options& options) const {
    const auto [compiled, given] = family_->place(options);
    const std::vector<double> values = compiled->complete(given);
    const model::System& written = compiled->written();
    Start start{.entries = entries_of(*compiled, values),
                .from = values[compiled->from_slot()],
                .columns = written.columns};
    if (!std::isnan(values[compiled->to_slot()])) {
        start.to = values[compiled->to_slot()];
    }
    std::set<std::string_view> listed(written.columns.begin(), written.columns.end());
    const auto add_others = [&](const auto& items) {
        for (const auto& item : items) {
            if (listed.insert(item.name).second) {
                start.other_columns.push_back(item.name);
            }
        }
    };
    add_others(written.variables);
    add_others(written.outputs);
    return start;
}

Measurements Model::measurements(const FitData& data) const {
    const model::System& system = family_->system();
    const fit::Readings readings =
        data.path.empty() ? fit::readings_in_memory(data, system, {})
                          : fit::readings_in_file(io::read_file(data.path), data.path, system, {});
    Measurements read{.table = {{system.time_name}, {readings.times}},
                      .warnings = readings.warnings};
    for (const auto& [name, numbers] : readings.measured) {
        read.table.names.push_back(name);
        read.table.columns.push_back(numbers);
    }
    for (const fit::Readings::Column& column : readings.settings) {
        read.settings.push_back(column.name);
    }
    return read;
}

Page Model::explore(const ExploreOptions& options) const {
    return serve(this, "", options);
}

Page Page::follow(const std::string& path, const ExploreOptions& options) {
    return serve(nullptr, path, options);
}

bool Page::open_in_browser() const {
    return platform::open_in_browser(address());
}

std::string Report::html() const {
    for (const Figure& figure : figures) {
        const drawing::Layout checked(figure);
    }
    std::string html;
    from_page_module<decltype(odewire_write_report)>("odewire_write_report")(*this, html);
    return html;
}

} // namespace odewire
