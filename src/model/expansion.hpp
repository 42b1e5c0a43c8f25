// Statements, from syntax to the draft's records: loops unrolled and instances opened.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "model/lowering.hpp"

namespace odewire::model {

class Expansion {
public:
    Expansion(Draft& draft, const Settings& settings, const language::FileReader& read);

    /// Reads the settings and every statement. The draft then points into this object.
    void expand_model();
    /// An expression that a run gives for the name `key`, in the top level's names.
    Id lower_setting(const std::string& key, const Value& value);
    /// Does the work that had to wait.
    void finish() { agenda_.finish(); }
    Constants& constants() { return agenda_.constants(); }

private:
    using Expr = language::Expr;

    template <class Do> void with_indices(const Expr& name, const Frame& frame, Do work) {
        std::vector<Id> needs = lowering_.indices(name, frame);
        agenda_.when_known(needs, name.at, frame, work);
    }

    Frame top_frame(bool in_setting);
    const Expr& parse_setting(const std::string& key, std::string text);
    void apply_setting(const std::string& key, const Value& value);

    void expand(const std::vector<language::Statement>& statements, const Frame& frame);
    void expand(const language::Definition& definition, const Frame& frame);
    void expand(const language::Rate& rate, const Frame& frame);
    void expand(const language::Initial& initial, const Frame& frame);
    void expand(const language::Instance& instance, const Frame& frame);
    void expand(const language::Event& event, const Frame& frame);
    void expand(const language::Loop& loop, const Frame& frame);

    void set_list(const Expr& name, const std::string& full_name, Id time, const Value& value,
                  const Frame& frame);
    DraftEvent& add_event(const language::Event& event, const Frame& frame);
    void add_action(DraftEvent& drafted, const Frame& frame);
    bool expand_schedule(const language::Event& event, const Frame& frame);

    // In expand_equations.cpp.
    void expand(const language::Equation& equation, const Frame& frame);
    void expand(const language::Port& port, const Frame& frame);
    void expand(const language::Connection& connection, const Frame& frame);
    bool expand_as_equation(const language::Initial& initial, const Frame& frame);
    void declare_noise(Symbol& symbol, Span at, const Frame& frame);
    void declare_unknown(Symbol& symbol, Variable::Role role, Span at, const Frame& frame);

    // In reactions.cpp.
    void expand(const language::Reaction& reaction, const Frame& frame);
    void expand(const language::Participant& written, DraftReaction::Species& species,
                const Frame& frame);

    void declare(Symbol& symbol, language::Definition::Keyword keyword, Span at,
                 const Frame& frame);
    void define(Symbol& symbol, Symbol::Kind kind, Id value, Span at, const Frame& frame);
    void instantiate(const language::Instance& instance, const std::string& name,
                     const Frame& frame);

    Draft& draft_;
    const Settings& settings_;
    Agenda agenda_;
    Names names_;
    Tables tables_;
    Arrays arrays_;
    Lowering lowering_;
    std::deque<language::File> setting_texts_;
    std::deque<Expr> setting_syntax_;
    std::map<const language::Definition*, language::Instance> unbound_instances_;
    std::map<const language::Initial*, language::Equation> calls_on_the_left_;
    std::map<const language::Participant*, language::Rate> terms_of_species_;
};

} // namespace odewire::model
