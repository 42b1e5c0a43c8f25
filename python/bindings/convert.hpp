// The library's plain structs, to and from Python's plain values.
#pragma once

#include <complex>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "odewire/options.hpp"
#include "signals.hpp"

namespace odewire {
struct EventRecord;
struct Figure;
struct FitData;
struct PlotOptions;
struct Range;
struct Stats;
} // namespace odewire

namespace odewire::python {

// These take what `odewire._options` has checked.
Value to_value(nb::handle value);
Table to_table(nb::handle columns);
Settings to_settings(nb::handle settings);
Options to_options(nb::handle options);
std::vector<Range> to_ranges(nb::handle triples);
FitData to_fit_data(const nb::dict& given);
PlotOptions to_plot_options(nb::handle options);
std::vector<std::string> to_strings(nb::handle strings);
std::string to_bytes(nb::handle bytes);

/// Adds the Python function under "progress", if there is one, to the options' own.
void add_progress(Options& options, nb::handle function);

/// Returns `work(options)`, run without the GIL.
template <class Work> auto with_options(const nb::dict& given, Work work) {
    Options options = to_options(given);
    const nb::object progress = given.attr("get")("progress");
    return without_gil(options.progress, [&] {
        add_progress(options, progress);
        return work(options);
    });
}

/// How a type of the library appears in Python.
template <class Item> struct Plain { static nb::object of(const Item& item); };

template <class Item> nb::object plain(const Item& item) {
    if constexpr (std::is_arithmetic_v<Item>) {
        return nb::cast(item);
    } else {
        return Plain<Item>::of(item);
    }
}

template <> nb::object Plain<std::string>::of(const std::string& item);
template <> nb::object Plain<std::complex<double>>::of(const std::complex<double>& item);
template <> nb::object Plain<Method>::of(const Method& item);
template <> nb::object Plain<Stats>::of(const Stats& item);
template <> nb::object Plain<EventRecord>::of(const EventRecord& item);
template <> nb::object Plain<Figure>::of(const Figure& item);

template <class Item> struct Plain<std::optional<Item>> {
    static nb::object of(const std::optional<Item>& item) {
        return item ? plain(*item) : nb::none();
    }
};

nb::object copy_to_array(const std::vector<double>& numbers);

template <class Item> struct Plain<std::vector<Item>> {
    static nb::object of(const std::vector<Item>& items) {
        if constexpr (std::is_same_v<Item, double>) {
            return copy_to_array(items);
        } else {
            nb::list list;
            for (const Item& item : items) {
                list.append(plain(item));
            }
            return list;
        }
    }
};

/// Gathers the fields of one of the data classes in `odewire._records`.
class Record {
public:
    Record& add(const char* name, const nb::object& value);
    template <class Item> Record& add(const char* name, const Item& value) {
        return add(name, plain(value));
    }
    nb::object as(const char* type) const;

private:
    nb::dict fields_;
};

} // namespace odewire::python
