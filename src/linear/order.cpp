#include "linear/order.hpp"

#include <algorithm>
#include <bit>
#include <new>
#include <queue>
#include <span>
#include <tuple>

#include <amd.h>

namespace odewire::linear {
namespace {

using Word = std::uint64_t;
constexpr Index word_bits = 64;

template <class Visit> void for_each_bit(Word word, std::size_t position, Visit visit) {
    for (; word != 0; word &= word - 1) {
        visit(static_cast<Index>(position * word_bits + std::countr_zero(word)));
    }
}

/// The rows, or the columns, of what is left to eliminate.
class BitLines {
public:
    explicit BitLines(std::size_t size)
        : words_((size + word_bits - 1) / word_bits), bits_(size * words_), counts_(size) {}

    std::span<const Word> operator[](Index line) const { return {&bits_[line * words_], words_}; }
    Index count(Index line) const { return counts_[line]; }

    void insert(Index line, Index at) {
        bits_[line * words_ + at / word_bits] |= Word{1} << (at % word_bits);
        ++counts_[line];
    }
    void erase(Index line, Index at) {
        bits_[line * words_ + at / word_bits] &= ~(Word{1} << (at % word_bits));
        --counts_[line];
    }
    void list(Index line, std::vector<Index>& members) const {
        members.clear();
        for (std::size_t w = 0; w < words_; ++w) {
            for_each_bit((*this)[line][w], w, [&](Index at) { members.push_back(at); });
        }
    }

private:
    std::size_t words_;
    std::vector<Word> bits_;
    std::vector<Index> counts_;
};

class Markowitz {
public:
    Markowitz(const graph::Pattern& pattern, Index depth_weight)
        : rows_(pattern.size()), columns_(pattern.size()), depth_(pattern.size()),
          queued_(pattern.size()), depth_weight_(depth_weight) {
        for (Index i = 0; i < pattern.size(); ++i) {
            for (Index e = pattern.row_start[i]; e < pattern.row_start[i + 1]; ++e) {
                insert(i, pattern.columns[e]);
            }
        }
        for (Index i = 0; i < pattern.size(); ++i) {
            enqueue(i);
        }
    }

    Order order() {
        Order order;
        while (order.size() < depth_.size()) {
            const Rank best = queue_.top();
            const Index pivot = std::get<2>(best);
            queue_.pop();
            if (best != queued_[pivot]) {
                continue;
            }
            if (best != rank(pivot)) {
                enqueue(pivot);
                continue;
            }
            order.push_back(pivot);
            eliminate(pivot);
        }
        if (depth_weight_ > 0) {
            // This changes no fill, and puts the terms of each sum in the order they become ready.
            std::stable_sort(order.begin(), order.end(),
                             [&](Index a, Index b) { return depth_[a] < depth_[b]; });
        }
        return order;
    }

private:
    using Rank = std::tuple<Index, Index, Index>; // Cost, depth, variable.

    Rank rank(Index i) const {
        const Index updates = (rows_.count(i) - 1) * (columns_.count(i) - 1);
        return {updates + depth_weight_ * depth_[i], depth_[i], i};
    }
    void enqueue(Index i) {
        queued_[i] = rank(i);
        queue_.push(queued_[i]);
    }
    void insert(Index row, Index column) {
        rows_.insert(row, column);
        columns_.insert(column, row);
    }

    void eliminate(Index pivot) {
        queued_[pivot] = {0, 0, ~Index{0}};
        rows_.erase(pivot, pivot);
        columns_.erase(pivot, pivot);
        columns_.list(pivot, below_);
        rows_.list(pivot, beside_);
        const std::span<const Word> pivot_row = rows_[pivot];
        for (const Index i : below_) {
            rows_.erase(i, pivot);
            const std::span<const Word> row = rows_[i];
            for (std::size_t w = 0; w < row.size(); ++w) {
                for_each_bit(pivot_row[w] & ~row[w], w, [&](Index j) { insert(i, j); });
            }
        }
        for (const Index j : beside_) {
            columns_.erase(j, pivot);
        }
        for (const std::vector<Index>* neighbours : {&below_, &beside_}) {
            for (const Index i : *neighbours) {
                depth_[i] = std::max(depth_[i], depth_[pivot] + 1);
                if (rank(i) < queued_[i]) { // A rank that rose is found out when its turn comes.
                    enqueue(i);
                }
            }
        }
    }

    BitLines rows_, columns_;
    std::vector<Index> depth_;
    std::vector<Rank> queued_;
    std::priority_queue<Rank, std::vector<Rank>, std::greater<>> queue_;
    std::vector<Index> below_, beside_;
    Index depth_weight_;
};

} // namespace

std::vector<Index> positions(const Order& order) {
    std::vector<Index> position(order.size());
    for (Index i = 0; i < order.size(); ++i) {
        position[order[i]] = i;
    }
    return position;
}

Order markowitz_order(const graph::Pattern& pattern, Index depth_weight) {
    return Markowitz(pattern, depth_weight).order();
}

MinimumDegree::MinimumDegree(const graph::Pattern& pattern) {
    const std::vector<int> starts(pattern.row_start.begin(), pattern.row_start.end());
    const std::vector<int> columns(pattern.columns.begin(), pattern.columns.end());
    std::vector<int> pivots(pattern.size());
    double info[AMD_INFO];
    if (amd_order(static_cast<int>(pivots.size()), starts.data(), columns.data(), pivots.data(),
                  nullptr, info) < AMD_OK) {
        throw std::bad_alloc();
    }
    order.assign(pivots.begin(), pivots.end());
    entries = 2 * info[AMD_LNZ] + info[AMD_N];
    updates = info[AMD_NMULTSUBS_LU];
}

double symmetry(const graph::Pattern& pattern) {
    // Rows are visited in order, so one cursor for each finds all the mirror images in it.
    std::vector<Index> cursor = pattern.row_start;
    std::size_t mirrored = 0;
    for (Index i = 0; i < pattern.size(); ++i) {
        for (Index e = pattern.row_start[i]; pattern.columns[e] < i; ++e) {
            const Index j = pattern.columns[e];
            const Index last = pattern.row_start[j + 1] - 1;
            while (cursor[j] < last && pattern.columns[cursor[j]] < i) {
                ++cursor[j];
            }
            mirrored += pattern.columns[cursor[j]] == i ? 2 : 0;
        }
    }
    const std::size_t all = pattern.entries() - pattern.size();
    return all == 0 ? 1 : static_cast<double>(mirrored) / static_cast<double>(all);
}

} // namespace odewire::linear
