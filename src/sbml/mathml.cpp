#include "sbml/mathml.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include <fmt/format.h>

#include "sbml/fail.hpp"
#include "text/number.hpp"

namespace odewire::sbml {

/// An element, the role that it plays in its parent, and the roles that its children may play.
struct MathScreen::Form {
    std::string_view name;
    char role;
    std::string_view children; ///< A pattern of roles, with `?`, `*` and `|`.
    std::string_view wanted = "nothing";
};

namespace {

using Form = MathScreen::Form;

constexpr std::string_view mathml_uri = "http://www.w3.org/1998/Math/MathML";
/// libSBML recurses over a long sum, which it nests two terms at a time.
constexpr std::size_t most_operands = 5000;

constexpr Form operator_form{"", 'o', ""};
constexpr auto math_forms = std::to_array<Form>({
    {"ci", 'v', "", "a name alone"},
    {"apply", 'v', "ov*|rd?v|lb?v",
     "an operator, then any <degree> or <logbase>, then its operands"},
    {"cn", 'v', "s?", "a number alone"},
    {"math", 'm', "v?", "one value"},
    {"csymbol", 'v', "", "a name alone"},
    {"sep", 's', ""},
    {"root", 'r', ""},
    {"degree", 'd', "v", "one value"},
    {"log", 'l', ""},
    {"logbase", 'b', "v", "one value"},
    {"piecewise", 'v', "p*e?", "each <piece>, then any <otherwise>"},
    {"piece", 'p', "vv", "a value and a condition"},
    {"otherwise", 'e', "v", "one value"},
    {"lambda", 'v', "x*v?", "each <bvar>, then one value"},
    {"bvar", 'x', "v", "one <ci>"},
    {"semantics", 'v', "v", "one value"},
    {"true", 'v', ""},
    {"false", 'v', ""},
    {"pi", 'v', ""},
    {"exponentiale", 'v', ""},
    {"infinity", 'v', ""},
    {"notanumber", 'v', ""},
});

const Form& form_of(std::string_view name) {
    const auto* found = std::find_if(math_forms.begin(), math_forms.end(),
                                     [&](const Form& form) { return form.name == name; });
    return found != math_forms.end() ? *found : operator_form;
}

/// No pattern names a role twice where it is optional, so matching never has to back up.
bool matches(std::string_view roles, std::string_view pattern) {
    if (const std::size_t bar = pattern.find('|'); bar != std::string_view::npos) {
        return matches(roles, pattern.substr(0, bar)) || matches(roles, pattern.substr(bar + 1));
    }
    while (!pattern.empty()) {
        const std::size_t run = std::min(roles.find_first_not_of(pattern[0]), roles.size());
        const bool any = pattern.substr(1).starts_with('*');
        const bool optional = any || pattern.substr(1).starts_with('?');
        if (run == 0 && !optional) {
            return false;
        }
        roles.remove_prefix(any ? run : std::min<std::size_t>(run, 1));
        pattern.remove_prefix(optional ? 2 : 1);
    }
    return roles.empty();
}

bool is_named(const Form& form) {
    return form.name == "ci" || form.name == "csymbol";
}

/// These are written as they came. A number is written whole, and the rest mean nothing.
bool is_kept(const Form& form) {
    return form.name != "cn" && form.name != "sep" && form.name != "semantics";
}

} // namespace

void MathScreen::refuse(std::string_view message) const {
    fail(origin_, line_, message);
}

void MathScreen::open(const StartTag& tag) {
    line_ = tag.line;
    const Form& form = form_of(tag.name.local);
    if (open_.empty()) {
        if (tag.name.uri != mathml_uri) {
            refuse(fmt::format("<math> needs the attribute xmlns=\"{}\"", mathml_uri));
        }
        // libSBML copies each element's namespace many times, so those inside are given none.
        out_.assign(R"(<math xmlns="" xmlns:m=")").append(mathml_uri).append("\">");
        open_.push_back({&form, 0});
        return;
    }
    OpenElement& parent = open_.back();
    if (++parent.operands > most_operands) {
        refuse(fmt::format("a formula has more than {} operands in a row", most_operands));
    }
    const bool is_called =
        is_named(form) && parent.form->name == "apply" && parent.children.empty();
    parent.children += is_called ? operator_form.role : form.role;
    open_.push_back({&form, parent.operands, out_.size()});

