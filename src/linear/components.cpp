#include "linear/components.hpp"

#include <algorithm>

#include <btf.h>

namespace odewire::linear {

// BTF reads the rows as columns, so its upper block triangle is our lower one.
graph::Pattern strong_components(const graph::Pattern& pattern) {
    const std::size_t size = pattern.size();
    if (size == 0) {
        return {};
    }
    std::vector<int> starts(pattern.row_start.begin(), pattern.row_start.end());
    std::vector<int> columns(pattern.columns.begin(), pattern.columns.end());
    std::vector<int> order(size);
    std::vector<int> bounds(size + 1);
    std::vector<int> work(4 * size);
    const int count = btf_strongcomp(static_cast<int>(size), starts.data(), columns.data(), nullptr,
                                     order.data(), bounds.data(), work.data());
    graph::Pattern components{{bounds.begin(), bounds.begin() + count + 1},
                              {order.begin(), order.end()}};
    for (int k = 0; k < count; ++k) {
        std::sort(components.columns.begin() + bounds[k],
                  components.columns.begin() + bounds[k + 1]);
    }
    return components;
}

} // namespace odewire::linear
