#include "fit/petab/tables.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include "io/cell.hpp"
#include "io/columns.hpp"
#include "io/read_file.hpp"
#include "platform/paths.hpp"

namespace odewire::fit::petab {
namespace {

Rows read_rows(std::string_view bytes, const std::string& path) {
    const std::string text = io::text_of(bytes, path);
    io::Sheet sheet = io::split_sheet(text, path, '\t');
    std::erase_if(sheet.rows, [](const io::Record& row) { return row.comment; });
    if (sheet.rows.empty()) {
        throw ModelError(path + " is empty; a table needs a header");
    }
    const io::Record& first = sheet.rows[0];
    const auto header = std::make_shared<const Row::Header>(
        Row::Header{path, {first.cells.begin(), first.cells.end()}});
    if (first.cells.size() == 1 && first[0].find_first_of(",; ") != std::string_view::npos) {
        sheet.refuse(first, "the cells of PEtab's tables are separated by tabs");
    }
    for (const std::string& name : header->names) {
        if (!name.empty() && std::ranges::count(header->names, name) > 1) {
            sheet.refuse(first, "two columns are called " + io::quote_cell(name));
        }
    }
    Rows rows;
    for (const io::Record& row : std::span(sheet.rows).subspan(1)) {
        if (row.cells.size() > first.cells.size()) {
            sheet.refuse(row, fmt::format("{} cells, but the header has {}", row.cells.size(),
                                          first.cells.size()));
        }
        rows.emplace_back(header, row.line,
                          std::vector<std::string>(row.cells.begin(), row.cells.end()));
    }
    return rows;
}

/// The YAML file, which names the others relative to itself.
class Index {
public:
    Index(std::string path, const FitProblem::Reader& read) : path_(std::move(path)), read_(read) {}

    Tables tables() const {
        const YAML::Node root = YAML::Load(io::to_utf8(read_(path_)));
        if (!root.IsMap() || !root["format_version"]) {
            refuse("it has no format_version, so it is no PEtab problem");
        }
        const auto version = root["format_version"].as<std::string>();
        const std::string major = version.substr(0, version.find('.'));
        if (major != "1" && major != "2") {
            refuse("PEtab's version " + version + " is not supported, but 1 and 2 are");
        }
        for (const auto& extension : root["extensions"]) {
            if (!root["extensions"].IsMap() || extension.second["required"].as<bool>(true)) {
                refuse("it needs an extension of PEtab, and none is supported");
            }
        }
        return major == "1" ? of_version_1(root) : of_version_2(root);
    }

    [[noreturn]] void refuse(const std::string& cause) const {
        throw ModelError(path_ + ": " + cause);
    }

private:
    std::string beside(const YAML::Node& name) const {
        return platform::path_beside(path_, name.as<std::string>());
    }

    std::vector<std::string> paths(const YAML::Node& parent, const char* key, bool needed) const {
        std::vector<std::string> found;
        const YAML::Node node = parent[key];
        if (node && node.IsScalar()) {
            found.push_back(beside(node));
        }
        for (const auto& item : node) {
            found.push_back(beside(item));
        }
        if (needed && found.empty()) {
            refuse(fmt::format("it names no {}", key));
        }
        return found;
    }

    Rows rows(const YAML::Node& parent, const char* key, bool needed = true) const {
        Rows all;
        for (const std::string& path : paths(parent, key, needed)) {
            std::ranges::move(read_rows(read_(path), path), std::back_inserter(all));
        }
        return all;
    }

    Part part(const YAML::Node& node) const {
        return {"",
                rows(node, "condition_files", false),
                rows(node, "experiment_files", false),
                rows(node, "observable_files"),
                rows(node, "measurement_files"),
                rows(node, "mapping_files", false)};
    }

    Tables of_version_1(const YAML::Node& root) const {
        Tables all{1, rows(root, "parameter_file")};
        for (const auto& problem : root["problems"]) {
            const std::vector<std::string> models = paths(problem, "sbml_files", true);
            if (models.size() > 1) {
                refuse("each of its problems may have only one of the sbml_files");
            }
            all.parts.push_back(part(problem));
            all.parts.back().model_path = models[0];
        }
        if (all.parts.empty()) {
            refuse("it lists no problems");
        }
        return all;
    }

    Tables of_version_2(const YAML::Node& root) const {
        Tables all{2, rows(root, "parameter_files")};
        const Part whole = part(root);
        const YAML::Node models = root["model_files"];
        if (!models || !models.IsMap() || models.size() == 0) {
            refuse("it names no model_files");
        }
        std::vector<std::string> ids;
        for (const auto& model : models) {
            ids.push_back(model.first.as<std::string>());
            if (const auto language = model.second["language"].as<std::string>("sbml");
                language != "sbml") {
                refuse(fmt::format("the model '{}' is in {}, but only SBML is supported",
                                   ids.back(), language));
            }
            if (!model.second["location"]) {
                refuse(fmt::format("the model '{}' has no location", ids.back()));
            }
            all.parts.push_back(whole);
            all.parts.back().model_path = beside(model.second["location"]);
            all.parts.back().measurements.clear();
        }
        for (const Row& row : whole.measurements) {
            if (ids.size() > 1) {
                row.required("modelId");
            }
            all.parts[row.choice("modelId", ids)].measurements.push_back(row);
        }
        return all;
    }

