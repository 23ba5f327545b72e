// Numbers and names as messages and tables show them.
#pragma once

#include <heed/core/dtype.h>

#include <string>
#include <string_view>
#include <vector>

namespace heed::detail {

inline constexpr std::size_t labels_listed = 12;

// As in 22,500.
std::string grouped(Index number);
// As in "1 example" or "22,500 examples".
std::string counted(Index number, std::string_view noun);
// As in 90.52%.
std::string percent(double share);
// As in 45s, 3m05s or 1h02m.
std::string duration(double seconds);
// At most so many characters of UTF-8, and then an ellipsis. The default suits a label.
std::string shortened(std::string_view text, std::size_t characters = 40);
// As in "a, b, c and 7 more".
std::string listed(std::vector<std::string> items, std::size_t most = -1);
// As in "'a', 'b' and 7 more", for users' labels.
std::string quoted_list(std::vector<std::string> labels);

}  // namespace heed::detail
