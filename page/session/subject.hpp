// The model on the page, which may follow its files.
#pragma once

#include <mutex>
#include <variant>

#include "odewire/model.hpp"
#include "odewire/page.hpp"
#include "platform/native_path.hpp"

namespace odewire::page {

/// Threads may share it.
class Subject {
public:
    struct File {
        std::string path;
        FileReader read;
    };
    using Source = std::variant<Model, File>;

    /// The last that could be built, with the options' settings in it.
    struct Version {
        using Build = std::function<Model(const Settings&)>;

        /// Leaves out each of `wanted` that the model refuses beside `fixed`, and lists it.
        static Version fitting(const Build& build, Settings wanted, const Settings& fixed);

        Model model;
        Build build;  ///< The same source, with other settings.
        Settings set; ///< Those of the options that are in `model`.
        std::vector<std::string> left_out{};
        std::optional<Measurements> measurements{};
        std::size_t number = 1;
    };

    /// Throws ModelError.
    Subject(Source source, const ExploreOptions& options);

    /// Empty for a model in memory.
    std::string path() const;
    std::shared_ptr<const Version> latest() const;
    /// Builds the model again if one of its files has changed. While that fails, it throws the
    /// cause, and `latest` stays as it was.
    void refresh();

private:
    using Stamp = std::pair<std::filesystem::file_time_type, std::uintmax_t>;

    static Stamp stamp_of(const std::string& path);
    void watch(const std::string& path);
    Version::Build read_source();
    void load();

    const Source source_;
    const Settings set_;
    const std::optional<FitData> data_;

    std::mutex loading_; // Guards `failure_`. A slow build keeps nobody from `latest`.
    std::exception_ptr failure_;
    mutable std::mutex mutex_;
    std::map<std::string, Stamp> watched_;
    std::shared_ptr<const Version> latest_;
};

} // namespace odewire::page
