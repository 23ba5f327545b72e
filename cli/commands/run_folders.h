// The folders runs/MODEL-N, for a training without --out.
#pragma once

#include <filesystem>
#include <string>

namespace heed::cli {

inline constexpr const char* report_file = "report.html";

// The latest, if it stopped short of its report, or else no path.
std::filesystem::path unfinished_run(const std::string& model);

// The next. Creating it claims the number; it goes again if nothing was saved in it.
class NewRunFolder {
 public:
  explicit NewRunFolder(const std::string& model);
  NewRunFolder(const NewRunFolder&) = delete;
  NewRunFolder& operator=(const NewRunFolder&) = delete;
  ~NewRunFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  bool made_parent_ = false;
};

}  // namespace heed::cli
