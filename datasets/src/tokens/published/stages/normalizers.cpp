#include <unicode/bytestream.h>
#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include "datasets/src/tokens/folding.h"
#include "datasets/src/tokens/published/stages/pattern.h"

namespace heed::datasets::detail {
namespace {

// A stage that calls rewrite(character, size, rewriting) for each character.
template <class Rewrite>
TextStage character_normalizer(Rewrite rewrite) {
  return [rewrite](const Passage& passage, PassageVisitor next) {
    Rewriting normal(passage);
    for (Index begin = 0, end = 0; begin < passage.size(); begin = end) {
      const UChar32 character = next_character(passage.text, end);
      rewrite(character, end - begin, normal);
    }
    next(normal.result());
  };
}

const icu::Normalizer2& named_normal_form(const std::string& name) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* form = icu::Normalizer2::getInstance(
      nullptr, name.starts_with("NFK") ? "nfkc" : "nfc",
      name.ends_with('C') ? UNORM2_COMPOSE : UNORM2_DECOMPOSE, status);
  check_icu(status);
  return *form;
}

// A character and its marks at a time. Sorting marks takes quadratic time, so a run of more than a
// kilobyte is divided, as in Unicode's stream-safe format.
TextStage unicode_normalizer(const icu::Normalizer2& form) {
  return [&form](const Passage& passage, PassageVisitor next) {
    if (is_ascii(passage.text)) return next(passage);
    Rewriting normal(passage);
    std::string replacement;
    for (Index begin = 0, end = 0; begin < passage.size(); begin = end) {
      next_character(passage.text, end);
      for (Index ahead = end; end < std::min(passage.size(), begin + 1024); end = ahead) {
        if (form.hasBoundaryBefore(next_character(passage.text, ahead))) break;
      }
      const std::string_view segment = passage.text.substr(begin, end - begin);
      replacement.clear();
      icu::StringByteSink<std::string> sink(&replacement);
      UErrorCode status = U_ZERO_ERROR;
      form.normalizeUTF8(0, segment, sink, nullptr, status);
      check_icu(status);
      replacement == segment ? normal.keep(end - begin) : normal.replace(end - begin, replacement);
    }
    next(normal.result());
  };
}

// Lower case has no context here, so there is no final sigma. `decomposer` is null to keep accents.
void fold_character(UChar32 character, Index size, bool lower_case,
                    const icu::Normalizer2* decomposer, Rewriting& normal) {
  if (character < 0x80) {
    const auto lower = static_cast<char>(character | 0x20);
    return lower_case && character >= 'A' && character <= 'Z' ? normal.replace(1, {&lower, 1})
                                                              : normal.keep(1);
  }
  icu::UnicodeString letters(character), kept;
  if (decomposer != nullptr) decomposer->getDecomposition(character, letters);
  if (lower_case) letters.toLower(icu::Locale::getRoot());
  for (std::int32_t at = 0; at < letters.length(); at = letters.moveIndex32(at, 1)) {
    const UChar32 letter = letters.char32At(at);
    if (decomposer == nullptr || u_charType(letter) != U_NON_SPACING_MARK) kept.append(letter);
  }
  std::string bytes;
  kept.isEmpty() ? normal.absorb(size) : normal.replace(size, kept.toUTF8String(bytes));
}

bool is_dropped_by_bert(UChar32 c) {
  if (c == '\t' || c == '\n' || c == '\r') return false;
  return c == 0xFFFD || (U_GET_GC_MASK(c) & (U_GC_CC_MASK | U_GC_CF_MASK | U_GC_CO_MASK)) != 0;
}

// As in the tokenizers library, whose ids we must give: Unicode starts a block at 2B820, not 2B920.
bool is_bert_ideograph(UChar32 c) {
  constexpr std::pair<UChar32, UChar32> blocks[] = {
      {0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},  {0x20000, 0x2A6DF},
      {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F}};
  return c >= blocks[0].first && std::ranges::any_of(blocks, [&](const auto& block) {
           return c >= block.first && c <= block.second;
         });
}

TextStage bert_normalizer(const PublishedJson& stage) {
  const bool cleans = stage["clean_text"].flag_or(true);
  const bool splits_ideographs = stage["handle_chinese_chars"].flag_or(true);
  const bool lower_case = stage["lowercase"].flag_or(true);
  const auto* decomposer =
      stage["strip_accents"].flag_or(lower_case) ? &named_normal_form("NFD") : nullptr;
  return character_normalizer([=](UChar32 character, Index size, Rewriting& normal) {
    if (cleans && is_dropped_by_bert(character)) return normal.drop(size);
    if (cleans && u_isUWhiteSpace(character)) return normal.replace(size, " ");
    const bool stands_alone = splits_ideographs && is_bert_ideograph(character);
    if (stands_alone) normal.insert(" ");
    fold_character(character, size, lower_case, decomposer, normal);
    if (stands_alone) normal.insert(" ");
  });
}

void clean_for_nmt(UChar32 c, Index size, Rewriting& normal) {
  constexpr std::u32string_view spaces =
      U"\t\n\f\r\u1680\u200B\u200C\u200D\u200E\u200F\u2028\u2029\u2581\uFEFF\uFFFD";
  if (spaces.find(static_cast<char32_t>(c)) != spaces.npos) return normal.replace(size, " ");
  const bool is_control = (c > 0 && c < ' ') || c == 0x7F || c == 0x8F || c == 0x9F;
  is_control ? normal.drop(size) : normal.keep(size);
}

TextStage strip_normalizer(bool left, bool right) {
  return [=](const Passage& passage, PassageVisitor next) {
    Index first = passage.size(), last = 0;
    for (Index begin = 0, end = 0; begin < passage.size(); begin = end) {
      if (u_isUWhiteSpace(next_character(passage.text, end))) continue;
      first = std::min(first, begin);
      last = end;
    }
    if (!left) first = 0;
    next(passage.part(first, right ? std::max(first, last) : passage.size()));
  };
}

TextStage read_normalizer(const PublishedJson& stage) {
  const std::string type = stage["type"].text();
  if (type == "BertNormalizer") return bert_normalizer(stage);
  if (type == "Precompiled") return read_character_map(stage["precompiled_charsmap"]);
  if (type == "Nmt") return character_normalizer(clean_for_nmt);
  if (is_one_of(type, "NFC NFD NFKC NFKD")) return unicode_normalizer(named_normal_form(type));
  if (type == "Strip")
    return strip_normalizer(stage["strip_left"].flag_or(true), stage["strip_right"].flag_or(true));
  if (type == "Lowercase") {
    return character_normalizer([](UChar32 character, Index size, Rewriting& normal) {
      fold_character(character, size, true, nullptr, normal);
    });
  }
  if (type == "StripAccents") {
    return character_normalizer([](UChar32 character, Index size, Rewriting& normal) {
      (U_GET_GC_MASK(character) & U_GC_M_MASK) != 0 ? normal.absorb(size) : normal.keep(size);
    });
  }
  if (type == "Replace") {
    return replacing_stage(read_pattern(stage["pattern"]), stage["content"].text());
  }
  if (type == "Prepend") {
    return [prefix = stage["prepend"].text()](const Passage& passage, PassageVisitor next) {
      prepend_to(passage, prefix, next);
    };
  }
  stage["type"].refuse(
      "BertNormalizer, Lowercase, NFC, NFD, NFKC, NFKD, Nmt, Precompiled, Prepend, Replace, "
      "Sequence, Strip or StripAccents");
}

}  // namespace

TextStage replacing_stage(TextPattern pattern, std::string content) {
  return [pattern = std::move(pattern), content = std::move(content)](const Passage& passage,
                                                                      PassageVisitor next) {
    Rewriting normal(passage);
    Index done = 0;
    pattern(passage.text, [&](Index begin, Index end) {
      normal.keep(begin - done);
      normal.replace(end - begin, content);
      done = end;
    });
    normal.keep(passage.size() - done);
    next(normal.result());
  };
}

std::vector<TextStage> read_normalizers(const PublishedJson& normalizer) {
  std::vector<TextStage> stages;
  for (const PublishedJson& stage : stages_in(normalizer, "normalizers"))
    stages.push_back(read_normalizer(stage));
  return stages;
}

}  // namespace heed::datasets::detail
