#pragma once

#include "session/encode.hpp"
#include "session/jobs.hpp"
#include "session/setup.hpp"

namespace odewire::page {

/// All that the server does, from the bytes of a request to those of its reply. It remembers
/// nothing of a page, so any number of them, on any threads, may share it.
class Session {
public:
    struct Reply {
        bool understood = true; ///< A model that fails is an answer too.
        std::string json{};
    };

    /// Throws ModelError for a model or options that no page could show.
    Session(Subject::Source source, const ExploreOptions& options);

    /// Whatever goes wrong is in the reply.
    Reply answer(std::string_view request);
    /// Cancels all work, now and from now on.
    void close() { jobs_.close(); }

private:
    void check_options() const;
    void tell_status(const Request& request, Json& reply);
    void work_on(const Request& request, Json& reply);
    void describe(const Setup& setup, const Request& request, Json& reply) const;

    const ExploreOptions options_;
    Subject subject_;
    Jobs jobs_;
};

} // namespace odewire::page
