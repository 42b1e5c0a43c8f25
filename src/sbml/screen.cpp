#include "sbml/screen.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "io/read_file.hpp"
#include "sbml/fail.hpp"
#include "sbml/gunzip.hpp"
#include "sbml/mathml.hpp"
#include "sbml/xml.hpp"

namespace odewire::sbml {

namespace {

constexpr std::size_t deepest_nesting = 1000; ///< libSBML recurses over elements.
constexpr std::size_t longest_formula = 20'000;

// Elements and attributes that change no number. Submodels may be referred to by the second kind.
constexpr auto always_idle = std::to_array<std::string_view>(
    {"notes", "annotation", "annotation-xml", "message", "sboTerm", "schemaLocation"});
constexpr auto idle_unless_composed = std::to_array<std::string_view>(
    {"metaid", "units", "substanceUnits", "listOfUnitDefinitions", "listOfModifiers"});

/// In a submodel, libSBML rescales the formulas of these even if they have none.
constexpr auto rescaled = std::to_array<std::string_view>({"kineticLaw", "rateRule", "delay"});
constexpr auto valued =
    std::to_array<std::string_view>({"value", "initialAmount", "initialConcentration"});

template <class Names> bool is_among(const Names& names, std::string_view name) {
    return std::find(names.begin(), names.end(), name) != names.end();
}

/// "comp" for http://www.sbml.org/sbml/level3/version1/comp/version1.
std::string_view package_name(std::string_view uri) {
    const std::string_view path = uri.substr(0, uri.rfind("/version"));
    return path.substr(path.rfind('/') + 1);
}

/// Saved simulations hold such values, which libSBML refuses.
bool underflows(const XmlAttribute& attribute) {
    return is_among(valued, attribute.name.local) &&
           std::fpclassify(xml_number(attribute.value).value_or(0)) == FP_SUBNORMAL;
}

class Screen final : public XmlVisitor {
public:
    explicit Screen(const std::string& origin) : origin_(origin), math_(origin) {}

    std::string take() { return std::move(out_); }

    void open(const StartTag& tag) override {
        line_ = tag.line;
        if (++depth_ > deepest_nesting) {
            refuse(fmt::format("elements are nested more than {} deep", deepest_nesting));
        }
        if (depth_ == 1) {
            read_root(tag);
        }
        if (tag.name.local == "listOfObjectives" && package_name(tag.name.uri) == "fbc") {
            refuse("flux balance models (the SBML package 'fbc') are not supported");
        }
        if (idle_depth_ > 0 || is_idle(tag.name)) {
            ++idle_depth_;
        } else if (math_.is_open() || tag.name.local == "math") {
            math_.open(tag);
        } else {
            open_.push_back({.start = out_.size()});
            write(tag);
        }
    }

    void close(const XmlName& name) override {
        --depth_;
        if (idle_depth_ > 0) {
            --idle_depth_;
        } else if (math_.is_open()) {
            math_.close(name);
            if (!math_.is_open() && !math_.result().empty()) {
                out_ += math_.result();
                open_.back().has_formula = true;
            }
        } else {
            write_end(name);
            open_.pop_back();
        }
    }

    void add_text(std::string_view text) override {
        if (idle_depth_ == 0 && math_.is_open()) {
            math_.add_text(text);
        }
    }

private:
    struct OpenElement {
        std::size_t start = 0; ///< Of its tag in the output.
        bool has_formula = false;
    };

    [[noreturn]] void refuse(std::string_view message) const { fail(origin_, line_, message); }

    void read_root(const StartTag& tag) {
        if (tag.name.local != "sbml") {
            refuse(
                fmt::format("this is not SBML: it starts with <{}>, not <sbml>", tag.name.local));
        }
        for (const auto& [name, value] : tag.attributes) {
            const std::string_view package = package_name(name.uri);
            if (name.local != "required" || package.empty() || package == "l3v2extendedmath") {
                continue;
            }
            if (package == "comp") {
                composed_ = true;
            } else if (value == "false" || value == "0") {
                optional_packages_.emplace_back(name.uri);
            } else {
                refuse(fmt::format("the SBML package '{}' is not supported, and the model needs it",
                                   package));
            }
        }
    }

    bool is_idle(const XmlName& name) const {
        return is_among(always_idle, name.local) || is_among(optional_packages_, name.uri) ||
               (!composed_ && is_among(idle_unless_composed, name.local));
    }

    void write(const StartTag& tag) {
        out_ += '<';
        append_name(out_, tag.name);
        for (const XmlAttribute& space : tag.namespaces) {
            if (!is_among(optional_packages_, space.value)) {
                append_attribute(out_, space);
            }
        }
        for (const XmlAttribute& attribute : tag.attributes) {
            if (attribute.name.local == "formula" && attribute.value.size() > longest_formula) {
                refuse(fmt::format("a formula is longer than {} characters", longest_formula));
            }
            if (!is_idle(attribute.name)) {
                append_attribute(out_,
                                 {attribute.name, underflows(attribute) ? "0" : attribute.value});
            }
        }
        // Line breaks cost libSBML nothing inside a tag, and a token each between tags.
        for (; lines_written_ < tag.line; ++lines_written_) {
            out_ += '\n';
        }
        out_ += '>';
    }

    void write_end(const XmlName& name) {
        const OpenElement& element = open_.back();
        if (composed_ && !element.has_formula && is_among(rescaled, name.local)) {
            lines_written_ -= std::count(out_.begin() + element.start, out_.end(), '\n');
            out_.resize(element.start);
            return;
        }
        out_ += "</";
        append_name(out_, name);
        out_ += '>';
    }

    const std::string& origin_;
    std::size_t line_ = 0;
    bool composed_ = false;
    std::vector<std::string> optional_packages_;
    std::size_t depth_ = 0;
    std::size_t idle_depth_ = 0;    ///< Of the elements being left out.
    std::vector<OpenElement> open_; ///< Outside formulas.
    MathScreen math_;

    std::string out_ = R"(<?xml version="1.0" encoding="UTF-8"?>)";
    std::size_t lines_written_ = 1;
};

} // namespace

std::string screen(std::string_view bytes, const std::string& origin) {
    Screen visitor(origin);
    parse_xml(io::to_utf8(gunzip(bytes, origin)), origin, visitor);
    return visitor.take();
}

} // namespace odewire::sbml
