#include "session/session.hpp"

#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "session/command.hpp"
#include "session/panels.hpp"

namespace odewire::page {

Session::Session(Subject::Source source, const ExploreOptions& options)
    : options_(options), subject_(std::move(source), options) {
    check_options();
}

void Session::check_options() const {
    const Options& run = options_.run;
    if (!run.at.empty() || run.points || run.every || run.each_step || !run.sensitivity.empty()) {
        throw ModelError("the page chooses its own rows, and shows no sensitivities");
    }
    if (options_.port < 0 || options_.port > UINT16_MAX) {
        throw ModelError("a port is a number up to 65535");
    }
    const Setup setup(subject_.latest(), run, {});
    for (const auto& [name, low, high] : options_.sliders) {
        if (setup.entry(name) == nullptr) {
            setup.model().with({{name, low}}); // Its error knows the nearest name.
            throw ModelError(fmt::format("'{}' takes no single number, so it has no slider", name));
        }
        if (!(low < high) || !std::isfinite(high - low)) {
            throw ModelError(fmt::format("the slider of '{}' needs a lower end and then a higher, "
                                         "but has {}:{}",
                                         name, low, high));
        }
    }
    // A bad column or method is refused before the header. A bad value is the sliders' to mend.
    struct Accepted {};
    try {
        setup.model().stream(setup.options, {.header = [](auto) { throw Accepted{}; }});
    } catch (const Accepted&) {   // NOLINT(bugprone-empty-catch)
    } catch (const SolveError&) { // NOLINT(bugprone-empty-catch)
    }
}

Session::Reply Session::answer(std::string_view bytes) {
    Json reply = Json::object();
    bool understood = true;
    Request request;
    try {
        request = parse_request(bytes);
        if (request.ask == Request::Ask::status) {
            tell_status(request, reply);
        } else {
            work_on(request, reply);
        }
    } catch (const BadRequest& error) {
        reply = {{"error", error.what()}};
        understood = false;
    } catch (const UnknownNames& unknown) {
        reply = {{"error", "the model has no such name"}, {"unknown", unknown.names}};
    } catch (const Interrupted&) {
        reply = {{"cancelled", true}};
    } catch (const Error& error) {
        reply["error"] =
            message_of(error, request.ask == Request::Ask::stability ? "analyze" : "run");
    } catch (const std::bad_alloc&) {
        reply = {{"error", "out of memory"}};
    } catch (const std::exception& error) {
        reply = {{"error", error.what()}, {"unexpected", true}};
    }
    return {understood, text_of(reply)};
}

void Session::tell_status(const Request& request, Json& reply) {
    if (const std::optional<double> fraction = jobs_.progress(request.lane)) {
        reply["progress"] = *fraction;
    }
    subject_.refresh();
    reply["version"] = subject_.latest()->number;
}

void Session::work_on(const Request& request, Json& reply) {
    using Ask = Request::Ask;
    Jobs::Job job(jobs_, request.lane, request.serial);
    if (request.ask == Ask::cancel) {
        return;
    }
    Setup setup(subject_.latest(), options_.run, request);
    setup.options.progress = [&](double fraction) {
        return job.update(fraction) && (!options_.run.progress || options_.run.progress(fraction));
    };
    switch (request.ask) {
    case Ask::run:
        describe(setup, request, reply);
        return show_run(setup, request, reply);
    case Ask::phase:
        return show_phase(setup, request, reply);
    case Ask::stability:
        return show_stability(setup, request, reply);
    case Ask::fit:
        if (!options_.data) {
            throw ModelError(Advice{"there are no data to fit; name them with ", Remedy{"data"}});
        }
        return show_fit(setup, request, *options_.data, reply);
    case Ask::equations:
        reply["text"] = setup.model().with(setup.options.set).show(View::latex);
        return;
    case Ask::command:
        reply["text"] = command_for(setup, subject_.path());
        return;
    default:
        show_rows(setup, reply);
    }
}

/// The values go with every run, since some follow others. The names go only when they change.
void Session::describe(const Setup& setup, const Request& request, Json& reply) const {
    Json entries = Json::array();
    std::vector<double> values;
    for (const Start::Entry& entry : setup.start.entries) {
        const bool may_count =
            entry.name.ends_with("(0)") ? options_.run.stochastic : entry.structural;
        entries.push_back(
            {{"name", entry.name}, {"structural", entry.structural}, {"may_count", may_count}});
        values.push_back(entry.value);
    }
    Json ranges = Json::array();
    for (const Range& range : options_.sliders) {
        ranges.push_back({{"name", range.name}, {"low", range.low}, {"high", range.high}});
    }
    Json description{{"path", subject_.path()},       {"version", setup.version->number},
                     {"entries", std::move(entries)}, {"ranges", std::move(ranges)},
                     {"choices", setup.choices},      {"has_data", options_.data.has_value()}};
    const std::uint64_t shape =
        std::hash<Json>()(description) % (1ULL << 53U); // Exact in a script.
    if (shape != request.shape) {
        reply["description"] = std::move(description);
    }
    reply["shape"] = shape;
    reply["values"] = packed(values);
    reply["from"] = setup.start.from;
    reply["to"] = setup.start.to.value_or(0);
    reply["columns"] = setup.options.columns;
}

} // namespace odewire::page
