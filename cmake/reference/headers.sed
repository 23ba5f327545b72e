# Shows Doxygen a public header as its users see it. Every declaration keeps its line number.

# The comment above `#pragma once` describes the file.
0,/^#pragma once/ s|^//|///|
1 s|^/// |/// @file\n/// @brief |
/^#pragma once/ d

# The functions that macros define.
s|^HEED_DETAIL_ON_SEQUENCES\((\w+)\)|Sequences \1(const auto\&... arguments); ///< The same op, where any tensor is Sequences.|
s|^HEED_OPERATOR\((\S+), (\w+)\)|auto operator\1(const auto\& a, const auto\& b); ///< `\2(a, b)`|
s|^HEED_COMPOUND\((\S+), (\w+)\)|auto\& operator\1(auto\& a, const auto\& b); ///< `a = \2(a, b)`: other handles to the old elements see no change.|

# What users cannot use: the private base of layers, and fmt's adapters.
s|^(class \w+) : (nn::)?Layer \{|\1 {|
/^template <>$/,/;$/ s|.*||

# Doxygen would join a trailing comment with the next declaration's.
s|///<(.*)|/**< @brief\1 */|
