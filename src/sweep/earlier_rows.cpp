#include "sweep/earlier_rows.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <istream>

#include <fmt/format.h>

#include "io/cell.hpp"
#include "platform/paths.hpp"
#include "run/settings.hpp"
#include "sweep/csv.hpp"
#include "sweep/plan.hpp"
#include "sweep/rows.hpp"

namespace odewire::sweep {
namespace {

/// Two versions of the solver may differ by this many tolerances, since errors add up along a run.
constexpr double tolerances_apart = 1000;
/// Without a fingerprint, only the rows can tell this sweep from one with other options.
constexpr double widest_unmarked_gap = 1e-5;

/// What the errors in each column of a run's rows are relative to: the largest size that it has
/// along the run, since a row may catch it at zero. It is 0 for time and the varied values.
std::vector<double> column_scales(const Sweep& sweep, RunRange run) {
    const Sweep::Plan& plan = sweep.plan();
    std::vector<double> scales(plan.names.size());
    if (run::is_random(plan.family->system(), plan.run)) {
        return scales; // A random path is the same, or else nothing like it.
    }
    SweepOptions options = plan.options;
    options.extremes = true;
    const std::vector<double> row =
        Sweep(std::make_shared<const Sweep::Plan>(plan.family, std::move(options))).run(run).values;
    const std::size_t extremes = plan.time_column + plan.run_names.size();
    for (std::size_t j = 0; j + 1 < plan.run_names.size(); ++j) {
        const std::size_t least = extremes + 2 * j;
        const double scale = std::max(std::abs(row[least]), std::abs(row[least + 1]));
        scales[plan.time_column + 1 + j] = scale;
        if (plan.options.extremes) {
            scales[least] = scales[least + 1] = scale;
        }
    }
    return scales;
}

class EarlierReader {
public:
    using Receiver = Sweep::Receiver;

    EarlierReader(const std::string& path, const Sweep& sweep, RunRange range, bool marked,
                  const Receiver& kept)
        : path_(path), sweep_(sweep), range_(range), marked_(marked), kept_(kept) {
        run_.names = sweep.names();
        run_.runs = {range.first, range.first};
    }

    EarlierRows read() && {
        const auto stream = platform::open_stream(path_);
        std::istream& file = *stream;
        std::string line;
        std::getline(file, line);
        const std::string header = csv_header(sweep_);
        if (!header.starts_with(file.good() ? line + '\n' : line)) {
            refuse_resuming(path_, "its columns differ");
        }
        size_ = file.good() ? header.size() : 0;
        while (std::getline(file, line).good()) {
            read_row(line);
        }
        if (run_.runs.size() > 0 && !marked_) {
            check_by_running(true);
        }
        return {size_, run_.runs.first};
    }

private:
    void read_row(const std::string& line) {
        std::vector<std::string> cells = csv_cells(line);
        const auto number = io::plain_number(cells[0]);
        if (number == static_cast<double>(run_.runs.last) && run_.runs.last < range_.last) {
            begin_run();
        }
        const std::size_t texts = labels_.size() + (has_status(sweep_) ? 1 : 0);
        if (cells.size() != run_.names.size() + texts || run_.runs.size() == 0 ||
            number != static_cast<double>(run_.runs.first)) {
            refuse_line("is not the row that this sweep has there");
        }
        const auto labels = cells.begin() + static_cast<std::ptrdiff_t>(text_position(sweep_));
        const auto status = labels + std::ssize(labels_);
        if (!std::equal(labels, status, labels_.begin())) {
            refuse_line("has other labels");
        }
        if (has_status(sweep_) && status->starts_with(failed_status) && run_.failures.empty()) {
            run_.failures.push_back({run_.runs.first, status->substr(failed_status.size())});
        }
        cells.erase(labels, labels + static_cast<std::ptrdiff_t>(texts));
        for (std::size_t j = 0; j < cells.size(); ++j) {
            const auto value = io::plain_number(cells[j]);
            if (!value || (j > 0 && j <= varied_.size() && *value != varied_[j - 1])) {
                refuse_line(fmt::format("has another value of '{}'", run_.names[j]));
            }
            run_.values.push_back(*value);
        }
        run_size_ += line.size() + 1;
        ++lines_;
    }

