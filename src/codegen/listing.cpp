#include "codegen/listing.hpp"

namespace odewire::codegen {

Ref Listing::constant(std::span<const double> values) {
    const std::size_t width = values.size();
    const std::size_t index = (constants.size() + width - 1) & ~(width - 1); // In one cache line.
    constants.resize(index);
    constants.insert(constants.end(), values.begin(), values.end());
    return append({Code::load, Area::constants, static_cast<std::uint8_t>(width),
                   static_cast<std::uint32_t>(index)});
}

Instruction Listing::choice(Ref mask, Ref then, Ref otherwise) const {
    const Instruction& test = instructions[mask];
    const auto compares = [&](Ref a, Ref b) {
        return test.code == Code::mask_less && test.operands[0] == a && test.operands[1] == b;
    };
    if (compares(then, otherwise) || compares(otherwise, then)) {
        return {.code = compares(then, otherwise) ? Code::lesser : Code::greater,
                .operands = {then, otherwise}};
    }
    return {.code = Code::blend, .operands = {mask, then, otherwise}};
}

} // namespace odewire::codegen
