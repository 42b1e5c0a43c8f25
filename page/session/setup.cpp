#include "session/setup.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace odewire::page {
namespace {

constexpr double missing_value = 1;
constexpr double missing_span = 10;
constexpr std::size_t most_first_columns = 12;
constexpr std::size_t fewest_elements_folded = 20; // From here on a plot makes a heat map of them.

/// "cell[*].v" for "cell[3].v". SBML's "[S]" holds no index, and stays.
std::string pattern_of(std::string_view name) {
    std::string pattern;
    for (std::size_t k = 0; k < name.size(); ++k) {
        pattern += name[k];
        const std::size_t end = name[k] == '[' ? name.find_first_not_of("0123456789,-", k + 1) : k;
        if (end < name.size() && end > k + 1 && name[end] == ']') {
            pattern += '*';
            k = end - 1;
        }
    }
    return pattern;
}

/// With one pattern in place of the elements of each large array.
std::vector<std::string> folded(const std::vector<std::string>& names) {
    std::map<std::string, std::size_t> sizes;
    for (const std::string& name : names) {
        ++sizes[pattern_of(name)];
    }
    std::vector<std::string> fewer;
    std::set<std::string> listed;
    for (const std::string& name : names) {
        const std::string pattern = pattern_of(name);
        if (sizes[pattern] < fewest_elements_folded) {
            fewer.push_back(name);
        } else if (listed.insert(pattern).second) {
            fewer.push_back(pattern);
        }
    }
    return fewer;
}

std::vector<std::string> without_repeats(std::initializer_list<std::vector<std::string>> lists) {
    std::vector<std::string> all;
    std::set<std::string_view> listed;
    for (const std::vector<std::string>& list : lists) {
        for (const std::string& name : list) {
            if (listed.insert(name).second) {
                all.push_back(name);
            }
        }
    }
    return all;
}

} // namespace

Setup::Setup(std::shared_ptr<const Subject::Version> of, Options base, const Request& request)
    : version(std::move(of)), options(std::move(base)) {
    options.set.clear(); // They are in the model.
    options.to = request.to ? request.to : options.to;
    options.log = request.log_x.value_or(options.log);
    std::map<std::string, double> unplaced = request.set;
    settle(unplaced);
    if (!start.to) {
        start.to = options.to = start.from + missing_span;
    }

    options.columns = first_columns();
    choices = without_repeats({options.columns, folded(start.columns), folded(start.other_columns),
                               start.columns, start.other_columns});
    UnknownNames unknown;
    for (const auto& setting : unplaced) {
        unknown.names.push_back(setting.first);
    }
    const std::set<std::string_view> columns(choices.begin(), choices.end());
    std::ranges::copy_if(request.columns, std::back_inserter(unknown.names),
                         [&](const std::string& name) { return !columns.contains(name); });
    std::ranges::copy_if(without_repeats({request.estimate}), std::back_inserter(unknown.names),
                         [&](const std::string& name) { return entry(name) == nullptr; });
    if (!unknown.names.empty()) {
        throw UnknownNames(std::move(unknown));
    }
    if (!request.columns.empty()) {
        options.columns = without_repeats({request.columns});
    }
}

const Start::Entry* Setup::entry(std::string_view name) const {
    const auto found = std::ranges::find(start.entries, name, &Start::Entry::name);
    return found != start.entries.end() ? &*found : nullptr;
}

/// Moves what the model has a name for from `wanted` to the options. A structural input may add
/// names or take them away, so those go first, and the rest wait until the shape is settled.
void Setup::settle(std::map<std::string, double>& wanted) {
    std::vector<std::string> filled;
    const auto place = [&](bool only_structural) {
        const std::size_t before = options.set.size();
        for (const Start::Entry& one : start.entries) {
            if (only_structural && !one.structural) {
                continue;
            }
            if (const auto setting = wanted.extract(one.name)) {
                options.set[one.name] = setting.mapped();
            } else if (one.missing && options.set.emplace(one.name, missing_value).second) {
                filled.push_back(one.name);
            }
        }
        return options.set.size() > before;
    };
    do {
        read_start();
    } while (place(true) || place(false));

    if (!version->left_out.empty()) {
        notes.push_back(fmt::format("The model no longer takes --set {}, so the page does without.",
                                    fmt::join(version->left_out, ", ")));
    }
    constexpr std::size_t most_listed = 8;
    if (!filled.empty()) {
        notes.push_back(fmt::format(
            "The model gives no value to {}{}, so the page takes {}.",
            fmt::join(std::span(filled).first(std::min(filled.size(), most_listed)), ", "),
            filled.size() > most_listed ? " and others" : "", missing_value));
    }
}

/// A new size may take away a name that the options have set.
void Setup::read_start() {
    try {
        start = model().start(options);
    } catch (const ModelError&) {
        if (version->set.empty()) {
            throw;
        }
        auto smaller = Subject::Version::fitting(version->build, version->set, options.set);
        smaller.left_out = without_repeats({version->left_out, smaller.left_out});
        smaller.measurements = version->measurements;
        smaller.number = version->number;
        version = std::make_shared<const Subject::Version>(std::move(smaller));
        start = model().start(options);
    }
}

std::vector<std::string> Setup::first_columns() const {
    if (!options.columns.empty()) {
        return options.columns;
    }
    std::vector<std::string> first = folded(start.columns);
    first.resize(std::min(first.size(), most_first_columns));
    if (const auto& data = version->measurements) {
        return without_repeats({first, {data->table.names.begin() + 1, data->table.names.end()}});
    }
    return first;
}

} // namespace odewire::page
