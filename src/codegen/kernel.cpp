#include "codegen/kernel.hpp"

#include <algorithm>
#include <optional>

#include "codegen/emitter.hpp"
#include "platform/pages.hpp"

namespace odewire::codegen {

#if !defined(__x86_64__) && !defined(__aarch64__)
Processor host_processor(bool /*baseline*/) {
    return {};
}

std::unique_ptr<Emitter> make_emitter(const Listing&, Target, std::span<std::byte>) {
    return nullptr;
}
#endif

struct Kernel::Program {
    /// The entry point, or null if the system gives no executable memory.
    const std::byte* compile(Target target);
    void interpret_lanes(const graph::Memory& memory, Scratch& scratch) const;

    graph::Tape tape; // Machine code keeps only its series.
    std::vector<Store> stores;
    std::size_t lanes = 1;

    std::optional<platform::Pages> pages;
    std::size_t code_size = 0;
    std::size_t scratch_slots = 0;
};

const std::byte* Kernel::Program::compile(Target target) {
    Listing listing = lower(tape, stores, lanes);
    if (lanes == 1) {
        pack(listing, host_processor(target.baseline).lanes);
    }
    expand_formulas(listing);
    pages.emplace(code_bound(listing));
    if (pages->bytes().empty()) {
        return nullptr;
    }
    const auto emitter = make_emitter(listing, target, pages->bytes());
    scratch_slots = allocate_and_emit(listing, schedule(listing, emitter->registers()), *emitter);
    const std::span<const std::byte> code = emitter->finish();
    const std::size_t used = code.data() + code.size() - pages->bytes().data();
    if (!pages->seal(used)) {
        return nullptr;
    }
    code_size = used;
    tape.nodes = std::vector<graph::Node>();
    tape.roots = std::vector<graph::Id>();
    stores = std::vector<Store>();
    return code.data();
}

void Kernel::Program::interpret_lanes(const graph::Memory& memory, Scratch& scratch) const {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        const auto shift = [&](double* bank) { return bank == nullptr ? bank : bank + lane; };
        const graph::Memory shifted{shift(memory.time), shift(memory.state), shift(memory.input),
                                    shift(memory.work), shift(memory.result)};
        tape.evaluate(shifted, scratch);
        for (std::size_t i = 0; i < stores.size(); ++i) {
            shifted[stores[i].bank][stores[i].index * lanes] = scratch[tape.roots[i]];
        }
    }
}

std::vector<Store> stores_to(graph::Bank bank, std::span<const graph::Id> values,
                             std::size_t first) {
    std::vector<Store> stores(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        stores[i] = {bank, static_cast<std::uint32_t>(first + i), values[i]};
    }
    return stores;
}

std::size_t widest_lanes() {
    return std::max<std::size_t>(host_processor(false).lanes, 1);
}

Kernel::Kernel(const graph::Graph& graph, std::span<const Store> stores, Target target) {
    if (stores.empty()) {
        return;
    }
    std::vector<graph::Id> roots(stores.size());
    std::transform(stores.begin(), stores.end(), roots.begin(),
                   [](const Store& store) { return store.value; });
    const auto program = std::make_shared<Program>();
    program->tape = graph::Tape(graph, roots);
    program->stores.assign(stores.begin(), stores.end());
    program->lanes = target.lanes;
    program_ = program;

    if (!target.interpret && program->tape.externals.empty()) {
        const bool fits = target.lanes <= host_processor(target.baseline).lanes;
        if (const std::byte* code = fits ? program->compile(target) : nullptr) {
            entry_ = reinterpret_cast<decltype(entry_)>(const_cast<std::byte*>(code));
            scratch_size_ =
                program->scratch_slots * target.lanes + scratch_alignment / sizeof(double);
            return;
        }
        obstacle_ = fits ? "the system refuses executable memory"
                         : "machine code needs x86-64 with AVX2 and FMA, or AArch64";
    }
    // With its symbols spread out, the tape reads one lane from banks that start at that lane.
    for (graph::Node& node : program->tape.nodes) {
        if (node.op == graph::Op::symbol) {
            node.b *= target.lanes;
        }
    }
}

void Kernel::interpret(const graph::Memory& memory, Scratch& scratch) const {
    if (program_ != nullptr) {
        program_->interpret_lanes(memory, scratch);
    }
}

std::string_view Kernel::backend() const {
    const bool interpreted = program_ != nullptr && entry_ == nullptr;
    return interpreted ? Processor{}.name : host_processor(false).name;
}

std::size_t Kernel::code_size() const {
    return program_ != nullptr ? program_->code_size : 0;
}

} // namespace odewire::codegen
