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

Subject::Version Subject::Version::fitting(const Build& build, Settings wanted,
                                           const Settings& fixed) {
    const auto attempt = [&](const Settings& set) -> std::optional<Model> {
        Settings all = fixed;
        all.insert(set.begin(), set.end());
        try {
            return build(all);
        } catch (const ModelError&) {
            return {};
        }
    };
    if (const std::optional<Model> whole = attempt(wanted)) {
        return {*whole, build, wanted};
    }
    std::optional<Model> model;
    Settings kept;
    const auto keep = [&](const Settings::value_type& setting) {
        kept.insert(setting);
        const std::optional<Model> next = attempt(kept);
        if (next) {
            model = next;
        } else {
            kept.erase(setting.first);
        }
        return next.has_value();
    };
    while (std::erase_if(wanted, keep) > 0) { // A size may bring the name of another setting.
    }
    Version version{model ? *model : build(fixed), build, kept};
    for (const auto& setting : wanted) {
        version.left_out.push_back(setting.first);
    }
    return version;
}

Subject::Version::Build Subject::read_source() {
    if (const Model* model = std::get_if<Model>(&source_)) {
        return [model](const Settings& set) { return set.empty() ? *model : model->with(set); };
    }
    const FileReader read = [this](const std::string& file) {
        watch(file);
        return std::get<File>(source_).read(file);
    };
    return [text = read(path()), origin = path(), read](const Settings& set) {
        return Model::parse(text, set, origin, read);
    };
}

void Subject::load() {
    const Version::Build build = read_source();
    // At first a setting that does not fit is a mistake. Later an edit has outdated it.
    Version version =
        latest() ? Version::fitting(build, set_, {}) : Version{build(set_), build, set_};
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
