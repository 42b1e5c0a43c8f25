#include "sbml/writer.hpp"

#include <cctype>
#include <cmath>
#include <sstream>

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace odewire::sbml_test {

namespace {

std::string csymbol(const std::string& name) {
    return fmt::format(
        R"(<csymbol definitionURL="http://www.sbml.org/sbml/symbols/{0}">{0}</csymbol>)", name);
}

std::string markup(std::istream& words, const std::string& word) {
    if (word != "(") {
        if (word == "time" || word == "avogadro") {
            return csymbol(word);
        }
        const bool is_number = std::isdigit(word[0]) != 0 || word[0] == '-';
        return word[0] == '<' ? word : fmt::format("<{0}>{1}</{0}>", is_number ? "cn" : "ci", word);
    }
    std::string head;
    std::string operands;
    words >> head;
    for (std::string next; words >> next && next != ")";) {
        operands += markup(words, next);
    }
    if (head.starts_with("piece") || head == "otherwise" || head == "degree" || head == "logbase") {
        return fmt::format("<{0}>{1}</{0}>", head, operands);
    }
    if (head == "rateOf" || head == "delay") {
        return "<apply>" + csymbol(head) + operands + "</apply>";
    }
    const std::string callee = head[0] == '@' ? markup(words, head.substr(1)) : '<' + head + "/>";
    return "<apply>" + callee + operands + "</apply>";
}

std::string markup(const std::string& formula) {
    std::istringstream words(replaced(replaced(formula, "(", "( "), ")", " )"));
    std::string first;
    words >> first;
    return markup(words, first);
}

std::string math_element(const std::string& content) {
    return R"(<math xmlns="http://www.w3.org/1998/Math/MathML">)" + content + "</math>";
}

std::string wrapped(const std::string& tag, const std::string& content) {
    return content.empty() ? "" : fmt::format("<{0}>{1}</{0}>", tag, content);
}

std::string setter(const std::string& tag, const std::string& id, const std::string& formula) {
    return fmt::format(R"(<{0} {1}="{2}">{3}</{0}>)", tag,
                       tag == "initialAssignment" ? "symbol" : "variable", id, mathml(formula));
}

} // namespace

std::string mathml(const std::string& formula) {
    return formula.empty() ? "" : math_element(markup(formula));
}

Sbml& Sbml::add(const std::string& list, const std::string& xml) {
    lists_[list] += '\n' + xml;
    return *this;
}

Sbml& Sbml::compartment(const std::string& id, double size) {
    return add("Compartments",
               fmt::format(R"(<compartment id="{}" size="{}" constant="false"/>)", id, size));
}

Sbml& Sbml::species(const std::string& id, const std::string& compartment, double value,
                    const std::string& flags) {
    const auto has = [&](const char* flag) { return flags.find(flag) != std::string::npos; };
    return add("Species",
               fmt::format(R"(<species id="{}" compartment="{}" initial{}="{}" )"
                           R"(hasOnlySubstanceUnits="{}" boundaryCondition="{}" constant="{}"/>)",
                           id, compartment, has("amount") ? "Amount" : "Concentration", value,
                           has("substance"), has("boundary"), has("constant")));
}

Sbml& Sbml::parameter(const std::string& id, double value) {
    return add("Parameters",
               fmt::format(R"(<parameter id="{}" value="{}" constant="false"/>)", id, value));
}

Sbml& Sbml::function(const std::string& id, const std::string& argument, const std::string& body) {
    const std::string lambda = wrapped("lambda", wrapped("bvar", markup(argument)) + markup(body));
    return add("FunctionDefinitions",
               fmt::format(R"(<functionDefinition id="{}">{}</functionDefinition>)", id,
                           math_element(lambda)));
}

Sbml& Sbml::initial(const std::string& id, const std::string& formula) {
    return add("InitialAssignments", setter("initialAssignment", id, formula));
}

Sbml& Sbml::output(const std::string& id, const std::string& formula) {
    return parameter(id, 0).rule(id, formula);
}

Sbml& Sbml::rule(const std::string& id, const std::string& formula) {
    return add("Rules", setter("assignmentRule", id, formula));
}

Sbml& Sbml::rate(const std::string& id, const std::string& formula) {
    return add("Rules", setter("rateRule", id, formula));
}

Sbml& Sbml::reaction(const std::string& id, const Pairs& reactants, const Pairs& products,
                     const std::string& law, const Pairs& locals) {
    const auto references = [&](const Pairs& side) {
        std::string xml;
        for (const auto& [species, stoichiometry] : side) {
            xml += fmt::format(R"(<speciesReference id="{0}_{1}" species="{1}" )"
                               R"(stoichiometry="{2}" constant="false"/>)",
                               id, species, stoichiometry);
        }
        return xml;
    };
    std::string parameters;
    for (const auto& [name, value] : locals) {
        parameters += fmt::format(R"(<localParameter id="{}" value="{}"/>)", name, value);
    }
    return add("Reactions",
               fmt::format(R"(<reaction id="{}" reversible="false">{}{}{}</reaction>)", id,
                           wrapped("listOfReactants", references(reactants)),
                           wrapped("listOfProducts", references(products)),
                           wrapped("kineticLaw",
                                   mathml(law) + wrapped("listOfLocalParameters", parameters))));
}

Sbml& Sbml::event(const std::string& trigger, const Pairs& assignments, const EventStyle& style) {
    std::string list;
    for (const auto& [id, formula] : assignments) {
        list += setter("eventAssignment", id, formula);
    }
    return add("Events",
               fmt::format(R"(<event useValuesFromTriggerTime="{}"><trigger initialValue="{}" )"
                           R"(persistent="{}">{}</trigger>{}{}{}</event>)",
                           style.values_at_trigger, style.initial_value, style.persistent,
                           mathml(trigger), wrapped("delay", mathml(style.delay)),
                           wrapped("priority", mathml(style.priority)),
                           wrapped("listOfEventAssignments", list)));
}

std::string Sbml::content() const {
    std::string xml;
    for (const auto& [name, items] : lists_) {
        xml += wrapped("listOf" + name, items);
    }
    return xml;
}

std::string Sbml::text() const {
    return R"(<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">)"
           R"(<model id="main">)" +
           content() + "</model></sbml>";
}

std::vector<double> Sbml::at(double time, const std::vector<std::string>& columns,
                             const Settings& set) const {
    return values_at(Model::parse(text()), time, columns, set);
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
    for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
    return text;
}

std::vector<double> values_at(const Model& model, double time,
                              const std::vector<std::string>& columns, const Settings& set) {
    const Result result = model.simulate({.set = set, .at = {time}, .columns = columns});
    const auto row = result.row(result.rows() - 1);
    return {row.begin() + 1, row.end()};
}

void expect_values(const std::vector<double>& got, const std::vector<double>& expected) {
    ASSERT_EQ(got.size(), expected.size());
    for (std::size_t i = 0; i < got.size(); ++i) {
        EXPECT_NEAR(got[i], expected[i], 1e-6 * std::abs(expected[i]) + 1e-12) << "column " << i;
    }
}

void expect_refusal(const std::string& text, const std::string& words, const Settings& set) {
    try {
        Model::parse(text, set, "model.xml").simulate({.to = 1});
        ADD_FAILURE() << "no refusal with: " << words;
    } catch (const ModelError& error) {
        EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
    }
}

} // namespace odewire::sbml_test
