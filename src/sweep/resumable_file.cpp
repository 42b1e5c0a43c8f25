#include "sweep/resumable_file.hpp"

#include <fmt/format.h>

#include "io/output.hpp"
#include "io/read_file.hpp"
#include "odewire/error.hpp"
#include "platform/paths.hpp"
#include "sweep/csv.hpp"
#include "sweep/earlier_rows.hpp"
#include "sweep/fingerprint.hpp"

namespace odewire::sweep {
namespace {

bool is_file(const std::string& path) {
    return platform::entry_at(path) == platform::Entry::file;
}

/// Where a link leads, so that replacing the file leaves it a link.
std::string resolved(const std::string& path) {
    return platform::resolved_path(path).value_or(path);
}

} // namespace

ResumableFile::ResumableFile(std::string path, Sweep sweep, RunRange range, bool resuming)
    : path_(std::move(path)), marker_(path_ + ".unfinished"),
      growing_(resolved(path_) + ".unfinished.csv"), sweep_(std::move(sweep)), range_(range) {
    if (!io::is_csv_file(path_)) {
        throw ModelError(fmt::format("'{}' cannot grow in place; name a CSV file", path_));
    }
    const bool replaces = !resuming && !platform::check_writable(path_) &&
                          platform::file_size(path_) > 0 && !is_file(marker_);
    if (!replaces && !is_file(growing_)) {
        growing_ = path_;
    }
    check(file_.open(growing_, platform::File::Mode::create_or_append));
    if (!file_.try_lock()) {
        throw ModelError(
            fmt::format("another sweep is writing '{}'; give each shard a file of its own", path_));
    }
}

void ResumableFile::restart() {
    cut_to(0);
}

RunRange ResumableFile::resume(const Sweep::Receiver& kept) {
    const bool marked = is_file(marker_);
    if (marked && platform::file_size(growing_) > 0 &&
        io::read_file(marker_) != fingerprint(sweep_, range_) + '\n') {
        refuse_resuming(path_, "the model, the options or the shard have changed");
    }
    const EarlierRows earlier = read_earlier_rows(growing_, sweep_, range_, marked, kept);
    cut_to(earlier.bytes);
    return {earlier.next_run, range_.last};
}

void ResumableFile::cut_to(std::size_t size) {
    // Committed last, so that it never stands beside another sweep's rows; but written first, so
    // that a folder without room for it costs no rows.
    io::Output marker(marker_);
    marker.write(fingerprint(sweep_, range_) + '\n');
    marker.flush();
    check(file_.truncate(size));
    marker.commit();
    if (size == 0) {
        check(file_.write(csv_header(sweep_)));
    }
}

void ResumableFile::add(const SweepResult& batch) {
    check(file_.write(csv_rows(sweep_, batch)));
}

void ResumableFile::finish() {
    const std::string target = resolved(path_);
    if (growing_ != path_) {
        file_.copy_access_from(target);
    }
    check(file_.close());
    if (growing_ != path_) {
        check(platform::replace_file(growing_, target));
    }
    platform::remove_file(marker_);
}

void ResumableFile::check(std::error_code error) const {
    if (!error) {
        return;
    }
    const std::string start = fmt::format("cannot write '{}': ", path_);
    if (error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory) {
        throw ModelError(start + "its folder does not exist");
    }
    throw SystemError(start + error.message());
}

} // namespace odewire::sweep
