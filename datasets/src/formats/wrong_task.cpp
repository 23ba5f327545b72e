#include "datasets/src/formats/wrong_task.h"

#include <algorithm>
#include <set>

#include "datasets/src/formats/json_record.h"
#include "datasets/src/formats/pair_columns.h"
#include "datasets/src/formats/records.h"
#include "datasets/src/io/file_names.h"

namespace heed::datasets::detail {
namespace {

// Enough for several sentences of a CoNLL file.
constexpr Index task_sample_lines = 300;

class RunningText : public WrongTask {
 public:
  using WrongTask::WrongTask;
};

using ColumnPair = std::pair<Index, Index>;

// These may also stand beside a topic, or be a source and its target.
bool are_matched_keys(const std::string& first, const std::string& second) {
  if (first == "claim") return second == "evidence";
  return is_one_of(first, "question query") &&
         is_one_of(second, "sentence passage paragraph document answer context");
}

std::optional<ColumnPair> named_text_pair(const std::vector<std::string>& names, DataKind kind) {
  constexpr std::size_t most_columns = 200;
  std::vector<std::string> keys(std::min(names.size(), most_columns));
  std::transform(names.begin(), names.begin() + std::ssize(keys), keys.begin(), name_key);
  const auto has = [&](std::string_view words) {
    return std::ranges::any_of(keys, [&](const auto& key) { return is_one_of(key, words); });
  };
  // Two texts alone are a source and its target, and so are those that are called that.
  if (kind == DataKind::pairs && (names.size() < 3 || has("source src input"))) return {};
  const bool is_judged = kind == DataKind::labelled && has("label labels");
  for (Index first = 0; first < std::ssize(keys); ++first) {
    if (keys[first] != "text" && has("text")) continue;
    for (Index second = 0; second < std::ssize(keys); ++second) {
      if (are_twin_keys(keys[first], keys[second]) ||
          (is_judged && are_matched_keys(keys[first], keys[second])))
        return ColumnPair{first, second};
    }
  }
  return {};
}

// Without a header: neighbouring columns of sentences, which share many words, beside some other.
std::optional<ColumnPair> nameless_text_pair(const std::vector<TopRow>& rows, Index width) {
  if (rows.size() < 3 || width < 3) return {};
  for (Index first = 0; first + 1 < width; ++first) {
    Index shared = 0, left = 0, right = 0;
    for (const TopRow& top : rows) {
      if (top.row.width() <= first + 1) continue;
      const std::vector<std::string> a = split_at(top.row.cells[first], " "),
                                     b = split_at(top.row.cells[first + 1], " ");
      const std::set<std::string_view> words(a.begin(), a.end());
      shared += std::ranges::count_if(b, [&](const auto& word) { return words.contains(word); });
      left += std::ssize(a);
      right += std::ssize(b);
    }
    if (std::min(left, right) >= 4 * std::ssize(rows) && 4 * shared >= std::max(left, right))
      return ColumnPair{first, first + 1};
  }
  return {};
}

[[noreturn]] void refuse_text_pairs(const std::string& name, const std::vector<std::string>& names,
                                    ColumnPair columns, DataKind kind) {
  const std::string first = excerpt(column_title(names, columns.first)),
                    second = excerpt(column_title(names, columns.second));
  throw WrongTask(
      "{}: the columns {} and {} hold a pair of texts, which is data for text-pair classification "
      "or regression (as of entailment or similarity); to read both, give `text_column` {} and "
      "`pair_column` {}; or {}",
      name, first, second, first, second,
      kind == DataKind::labelled
          ? "to classify one column alone, name it with `text_column`"
          : "to write one column from another, name them with `source` and `target`");
}

// Whether the separator that suits the lines best still divides them as it would prose: unevenly,
// and often not at all, or only with a space after it.
bool is_running_text(LineStream& sample, const TopRow& top) {
  std::map<Index, Index> rows_of_width;
  Index rows = 0, tight = 0, commonest = 0;
  for (Index ahead = 0; const std::string* line = sample.peek(ahead);) {
    const Row row = parse_row(sample, ahead, top.separator, top.row.width());
    ahead += row.lines;
    if (is_blank(*line)) continue;
    ++rows;
    if (row.width() < 2) continue;
    commonest = std::max(commonest, ++rows_of_width[row.width()]);
    const auto is_tight = [](const std::string& cell) { return !cell.empty() && cell[0] != ' '; };
    if (top.separator == '\t' || std::any_of(row.cells.begin() + 1, row.cells.end(), is_tight))
      ++tight;
  }
  return 2 * commonest <= rows ? 10 * tight < 9 * rows
                               : 10 * commonest < 7 * rows && 10 * tight < rows;
}

// A word and then many numbers. The first line may be word2vec's header.
bool has_word_vectors(LineStream& sample) {
  if (sample.peek(1) == nullptr) return false;
  const std::vector<std::string> fields = split_at(trimmed(*sample.peek(1)), " ");
  return fields.size() > 20 && std::all_of(fields.begin() + 1, fields.end(), real_number);
}

[[noreturn]] void refuse_running_text(const std::string& name, DataKind kind) {
  throw RunningText(
      "{}: this is running text with no {}, which is data for language modelling (text "
      "generation), for which there is the model gpt; {}",
      name, kind == DataKind::labelled ? "labels" : "targets",
      kind == DataKind::labelled
          ? "a classifier needs a label for each text, and takes texts without one as `unlabelled`"
          : aligned_advice);
}

void refuse_other_tables(LineStream& sample, const ColumnRequest& request, DataKind kind) {
  if (has_word_vectors(sample))
    throw WrongTask("{}: these are word vectors, not examples; give them as `vectors`",
                    sample.name());
  const TopRow top = find_top_row(sample, request, sampled_lines);
  const Row& row = top.row;
  const bool is_text_chosen = !request.text.empty() || request.pair;
  if (const auto pair = named_text_pair(row.cells, kind); pair && !is_text_chosen)
    refuse_text_pairs(sample.name(), row.cells, *pair, kind);

  const int roles = named_roles(row.cells, request);
  const bool is_spaced = row.width() < 2 || row.cells[1].starts_with(' ');
  if (roles == 2 ||
      (!is_spaced && (roles == 1 || std::ranges::count_if(row.cells, is_language_code) >= 2)))
    return;
  if (is_running_text(sample, top)) {
    if (request.text_role.name != "recording") refuse_running_text(sample.name(), kind);
    throw RunningText(
        "{}: this is not a table of sound files' paths and their transcripts, which a speech model "
        "needs; or give a folder in LibriSpeech's layout",
        sample.name());
  }
  if (is_text_chosen) return;
  const std::vector<TopRow> rows = sample_rows(sample, top.ahead, top.separator, row.width());
  if (const auto pair = nameless_text_pair(rows, row.width()))
    refuse_text_pairs(sample.name(), std::vector<std::string>(row.width()), *pair, kind);
}

// Data that another kind of model takes.
void refuse_other_trees(const std::vector<std::string>& paths, const std::string& name) {
  const auto mostly = [&](const auto& test) {
    return 2 * std::ranges::count_if(paths, test) > std::ssize(paths);
  };
  if (mostly(is_sound_file))
    throw WrongTask(
        "{}: it holds recordings, and heed lacks audio classification; a speech model such as las "
        "transcribes them",
        name);
  if (mostly(is_unlabelled)) refuse_running_text(name, DataKind::labelled);
  const auto ends_in_language = [](const std::string& path) {
    return is_language_code(extension_key(without_compression(path)));
  };
  const auto is_dictionary = [](const std::string& path) {
    return last_part(path).starts_with("cmudict");
  };
  if (mostly(ends_in_language) || mostly(is_dictionary))
    throw WrongTask(
        "{}: it holds sources and targets, which is data for translation; use a model that writes "
        "text, such as bahdanau",
        name);
}

}  // namespace

void refuse_other_tasks(LineStream& lines, const ColumnRequest& request, DataKind kind) {
  const bool is_json = looks_like_json_lines(lines);
  lines.peek(task_sample_lines);
  LineSample sample(lines, task_sample_lines);
  refuse_tagged_lines(sample.lines(), is_json, request);
  if (!is_json) return refuse_other_tables(sample.lines(), request, kind);
  const std::vector<std::string> keys = sample_keys(lines);
  if (const auto pair = named_text_pair(keys, kind); pair && request.text.empty() && !request.pair)
    refuse_text_pairs(lines.name(), keys, *pair, kind);
}

void refuse_other_tasks(const FileTree& tree, const ColumnRequest& request,
                        const std::string& encoding, DataKind kind) {
  constexpr std::size_t most_files = 5;
  std::vector<std::string> paths = tree.list();
  std::erase_if(paths, is_note);
  if (kind == DataKind::labelled) refuse_other_trees(paths, tree.name_of());
  if (paths.empty() || paths.size() > most_files) return;
  tree.visit([&](const std::string& path) { return std::ranges::count(paths, path) > 0; },
             [&](const std::string&, ByteStream& bytes) {
               try {
                 const RecordFile file(bytes, tree.limit_for(bytes), encoding, request);
                 ReadLog(bytes.name()).begin(file.tables()[0]);
                 refuse_other_tasks(file.tables()[0].lines, request, kind);
               } catch (const RunningText&) {
                 return;  // It may be a note beside the data, or one of two aligned files.
               } catch (const WrongTask&) {
                 throw;
               } catch (const Error&) {
                 return;  // The caller has the better message.
               }
             });
}

}  // namespace heed::datasets::detail
