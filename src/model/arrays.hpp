// Arrays from files, lists as wholes, and their sizes. An array's elements are built in as
// numbers, and a list's are inputs.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>

#include "model/agenda.hpp"
#include "model/names.hpp"
#include "odewire/options.hpp"

namespace odewire::model {

/// The name of an element, by its position along the rows. A list has 0 columns.
std::string element_at(const std::string& array, std::size_t columns, std::size_t position);

class Arrays {
public:
    using Expr = language::Expr;
    /// Receives an element's full name and its value, which may not outlive the call.
    using Visit = std::function<void(const std::string&, const Expr&)>;

    Arrays(Draft& draft, Agenda& agenda, Names& names, const Settings& settings,
           const language::FileReader& read);

    /// Whether a name with indices is an element of an array where it stands.
    bool is_element(const Expr& name, const Frame& frame) {
        return any_declared_ && name.operands.size() == 1 && sees_array(name.stem(), frame);
    }
    Id element(const Expr& name, std::span<const Id> indices, const Frame& frame);
    /// Grows whenever an element is read that is zero.
    std::size_t zeros_read() const { return zeros_read_; }
    /// The length along a dimension, counted from 1. It may be a placeholder.
    Id size(const Expr& name, std::span<const Id> indices, Id dimension, const Frame& frame);

    /// Whether a value is a list, or an array by its bare name.
    bool is_whole(const Expr& value, const Frame& frame);
    /// Visits the elements that `name` gets from a value, or just the value if it is not whole.
    /// If the run has set `name` whole, they are as many as it gave, and their values mere zeros.
    void for_each_element(const std::string& name, const Expr& value, const Frame& frame,
                          const Visit& visit, std::string_view suffix = "");
    /// Whether the run has given a list for this full name, which may end in "(0)".
    bool is_set_whole(std::string_view name) const { return set_whole_.contains(name); }
    bool any_set_whole() const { return !set_whole_.empty(); }
    /// Whether a setting is a list, an array in memory or a file of numbers.
    static bool is_list_setting(const Value& value);
    /// Visits the elements of such a setting, for `name` with a suffix such as "'(0)".
    void set_whole(const std::string& name, const std::string& suffix, const Value& value, Span at,
                   const Visit& visit);

    /// Refuses what shows only once every statement has been read.
    void check() const;

private:
    /// A list's length, then that of the lists in it as far as they are all alike.
    struct Shape {
        std::vector<std::size_t> lengths{};
        std::ptrdiff_t depth = 0; ///< Of the scope that gave it, or -1 for the run.
        bool read = false;
        std::map<std::size_t, Symbol*> awaited{}; ///< By dimension, until there are lengths.
    };
    struct Loaded {
        Array data;
        bool has_settings = false; ///< The run sets some elements, which are then inputs.
        std::size_t number = 0;    ///< Among the system's arrays.
        std::vector<bool> is_built_in{};
    };

    bool sees_array(std::string_view name, const Frame& frame);
    Loaded& load(std::string_view name);
    Array data_of(const std::string& name, const Value& source, Span at);
    const Expr& parse_list(const std::string& name, const std::string& text);
    void note_shape(const std::string& name, std::vector<std::size_t> lengths, std::ptrdiff_t depth,
                    Span at);
    Id length(const std::string& name, Shape& shape, std::size_t dimension, Span at);
    [[noreturn]] void fail_no_size(const Expr& name, const std::string& full_name) const;
    void check_not_defined(const Symbol& symbol) const;

    Draft& draft_;
    Agenda& agenda_;
    Names& names_;
    const Settings& settings_;
    const language::FileReader& read_;
    const language::ByName<language::TableFile>& declared_;
    bool any_declared_;
    language::ByName<Loaded> loaded_;
    language::ByName<Shape> shapes_;
    language::ByName<std::vector<std::string>> set_whole_; ///< With their elements' names.
    std::deque<language::File> texts_;
    std::deque<Expr> lists_;
    std::size_t zeros_read_ = 0;
};

} // namespace odewire::model
