#include <algorithm>

#include "datasets/src/formats/json_record.h"
#include "datasets/src/formats/records.h"

namespace heed::datasets::detail {
namespace {

// As in the first record that has them all, so that one which lacks its source reverses nothing.
std::vector<std::string> in_record_order(std::vector<std::string> keys, LineStream& lines,
                                         std::string_view wrapper) {
  for (Index ahead = 0; ahead < sampled_lines && lines.peek(ahead) != nullptr; ++ahead) {
    if (is_blank(*lines.peek(ahead)) || is_fence(*lines.peek(ahead))) continue;
    const JsonRecord record(lines, ahead, wrapper);
    if (record.fields().size() != keys.size()) continue;
    std::ranges::transform(record.fields(), keys.begin(), &JsonField::key);
    break;
  }
  return keys;
}

// The labels of Label Studio's {"choices": [...]}, if the key holds that.
std::optional<std::vector<std::string>> choices_in(const JsonRecord& record, const std::string& key,
                                                   const std::string& line) {
  const auto field = std::ranges::find(record.fields(), key, &JsonField::key);
  if (field == record.fields().end() || field->kind != JsonField::Kind::nested) return std::nullopt;
  const nlohmann::json value = nlohmann::json::parse(without_nans(line)).at(key);
  if (!value.contains("choices")) return std::nullopt;
  const nlohmann::json& choices = value.at("choices");
  const auto is_name = [](const nlohmann::json& choice) { return choice.is_string(); };
  if (!choices.is_array() || !std::all_of(choices.begin(), choices.end(), is_name))
    return std::nullopt;
  return choices.get<std::vector<std::string>>();
}

// Prodigy exports the examples that its user turned down too.
bool is_rejected(const JsonRecord& record) {
  return std::ranges::any_of(record.fields(), [](const JsonField& field) {
    return field.key == "answer" && field.kind == JsonField::Kind::plain && !field.values.empty() &&
           is_one_of(field.values[0], "reject ignore");
  });
}

}  // namespace

bool opens_json(std::string_view line, char bracket, std::string_view followers) {
  line = trimmed(line);
  if (!line.starts_with(bracket)) return false;
  line = trimmed(line.substr(1));
  return line.empty() || followers.find(line[0]) != std::string_view::npos;
}

// JSON may also start below a comment, which is then the line that the error names.
bool looks_like_json_lines(LineStream& lines) {
  if (lines.converted() != nullptr) return !lines.converted()->is_table;
  const Index lines_to_try = lines.peek()->find_first_of("#/") == 0 ? sampled_lines : 1;
  for (Index ahead = 0; ahead < lines_to_try && lines.peek(ahead) != nullptr; ++ahead) {
    if (opens_json(*lines.peek(ahead), '{', "\"'}")) return true;
    if (ahead > 0 && opens_json(*lines.peek(ahead), '[', "{")) return true;
  }
  return false;
}

void read_json_lines(LineStream& lines, RecordSink& sink) {
  if (lines.converted() == nullptr) sink.report().format = "JSON Lines";
  const bool has_pairs = sink.kind() == DataKind::pairs;
  const std::string_view wrapper = has_pairs ? "translation" : "";  // As Hugging Face has it.
  std::vector<std::string> keys = sample_keys(lines, wrapper);
  if (has_pairs) keys = in_record_order(std::move(keys), lines, wrapper);
  const Columns columns = sink.choose(keys, lines.name());
  sink.start(keys, columns);
  const auto is_answer = [&](Index column) { return column >= 0 && keys[column] == "answer"; };
  const bool may_reject =
      sink.kind() == DataKind::labelled && std::ranges::none_of(columns.texts(), is_answer) &&
      !is_answer(columns.pair) && std::ranges::none_of(columns.labels, is_answer);
  std::string joined;
  for (; next_record(lines, sink); lines.drop()) {
    const JsonRecord json(lines, 0, wrapper);
    if (may_reject && is_rejected(json)) {
      sink.skip("not accepted", {lines.number()});
      continue;
    }
    Record record{lines.number()};
    const auto cell = [&](Index at) { return json.find_plain(keys[at]); };
    record.text = text_of(columns, cell, joined);
    if (const std::string* pair = columns.pair < 0 ? nullptr : cell(columns.pair))
      record.pair = *pair;
    std::span<const Index> labels = columns.labels;
    if (!has_pairs && labels.size() == 2 && is_answer_column(keys[labels[1]])) {
      const JsonField* own = json.find(keys[labels[0]]);
      const bool is_empty = own == nullptr || (own->kind != JsonField::Kind::nested &&
                                               std::ranges::all_of(own->values, is_blank));
      labels = labels.subspan(is_empty && json.find(keys[labels[1]]) != nullptr ? 1 : 0, 1);
    }
    const bool may_list = !has_pairs && labels.size() == 1;
    const auto choices = may_list ? choices_in(json, keys[labels[0]], *lines.peek()) : std::nullopt;
    const JsonField* first = may_list && !choices ? json.find(keys[labels[0]]) : nullptr;
    if (choices) {
      record.label_list = &*choices;
    } else if (first != nullptr && first->kind == JsonField::Kind::array) {
      record.label_list = &first->values;
    } else {
      for (const Index at : labels) record.labels.push_back(cell(at));
    }
    // Its keys may come in any order, so the text and the label stand for the row.
    std::vector<std::string> cells;
    if (record.text.size() <= 40 && record.label_list == nullptr && record.pair.empty()) {
      cells.emplace_back(record.text);
      for (const std::string* label : record.labels)
        cells.push_back(label != nullptr ? *label : "");
      std::stable_partition(cells.begin(), cells.end(), std::not_fn(is_figure));
    }
    mark_total(record, cells, lines, 1);
    sink.add(record);
  }
}

}  // namespace heed::datasets::detail
