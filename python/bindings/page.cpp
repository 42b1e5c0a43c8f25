// The live page and the reports, which `odewire._page` wraps.
#include "odewire/page.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include "arrays.hpp"
#include "convert.hpp"
#include "odewire/model.hpp"

namespace odewire::python {
namespace {

/// A field of one of the named tuples in `odewire._plot`.
template <class Item> Item part(nb::handle record, const char* name) {
    if constexpr (std::is_same_v<Item, std::vector<double>>) {
        return to_vector(nb::cast<Numbers>(record.attr(name)));
    } else if constexpr (std::is_same_v<Item, Figure::Axis>) {
        const nb::object axis = record.attr(name);
        return {part<std::string>(axis, "label"), part<bool>(axis, "log"),
                part<decltype(Figure::Axis::range)>(axis, "range")};
    } else if constexpr (std::is_enum_v<Item>) {
        return static_cast<Item>(part<int>(record, name));
    } else {
        return nb::cast<Item>(record.attr(name));
    }
}

Figure::Panel to_panel(nb::handle given) {
    using Values = std::vector<double>;
    Figure::Panel panel{part<Figure::Axis>(given, "y")};
    for (const nb::handle curve : given.attr("curves")) {
        panel.curves.push_back({part<std::string>(curve, "name"), part<Values>(curve, "x"),
                                part<Values>(curve, "y"), part<Figure::Style>(curve, "style"),
                                part<Figure::Colour>(curve, "colour"), part<bool>(curve, "faint")});
    }
    for (const nb::handle band : given.attr("bands")) {
        panel.bands.push_back({part<std::string>(band, "name"), part<Values>(band, "x"),
                               part<Values>(band, "low"), part<Values>(band, "high")});
    }
    if (const nb::object heat = given.attr("heat"); !heat.is_none()) {
        panel.heat = {part<Figure::Axis>(heat, "scale"), part<Values>(heat, "x"),
                      part<Values>(heat, "y"), part<Values>(heat, "values")};
    }
    for (const nb::handle label : given.attr("labels")) {
        panel.labels.push_back(
            {part<std::string>(label, "text"), part<double>(label, "x"), part<double>(label, "y")});
    }
    return panel;
}

std::string report_html(const std::string& title, nb::handle figure, const std::string& text,
                        nb::handle warnings, const std::string& equations, const std::string& csv) {
    Figure drawn{.title = part<std::string>(figure, "title"),
                 .x = part<Figure::Axis>(figure, "x"),
                 .events = part<std::vector<double>>(figure, "events")};
    for (const nb::handle panel : figure.attr("panels")) {
        drawn.panels.push_back(to_panel(panel));
    }
    return Report{title, {drawn}, text, to_strings(warnings), equations, csv}.html();
}

/// Its threads may need the GIL, to call a model's Python functions, so it is never held for long.
class ServedPage {
public:
    ServedPage(const Model& model, const std::string& path, nb::handle sliders,
               const std::optional<nb::dict>& data, int port, const nb::dict& run) {
        const ExploreOptions options{to_ranges(sliders),
                                     data ? std::optional(to_fit_data(*data)) : std::nullopt, port,
                                     to_options(run)};
        const WithoutGil released;
        page_.emplace(path.empty() ? model.explore(options) : Page::follow(path, options));
    }

    std::string address() const { return page_.value().address(); }
    bool open_in_browser() const { return page_ && page_->open_in_browser(); }
    void stop() {
        std::optional<Page> ending = std::exchange(page_, std::nullopt);
        const WithoutGil released;
        ending.reset();
    }

private:
    std::optional<Page> page_;
};

} // namespace

void bind_page(nb::module_& module) {
    nb::class_<ServedPage>(module, "Page")
        .def(nb::init<const Model&, const std::string&, nb::handle, const std::optional<nb::dict>&,
                      int, const nb::dict&>(),
             nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
        .def("address", &ServedPage::address)
        .def("open_in_browser", &ServedPage::open_in_browser)
        .def("stop", &ServedPage::stop);
    module.def("report_html", &report_html);
}

} // namespace odewire::python
