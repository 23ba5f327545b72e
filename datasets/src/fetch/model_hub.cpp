#include <fmt/ranges.h>
#include <heed/datasets/model_hub.h>

#include <algorithm>

#include "datasets/src/fetch/hub_cache.h"
#include "datasets/src/fetch/hub_client.h"
#include "datasets/src/fetch/locked_file.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets {
namespace {

// Also keeps a name from leading out of the cache.
bool is_hub_word(const std::string& word) {
  const auto is_allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-' ||
           c == '_' || c == '.';
  };
  return !word.empty() && word[0] != '.' && std::ranges::all_of(word, is_allowed);
}

// In the cache, "--" stands for the slash, so "a--b" would share the folder of "a/b".
bool is_model_name(const std::string& name) {
  const std::vector<std::string> words = detail::split_at(name, "/");
  return words.size() <= 2 && name.find("--") == std::string::npos &&
         std::ranges::all_of(words, [](const std::string& word) {
           return is_hub_word(word) && !word.starts_with('-') && !word.ends_with('-');
         });
}

}  // namespace

ModelFiles::ModelFiles(std::string model, LocateOptions options)
    : model_(std::move(model)), options_(std::move(options)) {
  std::error_code absent;
  is_folder_ = std::filesystem::is_directory(model_, absent);
  if (is_folder_) return;
  if (std::filesystem::exists(model_, absent))
    throw Error("{} is a file; give the model's folder", model_);
  if (!is_model_name(model_)) {
    throw Error("{} is neither a folder nor a model's name, such as OWNER/NAME",
                detail::excerpt(model_));
  }
  commit_ = detail::HubCache(model_).main_commit();
  if (const char* name = detail::hub_offline_switch())
    why_offline_ = fmt::format("{} is set", name);
}

std::optional<std::filesystem::path> ModelFiles::find(const std::string& file) {
  return locate(file, false);
}

std::optional<std::filesystem::path> ModelFiles::find_optional(const std::string& file) {
  return locate(file, true);
}

std::optional<std::filesystem::path> ModelFiles::locate(const std::string& file, bool is_optional) {
  if (!std::ranges::all_of(detail::split_at(file, "/"), is_hub_word))
    throw Error("{} is not a plain file name within a model", detail::excerpt(file));
  if (is_folder_) {
    // A link that leads nowhere is a file that fails to open, not one that the model lacks.
    const std::filesystem::path path = std::filesystem::path(model_) / file;
    std::error_code absent;
    return exists(symlink_status(path, absent)) ? std::optional(path) : std::nullopt;
  }
  if (!commit_.empty()) {
    const detail::HubCache cache(model_);
    if (auto place = cache.find(commit_, file)) return place;
    if (cache.knows_absent(commit_, file)) return std::nullopt;
  }
  if (why_offline_.empty()) {
    try {
      if (auto place = fetch(file); why_offline_.empty()) return place;
    } catch (const detail::WriteFailure& failure) {
      throw unavailable(file, failure.what());
    }
  }
  if (is_optional && !commit_.empty()) return std::nullopt;
  throw unavailable(file, why_offline_);
}

std::optional<std::filesystem::path> ModelFiles::fetch(const std::string& file) {
  const auto make_error = [&](std::string_view reason) { return unavailable(file, reason); };
  const detail::HubCache cache(model_);
  const detail::HubClient hub(model_, make_error, options_);
  const detail::HubEntry entry = hub.look_up(file, commit_);

  if (entry.state == detail::HubEntry::State::unreachable) {
    why_offline_ = entry.failure;
    return std::nullopt;
  }
  if (entry.state == detail::HubEntry::State::absent) {
    commit_ = entry.commit;
    if (!commit_.empty()) cache.note_absent(commit_, file);
    return std::nullopt;
  }
  if (entry.state == detail::HubEntry::State::doubtful) {
    if (entry.commit.empty())
      throw make_error(hub.endpoint() + " answered 404: it has no such model, or no " + file);
    const auto files = hub.list_files(entry.commit);
    if (!files || std::ranges::count(*files, file) > 0) {
      throw make_error(fmt::format(
          "{} answered 404 {}; try again, or check HF_ENDPOINT", hub.endpoint(),
          files ? "for a file that it lists" : "without saying that the model lacks the file"));
    }
    commit_ = entry.commit;
    cache.note_files(commit_, *files);
    return std::nullopt;
  }

  const std::string blob =
      entry.remote.checksum.empty()
          ? fmt::format("{}-{}", entry.commit, fmt::join(detail::split_at(file, "/"), "--"))
          : entry.remote.checksum;
  const detail::LockedFile lock(cache.lock_of(blob), [&] {
    detail::report_progress(options_, 0, entry.remote.bytes.value_or(0));
  });
  if (!cache.find(entry.commit, file)) hub.fetch(entry.remote, cache.blob(blob));
  commit_ = entry.commit;
  return cache.link(blob, commit_, file);
}

DataUnavailable ModelFiles::unavailable(const std::string& file, std::string_view reason) const {
  const std::filesystem::path folder = detail::HubCache(model_).folder();
  if (commit_.empty()) {
    return {"{}: not a folder, not in {} and not downloaded ({})", model_,
            folder.parent_path().string(), reason};
  }
  return {"{}: {} is not in {} and not downloaded ({})", model_, file, folder.string(), reason};
}

std::optional<std::filesystem::path> locate_model_file(const std::string& model,
                                                       const std::string& file,
                                                       const LocateOptions& options) {
  return ModelFiles(model, options).find(file);
}

}  // namespace heed::datasets