    std::string path_;
    const FitProblem::Reader& read_;
};

} // namespace

std::string_view Row::operator[](std::string_view column) const {
    const auto position =
        static_cast<std::size_t>(std::ranges::find(columns(), column) - columns().begin());
    const bool is_empty = position >= cells_.size() || (cells_[position].size() == 3 &&
                                                        io::lower_case(cells_[position]) == "nan");
    return is_empty ? std::string_view() : cells_[position];
}

std::string Row::required(std::string_view column) const {
    if (std::ranges::count(columns(), column) == 0) {
        const std::string near = text::nearest(column, columns());
        throw ModelError(fmt::format("{} has no column '{}'{}", header_->origin, column,
                                     near.empty() ? "" : ", though it has '" + near + "'"));
    }
    if ((*this)[column].empty()) {
        throw ModelError(fmt::format("{}: column '{}' needs a value", place(), column));
    }
    return std::string((*this)[column]);
}

double Row::number(std::string_view column) const {
    const auto value = io::plain_number(required(column));
    if (!value || std::isnan(*value)) {
        refuse(column, "it is not a number");
    }
    return *value;
}

double Row::number(std::string_view column, double if_empty) const {
    return (*this)[column].empty() ? if_empty : number(column);
}

std::vector<std::string> Row::list(std::string_view column) const {
    std::vector<std::string> parts;
    const std::string_view cell = (*this)[column];
    for (std::size_t first = 0; first < cell.size();) {
        const std::size_t end = std::min(cell.find(';', first), cell.size());
        parts.emplace_back(io::trimmed(cell.substr(first, end - first)));
        first = end + 1;
    }
    return parts;
}

std::size_t Row::choice(std::string_view column, const std::vector<std::string>& words) const {
    const auto found = std::ranges::find(words, (*this)[column]);
    if (found == words.end() && !(*this)[column].empty()) {
        refuse(column, fmt::format("it must be one of {}", fmt::join(words, ", ")));
    }
    return found == words.end() ? 0 : found - words.begin();
}

std::string Row::place() const {
    return fmt::format("{}, row {}", header_->origin, line_);
}

void Row::refuse(std::string_view column, const std::string& cause) const {
    throw ModelError(fmt::format("{}: {} in column '{}': {}", place(),
                                 io::quote_cell((*this)[column]), column, cause));
}

std::map<std::string, const Row*, std::less<>> index_by(const Rows& rows, std::string_view column) {
    std::map<std::string, const Row*, std::less<>> index;
    for (const Row& row : rows) {
        if (const auto [first, is_new] = index.emplace(row.required(column), &row); !is_new) {
            row.refuse(column, "it is defined already, at " + first->second->place());
        }
    }
    return index;
}

TextTable as_text(const Rows& rows) {
    TextTable table(1);
    for (const Row& row : rows) {
        for (const std::string& name : row.columns()) {
            if (std::ranges::count(table[0], name) == 0) {
                table[0].push_back(name);
            }
        }
    }
    for (const Row& row : rows) {
        std::vector<std::string> cells;
        for (const std::string& name : table[0]) {
            cells.emplace_back(row[name]);
        }
        table.push_back(std::move(cells));
    }
    return table;
}

std::vector<std::pair<std::string, std::string>> targets_in(const Row& condition, int version) {
    if (version == 2) {
        return {{condition.required("targetId"), "targetValue"}};
    }
    std::vector<std::pair<std::string, std::string>> targets;
    for (const std::string& column : condition.columns()) {
        if (column != "conditionId" && column != "conditionName" && !condition[column].empty()) {
            targets.emplace_back(column, column);
        }
    }
    return targets;
}

std::vector<std::string> misspelt_columns(const Tables& tables) {
    std::vector<std::string> warnings;
    std::set<std::string> seen;
    const auto check = [&](const Rows& rows, const std::vector<std::string>& optional) {
        for (const Row& row : rows) {
            if (!seen.insert(row.origin()).second) {
                continue;
            }
            for (const std::string& column : row.columns()) {
                const std::string near = text::nearest(column, optional);
                if (!near.empty() && std::ranges::count(optional, column) == 0 &&
                    std::ranges::count(row.columns(), near) == 0) {
                    warnings.push_back(
                        fmt::format("the column {} of {} is left out; did you mean '{}'?",
                                    io::quote_cell(column), row.origin(), near));
                }
            }
        }
    };
    check(tables.parameters,
          {"parameterScale", "nominalValue", "objectivePriorType", "objectivePriorParameters",
           "initializationPriorType", "initializationPriorParameters", "priorDistribution",
           "priorParameters"});
    for (const Part& part : tables.parts) {
        check(part.observables, {"observableTransformation", "noiseDistribution",
                                 "observablePlaceholders", "noisePlaceholders"});
        check(part.measurements, {"preequilibrationConditionId", "experimentId", "modelId",
                                  "observableParameters", "noiseParameters"});
        check(part.experiments, {"conditionId"});
        check(part.mapping, {"modelEntityId"});
    }
    return warnings;
}

Tables read_tables(const std::string& yaml_path, const FitProblem::Reader& read) {
    const Index index(yaml_path, read);
    try {
        return index.tables();
    } catch (const YAML::Exception& error) {
        index.refuse(error.mark.is_null()
                         ? "it is not laid out as a PEtab problem"
                         : fmt::format("line {}: {}", error.mark.line + 1, error.msg));
    }
}

} // namespace odewire::fit::petab
