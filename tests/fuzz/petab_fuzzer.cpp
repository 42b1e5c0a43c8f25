// Any tables give a sound problem or a ModelError. No file is opened: the input holds them all.
//
// The input's pieces are the YAML file, and then the tables that it calls "1", "2" and so on.
#include <cstdint>
#include <cstdlib>
#include <map>

#include "fit/petab/read.hpp"
#include "model/flatten.hpp"
#include "odewire/error.hpp"
#include "pieces.hpp"

namespace {

using namespace odewire;

std::shared_ptr<const model::Source> enzyme(const std::string& /*path*/) {
    static const auto source = model::source_from_syntax(std::make_shared<const language::Body>(
        language::load("S' = -v; P' = v; v = Vmax*S/(Km + S)\n"
                       "Vmax = 1; Km = 2; S(0) = 1; P(0) = 0; at 5: S += 1",
                       "enzyme.odw", {})));
    return source;
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    std::string_view rest(reinterpret_cast<const char*>(data), size);
    std::map<std::string, std::string> files;
    while (!rest.empty()) {
        const std::string name = std::to_string(files.size());
        files[name] = next_piece(rest);
    }
    const FitProblem::Reader read = [&](const std::string& path) { return files[path]; };
    try {
        const fit::Problem problem = fit::petab::read_problem("0", {}, read, enzyme);
        for (const fit::Measurement& measurement : problem.measurements) {
            if (measurement.observable >= problem.observables.size()) {
                std::abort();
            }
        }
    } catch (const ModelError&) {
        return 0;
    }
    return 0;
}
