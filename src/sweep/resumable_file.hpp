#pragma once

#include <string>

#include "odewire/runs.hpp"
#include "platform/file.hpp"

namespace odewire::sweep {

/// A sweep's CSV file. It grows in place, so that whatever ends the process leaves a start from
/// which to go on. Until it is complete, PATH.unfinished holds the sweep's fingerprint. If it is
/// to replace a complete file, it grows as PATH.unfinished.csv, and is renamed at the end.
/// A failure throws SystemError, or ModelError if the path or the file is the wrong one.
class ResumableFile {
public:
    /// Opens and locks the file. Its contents are untouched until `restart` or `resume`.
    ResumableFile(std::string path, Sweep sweep, RunRange range, bool resuming);

    void restart();
    /// Keeps the whole runs that the file has, passes each to `kept`, and returns those left to do.
    /// Refuses a file from another sweep, and leaves it as it was.
    RunRange resume(const Sweep::Receiver& kept);

    void add(const SweepResult& batch);
    void finish();

private:
    void cut_to(std::size_t size);
    void check(std::error_code error) const;

    std::string path_;
    std::string marker_;
    std::string growing_; // Where the rows are until `finish`.
    Sweep sweep_;
    RunRange range_;
    platform::File file_;
};

} // namespace odewire::sweep
