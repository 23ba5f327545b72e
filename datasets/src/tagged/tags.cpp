// From tags to spans, and back.
#include <heed/datasets/tagged_dataset.h>

#include "datasets/src/io/strings.h"

namespace heed::datasets {
namespace {

constexpr std::string_view no_span_label = "_";

// 0 if the letter is no prefix.
char usual_tag_prefix(char letter) {
  constexpr std::string_view written = "BIESLUMbieslum", meant = "BIESESIBIESESI";
  const auto at = written.find(letter);
  return at == std::string_view::npos ? '\0' : meant[at];
}

}  // namespace

TagParts parts_of_tag(std::string_view tag) {
  if (tag == "O" || tag == "o") return {'O'};
  if (tag.size() == 1) return {usual_tag_prefix(tag[0]), no_span_label};
  if (tag.size() < 3) return {};
  const auto is_joint = [](char letter) { return letter == '-' || letter == '_'; };
  if (is_joint(tag[1]) && usual_tag_prefix(tag[0]) != 0)
    return {usual_tag_prefix(tag[0]), tag.substr(2)};
  if (is_joint(tag[tag.size() - 2]) && detail::is_one_of(tag.substr(tag.size() - 1), "B I E S"))
    return {tag.back(), tag.substr(0, tag.size() - 2)};
  return {};
}

TagCounts tag_counts(const TaggedDataset& data) {
  TagCounts counts;
  for (const std::vector<std::string>& tags : data.tags) {
    for (const std::string& tag : tags) ++counts[tag];
  }
  return counts;
}

TagScheme tag_scheme(const TagCounts& counts) {
  Index outside = 0, labelled = 0, bare = 0, others = 0, commonest = 0;
  for (const auto& [tag, count] : counts) {
    const char prefix = parts_of_tag(tag).prefix;
    (prefix == 'O' ? outside : prefix == 0 ? others : tag.size() == 1 ? bare : labelled) += count;
    commonest = std::max(commonest, count);
  }
  // Parts of speech may be single letters too, but not only those of prefixes.
  if (others == 0 || labelled > bare + others) return TagScheme::prefixed;
  return outside >= commonest ? TagScheme::runs : TagScheme::plain;
}

std::vector<TokenSpan> spans_of(std::span<const std::string> tags, TagScheme scheme) {
  std::vector<TokenSpan> spans;
  bool is_open = false;
  for (Index i = 0; i < std::ssize(tags); ++i) {
    TagParts tag = parts_of_tag(tags[i]);
    if (scheme == TagScheme::plain) tag = {'S', tags[i]};
    if (scheme == TagScheme::runs && tag.prefix != 'O') tag = {'I', tags[i]};
    if (tag.prefix == 0)
      throw Error("the tag {} is neither O nor such as B-PER", detail::excerpt(tags[i]));
    if (is_open && (tag.prefix == 'I' || tag.prefix == 'E') && spans.back().label == tag.label) {
      ++spans.back().end;
    } else if (tag.prefix != 'O') {
      spans.push_back({std::string(tag.label), i, i + 1});
    }
    is_open = tag.prefix == 'B' || tag.prefix == 'I';
  }
  return spans;
}

std::vector<std::string> iob2_tags(std::span<const TokenSpan> spans, Index tokens) {
  std::vector<std::string> tags(std::max<Index>(tokens, 0), "O");
  Index free = 0;
  for (const TokenSpan& span : spans) {
    if (span.first < std::exchange(free, span.end) || span.end <= span.first || span.end > tokens) {
      throw Error("iob2_tags: the span [{}, {}) is empty, out of order or beyond the {} tokens",
                  span.first, span.end, tokens);
    }
    const std::string ending = span.label == no_span_label ? "" : "-" + span.label;
    for (Index i = span.first; i < span.end; ++i) tags[i] = (i == span.first ? "B" : "I") + ending;
  }
  return tags;
}

void TaggedDataset::add(const std::vector<std::string>& its_tokens,
                        std::vector<std::string> its_tags) {
  std::string& text = texts.emplace_back();
  std::vector<ByteRange>& ranges = tokens.emplace_back();
  for (const std::string& token : its_tokens) {
    if (!ranges.empty()) text += ' ';
    ranges.push_back({std::ssize(text), std::ssize(text) + std::ssize(token)});
    text += token;
  }
  tags.push_back(std::move(its_tags));
  if (!documents.empty()) documents.push_back(documents.back());
}

void validate(const TaggedDataset& data) {
  if (data.tokens.size() != data.texts.size() || data.tags.size() != data.texts.size()) {
    throw Error("TaggedDataset: {} texts, but {} lists of tokens and {} of tags", data.texts.size(),
                data.tokens.size(), data.tags.size());
  }
  if (!data.documents.empty() && data.documents.size() != data.texts.size())
    throw Error("TaggedDataset: {} texts, but {} documents' numbers", data.texts.size(),
                data.documents.size());
  for (Index example = 0; example < data.size(); ++example) {
    const std::vector<ByteRange>& tokens = data.tokens[example];
    const std::string& text = data.texts[example];
    if (tokens.empty() || tokens.size() != data.tags[example].size()) {
      throw Error("TaggedDataset: example {} has {} tokens and {} tags", example, tokens.size(),
                  data.tags[example].size());
    }
    for (Index i = 0, free = 0; i < std::ssize(tokens); free = tokens[i++].end) {
      const char* const fault = tokens[i].begin < free || tokens[i].end > std::ssize(text)
                                    ? "is out of place"
                                : tokens[i].end <= tokens[i].begin     ? "is empty"
                                : !detail::is_utf8(tokens[i].in(text)) ? "is not UTF-8"
                                : data.tags[example][i].empty()        ? "has an empty tag"
                                                                       : nullptr;
      if (fault != nullptr)
        throw Error("TaggedDataset: token {} of example {} {}", i, example, fault);
    }
  }
}

}  // namespace heed::datasets
