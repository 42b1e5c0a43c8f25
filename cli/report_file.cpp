#include "report_file.hpp"

#include "progress.hpp"

namespace odewire::cli {

bool ReportFile::is_asked_for(const Arguments& arguments) {
    const std::string path = arguments.text("-o");
    return io::has_extension(path, ".html") || io::has_extension(path, ".htm");
}

ReportFile::ReportFile(const Arguments& arguments, const Sources& sources)
    : path_(destination(arguments, "-o", sources)) {
    if (arguments.has("--json")) {
        arguments.refuse("--json",
                         "-o writes a page here; leave out --json, or end the name in .json");
    }
    const io::Output trial(path_);
    const std::string source = arguments.has("-e") ? "model" : arguments.text("MODEL");
    report_.title = arguments.has("--title") ? arguments.text("--title")
                                             : source.substr(source.find_last_of("/\\") + 1);
    report_.text = arguments.line() + '\n';
}

io::RowWriter::Sink ReportFile::rows() {
    constexpr std::size_t most_bytes = 10'000'000; // The page should still fit in an email.
    return [this](std::string_view text) {
        if (has_all_rows_ && report_.csv.size() + text.size() > most_bytes) {
            has_all_rows_ = false;
            report_.csv.clear();
            warn("the rows are too many for a report, and are left out; -o FILE.csv writes them");
        }
        report_.csv += has_all_rows_ ? text : "";
    };
}

void ReportFile::add_text(const std::string& text) {
    report_.text += text.empty() ? "" : "\n" + text;
}

void ReportFile::add_warning(const std::string& message) {
    if (!message.empty()) {
        report_.warnings.push_back(message);
    }
}

void ReportFile::write() const {
    Report whole = report_;
    whole.warnings.insert(whole.warnings.end(), warnings_given().begin(), warnings_given().end());
    io::write_file(path_, whole.html());
}

} // namespace odewire::cli
