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

std::string_view without_gz(std::string_view path) {
  return extension_key(path) == "gz" ? path.substr(0, path.rfind('.')) : path;
}

bool is_surely_table(std::string_view path) {
  return is_one_of(extension_key(without_gz(path)), "csv tsv tab psv jsonl ndjson");
}

bool is_sound_file(std::string_view path) {
  return !path.ends_with('.') &&
         is_one_of(extension_key(path), "wav wave flac ogg oga opus mp3 m4a aif aiff sph caf w64");
}

bool is_note(std::string_view path) {
  return is_one_of(stem_key(path), "readme license licence copying");
}

bool is_unlabelled(std::string_view path) {
  return path.starts_with("unsup/") || path.find("/unsup/") != std::string_view::npos;
}

Split split_named_in(std::string_view path) {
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
