// The tokeniser for callers that only look at each token, and so need no string made for it.
#pragma once

#include <heed/datasets/tokenizer.h>

#include <string_view>

#include "core/kernels/function_ref.h"

namespace heed::datasets::detail {

// `token` lasts only as long as the call.
using TokenVisitor = kernels::FunctionRef<void(std::string_view token, Index begin, Index end)>;

void scan_tokens(std::string_view text, TokenUnit unit, TokenVisitor visit);

// The byte offset at which each of ICU's sentences ends. HTML's `<br>` ends one too.
std::vector<Index> sentence_ends(std::string_view text);

}  // namespace heed::datasets::detail
