#include "model/agenda.hpp"

#include <fmt/format.h>

#include "odewire/error.hpp"
#include "text/suggest.hpp"

namespace odewire::model {

Agenda::Task& Agenda::add(std::span<const Id> needs, Span at, const Frame& frame, Work work) {
    constexpr std::size_t task_steps = 24;
    draft_.spend(task_steps + needs.size(), at);
    tasks_.push_back({{needs.begin(), needs.end()}, at, frame, std::move(work)});
    tasks_.back().frame.place = draft_.entries.emplace(frame.place);
    return tasks_.back();
}

void Agenda::later(std::span<const Id> needs, Span at, const Frame& frame, Work work) {
    ready_.push_back(&add(needs, at, frame, std::move(work)));
}

void Agenda::wake(const Symbol& symbol) {
    if (const auto found = waiting_.find(&symbol); found != waiting_.end()) {
        ready_.insert(ready_.end(), found->second.begin(), found->second.end());
        waiting_.erase(found);
    }
}

void Agenda::attempt(Task& task, bool last_chance) {
    if (!task.work) {
        return;
    }
    draft_.spend(task.needs.size(), task.at);
    const Constants::Verdict verdict = constants_.settle(task.needs, task.at);
    if (verdict == Constants::Verdict::not_yet && !last_chance) {
        task.missing = &constants_.missing();
        waiting_[task.missing].push_back(&task);
        return;
    }
    if (verdict == Constants::Verdict::never && !task.optional) {
        language::fail(task.at, "an index, a range or a loop's filter must be known when the model "
                                "is built, but this changes during a run");
    }
    std::exchange(task.work, nullptr)(task.frame, task.needs);
}

void Agenda::finish() {
    std::size_t tried = 0;
    std::size_t given_up = 0;
    while (given_up < optional_.size() || !ready_.empty()) {
        if (!ready_.empty()) {
            Task& task = *ready_.front();
            ready_.pop_front();
            attempt(task, false);
        } else if (tried < optional_.size()) {
            attempt(*optional_[tried++], false);
        } else {
            attempt(*optional_[given_up++], true);
        }
    }
    // Work that waits for other work is not where the mistake is.
    const Task* stuck = nullptr;
    for (const Task& task : tasks_) {
        if (task.work && (stuck == nullptr || stuck->missing->name.empty())) {
            stuck = &task;
        }
    }
    if (stuck != nullptr) {
        fail_waiting(*stuck);
    }
}

void Agenda::fail_waiting(const Task& task) const {
    const std::string& name = task.missing->name;
    if (name.empty()) {
        language::fail(task.at, "this index or range depends on itself");
    }
    const std::string hint = text::did_you_mean(name, draft_.names_in(draft_.scopes.front()));
    const std::string cause =
        language::quote(name) +
        " has no value, but an index or a range needs one when the model is built";
    if (!hint.empty()) {
        language::fail(task.at, cause + hint);
    }
    throw ModelError(Advice{
        fmt::format("{}: {}; define it, or set it with ", language::position(task.at), cause),
        Remedy{"set", "3", std::string(name)}, language::excerpt(task.at)});
}

} // namespace odewire::model
