// What the two versions of the token rules share.
#pragma once

#include <unicode/brkiter.h>
#include <unicode/utext.h>

#include <memory>

#include "datasets/src/tokens/folding.h"
#include "datasets/src/tokens/token_table.h"

namespace heed::datasets::detail {

// An iterator holds its place in a text, so each thread needs its own.
template <auto create>
icu::BreakIterator& breaks_in(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  thread_local const std::unique_ptr<icu::BreakIterator> breaks([&] {
    // The root locale. ThreadSanitizer cannot see the guard around ICU's shared copy of it.
    icu::BreakIterator* made = create(icu::Locale(""), status);
    check_icu(status);
    return made;
  }());
  const icu::LocalUTextPointer view(
      utext_openUTF8(nullptr, text.data(), std::ssize(text), &status));
  breaks->setText(view.getAlias(), status);
  check_icu(status);
  return *breaks;
}

// Visits the grapheme clusters of `simple`, and one space for each gap between them.
void scan_characters(std::string_view simple, TokenVisitor visit);

// `simple` has its ASCII in lower case, and a space for all that separates tokens.
void scan_v1(std::string_view simple, TokenUnit unit, TokenVisitor visit);

}  // namespace heed::datasets::detail
