// `predict` for a model that writes text.
#pragma once

#include <heed/datasets/row_writer.h>
#include <heed/models/translator.h>

#include "commands.h"
#include "output.h"

namespace heed::cli {

models::DecodeOptions decode_options(const Arguments& arguments);

// By its name's ending.
bool is_sound_file(const std::filesystem::path& path);

class Writer {
 public:
  using Answer = models::Translation;

  Writer(const models::Translator& translator, const Arguments& arguments);

  std::size_t most_at_once() const;
  // Of texts, or the paths of sound files.
  std::vector<Answer> answer(const std::vector<std::string>& sources) const;
  // Counts an answer, and reports its first cut of each kind. `place` is as in "dates.txt, line 7".
  void take(const Answer& translation, const std::string& place);
  void finish() const;

  void print(const Answer& translation) const;
  std::vector<std::string> columns() const;
  std::vector<datasets::AnswerCell> cells(const Answer& translation) const;

 private:
  const models::Translator& translator_;
  const Arguments& arguments_;
  Index answered_ = 0;
  Index sources_cut_ = 0;
  Index outputs_cut_ = 0;
};

}  // namespace heed::cli
