#include "session/request.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

namespace odewire::page {
namespace {

using nlohmann::json;

constexpr std::array<std::string_view, 9> ask_names{
    "status", "cancel", "run", "phase", "stability", "equations", "command", "csv", "fit"};

void require(bool holds, const char* rule) {
    if (!holds) {
        throw BadRequest(rule);
    }
}

Request::Ask ask_in(const json& value) {
    const auto found = std::ranges::find(ask_names, value.get<std::string>());
    require(found != ask_names.end(), "there is no such question");
    return static_cast<Request::Ask>(found - ask_names.begin());
}

std::uint64_t count_in(const json& value) {
    require(value.is_number_unsigned(), "a count must be a whole number");
    return value.get<std::uint64_t>();
}

void read_field(const std::string& key, const json& value, Request& request) {
    if (key == "ask") {
        request.ask = ask_in(value);
    } else if (key == "lane" || key == "serial" || key == "shape") {
        (key == "lane"     ? request.lane
         : key == "serial" ? request.serial
                           : request.shape) = count_in(value);
    } else if (key == "set") {
        value.get_to(request.set);
    } else if (key == "to") {
        request.to = value.get<double>();
    } else if (key == "columns" || key == "estimate") {
        value.get_to(key == "columns" ? request.columns : request.estimate);
    } else if (key == "log_x") {
        request.log_x = value.get<bool>();
    } else if (key == "log_y" || key == "along") {
        value.get_to(key == "log_y" ? request.log_y : request.along);
    } else if (key == "starts") {
        require(value.size() <= most_trajectories, "there are too many trajectories");
        value.get_to(request.starts);
    } else {
        throw BadRequest("the request has an unknown key");
    }
}

} // namespace

Request parse_request(std::string_view bytes) {
    require(bytes.size() <= largest_request, "the request is too large");
    try {
        const json fields = json::parse(bytes);
        require(fields.is_object() && fields.contains("ask"), "the request asks nothing");
        Request request;
        for (const auto& field : fields.items()) {
            read_field(field.key(), field.value(), request);
        }
        return request;
    } catch (const json::exception& error) {
        throw BadRequest(error.what());
    }
}

} // namespace odewire::page
