// MathML's grammar. libSBML does not enforce it, and makes wrong or broken trees of what breaks it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "sbml/xml.hpp"

namespace odewire::sbml {

/// Checks a `<math>` element, and restates it in the form that libSBML reads soonest.
class MathScreen final : public XmlVisitor {
public:
    explicit MathScreen(const std::string& origin) : origin_(origin) {}

    void open(const StartTag& tag) override;
    void close(const XmlName& name) override;
    void add_text(std::string_view text) override;

    bool is_open() const { return !open_.empty(); }
    /// The element that has just closed; nothing if it holds no formula.
    std::string_view result() const { return out_; }

    struct Form;

private:
    enum class Number { real, e_notation, rational };

    struct OpenElement {
        const Form* form;
        std::size_t operands;   ///< Its children so far, and those before it in each ancestor.
        std::size_t start = 0;  ///< Of its tag in the output.
        std::string children{}; ///< The role of each.
    };

    [[noreturn]] void refuse(std::string_view message) const;
    void read_number_type(const StartTag& tag);
    double take_number();
    double take_cn(bool has_two_parts);

    const std::string& origin_;
    std::size_t line_ = 0;
    std::vector<OpenElement> open_;
    std::string text_; ///< Of the open name or number.
    Number number_ = Number::real;
    double first_part_ = 0; ///< What came before `<sep/>`.
    std::string out_;
};

} // namespace odewire::sbml
