#include "model/arrays.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "io/output.hpp"
#include "io/table.hpp"
#include "model/tables.hpp"
#include "text/suggest.hpp"

namespace odewire::model {
namespace {

using language::Expr;
using language::fail;
using language::quote;

bool is_array(const language::ByName<language::TableFile>::value_type& declared) {
    return declared.second.kind == language::TableFile::Kind::array;
}

/// "mass" and 2 give "mass[2]"; "mass[2]" and 3 give "mass[2,3]".
std::string element_name(const std::string& name, std::size_t index) {
    return name.ends_with(']')
               ? fmt::format("{},{}]", std::string_view(name).substr(0, name.size() - 1), index)
               : fmt::format("{}[{}]", name, index);
}

void visit_list(const std::string& name, const Expr& value, const Arrays::Visit& visit) {
    if (value.kind != Expr::Kind::list) {
        visit(name, value);
        return;
    }
    for (std::size_t k = 0; k < value.operands.size(); ++k) {
        visit_list(element_name(name, k + 1), value.operands[k], visit);
    }
}

/// Calls `visit` with each element's name, its position, and its indices.
template <class Visit> void visit_array(const std::string& name, const Array& array, Visit visit) {
    const std::size_t width = std::max<std::size_t>(array.columns, 1);
    for (std::size_t k = 0; k < array.values.size(); ++k) {
        visit(element_at(name, array.columns, k), k, k / width + 1, k % width + 1);
    }
}

/// A length of 0 stands for lists that differ.
std::vector<std::size_t> lengths_of(const Expr& value) {
    if (value.kind != Expr::Kind::list) {
        return {};
    }
    std::vector<std::size_t> lengths;
    for (const Expr& item : value.operands) {
        std::vector<std::size_t> own = lengths_of(item);
        lengths = &item == value.operands.data() || own == lengths ? std::move(own)
                                                                   : std::vector<std::size_t>{0};
    }
    lengths.insert(lengths.begin(), value.operands.size());
    return lengths;
}

std::vector<std::size_t> lengths_of(const Array& array) {
    return array.columns == 0 ? std::vector{array.values.size()}
                              : std::vector{array.values.size() / array.columns, array.columns};
}

bool is_written_list(const std::string& text) {
    return text.starts_with('[') && text.ends_with(']');
}

/// Numbers with their signs are all that an array in writing may hold.
void gather_numbers(const Expr& value, std::vector<double>& numbers) {
    if (value.kind == Expr::Kind::list) {
        for (const Expr& item : value.operands) {
            gather_numbers(item, numbers);
        }
    } else if (value.kind == Expr::Kind::negation && value.operands[0].kind == Expr::Kind::number) {
        numbers.push_back(-value.operands[0].number);
    } else if (value.kind == Expr::Kind::number) {
        numbers.push_back(value.number);
    } else {
        fail(value.at, "an array holds plain numbers");
    }
}

} // namespace

std::string element_at(const std::string& array, std::size_t columns, std::size_t position) {
    return columns == 0
               ? element_name(array, position + 1)
               : element_name(element_name(array, position / columns + 1), position % columns + 1);
}

Arrays::Arrays(Draft& draft, Agenda& agenda, Names& names, const Settings& settings,
               const language::FileReader& read)
    : draft_(draft), agenda_(agenda), names_(names), settings_(settings), read_(read),
      declared_(draft.scopes.front().body->tables),
      any_declared_(std::ranges::any_of(declared_, is_array)) {}

/// A component's own name, or a list that is bound to it, hides the file's array.
bool Arrays::sees_array(std::string_view name, const Frame& frame) {
    const auto found = declared_.find(name);
    if (found == declared_.end() || !is_array(*found)) {
        return false;
    }
    const Scope& scope = *frame.scope;
    if (scope.depth == 0) {
        return true;
    }
    const std::string own = scope.prefix + std::string(name);
    const Symbol* scalar = draft_.by_name.find(own);
    return !names_.has_own(scope, name) && !shapes_.contains(own) &&
           (scalar == nullptr || scalar->definer == nullptr);
}

const Expr& Arrays::parse_list(const std::string& name, const std::string& text) {
    texts_.push_back({fmt::format("<set {}>", name), text});
    return lists_.emplace_back(language::parse_expression(texts_.back()));
}

Array Arrays::data_of(const std::string& name, const Value& source, Span at) {
    const auto* text = std::get_if<std::string>(&source.content);
    Array data;
    if (const auto* array = std::get_if<Array>(&source.content)) {
        data = *array;
    } else if (text == nullptr) {
        fail(at, fmt::format("{} is an array, so a run sets it to a file or a list", quote(name)));
    } else if (text->empty()) {
        fail_missing_data(at, "array");
    } else if (is_written_list(*text)) {
        const Expr& list = parse_list(name, *text);
        const std::vector<std::size_t> lengths = lengths_of(list);
        if (lengths.empty() || lengths.size() > 2 || lengths.back() == 0) {
            fail(list.at, "an array is a list of numbers, or of rows that are equally long");
        }
        gather_numbers(list, data.values);
        data.columns = lengths.size() == 2 ? lengths[1] : 0;
    } else {
        try {
            data = io::parse_array(read_(*text), *text, draft_.system.warnings);
        } catch (const ModelError& error) {
            fail(at, error.what());
        }
        draft_.system.array_files.emplace_back(name, *text);
    }
    if (data.values.empty() || (data.columns > 0 && data.values.size() % data.columns != 0)) {
        fail(at, fmt::format("the numbers for {} must fill one row or more", quote(name)));
    }
    if (const auto bad =
            std::ranges::find_if_not(data.values, [](double x) { return std::isfinite(x); });
        bad != data.values.end()) {
        fail(at,
             element_at(name, data.columns, bad - data.values.begin()) + " is not a finite number");
    }
    return data;
}

Arrays::Loaded& Arrays::load(std::string_view name) {
    if (const auto found = loaded_.find(name); found != loaded_.end()) {
        return found->second;
    }
    const auto& [key, declared] = *declared_.find(name);
    const auto setting = settings_.find(name);
    const auto next = settings_.lower_bound(key + "[");
    Loaded loaded{data_of(key, setting != settings_.end() ? setting->second : Value(declared.path),
                          declared.at),
                  next != settings_.end() && next->first.starts_with(key + "["),
                  draft_.system.arrays.size()};
    loaded.is_built_in.resize(loaded.data.values.size());
    draft_.system.arrays.push_back({key, loaded.data.columns});
    return loaded_.emplace(key, std::move(loaded)).first->second;
}

Id Arrays::element(const Expr& name, std::span<const Id> indices, const Frame& frame) {
    auto& [data, has_settings, number, is_built_in] = load(name.stem());
    const std::ptrdiff_t width =
        static_cast<std::ptrdiff_t>(std::max<std::size_t>(data.columns, 1));
    const std::ptrdiff_t height = std::ssize(data.values) / width;
    std::ptrdiff_t row = names_.whole_number(indices[0], name.at);
    std::ptrdiff_t column = indices.size() > 1 ? names_.whole_number(indices[1], name.at) : 1;
    if (data.columns == 0 && row == 1 &&
        indices.size() == 2) { // A list is a row and a column alike.
        std::swap(row, column);
    }
    if (name.primes > 0 || indices.size() > 2 || (indices.size() == 1 && width > 1) || row < 1 ||
        row > height || column < 1 || column > width) {
        fail(name.at,
             fmt::format("there is no {} in the array {}, which {}",
                         primed(names_.spell("", name, indices), name.primes), quote(name.stem()),
                         data.columns == 0
                             ? fmt::format("is a list from {0}[1] to {0}[{1}]", name.stem(), height)
                             : fmt::format("is a matrix from {0}[1,1] to {0}[{1},{2}]", name.stem(),
                                           height, width)));
    }
    const std::size_t position = (row - 1) * width + column - 1;
    if (has_settings) {
        Symbol* symbol =
            draft_.by_name.find(element_at(std::string(name.stem()), data.columns, position));
        if (symbol != nullptr && symbol->setting != none) {
            symbol->declared_input = true;
            return names_.mention(symbol->name, name.at, {&draft_.scopes.front(), frame.place})
                .node;
        }
    }
    const double value = data.values[position];
    if (!is_built_in[position]) {
        is_built_in[position] = true;
        draft_.system.arrays[number].elements.emplace_back(position, value);
    }
    zeros_read_ += value == 0 ? 1 : 0;
    return draft_.graph.constant(value);
}

Id Arrays::size(const Expr& name, std::span<const Id> indices, Id dimension, const Frame& frame) {
    const std::ptrdiff_t along = names_.whole_number(dimension, name.at);
    if (along < 1) {
        fail(name.at, "the dimensions of 'size' count from 1");
    }
    if (name.operands.empty() && sees_array(name.stem(), frame)) {
        Shape shape{lengths_of(load(name.stem()).data)};
        return length(std::string(name.stem()), shape, along, name.at);
    }
    const Scope* home = names_.home_of_global(*frame.scope, name.stem());
    const std::string full_name =
        names_.spell((home != nullptr ? home : frame.scope)->prefix, name, indices);
    Shape& shape = shapes_[full_name];
    if (!shape.lengths.empty()) {
        return length(full_name, shape, along, name.at);
    }
    Symbol*& awaited = shape.awaited[along];
    if (awaited == nullptr) {
        awaited = &draft_.pending(name.at);
        // This runs last of all if the list never comes.
        agenda_.value_if_known(awaited->node, name.at, frame,
                               [this, &name, full_name](const Frame&, std::span<const Id> known) {
                                   if (!draft_.graph.is_constant(known[0])) {
                                       fail_no_size(name, full_name);
                                   }
                                   return known[0];
                               });
    }
    return awaited->node;
}

void Arrays::fail_no_size(const Expr& name, const std::string& full_name) const {
    if (const Symbol* symbol = draft_.by_name.find(full_name);
        symbol != nullptr && symbol->declared_input && symbol->value == none &&
        symbol->setting == none) {
        throw MissingData(Advice{fmt::format("{}: the list {} has no value; set it, as in ",
                                             language::position(name.at), quote(full_name)),
                                 Remedy{"set", "[1,2,3]", full_name}, language::excerpt(name.at)});
    }
    std::vector<std::string> known;
    for (const auto& entry : declared_) {
        known.push_back(entry.first);
    }
    for (const auto& entry : shapes_) {
        known.push_back(entry.first);
    }
    fail(name.at, fmt::format("'size' takes an array, or a list such as k = [1, 2, 3], but {} is "
                              "neither{}",
                              quote(name.at.text()), text::did_you_mean(full_name, known)));
}

Id Arrays::length(const std::string& name, Shape& shape, std::size_t dimension, Span at) {
    const std::vector<std::size_t>& lengths = shape.lengths;
    shape.read = true;
    if (dimension > 1 && dimension >= lengths.size() && lengths.back() == 0) {
        fail(at,
             fmt::format("the rows of {} differ in length, so it has no such size", quote(name)));
    }
    if (dimension > std::max<std::size_t>(lengths.size(), 2)) {
        fail(at, fmt::format("{} has no dimension {}", quote(name), dimension));
    }
    return draft_.graph.constant(
        dimension <= lengths.size() ? static_cast<double>(lengths[dimension - 1]) : 1);
}

/// The outermost list holds, as its elements do.
void Arrays::note_shape(const std::string& name, std::vector<std::size_t> lengths,
                        std::ptrdiff_t depth, Span at) {
    Shape& shape = shapes_[name];
    if (!shape.lengths.empty() && shape.depth <= depth) {
        return;
    }
    if (shape.read && shape.lengths != lengths) {
        fail(at, fmt::format("the size of {} was used before this could replace it", quote(name)));
    }
    shape.lengths = std::move(lengths);
    shape.depth = depth;
    for (const auto& [dimension, symbol] : std::exchange(shape.awaited, {})) {
        symbol->value = length(name, shape, dimension, symbol->at);
        agenda_.wake(*symbol);
    }
}

bool Arrays::is_whole(const Expr& value, const Frame& frame) {
    return value.kind == Expr::Kind::list ||
           (any_declared_ && value.kind == Expr::Kind::name && value.operands.empty() &&
            value.primes == 0 && names_.predefined(value.stem(), frame) == none &&
            sees_array(value.stem(), frame));
}

void Arrays::for_each_element(const std::string& name, const Expr& value, const Frame& frame,
                              const Visit& visit, std::string_view suffix) {
    const auto depth = static_cast<std::ptrdiff_t>(frame.scope->depth);
    if (const auto set = set_whole_.find(name + std::string(suffix)); set != set_whole_.end()) {
        for (const std::string& element : set->second) {
            visit(element, {.at = value.at});
        }
    } else if (value.kind == Expr::Kind::list) {
        note_shape(name, lengths_of(value), depth, value.at);
        visit_list(name, value, visit);
    } else if (is_whole(value, frame)) {
        const Array& data = load(value.stem()).data;
        note_shape(name, lengths_of(data), depth, value.at);
        Expr element{.kind = Expr::Kind::name, .indexed = true, .at = value.at};
        element.operands.push_back({.kind = Expr::Kind::part, .at = value.at});
        std::vector<Expr>& indices = element.operands[0].operands;
        indices.assign(2, {.at = value.at});
        visit_array(name, data,
                    [&](const std::string& full_name, std::size_t, auto row, auto column) {
                        indices[0].number = static_cast<double>(row);
                        indices[1].number = static_cast<double>(column);
                        visit(full_name, element);
                    });
    } else {
        visit(name, value);
    }
}

bool Arrays::is_list_setting(const Value& value) {
    const auto* text = std::get_if<std::string>(&value.content);
    if (text == nullptr) {
        return std::holds_alternative<Array>(value.content);
    }
    return is_written_list(*text) || io::has_extension(*text, ".csv") ||
           io::has_extension(*text, ".tsv") || io::has_extension(*text, ".txt");
}

void Arrays::set_whole(const std::string& name, const std::string& suffix, const Value& value,
                       Span at, const Visit& visit) {
    std::vector<std::string>& elements = set_whole_[name + suffix];
    const Visit set_one = [&](const std::string& element, const Expr& given) {
        elements.push_back(element);
        if (!settings_.contains(element + suffix)) {
            visit(element, given);
        }
    };
    if (const auto* text = std::get_if<std::string>(&value.content);
        text != nullptr && is_written_list(*text)) {
        const Expr& list = parse_list(name + suffix, *text);
        note_shape(name, lengths_of(list), -1, at);
        visit_list(name, list, set_one);
        return;
    }
    const Array data = data_of(name + suffix, value, at);
    note_shape(name, lengths_of(data), -1, at);
    visit_array(name, data, [&](const std::string& element, std::size_t k, auto, auto) {
        set_one(element, {.at = at, .number = data.values[k]});
    });
}

void Arrays::check_not_defined(const Symbol& symbol) const {
    const std::string_view stem = std::string_view(symbol.name).substr(0, symbol.name.find('['));
    const auto found = declared_.find(stem);
    if (found == declared_.end() || !is_array(*found) || symbol.owner == nullptr ||
        symbol.owner->depth > 0) {
        return;
    }
    if (symbol.definer != nullptr || symbol.variable || symbol.assigned) {
        fail(symbol.at,
             fmt::format("{} is the array at {}, so it can only be read; choose another name",
                         quote(stem), language::position(found->second.at)));
    }
    if (stem == symbol.name) {
        fail(symbol.at,
             fmt::format("{0} is an array; read one of its elements, as in {0}[i] or {0}[i,j]",
                         stem));
    }
}

void Arrays::check() const {
    for (const auto& [key, elements] : set_whole_) {
        const std::string name = key.substr(0, key.find_first_of("'("));
        if (const Symbol* single = draft_.by_name.find(name);
            single != nullptr && (single->variable || single->used || single->definer != nullptr)) {
            throw ModelError(Advice{"cannot set ", quote(key),
                                    " to a list or a file, since it is one number; to run each of "
                                    "several values, use a sweep with ",
                                    Remedy{"vary"}});
        }
        const Symbol* first = elements.empty() ? nullptr : draft_.by_name.find(elements[0]);
        if (first == nullptr || first->owner == nullptr) {
            std::vector<std::string> known;
            for (const auto& entry : shapes_) {
                known.push_back(entry.first);
            }
            for (const auto& entry : declared_) {
                known.push_back(entry.first);
            }
            throw ModelError(fmt::format("cannot set {}: the model has no table, array or list of "
                                         "that name and shape{}",
                                         quote(key), text::did_you_mean(name, known)));
        }
    }
    for (std::size_t k = 0; any_declared_ && k < draft_.symbols.size(); ++k) {
        check_not_defined(draft_.symbols[k]);
    }
}

} // namespace odewire::model
