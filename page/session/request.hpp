// What the page may ask. A request holds numbers and names of the model, and nothing else.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace odewire::page {

constexpr std::size_t largest_request = 1U << 20U; ///< In bytes.
constexpr std::size_t most_trajectories = 16;

struct Request {
    enum class Ask { status, cancel, run, phase, stability, equations, command, csv, fit };

    Ask ask = Ask::status;
    /// A request cancels those of its lane that have a lower serial number.
    std::uint64_t lane = 0;
    std::uint64_t serial = 0;

    std::map<std::string, double> set{};
    std::optional<double> to{};
    std::vector<std::string> columns{}; ///< For `phase`, the axes.
    std::optional<bool> log_x{};
    bool log_y = false;
    std::uint64_t shape = 0;                     ///< `run`: of the description that the page has.
    std::vector<std::array<double, 2>> starts{}; ///< `phase`: of further trajectories.
    bool along = false;                          ///< `stability`: where the run is stiffest.
    std::vector<std::string> estimate{};         ///< `fit`
};

class BadRequest : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// From a JSON object with those keys. Any other bytes throw BadRequest.
Request parse_request(std::string_view bytes);

} // namespace odewire::page
