/// \file
/// A model in a browser: the live page, and reports that need nothing but a browser.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "odewire/dynamics.hpp"
#include "odewire/fit.hpp"

namespace odewire {

/// What a run would start from: the answer of `Model::start`.
struct Start {
    /// An input ("k") or an initial value ("x(0)") that takes a number.
    struct Entry {
        std::string name{};
        double value = 0;        ///< NaN if it is missing, or computed from one that is.
        bool missing = false;    ///< Neither the model nor the settings give it.
        bool structural = false; ///< A new value takes a new build, which may have other names.
    };

    std::vector<Entry> entries{}; ///< The inputs, then the initial values.
    double from = 0;
    std::optional<double> to{};
    std::vector<std::string> columns{};       ///< A run's default columns after time.
    std::vector<std::string> other_columns{}; ///< The variables and outputs beside those.
};

/// Data as a fit reads them: the answer of `Model::measurements`.
struct Measurements {
    Table table{};                       ///< Time, then what is measured, by the model's names.
    std::vector<std::string> settings{}; ///< The columns that tell experiments apart.
    std::vector<std::string> warnings{};
};

/// How a live page starts.
struct ExploreOptions {
    std::vector<Range> sliders{}; ///< These come first, with these ranges.
    std::optional<FitData> data{};
    int port = 0; ///< 0 takes any that is free.
    /// The settings, span, columns and method. The page chooses the rows.
    Options run{};
};

/// A live page, served on this computer alone, by threads of its own, until it is destroyed.
class Page {
public:
    /// Explores a `.odw` or SBML file, and reads it again whenever it, or a file that it names,
    /// is saved. Throws ModelError for a bad model or option, and SystemError if the port is taken.
    static Page follow(const std::string& path, const ExploreOptions& options = {});

    /// With the token that every request needs.
    std::string address() const { return server_->address(); }
    /// False if there is no browser to open.
    bool open_in_browser() const;

    /// \cond
    // For the library's own use.
    struct Server {
        virtual ~Server() = default;
        /// As `Page::address`.
        virtual std::string address() const = 0;
    };
    explicit Page(std::unique_ptr<Server> server) : server_(std::move(server)) {}
    /// \endcond

private:
    std::unique_ptr<Server> server_;
};

/// One page with interactive plots, which works with no network and no server.
struct Report {
    std::string title{};
    std::vector<Figure> figures{};
    std::string text{}; ///< Shown as it stands, such as a fit's `report()`.
    std::vector<std::string> warnings{};
    std::string equations{}; ///< From `Model::show(View::latex)`.
    std::string csv{};       ///< Offered as a download.

    /// The whole file. Throws ModelError if lengths in a figure disagree.
    std::string html() const;
};

} // namespace odewire
