// The one file that includes cpp-httplib. It serves the document at "/", and a session at "/ask".
#include <random>
#include <thread>

#include <fmt/format.h>
#include <httplib.h>

#include "api/page_module.hpp"
#include "document.hpp"
#include "platform/socket.hpp"
#include "platform/thread.hpp"
#include "session/session.hpp"

namespace odewire::page {
namespace {

constexpr const char* loopback = "127.0.0.1";
constexpr std::size_t most_connections = 16; // A browser opens six.

std::string random_token() {
    std::random_device device;
    return fmt::format("{:08x}{:08x}{:08x}{:08x}", device(), device(), device(), device());
}

/// In a time that does not tell how much of a guess was right.
bool same_secret(std::string_view guess, std::string_view secret) {
    unsigned difference = guess.size() == secret.size() ? 0 : 1;
    for (std::size_t k = 0; k < std::min(guess.size(), secret.size()); ++k) {
        difference |= static_cast<unsigned>(guess[k] ^ secret[k]);
    }
    return difference == 0;
}

/// From a provider, since the library would compress a plain body, which takes longer than a run.
void send(httplib::Response& response, int status, std::string body, const char* type) {
    response.status = status;
    const std::size_t size = body.size();
    response.set_content_provider(
        size, type,
        [body = std::move(body)](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
            return offset + length <= body.size() && sink.write(body.data() + offset, length);
        });
}

class HttpServer final : public Page::Server {
public:
    HttpServer(Subject::Source source, const ExploreOptions& options)
        : session_(std::move(source), options) {
        configure();
        route();
        port_ = options.port == 0
                    ? http_.bind_to_any_port(loopback)
                    : (http_.bind_to_port(loopback, options.port) ? options.port : -1);
        if (port_ < 0) {
            throw SystemError(
                fmt::format("cannot listen on port {}; another program may have it", options.port));
        }
        listener_ = std::thread([this] {
            http_.listen_after_bind();
            ended_ = true;
        });
        while (!http_.is_running() && !ended_) { // Before that, `stop` would do nothing.
            std::this_thread::yield();
        }
    }

    ~HttpServer() override {
        session_.close();
        http_.stop();
        listener_.join();
    }

    std::string address() const override {
        return fmt::format("http://{}:{}/?token={}", loopback, port_, token_);
    }

private:
    struct Refusal {
        int status;
        const char* reason;
    };

    void configure() {
        http_.new_task_queue = [] { return new httplib::ThreadPool(most_connections); };
        // The library's default would let a second program listen on the same port.
        http_.set_socket_options(platform::allow_recent_port);
        http_.set_tcp_nodelay(true);
        http_.set_keep_alive_max_count(SIZE_MAX);
        http_.set_keep_alive_timeout(1); // Stopping waits this long for an idle connection.
        http_.set_payload_max_length(largest_request);
        http_.set_default_headers(
            {{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}});
    }

    void route() {
        using httplib::Request, httplib::Response;
        http_.set_pre_routing_handler([this](const Request& request, Response& response) {
            // Every answer is whole. Older versions of the library do not check a range's ends.
            const_cast<Request&>(request).ranges.clear();
            const std::optional<Refusal> refusal = screen(request);
            if (!refusal) {
                return httplib::Server::HandlerResponse::Unhandled;
            }
            response.status = refusal->status;
            response.set_header("Connection", "close"); // Its body has not been read.
            response.set_content(refusal->reason, "text/plain");
            return httplib::Server::HandlerResponse::Handled;
        });
        http_.Get("/", [](const Request&, Response& response) {
            send(response, 200, document("live", "null"), "text/html; charset=utf-8");
        });
        http_.Post("/ask", [this](const Request& request, Response& response) {
            Session::Reply reply;
            { // The pool's own threads may have too little stack for a model.
                const platform::Thread worker([&] { reply = session_.answer(request.body); });
            }
            send(response, reply.understood ? 200 : 400, std::move(reply.json), "application/json");
        });
    }

    /// Any site that the user visits can make the browser call this port. It cannot know the token,
    /// it shows in `Origin`, and if it has pointed a name of its own at this computer, in `Host`.
    std::optional<Refusal> screen(const httplib::Request& request) const {
        const std::string host = request.get_header_value("Host");
        const std::string port = port_ == 80 ? "" : fmt::format(":{}", port_);
        if (host != loopback + port && host != "localhost" + port) {
            return Refusal{403, "This page answers only at the address that odewire printed.\n"};
        }
        if (request.has_header("Origin") &&
            request.get_header_value("Origin") != "http://" + host) {
            return Refusal{403, "This page answers no other site.\n"};
        }
        if (!same_secret(request.get_param_value("token"), token_)) {
            return Refusal{403, "Open the whole address that odewire printed, with its token.\n"};
        }
        // Only a stated length can be held to the limit before the body is read.
        if (request.has_header("Transfer-Encoding") || request.has_header("Content-Encoding") ||
            (request.method != "GET" && !request.has_header("Content-Length"))) {
            return Refusal{411, "A request must be plain, and state its length.\n"};
        }
        return {};
    }

    Session session_;
    const std::string token_ = random_token();
    httplib::Server http_;
    int port_ = 0;
    std::atomic<bool> ended_ = false;
    std::thread listener_;
};

} // namespace
} // namespace odewire::page

void odewire_serve_page(const odewire::Model* model, const std::string& path,
                        const odewire::FileReader& read, const odewire::ExploreOptions& options,
                        std::unique_ptr<odewire::Page::Server>& server) {
    using namespace odewire::page;
    server = std::make_unique<HttpServer>(
        model != nullptr ? Subject::Source(*model) : Subject::File{path, read}, options);
}
