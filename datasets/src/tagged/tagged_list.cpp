#include "datasets/src/tagged/tagged_list.h"

#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {

TaggedList::TaggedList(const RecordTable& table, TaggedReadOptions its_options)
    : ReadLog(table.lines.name()), options(std::move(its_options)), split(table.split) {
  begin(table);
  (looks_like_tagged_json(table.lines) ? read_tagged_json : read_token_rows)(table.lines, *this);
  report().examples = data.size();
  check_not_empty("token", "tag");
}

void TaggedList::add_token(std::string_view token, std::string_view tag, Index line,
                           std::string_view spacing) {
  token = trimmed(token);
  tag = trimmed(tag);
  if (token.empty()) return skip("blank token", {line});
  if (tag.empty()) fail(fmt::format("the token {} has no tag", excerpt(token)), {line});
  if (!std::exchange(is_in_sentence_, true)) add_sentence({}, {}, {}, line);
  std::string& text = data.texts.back();
  if (!text.empty()) text += spacing;
  data.tokens.back().push_back({std::ssize(text), std::ssize(text) + std::ssize(token)});
  text += token;
  first_lines_.try_emplace(data.tags.back().emplace_back(tag), line);
}

void TaggedList::end_sentence() { is_in_sentence_ = false; }

void TaggedList::begin_document(const std::string& name) {
  document_ = ++last_document;
  if (!name.empty()) document_ = named_documents_.try_emplace(name, document_).first->second;
}

void TaggedList::add_sentence(std::string text, std::vector<ByteRange> tokens,
                              std::vector<std::string> tags, Index line) {
  for (const std::string& tag : tags) first_lines_.try_emplace(tag, line);
  data.texts.push_back(std::move(text));
  data.tokens.push_back(std::move(tokens));
  data.tags.push_back(std::move(tags));
  data.documents.push_back(document_);
}

bool TaggedList::has_numbered_tags() const {
  return std::ranges::all_of(first_lines_,
                             [](const auto& tag) { return real_number(tag.first).has_value(); });
}

void TaggedList::settle_tags(const std::map<Index, std::string>& names, const std::string& source) {
  if (has_numbered_tags() && !options.exact_labels) {
    if (names.empty()) {
      throw Error(
          "{}: the tags in {} are numbers, which do not tell where spans begin and end; put their "
          "names, one a line from that of 0, in a labels.txt beside the data, or take each number "
          "for a plain tag with `exact_labels`",
          report().name, excerpt(report().label_column));
    }
    std::map<std::string, std::string> name_of;
    for (const auto& [tag, line] : std::exchange(first_lines_, {})) {
      const auto name = names.find(whole_number(tag).value_or(-1));
      if (name == names.end())
        fail(fmt::format("{} has no name for the tag {}", printable(source), excerpt(tag)), {line});
      first_lines_[name_of[tag] = name->second] = line;
    }
    for (std::vector<std::string>& tags : data.tags) {
      for (std::string& tag : tags) tag = name_of[tag];
    }
    report().format += ", named by " + printable(last_part(source));
  }
  if (tag_scheme(tag_counts(data)) != TagScheme::prefixed) return;
  const auto is_bare = [](const auto& tag) { return tag.first.size() == 1; };
  const bool has_labels = !std::ranges::all_of(first_lines_, is_bare);
  for (const auto& [tag, line] : first_lines_) {
    const char prefix = parts_of_tag(tag).prefix;
    if (prefix != 0 && (prefix == 'O' || tag.size() > 1 || !has_labels)) continue;
    fail(fmt::format("the tag {} is neither O nor such as B-PER, as the others are", excerpt(tag)),
         {line});
  }
  if (!options.exact_labels) merge_cases();
}

// A label takes the commonest of its spellings in upper and lower case.
void TaggedList::merge_cases() {
  const auto folded = [](std::string_view label) {
    std::string key(label);
    for (char& letter : key) letter = letter >= 'A' && letter <= 'Z' ? letter | ' ' : letter;
    return key;
  };
  TagCounts labels;
  for (const auto& [tag, count] : tag_counts(data))
    labels[std::string(parts_of_tag(tag).label)] += count;
  std::map<std::string, std::string> usual;
  for (const auto& [label, count] : labels) {
    std::string& best = usual.try_emplace(folded(label), label).first->second;
    if (count > labels.at(best)) best = label;
  }
  if (usual.size() == labels.size()) return;
  for (const auto& [label, count] : labels) {
    if (const std::string& best = usual.at(folded(label)); best != label)
      report().respelled.emplace_back(label, best);
  }
  for (std::vector<std::string>& tags : data.tags) {
    for (std::string& tag : tags) {
      const std::string_view label = parts_of_tag(tag).label;
      if (label.empty() || tag.size() == 1) continue;
      tag.replace(label.data() - tag.data(), label.size(), usual.at(folded(label)));
    }
  }
}

}  // namespace heed::datasets::detail
