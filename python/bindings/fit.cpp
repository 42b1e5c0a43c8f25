// Fits, which `odewire._fit` wraps.
#include "odewire/fit.hpp"

#include <nanobind/stl/string.h>

#include "arrays.hpp"
#include "convert.hpp"
#include "files.hpp"
#include "odewire/model.hpp"

namespace odewire::python {

template <> nb::object Plain<Estimate>::of(const Estimate& item) {
    return Record()
        .add("value", item.value)
        .add("standard_error", item.standard_error)
        .add("low", item.low)
        .add("high", item.high)
        .add("identifiable", item.identifiable)
        .add("at_bound", item.at_bound)
        .as("Estimate");
}

template <> nb::object Plain<Profile>::of(const Profile& item) {
    return Record()
        .add("low", item.low)
        .add("high", item.high)
        .add("open_below", item.open_below)
        .add("open_above", item.open_above)
        .add("values", item.values)
        .add("rises", item.rises)
        .as("Profile");
}

template <> nb::object Plain<FitAttempt>::of(const FitAttempt& item) {
    return nb::make_tuple(plain(item.values), item.objective, item.evaluations, item.failures);
}

template <> nb::object Plain<Likelihood>::of(const Likelihood& item) {
    return Record()
        .add("report", item.report())
        .add("json", item.json())
        .add("nllh", item.nllh)
        .add("chi2", item.chi2)
        .add("gradient", item.gradient)
        .add("log_prior", item.log_prior)
        .add("prior_gradient", item.prior_gradient)
        .add("stats", item.stats)
        .add("warnings", item.warnings)
        .as("Likelihood");
}

template <> nb::object Plain<Fit>::of(const Fit& item) {
    return Record()
        .add("report", item.report())
        .add("json", item.json())
        .add("estimates", item.estimates)
        .add("point", item.point)
        .add("correlations", item.correlations)
        .add("profiles", item.profiles)
        .add("predictions", item.predictions)
        .add("rss", item.rss)
        .add("nllh", item.nllh)
        .add("log_prior", item.log_prior)
        .add("starts", item.starts)
        .add("starts_agreeing", item.starts_agreeing)
        .add("evaluations", item.evaluations)
        .add("failures", item.failures)
        .add("converged", item.converged)
        .add("warnings", item.warnings)
        .as("FitOutcome");
}

namespace {

std::vector<double> numbers_in(nb::handle array) {
    return to_vector(nb::cast<Numbers>(array));
}

/// Each is the command line's text, or a name with its two bounds.
std::vector<Unknown> to_unknowns(nb::handle items) {
    std::vector<Unknown> unknowns;
    for (const nb::handle item : items) {
        unknowns.push_back(nb::isinstance<nb::str>(item)
                               ? Unknown::parse(nb::cast<std::string>(item))
                               : Unknown{nb::cast<std::string>(item[0]), nb::cast<double>(item[1]),
                                         nb::cast<double>(item[2])});
    }
    return unknowns;
}

FitOptions to_fit_options(const nb::dict& design, const nb::dict& run) {
    FitOptions options{.estimate = to_unknowns(design["estimate"]),
                       .by = to_strings(design["by"]),
                       .each = to_unknowns(design["each"]),
                       .profile = nb::cast<bool>(design["profile"]),
                       .starts = nb::cast<std::size_t>(design["starts"]),
                       .seed = nb::cast<std::uint64_t>(design["seed"]),
                       .threads = nb::cast<std::size_t>(design["threads"]),
                       .run = to_options(run)};
    for (const auto [column, model] : nb::cast<nb::dict>(design["errors"])) {
        options.errors[nb::cast<std::string>(column)] =
            parse_error_model(nb::cast<std::string>(model));
    }
    return options;
}

std::vector<FitAttempt> to_attempts(nb::handle items) {
    std::vector<FitAttempt> attempts;
    for (const nb::handle item : items) {
        attempts.push_back({numbers_in(item[0]), nb::cast<double>(item[1]),
                            nb::cast<std::size_t>(item[2]), nb::cast<std::size_t>(item[3])});
    }
    return attempts;
}

/// Returns `work(progress)`, run without the GIL.
template <class Work> auto with_progress(nb::handle function, Work work) {
    Options options;
    return without_gil(options.progress, [&] {
        add_progress(options, function);
        return work(options.progress);
    });
}

/// If it is interrupted, the best fit so far is added to `partial`.
template <class Work> Fit keeping_best(nb::handle progress, nb::list& partial, Work work) {
    try {
        return with_progress(progress, work);
    } catch (const FitInterrupted& interruption) {
        partial.append(Fit(interruption.best()));
        throw;
    }
}

void set_profiles(Fit& fit, nb::handle profiles) {
    for (const nb::handle one : profiles) {
        fit.profiles.push_back(
            {nb::cast<double>(one.attr("low")), nb::cast<double>(one.attr("high")),
             nb::cast<bool>(one.attr("open_below")), nb::cast<bool>(one.attr("open_above")),
             numbers_in(one.attr("values")), numbers_in(one.attr("rises"))});
    }
}

/// A method that gives a fit's picture or one of its texts, for a point.
template <class Answer> auto at_point(Answer (Fit::*member)() const) {
    return [member](const FitProblem& self, const Numbers& point) {
        const Fit fit{.problem = self, .point = to_vector(point)};
        return plain(with_progress(nb::none(), [&](const auto&) { return (fit.*member)(); }));
    };
}

void bind_fit_steps(nb::class_<FitProblem>& type) {
    using Self = const FitProblem&;
    const auto run = [](auto work) { return with_progress(nb::none(), work); };
    type.def("evaluate",
             [=](Self self, const Numbers& point, bool gradient) {
                 return plain(
                     run([&](auto& go) { return self.evaluate(to_vector(point), gradient, go); }));
             })
        .def("assess",
             [=](Self self, const Numbers& point) {
                 return run([&](auto& go) { return self.assess(to_vector(point), go); });
             })
        .def(
            "fit",
            [](Self self, nb::handle progress, nb::list partial) {
                return keeping_best(progress, partial, [&](auto& go) { return self.fit(go); });
            },
            nb::arg().none(), nb::arg())
        .def("starts", [=](Self self) { return run([&](auto& go) { return self.starts(go); }); })
        .def("search",
             [=](Self self, std::size_t start) {
                 return plain(run([&](auto& go) { return self.search(start, go); }));
             })
        .def("conclude",
             [](Self self, nb::handle items, nb::list partial) {
                 const std::vector<FitAttempt> attempts = to_attempts(items);
                 return keeping_best(nb::none(), partial,
                                     [&](auto& go) { return self.conclude(attempts, go); });
             })
        .def("best_so_far",
             [](Self self, nb::handle items) { return self.best_so_far(to_attempts(items)); })
        .def("profile", [=](Self self, const Numbers& best, std::size_t parameter) {
            return plain(
                run([&](auto& go) { return self.profile(to_vector(best), parameter, go); }));
        });
}

} // namespace

void bind_fit(nb::module_& module) {
    nb::class_<Fit>(module, "Fit")
        .def("set_profiles", &set_profiles)
        .def("outcome", [](const Fit& self) { return plain(self); });
    nb::class_<FitProblem> type(module, "FitProblem");
    type.def_static("of",
                    [](const Model& model, const nb::dict& given, const nb::dict& design,
                       const nb::dict& run, const Files& files) {
                        const FitData data = to_fit_data(given);
                        const FitOptions options = to_fit_options(design, run);
                        return with_progress(nb::none(), [&](const auto&) {
                            return FitProblem(model, data, options, files);
                        });
                    })
        .def_static("petab",
                    [](const std::string& path, const nb::dict& design, const nb::dict& run,
                       const Files& files) {
                        const FitOptions options = to_fit_options(design, run);
                        return with_progress(nb::none(), [&](const auto&) {
                            return FitProblem::petab(path, options, files);
                        });
                    })
        .def("warnings", [](const FitProblem& self) { return plain(self.warnings()); })
        .def("names", [](const FitProblem& self) { return plain(self.names()); })
        .def("start", [](const FitProblem& self) { return plain(self.start()); })
        .def("lower_bounds", [](const FitProblem& self) { return plain(self.lower_bounds()); })
        .def("upper_bounds", [](const FitProblem& self) { return plain(self.upper_bounds()); })
        .def("figure", at_point(&Fit::figure))
        .def("model_text", at_point(&Fit::model_text))
        .def("simulation_table", at_point(&Fit::simulation_table))
        .def("parameter_table", at_point(&Fit::parameter_table));
    bind_fit_steps(type);
}

} // namespace odewire::python
