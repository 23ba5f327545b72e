// JSON records with tokens and their tags, or with a text and its character spans.
#include <set>

#include "datasets/src/formats/json_record.h"
#include "datasets/src/tagged/tagged_list.h"

namespace heed::datasets::detail {
namespace {

using TaggedJson = nlohmann::ordered_json;

constexpr ColumnRole json_tokens_role = {
    "tokens", "`text_column`", {"tokens words", "token word", "text sentence"}};
constexpr ColumnRole json_text_role = {
    "text", "`text_column`", {"text", "sentence content fulltext sourcetext data document", ""}};
constexpr ColumnRole json_tags_role = {
    "tags or spans",
    "`label_column`",
    {"nertags tags ner nerlabels biotags iobtags", "spans entities ents annotations",
     "labels label tag upos postags pos"}};
// So many spans that divide words show that the offsets count something else.
constexpr Index spans_to_judge_offsets = 10;
constexpr double most_spans_within_words = 0.4;

// The first of the keys that an object has, or else null.
const TaggedJson& member_among(const TaggedJson& object, std::string_view keys) {
  static const TaggedJson none;
  for (const std::string& key : split_at(keys, " ")) {
    if (const auto found = object.find(key); found != object.end()) return *found;
  }
  return none;
}

// A task of Label Studio's, as its data with the spans of the first annotation that was not
// skipped.
TaggedJson from_label_studio(const TaggedJson& task) {
  TaggedJson record = task.at("data");
  TaggedJson spans = TaggedJson::array();
  const TaggedJson& annotations = task.at("annotations");
  const auto first = std::find_if(annotations.begin(), annotations.end(), [](const auto& one) {
    return member_among(one, "was_cancelled") != TaggedJson(true);
  });
  if (first == annotations.end()) {
    record["answer"] = "ignore";
  } else {
    for (const TaggedJson& result : member_among(*first, "result")) {
      if (const TaggedJson& value = member_among(result, "value"); value.contains("start"))
        spans.push_back(value);
    }
  }
  record["spans"] = std::move(spans);
  return record;
}

// A callback of the parser could tell, but with one it takes quadratic time over a list of objects.
bool nests_too_deeply(std::string_view json) {
  Index depth = 0;
  bool is_in_string = false;
  for (std::size_t at = 0; at < json.size() && depth <= max_json_depth; ++at) {
    const char c = json[at];
    if (c == '\\') ++at;
    if (c == '"') is_in_string = !is_in_string;
    if (!is_in_string && (c == '[' || c == '{')) ++depth;
    if (!is_in_string && (c == ']' || c == '}')) --depth;
  }
  return depth > max_json_depth;
}

// spaCy's ["text", {"entities": [...]}] becomes an object too.
TaggedJson tagged_record(LineStream& lines, Index ahead) {
  const std::string& line = *lines.peek(ahead);
  if (nests_too_deeply(line))
    lines.fail(fmt::format("the JSON is nested over the limit of {} levels", max_json_depth),
               ahead);
  TaggedJson record = TaggedJson::parse(without_nans(line), nullptr, /*allow_exceptions=*/false);
  if (record.is_array() && record.size() == 2)
    record = TaggedJson::object({{"text", record[0]}, {"entities", record[1]}});
  if (!record.is_object()) {
    const JsonRecord explains_the_fault(lines, ahead);
    lines.fail("not a JSON object", ahead);
  }
  if (member_among(record, "data").is_object() && member_among(record, "annotations").is_array())
    return from_label_studio(record);
  for (TaggedJson& value : record) {
    if (value.is_object() && value.contains("entities")) value = TaggedJson(value["entities"]);
  }
  return record;
}

// A data frame writes 5 as 5.0, and some exports as "5".
std::optional<Index> offset_in(const TaggedJson& value) {
  if (value.is_string()) return whole_number(value.get_ref<const std::string&>());
  if (!value.is_number()) return std::nullopt;
  const auto number = value.get<double>();
  if (number != std::round(number) || std::abs(number) > 1e15) return std::nullopt;
  return static_cast<Index>(number);
}

struct CharacterSpan {
  ByteRange bytes;
  std::string label;
  std::string name;  // For messages.
};

class TaggedJsonReader {
 public:
  TaggedJsonReader(LineStream& lines, TaggedList& list) : lines_(lines), list_(list) {
    choose_keys();
    ReadReport& report = list.report();
    if (lines.converted() == nullptr) report.format = "JSON Lines";
    report.format += has_spans_ ? " with character spans" : " with tokens and tags";
    report.text_column = text_key_;
    report.label_column = tags_key_;
  }

