#include <unicode/uchar.h>

#include <array>

#include "datasets/src/tokens/published/stages/pattern.h"

namespace heed::datasets::detail {
namespace {

// What becomes of the matches that a text is split at.
enum class Delimiter { removed, isolated, merged_with_previous, merged_with_next, contiguous };

Delimiter read_delimiter(const PublishedJson& field) {
  const std::string name = field.text_or("Isolated");
  if (name == "Removed") return Delimiter::removed;
  if (name == "Isolated") return Delimiter::isolated;
  if (name == "MergedWithPrevious") return Delimiter::merged_with_previous;
  if (name == "MergedWithNext") return Delimiter::merged_with_next;
  if (name == "Contiguous") return Delimiter::contiguous;
  field.refuse("Removed, Isolated, MergedWithPrevious, MergedWithNext or Contiguous");
}

// With `invert`, the delimiters are what lies between the matches.
TextStage splitting_stage(TextPattern pattern, Delimiter delimiter, bool invert = false) {
  return [=, pattern = std::move(pattern)](const Passage& passage, PassageVisitor next) {
    Index first = 0, last = 0;  // The word so far.
    bool was_delimiter = false;
    const auto end_word = [&] {
      if (delimiter != Delimiter::removed || !was_delimiter) next(passage.part(first, last));
      first = last;
    };
    const auto add = [&](Index end, bool is_delimiter) {
      const bool joins = is_delimiter == was_delimiter ? delimiter == Delimiter::contiguous
                         : is_delimiter ? delimiter == Delimiter::merged_with_previous
                                        : delimiter == Delimiter::merged_with_next;
      if (!joins) end_word();
      last = end;
      was_delimiter = is_delimiter;
    };
    pattern(passage.text, [&](Index begin, Index end) {
      if (last < begin) add(begin, invert);
      add(end, !invert);
    });
    if (last < passage.size()) add(passage.size(), invert);
    end_word();
  };
}

TextStage white_space_stage() {
  return splitting_stage(character_pattern([](UChar32 c) -> bool { return u_isUWhiteSpace(c); }),
                         Delimiter::removed);
}

// Every ASCII symbol counts, such as $ and ^.
TextStage punctuation_stage(Delimiter delimiter) {
  const auto is_punctuation = [](UChar32 c) -> bool {
    return c < 0x80 ? c > ' ' && c < 0x7F && !u_isalnum(c) : u_ispunct(c);
  };
  return splitting_stage(character_pattern(is_punctuation), delimiter);
}

// Puts `prefix` before a passage that lacks it.
TextStage prefix_stage(std::string prefix, bool only_first = false) {
  return [=, prefix = std::move(prefix)](const Passage& passage, PassageVisitor next) {
    const bool stays =
        passage.text.starts_with(prefix) || (only_first && passage.origin().first > 0);
    stays ? next(passage) : prepend_to(passage, prefix, next);
  };
}

void spell_bytes(const Passage& passage, PassageVisitor next) {
  if (std::ranges::all_of(passage.text, [](char byte) { return byte > ' ' && byte < 0x7F; }))
    return next(passage);
  Rewriting spelt(passage);
  std::string spelling;
  for (Index at = 0, size = 0; at < passage.size(); at += size) {
    size = utf8_size(passage.text[at]);
    spelling.clear();
    for (const char byte : passage.text.substr(at, size)) spelling += byte_level_character(byte);
    spelt.replace(size, spelling);
  }
  next(spelt.result());
}

void add_pre_tokenizer(const PublishedJson& stage, std::vector<TextStage>& stages) {
  const std::string type = stage["type"].text();
  if (type == "BertPreTokenizer") {
    stages.push_back(white_space_stage());
    stages.push_back(punctuation_stage(Delimiter::isolated));
  } else if (type == "ByteLevel") {
    constexpr const char* gpt2_words =
        R"('(?:[stmd]|re|ve|ll)| ?(?:\p{L}+|\p{N}+|[^\s\p{L}\p{N}]+)|\s+(?!\S)|\s+)";
    if (stage["add_prefix_space"].flag_or(true)) stages.push_back(prefix_stage(" "));
    if (stage["use_regex"].flag_or(true))
      stages.push_back(splitting_stage(regex_pattern(gpt2_words), Delimiter::isolated));
    stages.emplace_back(spell_bytes);
  } else if (type == "Metaspace") {
    const MetaspaceOptions options(stage);
    stages.push_back(replacing_stage(literal_pattern(" "), options.replacement));
    if (options.prepends) stages.push_back(prefix_stage(options.replacement, options.only_first));
    if (stage["split"].flag_or(true)) {
      stages.push_back(
          splitting_stage(literal_pattern(options.replacement), Delimiter::merged_with_next));
    }
  } else if (type == "Split") {
    stages.push_back(splitting_stage(read_pattern(stage["pattern"]),
                                     read_delimiter(stage["behavior"]),
                                     stage["invert"].flag_or(false)));
  } else if (type == "Digits") {
    const auto is_number = [](UChar32 c) { return (U_GET_GC_MASK(c) & U_GC_N_MASK) != 0; };
    const bool isolates = stage["individual_digits"].flag_or(false);
    stages.push_back(splitting_stage(character_pattern(is_number),
                                     isolates ? Delimiter::isolated : Delimiter::contiguous));
  } else if (type == "Punctuation") {
    stages.push_back(punctuation_stage(read_delimiter(stage["behavior"])));
  } else if (type == "Whitespace") {
    stages.push_back(splitting_stage(regex_pattern(R"(\w+|[^\w\s]+)"), Delimiter::removed, true));
  } else if (type == "WhitespaceSplit") {
    stages.push_back(white_space_stage());
  } else {
    stage["type"].refuse(
        "BertPreTokenizer, ByteLevel, Digits, Metaspace, Punctuation, Sequence, Split, Whitespace "
        "or WhitespaceSplit");
  }
}

}  // namespace

MetaspaceOptions::MetaspaceOptions(const PublishedJson& stage)
    : replacement(stage["replacement"].text()) {
  if (std::ssize(replacement) != utf8_size(replacement[0]))
    stage["replacement"].refuse("one character");
  const std::string scheme = stage["prepend_scheme"].text_or("always");
  if (!is_one_of(scheme, "always first never"))
    stage["prepend_scheme"].refuse("always, first or never");
  prepends = scheme != "never" && stage["add_prefix_space"].flag_or(true);
  only_first = scheme == "first";
}

// A printable byte of Latin-1 stands for itself, and the others are numbered from U+0100.
std::string_view byte_level_character(char byte) {
  static const std::array<std::string, 256> characters = [] {
    std::array<std::string, 256> all;
    for (int code = 0, spare = 0x100; code < 256; ++code) {
      const bool is_printable = (code > ' ' && code < 0x7F) || (code > 0xA0 && code != 0xAD);
      const int character = is_printable ? code : spare++;
      if (character >= 0x80) all[code] += static_cast<char>(0xC0 | character >> 6);
      all[code] += static_cast<char>(character < 0x80 ? character : 0x80 | (character & 0x3F));
    }
    return all;
  }();
  return characters[static_cast<unsigned char>(byte)];
}

std::vector<TextStage> read_pre_tokenizers(const PublishedJson& pre_tokenizer) {
  std::vector<TextStage> stages;
  for (const PublishedJson& stage : stages_in(pre_tokenizer, "pretokenizers"))
    add_pre_tokenizer(stage, stages);
  return stages;
}

}  // namespace heed::datasets::detail