    void begin_run() {
        if (run_.runs.size() > 0) {
            if (std::has_single_bit(run_.runs.last - range_.first) && !warned_) {
                check_by_running(false);
            }
            if (!marked_ && sweep_.options().run.stochastic && run_.runs.first == range_.first) {
                // Paths of whole numbers often agree by chance.
                run_.warnings.push_back(fmt::format(
                    "the rows of '{}' are kept, but only a few runs could be compared with this "
                    "model and seed; if either has changed, start again",
                    path_));
            }
            if (!has_status(sweep_) && ends_without_values()) {
                run_.failures.push_back({run_.runs.first, "it failed before the file was resumed"});
            }
            if (kept_) {
                kept_(run_);
            }
            size_ += run_size_;
        }
        run_.runs = {run_.runs.last, run_.runs.last + 1};
        run_.values.clear();
        run_.failures.clear();
        run_.warnings.clear();
        run_size_ = 0;
        varied_ = sweep_.values(run_.runs.first);
        labels_ = sweep_.labels(run_.runs.first);
    }

    bool ends_without_values() const {
        const auto last = std::span(run_.values).last(sweep_.plan().columns());
        return !last.empty() && std::ranges::all_of(last, [](double x) { return std::isnan(x); });
    }

    bool agrees_with(const std::vector<double>& again, bool may_be_cut) const {
        const Options& options = sweep_.options().run;
        const double gap =
            std::min(tolerances_apart * options.rtol, marked_ ? 1 : widest_unmarked_gap);
        const double least = marked_ ? tolerances_apart * options.atol.value_or(0) : 0;
        const std::vector<double>& stored = run_.values;
        bool agrees = may_be_cut ? stored.size() <= again.size() : stored.size() == again.size();
        std::vector<double> scales;
        for (std::size_t i = 0; agrees && i < stored.size(); ++i) {
            if (stored[i] == again[i] || (std::isnan(stored[i]) && std::isnan(again[i]))) {
                continue;
            }
            if (scales.empty()) {
                scales = column_scales(sweep_, run_.runs);
            }
            const double scale = std::fmax(scales[i % scales.size()], std::abs(again[i]));
            agrees = std::abs(stored[i] - again[i]) <= gap * scale + least;
        }
        return agrees;
    }

    /// Catches what a fingerprint cannot: a finished file, or one from another version. A chaotic
    /// run differs between any two versions, so that alone must not cost a long sweep its rows.
    void check_by_running(bool may_be_cut) {
        if (agrees_with(sweep_.run(run_.runs).values, may_be_cut)) {
            return;
        }
        const std::string cause = fmt::format("run {} now has other results", run_.runs.first);
        if (!marked_) {
            refuse_resuming(path_, cause);
        }
        warned_ = true;
        run_.warnings.push_back(fmt::format(
            "{} than in '{}', which another version of odewire may have begun; its rows are kept, "
            "but unless the model is chaotic, start again",
            cause, path_));
    }

    [[noreturn]] void refuse_line(const std::string& cause) const {
        refuse_resuming(path_, fmt::format("line {} {}", lines_ + 1, cause));
    }

    const std::string& path_;
    const Sweep& sweep_;
    RunRange range_;
    bool marked_;
    const Receiver& kept_;
    bool warned_ = false;
    std::size_t size_ = 0;
    std::size_t lines_ = 1;

    SweepResult run_; // The one being read, with its bytes and its varied values.
    std::size_t run_size_ = 0;
    std::vector<double> varied_;
    std::vector<std::string> labels_;
};

} // namespace

EarlierRows read_earlier_rows(const std::string& path, const Sweep& sweep, RunRange range,
                              bool marked, const Sweep::Receiver& kept) {
    return EarlierReader(path, sweep, range, marked, kept).read();
}

void refuse_resuming(const std::string& path, const std::string& cause) {
    throw ModelError(Advice{
        fmt::format("cannot resume '{}', which is from a different sweep: {}\n", path, cause),
        "repeat the command that began it, or leave out ", Remedy{"resume"}, " to start again"});
}

} // namespace odewire::sweep
