#include "graph/normal_form.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace odewire::graph {
namespace {

/// In roundings. A change of units moves a threshold by several, as T + 273.15 < 293.15 does.
constexpr double spread_of_one_level = 32;
/// Times are told apart as finely as doubles can be.
constexpr double spread_of_one_time = 2;

bool agree(const Polynomial& a, const Polynomial& b, double rounding) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [&](const Term& x, const Term& y) {
        return x.factors == y.factors &&
               std::abs(x.coefficient - y.coefficient) <= rounding * std::abs(x.coefficient);
    });
}

} // namespace

NormalForm::NormalForm(const Graph& graph, Id id)
    : terms_(expand_top(graph, id)),
      rounding_(std::numeric_limits<double>::epsilon() *
                (graph.uses(id, bit(Bank::time)) && !graph.uses(id, bit(Bank::state))
                     ? spread_of_one_time
                     : spread_of_one_level)) {
    const auto is_sound = [](const Term& term) { return std::isnormal(term.coefficient); };
    if (terms_.empty() || !std::all_of(terms_.begin(), terms_.end(), is_sound)) {
        terms_ = {{1, {{id, 1}}, id}};
    }
    scale_ = terms_.back().coefficient;
    for (Term& term : terms_) {
        term.coefficient /= scale_;
    }
}

bool NormalForm::matches(const NormalForm& other) const {
    return agree(terms_, other.terms_, rounding_);
}

std::size_t NormalForm::shape() const {
    constexpr std::size_t prime = 1'000'003;
    std::size_t hash = 0;
    for (const Term& term : terms_) {
        for (const Factor& factor : term.factors) {
            hash = (hash * prime + factor.base) * prime + static_cast<std::size_t>(factor.power);
        }
        hash = hash * prime + (term.coefficient < 0 ? 1 : 2);
    }
    return hash;
}

double NormalForm::position() const {
    return std::abs(terms_.front().coefficient);
}

std::optional<Term> NormalForm::over(const NormalForm& other) const {
    for (std::size_t k = 0; k < terms_.size() && terms_.size() == other.terms_.size(); ++k) {
        Polynomial ratio = scaled({terms_[k]}, inverse(other.terms_[0]));
        if (ratio.size() == 1 && agree(terms_, scaled(other.terms_, ratio[0]), rounding_)) {
            ratio[0].coefficient *= scale_ / other.scale_;
            return ratio[0];
        }
    }
    return std::nullopt;
}

} // namespace odewire::graph
