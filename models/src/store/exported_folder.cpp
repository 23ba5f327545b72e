// Writing a folder for the transformers library.
#include <cerrno>
#include <cstdlib>

#include "models/src/store/model_files.h"
#include "models/src/store/new_folders.h"

namespace heed::models {
namespace {

namespace fs = std::filesystem;

// Whatever else a folder holds is its owner's, and must not be replaced.
bool is_exported_file(const fs::path& name) {
  for (const char* known : {config_file, weights_file, "tokenizer.json", "tokenizer_config.json",
                            "chat_template.jinja", "generation_config.json", "modules.json",
                            "sentence_bert_config.json", "config_sentence_transformers.json",
                            "1_Pooling", "2_Dense", "2_Normalize", "3_Normalize"}) {
    if (name == known) return true;
  }
  return false;
}

void check_replaceable(const fs::path& folder, const SaveOptions& options) {
  if (!is_directory(folder)) throw Error("{} is a file; choose another folder", folder.string());
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (const fs::path name = entry.path().filename(); !is_exported_file(name)) {
      throw Error("{} holds {}, which is no part of an exported model; choose another folder",
                  folder.string(), name.string());
    }
  }
  if (!options.overwrite && !is_empty(folder)) {
    throw Error("{} already holds a model; choose another folder, or overwrite it (`overwrite`)",
                folder.string());
  }
}

struct ScratchPath {
  ~ScratchPath() {
    std::error_code ignored;
    remove_all(path, ignored);
  }

  fs::path path;
};

}  // namespace

void write_exported_folder(const fs::path& folder, const SaveOptions& options,
                           const std::function<void(const fs::path&)>& write) try {
  const auto fail = [](int code) {
    throw fs::filesystem_error("", std::error_code(code, std::generic_category()));
  };
  if (folder.empty()) throw Error("cannot export a model: the folder's name is empty");
  const fs::path target = weakly_canonical(fs::absolute(folder) / "x").parent_path();
  const bool replaces = exists(target);
  if (replaces) check_replaceable(folder, options);
  NewFolders parents;
  if (const std::error_code error = parents.create(target.parent_path())) fail(error.value());
  std::string name = target.parent_path() / ".exporting-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail(errno);
  const ScratchPath scratch{name};
  const fs::path staging = scratch.path / "new";  // Unlike its parent, it follows the umask.
  create_directory(staging);
  write(staging);
  if (!replaces) return rename(staging, target);
  // The folder itself stays, since it may be someone's working directory. Without its config, which
  // comes last, nothing opens it half replaced.
  remove(target / config_file);
  for (const fs::directory_entry& old : fs::directory_iterator(target)) remove_all(old);
  for (const fs::directory_entry& file : fs::directory_iterator(staging)) {
    if (file.path().filename() != config_file) rename(file, target / file.path().filename());
  }
  rename(staging / config_file, target / config_file);
} catch (const fs::filesystem_error& failure) {
  throw Error("cannot export a model to {}: {}", folder.string(), failure.code().message());
}

}  // namespace heed::models
