#include "model/flatten.hpp"

#include <utility>

#include "model/expansion.hpp"
#include "model/passes.hpp"

namespace odewire::model {
namespace {

class SyntaxSource final : public Source {
public:
    SyntaxSource(std::shared_ptr<const language::Body> body, language::FileReader read)
        : body_(std::move(body)), read_(std::move(read)) {}

    System build(const Settings& settings) const override {
        return flatten(*body_, settings, read_);
    }

    Diagram diagram(const Settings& settings) const override {
        System system;
        system.implicit = true; // That takes any model.
        Draft draft(system, *body_, {});
        Expansion expansion(draft, settings, read_);
        expansion.expand_model();
        assemble(draft, expansion.constants());
        return diagram_of(draft);
    }

private:
    std::shared_ptr<const language::Body> body_;
    language::FileReader read_;
};

} // namespace

System flatten(const language::Body& body, const Settings& settings,
               const language::FileReader& read, const Limits& limits) {
    const auto build = [&](bool implicit) {
        System system;
        system.implicit = implicit;
        Draft draft(system, body, limits);
        Expansion expansion(draft, settings, read);
        expansion.expand_model();
        assemble(draft, expansion.constants());
        return system;
    };
    try {
        return build(false);
    } catch (const DerivativeRing&) {
        return build(true);
    }
}

std::shared_ptr<const Source> source_from_syntax(std::shared_ptr<const language::Body> body,
                                                 language::FileReader read) {
    return std::make_shared<const SyntaxSource>(std::move(body), std::move(read));
}

} // namespace odewire::model
