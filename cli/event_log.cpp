#include "event_log.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace odewire::cli {

OptionGroup EventLog::options() {
    return {"Events",
            {{"--events", "FILE", "Write the events that fired to a .csv or .json file"},
             {"--before", "", "Add each column's value just before the event to that file"}}};
}

EventLog::EventLog(const Arguments& arguments, const Model& model, bool by_columns)
    : with_before_(arguments.has("--before")) {
    if (!arguments.has("--events")) {
        if (with_before_) {
            arguments.refuse("--before", "--before shapes the list of events; add --events FILE");
        }
        return;
    }
    const std::string path = table_destination(arguments, "--events", model);
    if (io::same_file(path, arguments.has("-o") ? arguments.text("-o") : "-")) {
        arguments.refuse("--events", "the rows go there already; choose another name", path);
    }
    writer_.emplace(path);
    if (!with_before_ && !by_columns) {
        variables_ = model.variables();
    }
    with_instance_ = !std::ranges::all_of(model.event_instances(), &std::string::empty);
}

void EventLog::header(std::vector<std::string> leading, std::span<const std::string> columns) {
    if (!writer_) {
        return;
    }
    std::vector<std::string> names = std::move(leading);
    names.insert(names.end(), {columns[0], "event"});
    if (with_instance_) {
        names.emplace_back("instance");
    }
    const auto values = variables_ ? std::span(std::as_const(*variables_)) : columns.subspan(1);
    names.insert(names.end(), values.begin(), values.end());
    for (std::size_t k = 0; with_before_ && k < values.size(); ++k) {
        names.push_back(values[k] + "_before");
    }
    std::set<std::string> taken;
    for (std::string& name : names) {
        while (!taken.insert(name).second) {
            name += '_';
        }
    }
    writer_->header(names);
}

void EventLog::add(const EventRecord& event, const std::function<void(io::RowWriter&)>& lead) {
    if (!writer_) {
        return;
    }
    if (lead) {
        lead(*writer_);
    }
    writer_->cell(event.time);
    writer_->cell(event.trigger);
    if (with_instance_) {
        writer_->cell(event.instance);
    }
    for (const double value : variables_ ? event.state : event.after) {
        writer_->cell(value);
    }
    writer_->row(with_before_ ? std::span(event.before) : std::span<const double>());
}

void EventLog::finish() {
    if (writer_) {
        writer_->finish();
    }
}

} // namespace odewire::cli
