#include "datasets/src/formats/record_file.h"

#include <algorithm>

#include "datasets/src/formats/json_record.h"
#include "datasets/src/formats/records.h"
#include "datasets/src/io/archive_reader.h"

namespace heed::datasets::detail {
namespace {

// Not so a title such as "[Draft]", or a text that starts with a bracket.
bool opens_json_array(std::string_view line) {
  if (!opens_json(line, '[', "{[")) return false;
  line = trimmed(trimmed(line).substr(1));
  return line.empty() || opens_json(line, '{', "\"}") || opens_json(line, '[', "\"-0123456789");
}

bool is_only_record(LineStream& lines) {
  Index filled = 0;
  for (Index ahead = 0; filled < 2 && lines.peek(ahead) != nullptr; ++ahead)
    filled += is_blank(*lines.peek(ahead)) || is_fence(*lines.peek(ahead)) ? 0 : 1;
  return filled == 1;
}

bool holds_json_document(LineStream& lines, const ColumnRequest& request) {
  const std::string_view first = trimmed(lines.opening());
  const bool is_named = extension_key(without_compression(lines.name())) == "json";
  if (first.starts_with('[')) return is_named || opens_json_array(first);
  if (!opens_json(first, '{', "\"")) return false;
  if (lines.ready() == 0 || !first.ends_with('}'))
    return first == "{" || is_named || lines.ready() == 0;
  return is_json_document(first, request) && is_only_record(lines);
}

// A fence's line stays as a blank one, so that the others keep their numbers.
std::string_view without_fences(std::string_view text) {
  if (trimmed(text).starts_with("```"))
    text.remove_prefix(std::min(text.find('\n', text.find('`')), text.size()));
  if (trimmed(text).ends_with("```")) text = text.substr(0, text.rfind("```"));
  return text;
}

// For how many of the two roles the part has a name.
int roles_named_in(LineStream& lines, const ColumnRequest& request) {
  if (lines.converted()->is_table)
    return named_roles(find_top_row(lines, request, sampled_lines).row.cells, request);
  return named_roles(sample_keys(lines), request);
}

bool has_text_column(LineStream& lines, ColumnRequest request, const std::string& name) {
  if (name.empty() || is_numbers(name)) return false;
  request.text = name;
  const std::vector<std::string> names = lines.converted()->is_table
                                             ? find_top_row(lines, request, sampled_lines).row.cells
                                             : sample_keys(lines);
  return !candidate_columns(names, request.text_role, name).empty();
}

}  // namespace

RecordFile::RecordFile(ByteStream& bytes, Index max_bytes, const std::string& encoding,
                       const ColumnRequest& request, const std::string& preferred_text)
    : bytes_(bytes, max_bytes), text_(bytes_, encoding) {
  if (std::optional<Document> document = read_document(max_bytes, request)) {
    choose_tables(std::move(*document), request, preferred_text);
  } else {
    refuse_part(bytes_);
    tables_.push_back({text_});
  }
}

std::optional<Document> RecordFile::read_document(Index max_bytes, const ColumnRequest& request) {
  const std::string& name = bytes_.name();
  const Index most = std::min(max_bytes, max_unpacked_bytes);
  if (is_workbook(bytes_)) {
    const std::string all = read_all(bytes_, most, "a workbook");
    return read_workbook(all, name, std::min(most, unpacked_limit(std::ssize(all))));
  }
  if (bytes_.peek_signature().starts_with("PAR1\x15")) {
    require_parquet(name);
    return read_parquet(read_all(bytes_, most, "a Parquet file"), name, max_bytes);
  }
  // Its name is not enough: pandas may call a table after the archive that holds it.
  if ((is_archive_name(name) || bytes_.peek_signature().starts_with("PK\3\4")) &&
      is_archive({}, bytes_)) {
    throw Error("{}: an archive is read only by its own path, not inside a folder or an archive",
                name);
  }
  if (!holds_json_document(text_, request)) return std::nullopt;
  const std::string text = text_.take_rest(max_json_document_bytes);
  if (std::ssize(text) > max_json_document_bytes) {
    throw Error("{} is over the limit of {} MB for one JSON value; write it as JSON Lines", name,
                max_json_document_bytes >> 20);
  }
  return read_json_document(without_fences(text), name, request);
}

void RecordFile::choose_tables(Document document, const ColumnRequest& request,
                               const std::string& preferred_text) {
  const std::string& wanted = bytes_.part();
  if (wanted.empty()) std::erase_if(document, [](const auto& part) { return part.is_hidden; });
  if (document.empty()) throw Error("{}: the file is empty", bytes_.name());
  if (document[0].name.empty()) refuse_part(bytes_);
  for (DocumentPart& part : document) {
    part_names_.push_back(part.name);
    parts_.emplace_back(bytes_.name() + (document.size() == 1 ? "" : "#" + printable(part.name)),
                        std::move(part.lines));
  }
  // The parts of the greatest merit, if that is above 0.
  const auto best_by = [&](const auto& merit_of) {
    std::vector<std::size_t> best;
    int most = 1;
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      const int merit = merit_of(i);
      if (merit > most) best.clear();
      if (merit >= most) best.push_back(i);
      most = std::max(most, merit);
    }
    return best;
  };
  const auto take = [&](std::size_t i, Split split) {
    tables_.push_back({parts_[i], split, part_names_[i]});
  };
  if (!wanted.empty()) {
    const std::vector<Index> found = candidate_columns(part_names_, {}, wanted);
    if (found.size() != 1) throw_choice("nothing in it is named " + excerpt(wanted));
    return take(found[0], Split::none);
  }

  bool are_splits_clear = true;
  for (const auto& named : split_names) {
    // "test" beats "oos_test".
    const auto best = best_by([&](std::size_t i) {
      if (split_named_in(part_names_[i]) != named.first) return 0;
      return is_one_of(name_key(part_names_[i]), named.second) ? 2 : 1;
    });
    are_splits_clear = are_splits_clear && best.size() < 2;
    if (!best.empty()) take(best[0], named.first);
  }
  if (tables_.size() < 2 || !are_splits_clear) {
    tables_.clear();
    // A column that was asked for outweighs both usual names.
    const std::string& text = request.text.empty() ? preferred_text : request.text;
    const auto best = best_by([&](std::size_t i) {
      if (parts_.size() == 1) return 1;
      if (!has_text_column(parts_[i], request, text)) return roles_named_in(parts_[i], request);
      return 3 + (request.text.empty() ? 0 : roles_named_in(parts_[i], request));
    });
    if (best.size() != 1)
      throw_choice("several tables could be the data", best.empty() ? 0 : best[0]);
    take(best[0], Split::none);
  }
  for (const std::string& name : part_names_) {
    if (std::ranges::count(tables_, name, &RecordTable::part) == 0)
      tables_[0].left_out.push_back(name);
  }
}

std::vector<RecordTable> RecordFile::tables_for(Split split) const {
  if (split == Split::none) return tables_;
  const auto found = std::ranges::find(tables_, split, &RecordTable::split);
  RecordTable table = found == tables_.end() ? only_table() : *found;
  table.split = split;
  return {table};
}

const RecordTable& RecordFile::only_table() const {
  if (tables_.size() > 1) throw_choice("it holds several splits");
  return tables_[0];
}

void RecordFile::throw_choice(std::string_view problem, std::size_t example) const {
  throw Error("{}: {}; it has {}; choose one after the file's name, as in '{}#{}'", bytes_.name(),
              problem, excerpts(part_names_), printable(last_part(bytes_.name())),
              printable(part_names_[example]));
}

}  // namespace heed::datasets::detail
