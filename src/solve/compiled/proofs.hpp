// What has been proved about a problem's small values. Runs that start with the same signs share
// it.
#pragma once

#include <deque>
#include <mutex>

#include "solve/base/lazy.hpp"
#include "solve/lower/fates.hpp"

namespace odewire::solve {

/// The last few answers to a question. Threads may share it.
template <class Question, class Answer> class Recent {
public:
    template <class Make>
    std::shared_ptr<const Answer> get(const Question& question, Make make) const {
        const std::lock_guard guard(lock_);
        for (const auto& [asked, answer] : entries_) {
            if (asked == question) {
                return answer;
            }
        }
        if (entries_.size() == most_entries) {
            entries_.pop_back();
        }
        return entries_.emplace_front(question, make()).second;
    }

private:
    static constexpr std::size_t most_entries = 32;

    mutable std::mutex lock_;
    mutable std::deque<std::pair<Question, std::shared_ptr<const Answer>>> entries_;
};

struct Proof {
    Proof(const Flows& flows, const Signs::Start& start) : signs(flows, start) {}

    Signs signs;
    Recent<Situation, Fates> fates;
};

struct Proofs {
    Proofs(Workshop& workshop, const Lowered& lowered, std::span<const graph::Event> events)
        : flows(workshop.graph, lowered, events), still_parts(workshop, flows.still_parts) {}

    Flows flows;
    Routine still_parts;
    Recent<Signs::Start, Proof> by_start;
};

} // namespace odewire::solve
