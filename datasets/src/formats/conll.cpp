// Files whose labels belong to tokens or spans, and not to whole texts.
#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>
#include <set>

#include "datasets/src/formats/documents/documents.h"
#include "datasets/src/formats/wrong_task.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

// As NOUN or PRP$ is.
bool is_capital_tag(std::string_view word) {
  const auto is_odd = [](unsigned char c) { return c >= 0x80 || c == ' ' || std::islower(c) != 0; };
  return std::ranges::none_of(word, is_odd) && !real_number(word);
}

// The lines of a sample as a CoNLL file would have them: a token and its tags on each.
struct TokenLines {
  explicit TokenLines(LineStream& sample) {
    bool is_in_sentence = false;
    for (Index ahead = 0; const std::string* line = sample.peek(ahead); ++ahead) {
      if (is_blank(*line)) {
        sentence_ends += std::exchange(is_in_sentence, false) ? 1 : 0;
      } else if (!line->starts_with("# ")) {
        const bool has_tab = line->find('\t') != std::string::npos;
        std::erase(rows.emplace_back(split_at(trimmed(*line), has_tab ? "\t" : " ")), "");
        is_in_sentence = true;
      }
    }
  }

  // Whether nine rows in ten pass.
  template <class Test>
  bool mostly(const Test& test) const {
    return !rows.empty() && 10 * std::ranges::count_if(rows, test) >= 9 * std::ssize(rows);
  }

  std::vector<std::vector<std::string>> rows;
  Index sentence_ends = 0;
};

// Ten fields, of which the first counts a sentence's words and the fourth is a part of speech.
bool is_conllu(const TokenLines& lines) {
  return lines.mostly([](const std::vector<std::string>& row) {
    return row.size() == 10 && real_number(row[0].substr(0, row[0].find('-'))) &&
           is_capital_tag(row[3]) && (whole_number(row[6]) || row[6] == "_") &&
           row[1].find(' ') == std::string::npos;
  });
}

bool is_conll(const TokenLines& lines) {
  if (lines.rows.size() < 2) return false;
  if (lines.rows[0][0] == "-DOCSTART-") return true;
  const std::size_t width = lines.rows[lines.rows.size() / 2].size();
  const bool has_tokens = width >= 2 && lines.mostly([&](const std::vector<std::string>& row) {
    return row.size() == width && row[0].find(' ') == std::string::npos &&
           row[1].find(' ') == std::string::npos;
  });
  if (!has_tokens) return false;
  const bool has_sentences =
      lines.sentence_ends >= 2 && std::ssize(lines.rows) >= 3 * lines.sentence_ends;
  const bool has_punctuation = std::ranges::any_of(lines.rows, [](const auto& row) {
    return name_key(row[0]).empty() || name_key(row[1 % row.size()]).empty();
  });
  for (std::size_t column = 1; column < width; ++column) {
    std::set<std::string_view> tags;
    for (const std::vector<std::string>& row : lines.rows) {
      if (row.size() == width) tags.insert(row[column]);
    }
    const auto all_are = [&](const auto& test) {
      return lines.mostly(
          [&](const auto& row) { return row.size() == width && test(row[column]); });
    };
    if (all_are(is_span_tag) && tags.contains("O") && (tags.size() > 1 || has_sentences))
      return true;
    // Any other scheme, such as parts of speech, shows by its sentences.
    const bool has_parts_of_speech = tags.contains("NOUN") || tags.contains("NN");
    if (has_sentences && all_are(is_capital_tag) &&
        (has_parts_of_speech || (has_punctuation && 2 * tags.size() <= lines.rows.size())))
      return true;
  }
  return false;
}

// [0, 5, "PER"] or {"start": 0, "end": 5, ...}.
bool is_json_span(const nlohmann::json& item) {
  if (item.is_array()) return item.size() >= 3 && item[0].is_number() && item[1].is_number();
  return (item.contains("start") && item.contains("end")) ||
         (item.contains("begin") && item.contains("end")) || item.contains("start_offset");
}

// The keys that hold spans in some record, or a tag for each token in all.
std::set<std::string> tagging_keys(const std::vector<nlohmann::json>& records) {
  std::set<std::string> spans, tags, others;
  for (const nlohmann::json& record : records) {
    std::string token_key;
    for (const auto& item : record.items()) {
      if (item.value().is_array() && is_one_of(name_key(item.key()), "tokens words text sentence"))
        token_key = item.key();
    }
    for (const auto& item : record.items()) {
      const nlohmann::json& value = item.value();
      if (!value.is_array() || item.key() == token_key) continue;
      if (!value.empty() && is_json_span(value[0])) spans.insert(item.key());
      const bool is_per_token = !token_key.empty() && value.size() == record[token_key].size();
      (is_per_token ? tags : others).insert(item.key());
    }
  }
  std::ranges::set_difference(tags, others, std::inserter(spans, spans.end()));
  return spans;
}

// A record may have tags beside a class, and then it is the label's key that tells.
void refuse_tagged_json(LineStream& sample, const ColumnRequest& request) {
  std::vector<nlohmann::json> records;
  std::set<std::string> distinct;
  for (Index ahead = 0; const std::string* line = sample.peek(ahead); ++ahead) {
    nlohmann::json record =
        nlohmann::json::parse(without_nans(*line), nullptr, /*allow_exceptions=*/false);
    if (!record.is_object()) continue;
    for (const auto& item : record.items()) distinct.insert(item.key());
    records.push_back(std::move(record));
  }
  const std::set<std::string> tagging = tagging_keys(records);
  if (tagging.empty() || request.label.find(',') != std::string::npos ||
      whole_number(request.label))
    return;
  const std::vector<std::string> keys(distinct.begin(), distinct.end());
  const std::vector<Index> labels = candidate_columns(keys, request.label_role, request.label);
  if (labels.empty() ? !request.label.empty() : !tagging.contains(keys[labels[0]])) return;
  refuse_tagging(sample.name(),
                 fmt::format("the key {} holds spans or the tags of tokens",
                             excerpt(labels.empty() ? *tagging.begin() : keys[labels[0]])));
}

}  // namespace

bool is_span_tag(std::string_view word) {
  return word == "O" ||
         (word.size() > 2 && std::string_view("BIESLUM").find(word[0]) != word.npos &&
          (word[1] == '-' || word[1] == '_'));
}

void refuse_tagging(std::string_view name, std::string_view evidence) {
  throw WrongTask(
      "{}: {}, which is data for tagging (token classification, as of named entities); train a "
      "tagger on it with `task` tag",
      name, evidence);
}

void refuse_tagged_lines(LineStream& sample, bool is_json, const ColumnRequest& request) {
  if (is_json) return refuse_tagged_json(sample, request);
  const TokenLines lines(sample);
  if (is_conllu(lines)) refuse_tagging(sample.name(), "this is a CoNLL-U file");
  if (is_conll(lines))
    refuse_tagging(sample.name(), "each line has a token and its tags, as in a CoNLL file");
}

}  // namespace heed::datasets::detail
