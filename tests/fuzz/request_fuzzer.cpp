// To any bytes, the live page's server gives JSON, and meets no error but the library's own.
#include <cstdint>
#include <cstdlib>

#include <nlohmann/json.hpp>

#include "session/session.hpp"

namespace {

odewire::page::Session& session() {
    using namespace odewire;
    ExploreOptions options{.data = FitData{.table = {{"t", "x"}, {{0, 1, 2}, {1, 0.5, 0.3}}}}};
    options.run.limits.count = 300;
    options.run.progress = [](double) { return false; }; // Ends whatever takes long.
    static page::Session one(
        Model::parse("x' = -k*x + y; y' = -x; k = 1; x(0) = 1; y(0) = 0; z = x*y; time 0 to 2"),
        options);
    return one;
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const auto reply = session().answer({reinterpret_cast<const char*>(data), size});
    if (nlohmann::json::parse(reply.json).contains("unexpected")) {
        std::abort();
    }
    return 0;
}
