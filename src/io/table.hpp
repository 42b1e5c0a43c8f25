// Reading tables as people save them. Each function takes a file's bytes, and throws ModelError,
// naming `origin`, the row and the cause.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "odewire/options.hpp"

namespace odewire::io {

/// A schedule may repeat its times, have them in any order, and have no other column.
enum class TableUse { functions, schedule };

struct Dataset {
    /// Names lose their units and spaces, so the language can spell them. An empty cell is NaN,
    /// and columns of text are left out. The first column never decreases.
    Table table;
    /// For each column that is not all numbers, the message for whoever asks for it.
    std::map<std::string, std::string, std::less<>> faults{};
    std::string warning{};
    std::string first_date{}; ///< What dates count from, if there are any. It sorts as text.
};

Dataset parse_table(std::string_view bytes, const std::string& origin,
                    TableUse use = TableUse::functions);
/// By the first column. Rows that tie keep their order.
void sort_rows(Table& table);

/// The numbers without the labels above and beside them. One row or one column gives a list.
Array parse_array(std::string_view bytes, const std::string& origin,
                  std::vector<std::string>& warnings);

/// A table of runs, in its own order and with its headers as they are written.
struct Runs {
    Table numbers; ///< It has no gaps.
    std::vector<std::pair<std::string, std::vector<std::string>>> texts{};
};

/// `sets` tells the headers of the columns that set something, which must hold numbers.
Runs parse_runs(std::string_view bytes, const std::string& origin,
                const std::function<bool(std::string_view)>& sets);

} // namespace odewire::io
