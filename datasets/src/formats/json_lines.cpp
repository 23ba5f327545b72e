#include <algorithm>
#include <numeric>

#include "datasets/src/examples/label_cells.h"
#include "datasets/src/formats/json_record.h"
#include "datasets/src/formats/pair_columns.h"
#include "datasets/src/formats/records.h"
#include "datasets/src/io/limits.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

// As in the first record that has them all, so that one which lacks its source reverses nothing.
std::vector<std::string> in_record_order(std::vector<std::string> keys, LineStream& lines,
                                         std::string_view wrapper) {
  for (Index ahead = 0; ahead < sampled_lines && lines.peek(ahead) != nullptr; ++ahead) {
    if (is_blank(*lines.peek(ahead))) continue;
    const JsonRecord record(lines, ahead, wrapper);
    if (record.fields().size() != keys.size()) continue;
    std::transform(record.fields().begin(), record.fields().end(), keys.begin(),
                   [](const JsonField& field) { return field.key; });
    break;
  }
  return keys;
}

}  // namespace

void read_json_lines(LineStream& lines, const TextReadOptions& options, ExampleList& examples) {
  examples.report().format = "JSON Lines";
  const std::vector<std::string> keys = sample_keys(lines);
  const Columns columns = choose_columns(keys, options, lines.name());
  const LabelCells labels_in(keys, columns, options.multi_label, examples);

  const auto labels_of = [&](const JsonRecord& record) -> Labels {
    const JsonField* first = record.find(keys[columns.labels[0]]);
    if (columns.labels.size() == 1 && first != nullptr && first->kind == JsonField::Kind::array) {
      return first->values;
    }
    std::vector<const std::string*> cells(columns.labels.size());
    std::transform(columns.labels.begin(), columns.labels.end(), cells.begin(),
                   [&](Index column) { return record.find_plain(keys[column]); });
    return labels_in(cells, lines);
  };
  for (; const std::string* line = lines.peek(); lines.drop()) {
    if (is_blank(*line)) {
      examples.skip("empty row", {lines.number()});
      continue;
    }
    const JsonRecord record(lines, 0);
    const std::string* text = record.find_plain(keys[columns.text]);
    examples.add(text == nullptr ? std::string_view() : *text, labels_of(record), {lines.number()});
  }
}

void read_json_texts(LineStream& lines, const TextReadOptions& options,
                     kernels::FunctionRef<void(std::string_view)> take) {
  const std::vector<std::string> keys = sample_keys(lines);
  const ColumnRequest request = class_request(options);
  const std::string& key = keys[choose_column(keys, request.text_role, request.text, lines.name())];
  for (; const std::string* line = lines.peek(); lines.drop()) {
    if (is_blank(*line)) continue;
    const JsonRecord record(lines, 0);
    if (const std::string* text = record.find_plain(key)) take(*text);
  }
}

void read_json_pairs(LineStream& lines, const PairReadOptions& options, PairList& pairs) {
  constexpr std::string_view wrapper = "translation";  // As Hugging Face's data sets have it.
  pairs.report().format = "JSON Lines";
  const std::vector<std::string> keys =
      in_record_order(sample_keys(lines, wrapper), lines, wrapper);
  std::vector<Index> all(keys.size());
  std::iota(all.begin(), all.end(), 0);
  const Columns columns = choose_pair_columns(keys, all, pair_request(options), lines.name());
  if (columns.are_by_order) pairs.assume_direction();
  pairs.name_sides(column_title(keys, columns.text), column_title(keys, columns.labels[0]));
  for (; const std::string* line = lines.peek(); lines.drop()) {
    if (is_blank(*line)) {
      pairs.skip("empty row", {lines.number()});
      continue;
    }
    const JsonRecord record(lines, 0, wrapper);
    const auto value = [&](Index column) {
      const std::string* text = record.find_plain(keys[column]);
      return text == nullptr ? std::string_view() : *text;
    };
    pairs.add(value(columns.text), value(columns.labels[0]), lines.number());
  }
}

}  // namespace heed::datasets::detail
