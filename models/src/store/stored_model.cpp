// Opening a model's folder. A save commits by one rename, of its files into `committed_folder`, and
// then moves them out, the config last. So the current version of a file is the one there, if there
// is one, and the files belong together if the config was the same before and after opening them.
#include <heed/models/run_folder.h>

#include "models/src/store/model_files.h"

namespace heed::models {
namespace {

using OpenFile = std::shared_ptr<const detail::InputFile>;

// Null if it does not exist.
OpenFile open_current(const std::filesystem::path& folder, const std::string& name,
                      const std::optional<std::string>& checksum = {}) {
  for (const std::filesystem::path& path : {folder / committed_folder / name, folder / name}) {
    try {
      if (checksum) return open_checked(path, *checksum);
      return std::make_shared<detail::InputFile>(path);
    } catch (const detail::MissingFile&) {
      continue;
    }
  }
  return nullptr;
}

[[noreturn]] void throw_missing(const std::filesystem::path& folder, const char* name) {
  throw Error("{} is not a whole model's folder: {} is missing{}", folder.string(), name,
              has_checkpoint(folder) ? "; finish its run first (`resume`)"
              : holds_config(folder) ? ""
                                     : hidden_name_hint(folder));
}

void check_is_heeds_folder(const std::filesystem::path& folder) {
  std::error_code error;
  if (!is_directory(folder, error)) {
    throw Error("{} is not a model's folder: {}", folder.string(),
                error ? error.message() + hidden_name_hint(folder) : "it is a file");
  }
}

}  // namespace

StoredModel::StoredModel(const std::filesystem::path& folder) : folder_(folder) {
  check_is_heeds_folder(folder);
  OpenFile config = open_current(folder, config_file), opened_with;
  do {
    if (!config) throw_missing(folder, config_file);
    open_files(*config);
    opened_with = std::exchange(config, open_current(folder, config_file));
  } while (!config || !config->is_same_file(*opened_with));
  for (const char* name : {weights_file, vocabulary_file}) file(name);
}

void StoredModel::open_files(const detail::InputFile& config) {
  std::tie(config_, json_) = parse_config(config);
  files_.clear();
  for (const std::string& name : checked_files()) {
    if (const auto listed = config_.checksums.find(name); listed != config_.checksums.end()) {
      files_[name] = open_current(folder_, name, listed->second);
    } else if (config_.checksums.empty() && name != rows_file) {
      files_[name] = open_current(folder_, name);
    }
  }
  config_.record = std::async(std::launch::deferred, [rows = files_[rows_file]] {
    if (rows) return read_record(*rows);
    datasets::RowRecord unknown;
    unknown.is_complete = false;
    return unknown;
  });
}

const detail::InputFile& StoredModel::file(const char* name) const {
  const auto found = files_.find(name);
  if (found == files_.end())
    throw Error("{} is damaged: it has no checksum of {}", (folder_ / config_file).string(), name);
  if (!found->second) throw_missing(folder_, name);
  return *found->second;
}

datasets::Vocabulary StoredModel::vocabulary(const char* name) const {
  return datasets::Vocabulary::parse(file(name).read_all(), file(name).path());
}

std::string hidden_name_hint(const std::filesystem::path& path) {
  if (path.empty() || path.is_absolute() || path.filename().empty() ||
      std::distance(path.begin(), path.end()) > 2 || path.string().starts_with('.'))
    return {};
  // In a folder of models, it is a slip in a model's name.
  if (path.parent_path() == "runs") return {};
  std::error_code absent;
  for (const auto& other : std::filesystem::directory_iterator(path.parent_path(), absent)) {
    if (exists(other.path() / rows_file, absent)) return {};
  }
  return fmt::format(
      ". If you mean a model on huggingface.co, ./{} hides its name; rename that, or work in "
      "another folder",
      path.begin()->string());
}

bool holds_config(const std::filesystem::path& folder) {
  std::error_code absent;
  return exists(folder / committed_folder / config_file, absent) ||
         exists(folder / config_file, absent);
}

}  // namespace heed::models
