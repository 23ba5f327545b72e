#include "datasets/src/io/file_names.h"

#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {

std::string_view last_part(std::string_view path) {
  if (path.ends_with('/')) path.remove_suffix(1);
  return path.substr(path.rfind('/') + 1);
}

std::string stem_key(std::string_view path) {
  const std::string_view name = last_part(path);
  return name_key(name.substr(0, name.find('.')));
}

std::string extension_key(std::string_view path) {
  const std::string_view name = last_part(path);
  const auto dot = name.rfind('.');
  return dot == std::string_view::npos ? "" : name_key(name.substr(dot));
}

std::string_view without_compression(std::string_view path) {
  return path.ends_with(".Z") || is_one_of(extension_key(path), "gz bz2 xz zst zstd lz4 lz lzma")
             ? path.substr(0, path.rfind('.'))
             : path;
}

bool is_surely_table(std::string_view path) {
  return is_one_of(extension_key(without_compression(path)), "csv tsv tab psv jsonl ndjson");
}

bool is_document_name(std::string_view path) {
  return is_one_of(extension_key(without_compression(path)), "xlsx xlsm parquet parq pq json");
}

std::vector<std::string> tables_among(const std::vector<std::string>& paths) {
  std::array<std::vector<std::string>, 3> ranks;
  for (const std::string& path : paths) {
    const bool is_json = extension_key(without_compression(path)) == "json";
    if (is_surely_table(path)) ranks[0].push_back(path);
    if (is_document_name(path)) ranks[is_json ? 2 : 1].push_back(path);
  }
  return ranks[!ranks[0].empty() ? 0 : !ranks[1].empty() ? 1 : 2];
}

std::vector<std::string> without_packed_copies(const std::vector<std::string>& paths) {
  std::vector<std::string> kept;
  for (const std::string& path : paths) {
    const std::string unpacked(without_compression(path));
    if (unpacked == path || !std::ranges::binary_search(paths, unpacked)) kept.push_back(path);
  }
  return kept;
}

bool is_note(std::string_view path) {
  return is_one_of(stem_key(path), "readme license licence copying");
}

bool is_text_file(std::string_view path) {
  const std::string extension = extension_key(path);
  return !is_note(path) && (extension.empty() || whole_number(extension) ||
                            is_one_of(extension, "txt text md eml html htm"));
}

bool is_unlabelled(std::string_view path) {
  return path.starts_with("unsup/") || path.find("/unsup/") != std::string_view::npos;
}

Split split_named_in(std::string_view path) {
  // The CoNLL shared tasks' names, as in "eng.testa".
  const std::string extension = extension_key(without_compression(path));
  if (extension == "testa") return Split::validation;
  if (extension == "testb") return Split::test;
  Split found = Split::none;
  for (const std::string& word : split_at(last_part(path), "._- ")) {
    for (const auto& [split, names] : split_names) {
      if (!is_one_of(name_key(word), names)) continue;
      if (found != Split::none && found != split) return Split::none;
      found = split;
    }
  }
  return found;
}

}  // namespace heed::datasets::detail

bool heed::datasets::is_sound_file(std::string_view path) {
  return !path.ends_with('.') &&
         detail::is_one_of(detail::extension_key(path),
                           "wav wave flac ogg oga opus mp3 m4a aif aiff au sph caf w64");
}
