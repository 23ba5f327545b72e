// Which two columns hold a pair of texts, such as a premise and its hypothesis.
#pragma once

#include "datasets/src/formats/columns.h"

namespace heed::datasets::detail {

inline constexpr ColumnRole first_text_role = {
    "first text",
    "`text_column`",
    {"text1 texta sentence1 sentencea sent1 s1 question1 q1 string1 1string premise anchor query "
     "文本1 句子1",
     "text question claim 文本 问题", "sentence title headline prompt"}};
inline constexpr ColumnRole second_text_role = {
    "second text",
    "`pair_column`",
    {"textpair text2 textb sentence2 sentenceb sent2 s2 question2 q2 string2 2string hypothesis "
     "positive 文本2 句子2",
     "passage document doc context paragraph evidence", "answer response sentence text"}};

// Whether the keys of two names make them the first and the second text of one example.
bool are_twin_keys(const std::string& first, const std::string& second);

// Names that outrank the usual ones, where the request has none: those that a model trained on.
struct PreferredPair {
  std::string text = {};
  std::string pair = {};
};

// Nothing unless there is one best choice of `text` and `pair`. Neither is one of `labels`.
std::optional<Columns> find_text_pair(const std::vector<std::string>& names,
                                      const ColumnRequest& request,
                                      const PreferredPair& preferred = {},
                                      const std::vector<Index>& labels = {});
// The same, but it throws, listing `names`. `where` starts the message.
Columns choose_text_pair(const std::vector<std::string>& names, const ColumnRequest& request,
                         const std::string& where, const PreferredPair& preferred = {},
                         const std::vector<Index>& labels = {});

}  // namespace heed::datasets::detail
