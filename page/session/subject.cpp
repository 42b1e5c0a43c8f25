#include "session/subject.hpp"

#include <algorithm>

namespace odewire::page {

Subject::Subject(Source source, const ExploreOptions& options)
    : source_(std::move(source)), set_(options.run.set), data_(options.data) {
    load();
}

std::string Subject::path() const {
    const File* file = std::get_if<File>(&source_);
    return file != nullptr ? file->path : "";
}

std::shared_ptr<const Subject::Version> Subject::latest() const {
    const std::lock_guard guard(mutex_);
    return latest_;
}

/// A missing file has one too, so that its return is noticed. A pipe's never changes.
Subject::Stamp Subject::stamp_of(const std::string& path) {
    const std::filesystem::path file = platform::native_path(path);
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored)) {
        return {};
    }
    return {std::filesystem::last_write_time(file, ignored),
            std::filesystem::file_size(file, ignored)};
}

/// Call it before reading, so that a write in between counts as a change.
void Subject::watch(const std::string& path) {
    const std::lock_guard guard(mutex_);
    watched_.emplace(path, stamp_of(path));
}

void Subject::load() {
    const auto build = [&] {
        if (const Model* model = std::get_if<Model>(&source_)) {
            return set_.empty() ? *model : model->with(set_);
        }
        const FileReader read = [this](const std::string& file) {
            watch(file);
            return std::get<File>(source_).read(file);
        };
        return Model::parse(read(path()), set_, path(), read);
    };
    Version version{build()};
    version.model.start(); // Throws if a table is left to the run, since no slider can give one.
    if (data_) {
        watch(data_->path);
        version.measurements = version.model.measurements(*data_);
    }
    const std::lock_guard guard(mutex_);
    version.number += latest_ ? latest_->number : 0;
    latest_ = std::make_shared<const Version>(std::move(version));
}

void Subject::refresh() {
    const std::lock_guard loading(loading_);
    bool changed = false;
    {
        const std::lock_guard guard(mutex_);
        for (auto& [path, stamp] : watched_) {
            const Stamp now = stamp_of(path);
            changed = std::exchange(stamp, now) != now || changed;
        }
    }
    if (changed) {
        try {
            load();
            failure_ = nullptr;
        } catch (const Error&) {
            failure_ = std::current_exception();
        }
    }
    if (failure_) {
        std::rethrow_exception(failure_);
    }
}

} // namespace odewire::page
