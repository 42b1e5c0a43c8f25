// The statements and settings that bring in data: schedules, and lists that a run sets whole.
#include <fmt/format.h>

#include "model/expansion.hpp"

namespace odewire::model {
namespace {

/// Each use of a table's column that is not a call of it.
void find_cells(const language::Expr& expr, std::string_view table, const Tables& tables,
                std::vector<Span>& found) {
    using Kind = language::Expr::Kind;
    if (expr.kind == Kind::name && expr.operands.empty() && tables.table_in(expr.stem()) == table) {
        found.push_back(expr.at);
    }
    for (const language::Expr& operand :
         std::span(expr.operands).subspan(expr.kind == Kind::call ? 1 : 0)) {
        find_cells(operand, table, tables, found);
    }
}

} // namespace

/// `at doses:` is one event, and one more for each row that a time may have beyond its first.
bool Expansion::expand_schedule(const language::Event& event, const Frame& frame) {
    const Expr& trigger = event.triggers[0];
    const std::string_view table = trigger.at.text();
    if (event.kind != language::Event::Kind::at || event.triggers.size() > 1 ||
        trigger.kind != Expr::Kind::name || trigger.primes > 0 ||
        tables_.table_in(table) != table || names_.has_own(*frame.scope, table) ||
        names_.predefined(table, frame) != none) {
        return false;
    }
    std::vector<Span> cells;
    for (const language::Assignment& assignment : event.assignments) {
        find_cells(assignment.value, table, tables_, cells);
    }
    const std::vector<Firings>& schedule = tables_.schedule(table);
    for (const Firings& firings : schedule) {
        DraftEvent& drafted = add_event(event, frame);
        draft_.spend(firings.times.size(), event.title);
        drafted.schedule = table;
        drafted.continues = &firings != schedule.data();
        drafted.action.times = firings.times;
        Frame in_row = frame;
        for (const Span cell : cells) {
            in_row = in_row.with(cell.text(), tables_.cell(cell, firings.row));
        }
        add_action(drafted, in_row);
    }
    return true;
}

void Expansion::set_list(const Expr& name, const std::string& full_name, Id time,
                         const Value& value, const Frame& frame) {
    const std::string suffix = time == none ? "" : primed("", name.primes) + "(0)";
    arrays_.set_whole(
        full_name, suffix, value, name.at, [&](const std::string& element, const Expr& given) {
            Symbol& symbol = names_.mention(element, name.at, frame);
            const Id lowered = lowering_.lower(given, frame);
            if (time != none) {
                draft_.starts.push_back({&symbol, name.primes, nullptr, name.at, time, lowered});
                return;
            }
            if (symbol.setting != none || symbol.read) {
                language::fail(name.at,
                               fmt::format("{} is set twice, or by an index that depends on it",
                                           language::quote(element)));
            }
            symbol.setting = lowered;
            agenda_.wake(symbol);
        });
}

} // namespace odewire::model
