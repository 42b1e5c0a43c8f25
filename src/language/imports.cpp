// Follows `import` lines.
#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/read_file.hpp"
#include "language/limits.hpp"
#include "language/parser.hpp"
#include "odewire/error.hpp"
#include "platform/paths.hpp"

namespace odewire::language {
namespace {

/// Made from the folder `std` while building.
constexpr auto standard_files = std::to_array<std::pair<std::string_view, std::string_view>>({
#include <standard_files.inc>
});

/// The text at a path such as "std/electrical", if there is one.
std::optional<std::string_view> standard_file(std::string_view path) {
    for (const auto& [name, text] : standard_files) {
        if (name == path) {
            return text;
        }
    }
    return std::nullopt;
}

std::string standard_paths() {
    std::string list;
    for (const auto& file : standard_files) {
        list += fmt::format("{} {}", list.empty() ? "; the standard library has" : ",", file.first);
    }
    return list;
}

/// Two parts that are built apart may each have imported it.
bool is_same_standard(Span a, Span b) {
    return a.file->name == b.file->name && standard_file(a.file->name) == a.file->text;
}

/// The same for every path to one file.
std::string identity_of(const std::string& path) {
    return platform::resolved_path(path).value_or(path);
}

ParsedFile parse_bytes(std::string_view bytes, const std::string& origin) {
    return parse_file(std::make_shared<const File>(File{origin, io::to_utf8(bytes)}));
}

class Importer {
public:
    Importer(ParsedFile& root, const FileReader& read)
        : root_(root.body), read_(read), bytes_(root.body.at.file->text.size()),
          tokens_(root.tokens) {}

    void follow(const ParsedFile& importer) {
        const std::string origin = importer.body.name;
        open_.push_back(identity_of(origin));
        for (const Span at : importer.imports) {
            const bool is_standard = standard_file(at.text()).has_value();
            const std::string path(is_standard ? at.text()
                                               : platform::path_beside(origin, at.text()));
            const std::string identity = is_standard ? path : identity_of(path);
            if (std::find(open_.begin(), open_.end(), identity) != open_.end()) {
                fail(at, fmt::format("{} imports itself, directly or through this file; move what "
                                     "is shared to a file of its own",
                                     quote(path)));
            }
            if (seen_.insert(identity).second) {
                const ParsedFile imported = read_import(path, at);
                import_into(root_, imported.body);
                follow(imported);
            }
        }
        open_.pop_back();
    }

private:
    ParsedFile read_import(const std::string& path, Span at) {
        if (open_.size() > limits::import_depth || seen_.size() > limits::imports) {
            fail(at, fmt::format("imports are beyond the limit of {} files, {} deep",
                                 limits::imports, limits::import_depth));
        }
        std::string bytes;
        try {
            const std::optional<std::string_view> standard = standard_file(at.text());
            bytes = standard ? std::string(*standard) : read_(path);
        } catch (const ModelError& error) {
            fail(at, error.what() + (at.text().starts_with("std/") ? standard_paths() : ""));
        }
        ParsedFile imported = parse_bytes(bytes, path);
        bytes_ += bytes.size();
        tokens_ += imported.tokens;
        if (bytes_ > limits::bytes || tokens_ > limits::tokens) {
            fail(at, fmt::format(
                         "with its imports, the model is beyond the limit of {} MB or {} tokens",
                         limits::bytes >> 20U, limits::tokens));
        }
        return imported;
    }

    Body& root_;
    const FileReader& read_;
    std::size_t bytes_;
    std::size_t tokens_;
    std::vector<std::string> open_;
    std::set<std::string> seen_;
};

} // namespace

std::string standard_import_for(std::string_view name) {
    std::vector<std::string> lines;
    for (const auto& [path, text] : standard_files) {
        for (const char* word : {"component", "connector"}) {
            if (text.find(fmt::format("\n{} {}\n", word, name)) != std::string_view::npos) {
                lines.push_back(fmt::format("import \"{}\"", path));
            }
        }
    }
    return lines.empty() ? "" : fmt::format("; it needs {}", fmt::join(lines, " or "));
}

void check_merge(const Body& body, const Body& other) {
    for (const auto& [name, component] : other.components) {
        if (const auto old = body.components.find(name);
            old != body.components.end() && !is_same_standard(old->second->at, component->at)) {
            fail_defined_twice("the component " + quote(name), old->second->at, component->at);
        }
    }
    for (const auto& [name, function] : other.functions) {
        if (const auto old = body.functions.find(name); old != body.functions.end()) {
            fail_defined_twice("the function " + quote(name), old->second.at, function.at);
        }
    }
    for (const auto& [name, table] : other.tables) {
        const auto old = body.tables.find(name);
        if (old != body.tables.end() && (identity_of(old->second.path) != identity_of(table.path) ||
                                         old->second.kind != table.kind)) {
            fail_defined_twice("the table " + quote(name), old->second.at, table.at);
        }
    }
}

void import_into(Body& body, const Body& library) {
    check_merge(body, library);
    body.components.insert(library.components.begin(), library.components.end());
    for (const auto& [name, function] : library.functions) {
        body.functions.emplace(name, function).first->second.imported = true;
    }
    body.tables.insert(library.tables.begin(), library.tables.end());
    body.files.insert(body.files.end(), library.files.begin(), library.files.end());
}

Body load(std::string_view bytes, const std::string& origin, const FileReader& read) {
    ParsedFile root = parse_bytes(bytes, origin);
    if (!root.imports.empty()) {
        Importer(root, read).follow(root);
    }
    return std::move(root.body);
}

} // namespace odewire::language
