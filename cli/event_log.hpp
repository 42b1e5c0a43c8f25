#pragma once

#include <optional>

#include "io/row_writer.hpp"
#include "shared_options.hpp"

namespace odewire::cli {

/// The file of --events, with a row for each firing.
class EventLog {
public:
    static OptionGroup options();

    /// Unless `by_columns` or --before asks for the run's columns, it lists the variables.
    EventLog(const Arguments& arguments, const Model& model, bool by_columns);

    bool wanted() const { return writer_.has_value(); }
    /// `leading` names the cells that the caller puts first, and `columns` are time and the run's.
    void header(std::vector<std::string> leading, std::span<const std::string> columns);
    /// `lead` is given the writer, for those cells.
    void add(const EventRecord& event, const std::function<void(io::RowWriter&)>& lead = {});
    void finish();

private:
    std::optional<io::RowWriter> writer_;
    std::optional<std::vector<std::string>> variables_; // If they stand in for the run's columns.
    bool with_before_;
    bool with_instance_ = false;
};

} // namespace odewire::cli
