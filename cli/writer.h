// `predict` for a model that writes text.
#pragma once

#include <heed/models/translator.h>

#include <span>

#include "commands.h"
#include "output.h"

namespace heed::cli {

models::DecodeOptions decode_options(const Arguments& arguments);

// By its name's ending.
bool is_sound_file(const std::filesystem::path& path);

class Writer {
 public:
  // `place` names a source in a message, as in "dates.txt, line" 7.
  Writer(const models::Translator& translator, const Arguments& arguments, std::string place);

  // Texts, or the paths of sound files.
  void answer(std::span<const std::string> sources);
  void finish() const;

 private:
  std::vector<models::Translation> translated(std::span<const std::string> sources) const;
  void print(const models::Translation& translation);

  const models::Translator& translator_;
  const Arguments& arguments_;
  std::string place_;
  Index answered_ = 0;
  Index sources_cut_ = 0;
  Index outputs_cut_ = 0;
};

}  // namespace heed::cli
