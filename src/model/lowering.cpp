#include "model/lowering.hpp"

#include <array>

#include <fmt/format.h>

namespace odewire::model {

using graph::Op;
using language::fail;
using language::quote;
using language::Token;

namespace {

/// A shorter sum is quickly added again, and keeping all of those would outgrow the model itself.
constexpr std::size_t steps_worth_remembering = 100;

void collect_stems(const language::Expr& expr, std::set<std::string_view>& stems) {
    if (expr.kind == language::Expr::Kind::name) {
        stems.insert(expr.stem());
    }
    for (const language::Expr& operand : expr.operands) {
        collect_stems(operand, stems);
    }
}

} // namespace

Id Lowering::lower(const Expr& expr, const Frame& frame) {
    draft_.spend(1, expr.at);
    if (++depth_ > draft_.limits.depth) {
        fail(expr.at,
             fmt::format(
                 "with the functions that lead to it, this is nested beyond the limit of {} levels",
                 draft_.limits.depth));
    }
    const Id result = by_kind(expr, frame);
    --depth_;
    return result;
}

/// Nested loops would take seconds to reach the limit, when their pace shows it long before.
void Lowering::refuse_hopeless_loop(std::size_t spent, std::size_t done, std::size_t passes,
                                    Span at) {
    const std::size_t limit = draft_.limits.steps;
    if (spent > limit / 25 && spent / done * passes > 100 * limit) {
        draft_.spend(limit, at);
    }
}

Id Lowering::by_kind(const Expr& expr, const Frame& frame) {
    switch (expr.kind) {
    case Expr::Kind::number:
        return graph_.constant(expr.number);
    case Expr::Kind::name:
        return name(expr, frame);
    case Expr::Kind::call:
        return call(expr, frame);
    case Expr::Kind::negation:
        return graph_.neg(lower(expr.operands[0], frame));
    case Expr::Kind::logical_not:
        return graph_.logical_not(lower(expr.operands[0], frame));
    case Expr::Kind::arithmetic:
        return arithmetic(expr, frame);
    case Expr::Kind::comparison:
        return comparison(expr, frame);
    case Expr::Kind::conjunction:
    case Expr::Kind::disjunction:
    case Expr::Kind::conditional:
        return branches(expr, 0, none, frame);
    case Expr::Kind::sum:
        return sum(expr, frame);
    default:
        fail(expr.at, "a list can only be the whole of a definition, as in mass = [1, 2, 3]; group "
                      "with ( and )");
    }
}

std::vector<Id> Lowering::indices(const Expr& name, const Frame& frame) {
    std::vector<Id> values;
    for (const Expr& part : name.operands) {
        for (const Expr& index : part.operands) {
            values.push_back(lower(index, frame));
        }
    }
    return values;
}

Id Lowering::name(const Expr& expr, const Frame& frame) {
    if (const Id value = expr.operands.empty() ? names_.predefined(expr.stem(), frame) : none;
        value != none) {
        if (expr.primes > 0) {
            fail(expr.at, quote(expr.stem()) + " is not a variable, so it has no derivative");
        }
        names_read_ += graph_.is_constant(value) ? 0 : 1;
        return value;
    }
    ++names_read_;
    std::vector<Id> needs = indices(expr, frame);
    return agenda_.value_when_known(
        needs, expr.at, frame, [this, &expr](const Frame& now, std::span<const Id> known) {
            if (arrays_.is_element(expr, now)) {
                return arrays_.element(expr, known, now);
            }
            Symbol& symbol = names_.lookup(expr, known, now);
            symbol.used = true;
            if (expr.primes == 0) {
                return symbol.node;
            }
            const Symbol& derivative =
                draft_.derived(symbol, Symbol::Kind::derivative, expr.primes, expr.at);
            if (now.ties) {
                draft_.entries.insert(now.place, {&symbol});
            }
            return &derivative == now.unknown
                       ? graph_.symbol(unknown_bank, graph_[derivative.node].index())
                       : derivative.node;
        });
}

Id Lowering::arithmetic(const Expr& expr, const Frame& frame) {
    static_assert(static_cast<int>(Token::power) - static_cast<int>(Token::plus) == 4);
    constexpr std::array operations{Op::add, Op::sub, Op::mul, Op::div, Op::pow};
    const std::size_t zeros_before = arrays_.zeros_read();
    Id result = lower(expr.operands[0], frame);
    for (const Expr& operand : std::span(expr.operands).subspan(1)) {
        const Op op = operations[static_cast<int>(operand.join) - static_cast<int>(Token::plus)];
        const std::size_t zeros_so_far = arrays_.zeros_read();
        const Id next = lower(operand, frame);
        // The graph keeps 0*x, but a zero from an array drops its term.
        const bool left_drops = zeros_so_far > zeros_before && graph_.is_constant(result, 0);
        const bool right_drops = arrays_.zeros_read() > zeros_so_far && graph_.is_constant(next, 0);
        const bool drops = op == Op::mul ? left_drops || right_drops : op == Op::div && left_drops;
        result = drops ? graph_.constant(0) : graph_.make(op, result, next);
    }
    return result;
}

Id Lowering::comparison(const Expr& expr, const Frame& frame) {
    Id all = none;
    Id left = lower(expr.operands[0], frame);
    for (const Expr& operand : std::span(expr.operands).subspan(1)) {
        const Id right = lower(operand, frame);
        const Token join = operand.join;
        Op op = join == Token::less || join == Token::greater ? Op::less : Op::less_equal;
        if (join == Token::equal || join == Token::not_equal) {
            op = join == Token::equal ? Op::equal : Op::not_equal;
        }
        const bool reversed = join == Token::greater || join == Token::greater_equal;
        const Id holds = reversed ? graph_.make(op, right, left) : graph_.make(op, left, right);
        all = all == none ? holds : graph_.logical_and(all, holds);
        left = right;
    }
    return all;
}

/// `if`, `and` and `or`, from operand `first` on, whose value is `condition` if it has been read.
/// A branch that is ruled out while building is never read, so it may name what does not exist.
Id Lowering::branches(const Expr& expr, std::size_t first, Id condition, const Frame& frame) {
    const bool is_if = expr.kind == Expr::Kind::conditional;
    const bool is_and = expr.kind == Expr::Kind::conjunction;
    const std::size_t last = expr.operands.size() - 1;
    std::size_t last_indexed = last;
    while (last_indexed > first && !expr.operands[last_indexed].indexed) {
        draft_.spend(1, expr.at);
        --last_indexed;
    }
    Frame inner = frame;
    const auto value_at = [&](std::size_t k) {
        return is_if ? lower(expr.operands[k + 1], inner) : graph_.constant(is_and ? 0 : 1);
    };

    std::vector<std::pair<Id, Id>> cases;
    Id result = none;
    for (std::size_t k = first; k < last && result == none; k += is_if ? 2 : 1) {
        const bool has_waited = k == first && condition != none;
        const Id test = has_waited ? condition : lower(expr.operands[k], inner);
        if (graph_.is_constant(test)) {
            result = graph_.is_constant(test, 0) == is_and ? value_at(k) : none;
        } else if (k < last_indexed && !has_waited) {
            result = agenda_.value_if_known(
                test, expr.at, inner,
                [this, &expr, k](const Frame& now, std::span<const Id> known) {
                    return branches(expr, k, known[0], now);
                });
        } else {
            inner.guarded = true;
            cases.emplace_back(test, value_at(k));
        }
    }
    if (result == none) {
        result = lower(expr.operands[last], inner);
        result = is_if ? result : graph_.truth(result);
    }
    for (auto item = cases.rbegin(); item != cases.rend(); ++item) {
        result = is_and ? graph_.select(item->first, result, item->second)
                        : graph_.select(item->first, item->second, result);
    }
    return result;
}

Id Lowering::sum(const Expr& expr, const Frame& frame) {
    std::array ends{lower(expr.operands[1], frame), lower(expr.operands[2], frame)};
    return agenda_.value_when_known(ends, expr.operands[1].at.through(expr.operands[2].at), frame,
                                    [this, &expr](const Frame& now, std::span<const Id> known) {
                                        return add_terms(expr, known, now);
                                    });
}

/// A sum in a loop is added up once if it does not read the loop's index.
Id Lowering::add_terms(const Expr& sum, std::span<const Id> ends, const Frame& frame) {
    const auto [entry, added] = sums_.try_emplace(&sum);
    Totals& totals = entry->second;
    if (added) {
        collect_stems(sum.operands[3], totals.stems);
    }
    std::vector<Id> read(ends.begin(), ends.end());
    for (const Local* local = frame.locals.get(); local != nullptr; local = local->outer.get()) {
        if (local->name != sum.operands[0].stem() && totals.stems.contains(local->name)) {
            read.push_back(local->value);
        }
    }
    Totals::Key key{frame.scope, frame.unknown, frame.in_setting, frame.guarded, std::move(read)};
    if (const auto found = totals.known.find(key); found != totals.known.end()) {
        names_read_ += found->second.reads_names ? 1 : 0;
        return found->second.value;
    }
    const std::size_t read_before = names_read_;
    const std::size_t spent_before = draft_.steps_spent;
    Id total = graph_.constant(0);
    for_each(sum.operands[0], ends, frame,
             [&](const Frame& inner) { total = graph_.add(total, lower(sum.operands[3], inner)); });
    if (draft_.steps_spent - spent_before > steps_worth_remembering) {
        totals.known.emplace(std::move(key), Totals::Total{total, names_read_ > read_before});
    }
    return total;
}

} // namespace odewire::model
