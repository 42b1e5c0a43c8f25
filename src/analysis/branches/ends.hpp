// Why a branch goes no further.
#pragma once

namespace odewire::analysis::ends {

constexpr auto range = "the end of the range";
constexpr auto infinite = "infinity";
constexpr auto loop = "a closed loop";
constexpr auto joins = "another branch";
constexpr auto hopf = "a Hopf point";
constexpr auto doubling = "a period doubling";
constexpr auto homoclinic = "a homoclinic orbit";
constexpr auto explosion = "a canard explosion";
constexpr auto stalls = "a point past which Newton's method fails";
constexpr auto limit = "the limit on the work";

} // namespace odewire::analysis::ends