  void read() {
    for (; next_record(lines_, list_); lines_.drop()) {
      TaggedJson record = tagged_record(lines_, 0);
      if (const TaggedJson& answer = member_among(record, "answer");
          answer == "reject" || answer == "ignore") {  // As Prodigy marks them.
        list_.skip("not accepted", {lines_.number()});
        continue;
      }
      const TaggedJson text = std::move(record[text_key_]), tags = std::move(record[tags_key_]);
      if (!tags.is_array() && !tags.is_null()) lines_.fail(excerpt(tags_key_) + " is not a list");
      if (text.is_null() && tags.empty()) {
        list_.skip("no text", {lines_.number()});
        continue;
      }
      has_spans_ ? add_spans(text, tags) : add_tokens(text, tags);
    }
    if (divided_ == 0) return;
    if (!list_.options.exact_labels && divided_ >= spans_to_judge_offsets &&
        static_cast<double>(divided_) > most_spans_within_words * static_cast<double>(spans_)) {
      throw Error(
          "{}, and so do {} of the {} spans; offsets must count characters (code points) from 0, "
          "with the end after the last. If they are right, give `exact_labels`",
          first_divided_, divided_, spans_);
    }
    list_.report().format +=
        fmt::format(" ({} of them within a word, which is divided there; first: {} {})", divided_,
                    lines_.unit(), first_divided_line_);
  }

 private:
  void choose_keys() {
    std::vector<std::string> keys;
    std::set<std::string> lists, lists_of_values;
    for (Index ahead = 0; ahead < sampled_lines && lines_.peek(ahead) != nullptr; ++ahead) {
      if (is_blank(*lines_.peek(ahead)) || is_fence(*lines_.peek(ahead))) continue;
      const TaggedJson record = tagged_record(lines_, ahead);
      for (const auto& item : record.items()) {
        const TaggedJson& value = item.value();
        if (std::ranges::count(keys, item.key()) == 0 && std::ssize(keys) < max_sheet_columns)
          keys.push_back(item.key());
        if (value.is_array()) lists.insert(item.key());
        if (value.is_array() && !value.empty() && value[0].is_primitive())
          lists_of_values.insert(item.key());
      }
    }
    std::vector<std::string> candidates = keys;
    if (list_.options.label_column.empty())
      std::erase_if(candidates, [&](const std::string& key) { return !lists.contains(key); });
    if (candidates.empty()) {
      throw ColumnError("{}: no key holds a list of tags or spans; the keys are {}", lines_.name(),
                        excerpts(keys));
    }
    const auto choose = [&](const auto& names, const ColumnRole& role, const std::string& request) {
      const std::vector<Index> found = candidate_columns(names, role, request);
      if (found.size() == 1) return names[found[0]];
      throw ColumnError("{}: {}; choose one with {}", lines_.name(),
                        column_problem(names, found, role, request), role.option);
    };
    tags_key_ = choose(candidates, json_tags_role, list_.options.label_column);
    has_spans_ = !lists_of_values.contains(tags_key_);
    text_key_ =
        choose(keys, has_spans_ ? json_text_role : json_tokens_role, list_.options.text_column);
  }

  std::string word_in(const TaggedJson& value, std::string_view what) const {
    if (value.is_string()) return value;
    if (value.is_number()) return value.dump();
    lines_.fail(fmt::format("{} must be a string, not {}", what, value.type_name()));
  }

  void add_tokens(const TaggedJson& given, const TaggedJson& tags) {
    std::vector<std::string> tokens;
    if (given.is_string()) {
      tokens = split_at(given.get<std::string>(), " \t\r\n");
      std::erase(tokens, "");
    } else if (given.is_array()) {
      for (const TaggedJson& token : given) tokens.push_back(word_in(token, "a token"));
    } else {
      lines_.fail(fmt::format("there is no list of tokens in {}", excerpt(text_key_)));
    }
    if (tokens.size() != tags.size()) {
      lines_.fail(fmt::format("there are {} tags than tokens: {} in {}, and {} in {}",
                              tags.size() > tokens.size() ? "more" : "fewer", tags.size(),
                              excerpt(tags_key_), tokens.size(), excerpt(text_key_)));
    }
    if (tokens.empty()) list_.skip("no tokens", {lines_.number()});
    for (std::size_t i = 0; i < tokens.size(); ++i)
      list_.add_token(tokens[i], word_in(tags[i], "a tag"), lines_.number());
    list_.end_sentence();
  }

