#include "odewire/model.hpp"

#include "analysis/accuracy/compare.hpp"
#include "analysis/accuracy/verify.hpp"
#include "analysis/exact/exact.hpp"
#include "analysis/modes/analyze.hpp"
#include "analysis/modes/warned_run.hpp"
#include "analysis/steady/steady.hpp"
#include "api/source_from_bytes.hpp"
#include "io/read_file.hpp"

namespace odewire {
namespace {

template <class Item> std::vector<std::string> names_of(const std::vector<Item>& items) {
    std::vector<std::string> names;
    names.reserve(items.size());
    for (const Item& item : items) {
        names.push_back(item.name);
    }
    return names;
}

} // namespace

Model::Model(std::shared_ptr<const run::Family> family) : family_(std::move(family)) {}

Model Model::load(const std::string& path, const Settings& set) {
    return parse(io::read_file(path), set, path);
}

Model Model::parse(std::string_view text, const Settings& set, const std::string& origin) {
    const run::Stopwatch stopwatch;
    return Model(
        std::make_shared<run::Family>(api::source_from_bytes(text, origin), set, stopwatch));
}

Model Model::with(const Settings& set) const {
    Settings all = set;
    all.insert(family_->settings().begin(), family_->settings().end());
    return Model(std::make_shared<run::Family>(family_->source(), std::move(all)));
}

std::vector<std::string> Model::variables() const {
    return names_of(family_->system().variables);
}

std::vector<std::string> Model::inputs() const {
    return names_of(family_->system().inputs);
}

std::vector<std::string> Model::outputs() const {
    return names_of(family_->system().outputs);
}

Result Model::simulate(const Options& options) const {
    return analysis::simulate(*family_, options);
}

Stats Model::stream(const Options& options, const Observer& observer) const {
    return analysis::stream(*family_, options, observer);
}

Verification Model::verify(const Options& options, const Observer& observer) const {
    return analysis::verify(*family_, options, observer);
}

Analysis Model::analyze(const Options& options) const {
    return analysis::analyze(*family_, options);
}

Analysis Model::analyze_along(const Options& options) const {
    return analysis::analyze_along(*family_, options);
}

ClosedForm Model::exact(const Options& options) const {
    return analysis::exact(*family_, options);
}

ClosedForm Model::exact_linearized(const Options& options) const {
    return analysis::exact_linearized(*family_, options);
}

SteadyState Model::steady(const Options& options) const {
    return analysis::steady(*family_, options);
}

Convergence Model::converge(const Options& options, std::size_t halvings) const {
    return analysis::converge(*family_, options, halvings);
}

Comparison Model::compare(const std::vector<Method>& methods, const Options& options) const {
    return analysis::compare(*family_, methods, options);
}

} // namespace odewire
