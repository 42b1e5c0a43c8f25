#pragma once

#include <mutex>

#include <nanobind/stl/string.h>

#include "convert.hpp"
#include "io/read_file.hpp"

namespace odewire::python {

/// Reads each file once and keeps it, so that a model outlives its files. Copies share them.
class Files {
public:
    explicit Files(const nb::dict& known) {
        for (const auto [path, bytes] : known) {
            kept_->files.emplace(nb::cast<std::string>(path), to_bytes(bytes));
        }
    }

    std::string operator()(const std::string& path) const {
        const std::lock_guard guard(kept_->mutex);
        const auto found = kept_->files.find(path);
        return found != kept_->files.end()
                   ? found->second
                   : kept_->files.emplace(path, io::read_file(path)).first->second;
    }

    nb::dict contents() const {
        const std::lock_guard guard(kept_->mutex);
        nb::dict all;
        for (const auto& [path, bytes] : kept_->files) {
            all[plain(path)] = nb::bytes(bytes.data(), bytes.size());
        }
        return all;
    }

private:
    struct Kept {
        std::mutex mutex;
        std::map<std::string, std::string> files;
    };

    std::shared_ptr<Kept> kept_ = std::make_shared<Kept>();
};

} // namespace odewire::python
