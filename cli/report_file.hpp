#pragma once

#include "io/row_writer.hpp"
#include "odewire/page.hpp"
#include "shared_options.hpp"

namespace odewire::cli {

/// What `-o FILE.html` writes: the picture, the rows, the warnings and the equations, in one page.
class ReportFile {
public:
    static bool is_asked_for(const Arguments& arguments);

    /// Make it first, so that a bad path costs no work.
    ReportFile(const Arguments& arguments, const Sources& sources);

    /// Keeps rows for the page to offer, unless they grow too many.
    io::RowWriter::Sink rows();
    // Both ignore empty text.
    void add_text(const std::string& text);
    void add_warning(const std::string& message);
    void add_equations(const Model& model) { report_.equations = model.show(View::latex); }
    void add_figure(Figure figure) { report_.figures.push_back(std::move(figure)); }
    /// With all the warnings that the command has given.
    void write() const;

private:
    std::string path_;
    Report report_;
    bool has_all_rows_ = true;
};

} // namespace odewire::cli