  // Without white space at its ends. `starts` has the byte of each code point, and of the end.
  CharacterSpan span_in(const TaggedJson& item, std::string_view text,
                        const std::vector<Index>& starts) const {
    const auto field = [&](std::size_t position, std::string_view keys) -> const TaggedJson& {
      return item.is_array() && position < item.size() ? item[position] : member_among(item, keys);
    };
    const auto begin = offset_in(field(0, "start begin start_offset startOffset start_char"));
    const auto end = offset_in(field(1, "end end_offset endOffset end_char"));
    const TaggedJson& label = field(2, "label labels type entity entity_type entity_group tag");
    if (!begin || !end || label.is_null())
      lines_.fail("a span needs a start, an end and a label, as in [0, 5, \"PER\"]");
    CharacterSpan span;
    span.label =
        trimmed(word_in(label.is_array() && label.size() == 1 ? label[0] : label, "a label"));
    span.name = fmt::format("[{}, {}, {}]", *begin, *end, excerpt(span.label));
    const Index from = *begin, to = *end, characters = std::ssize(starts) - 1;
    const auto is_within = [&](Index size) { return 0 <= from && from <= to && to <= size; };
    std::string_view covered =
        is_within(characters) ? trimmed(ByteRange{starts[from], starts[to]}.in(text)) : "";
    const TaggedJson& own = member_among(item, "text");
    const std::string_view said =
        own.is_string() ? trimmed(own.get_ref<const std::string&>()) : covered;
    // The spans of `predict` count bytes, and their own text shows it.
    if (said != covered && is_within(std::ssize(text)) && ByteRange{from, to}.in(text) == said) {
      covered = ByteRange{from, to}.in(text);
    } else if (!is_within(characters)) {
      lines_.fail(fmt::format(
          "the span {} does not lie within the text's {} characters{}", span.name, characters,
          is_within(std::ssize(text)) ? "; if it counts bytes, give it its `text` too" : ""));
    }
    if (covered.empty() || span.label.empty())
      lines_.fail(
          fmt::format("the span {} has no {}", span.name, covered.empty() ? "text" : "label"));
    if (said != covered) {
      lines_.fail(fmt::format(
          "the span {} covers {}, but says {}; offsets must count characters (code points)",
          span.name, excerpt(covered), excerpt(said)));
    }
    span.bytes.begin = covered.data() - text.data();
    span.bytes.end = span.bytes.begin + std::ssize(covered);
    return span;
  }

  // In order, and each once.
  std::vector<CharacterSpan> spans_in(const TaggedJson& items, std::string_view text) const {
    std::vector<Index> starts{0};
    for (Index at = 0; at < std::ssize(text); starts.push_back(at)) next_character(text, at);
    std::vector<CharacterSpan> all, spans;
    for (const TaggedJson& item : items) all.push_back(span_in(item, text, starts));
    std::ranges::stable_sort(all, {}, [](const CharacterSpan& span) { return span.bytes.begin; });
    for (CharacterSpan& span : all) {
      if (spans.empty() || span.bytes.begin >= spans.back().bytes.end) {
        spans.push_back(std::move(span));
      } else if (span.bytes != spans.back().bytes || span.label != spans.back().label) {
        lines_.fail(fmt::format("the spans {} and {} overlap, and a token can have only one tag",
                                spans.back().name, span.name));
      }
    }
    return spans;
  }

  void add_spans(const TaggedJson& given, const TaggedJson& items) {
    if (!given.is_string()) {
      lines_.fail(fmt::format("character spans need a text, and {} is {}", excerpt(text_key_),
                              given.type_name()));
    }
    const auto& text = given.get_ref<const std::string&>();
    const std::vector<ByteRange> words = split_words(text);
    const std::vector<CharacterSpan> spans = spans_in(items, text);
    if (words.empty()) return list_.skip("no text", {lines_.number()});

    std::vector<ByteRange> tokens;
    std::vector<TokenSpan> tagged;
    std::size_t next = 0;
    Index done = 0;
    // Adds the words before a byte, and tells whether that divides one.
    const auto add_until = [&](Index byte) {
      for (; next < words.size() && std::max(words[next].begin, done) < byte; ++next) {
        tokens.push_back({std::max(words[next].begin, done), std::min(words[next].end, byte)});
        done = tokens.back().end;
        if (done < words[next].end) return true;
      }
      return next < words.size() && words[next].begin < byte;
    };
    for (const CharacterSpan& span : spans) {
      const bool starts_within = add_until(span.bytes.begin);
      const Index first = std::ssize(tokens);
      const bool ends_within = add_until(span.bytes.end);
      if (first == std::ssize(tokens))
        lines_.fail(fmt::format("the span {} has no text", span.name));
      tagged.push_back({span.label, first, std::ssize(tokens)});
      ++spans_;
      if (!(starts_within || ends_within) || divided_++ > 0) continue;
      first_divided_line_ = lines_.number();
      first_divided_ = fmt::format("{}: the span {}, which is {}, divides a word", lines_.place(),
                                   span.name, excerpt(span.bytes.in(text)));
    }
    add_until(std::ssize(text));
    std::vector<std::string> tags = iob2_tags(tagged, std::ssize(tokens));
    list_.add_sentence(text, std::move(tokens), std::move(tags), lines_.number());
  }

  LineStream& lines_;
  TaggedList& list_;
  std::string text_key_, tags_key_;
  bool has_spans_ = false;
  Index spans_ = 0, divided_ = 0, first_divided_line_ = 0;
  std::string first_divided_;
};

}  // namespace

bool looks_like_tagged_json(LineStream& lines) {
  if (looks_like_json_lines(lines)) return true;
  const std::string& first = *lines.peek();
  return opens_json(first, '[', "\"") && trimmed(first).ends_with(']');
}

void read_tagged_json(LineStream& lines, TaggedList& list) { TaggedJsonReader(lines, list).read(); }

}  // namespace heed::datasets::detail