    if (form.name == "cn") {
        read_number_type(tag);
    } else if (form.name == "sep") {
        first_part_ = take_number();
    } else if (is_kept(form)) {
        out_.append("<").append(tag.name.local);
        for (const XmlAttribute& attribute : tag.attributes) {
            if (attribute.name.local == "definitionURL" && form.name == "csymbol") {
                append_attribute(out_, {attribute.name, trimmed(attribute.value)});
            }
        }
        out_ += '>';
    }
}

void MathScreen::close(const XmlName& name) {
    const Form& form = *open_.back().form;
    const std::string& children = open_.back().children;
    // Some published models put brackets round an <apply> with another.
    constexpr std::string_view apply = "<apply>";
    if (const std::size_t start = open_.back().start;
        form.name == "apply" && children == "v" &&
        std::string_view(out_).substr(start + apply.size()).starts_with(apply)) {
        out_.erase(start, apply.size());
        open_.pop_back();
        return;
    }
    if (!matches(children, form.children)) {
        refuse(fmt::format("<{}> must hold {}", name.local, form.wanted));
    }
    if (form.name == "cn") {
        out_.append("<cn>").append(text::shortest(take_cn(!children.empty()))).append("</cn>");
    } else if (is_named(form)) {
        // A <csymbol> may be empty, but libSBML then loses its place. No id is "?".
        append_escaped(out_, trimmed(text_).empty() ? "?" : trimmed(text_), "<>&\r\n");
        text_.clear();
    }
    if (form.name == "math" && children.empty()) {
        out_.clear();
    } else if (is_kept(form)) {
        out_.append("</").append(name.local) += '>';
    }
    open_.pop_back();
}

void MathScreen::add_text(std::string_view text) {
    if (const Form& form = *open_.back().form; is_named(form) || form.name == "cn") {
        text_ += text;
    } else if (!trimmed(text).empty()) {
        refuse(fmt::format("'{}' must be inside <cn> or <ci>", trimmed(text).substr(0, 40)));
    }
}

void MathScreen::read_number_type(const StartTag& tag) {
    number_ = Number::real;
    for (const XmlAttribute& attribute : tag.attributes) {
        const std::string_view value = trimmed(attribute.value);
        if (attribute.name.local == "base" && value != "10") {
            refuse("SBML has numbers in base 10 only");
        }
        if (attribute.name.local != "type" || value == "real" || value == "integer") {
            continue;
        }
        if (value != "rational" && value != "e-notation") {
            refuse(fmt::format("SBML has no numbers of the type '{}'", value.substr(0, 40)));
        }
        number_ = value == "rational" ? Number::rational : Number::e_notation;
    }
}

double MathScreen::take_number() {
    const std::optional<double> number = xml_number(text_);
    if (!number) {
        refuse(fmt::format("'{}' is not a number", trimmed(text_).substr(0, 40)));
    }
    text_.clear();
    return *number;
}

/// libSBML's integers have 32 bits, and it multiplies by a power of ten, so its 3e-1 is not 0.3.
double MathScreen::take_cn(bool has_two_parts) {
    const double last = take_number();
    if (!has_two_parts) {
        return last;
    }
    if (number_ == Number::real || last != std::floor(last)) {
        refuse("<sep/> belongs in a rational or in e-notation, before a whole number");
    }
    if (number_ == Number::rational) {
        return first_part_ / last;
    }
    return xml_number(fmt::format("{}e{:.0f}", text::shortest(first_part_), last))
        .value_or(first_part_ * std::pow(10.0, last));
}

} // namespace odewire::sbml
