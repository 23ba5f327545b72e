// The rows that `predict` and `embed` answer: those given as arguments, or a file's or a pipe's.
#pragma once

#include <fmt/ranges.h>

#include <span>
#include <utility>

#include "commands/commands.h"
#include "terminal/output.h"

namespace heed::cli {

// Whether the model or the arguments say that each row is a pair of texts.
bool has_pairs(const models::Model& model, const Arguments& arguments);

// One for each TEXT argument, or for each --pair.
std::vector<datasets::InputRow> given_rows(const models::Model& model, const Arguments& arguments);
// Those of --input, or of standard input.
datasets::RowReader open_rows(const models::Model& model, const Arguments& arguments);

std::vector<std::string> texts_of(
    std::span<const datasets::InputRow> rows,
    std::string datasets::InputRow::*field = &datasets::InputRow::text);

// What a printed answer starts with: for a file of a folder, its path and a tab.
std::string file_field(const datasets::InputRow& row);

// Answers rows in their order, and says where a limit was first reached. A Result has `caveats`, as
// a models::Answer does.
template <class Result>
class Answerer {
 public:
  using Rows = std::span<const datasets::InputRow>;
  // One result a row. `first` is the number of rows that were answered before these.
  using Work = std::function<std::vector<Result>(Rows rows, Index first)>;
  using Give = std::function<void(const datasets::InputRow&, const Result&)>;

  Answerer(const models::Model& model, Work work)
      : at_once_(model.inputs_at_once()), work_(std::move(work)) {}

  // After a failure it goes one at a time, so that the rows before the bad one still get theirs.
  // `place` and a row's line name it in a message, as in "reviews.txt, line" 7.
  void answer(Rows rows, const std::string& place, const Give& give) {
    for (std::size_t most = at_once_; !rows.empty();) {
      std::vector<Result> results;
      try {
        results = work_(rows.first(std::min(most, rows.size())), answered_);
      } catch (const Error& error) {
        if (std::exchange(most, 1) > 1) continue;
        const std::string name = name_of(rows[0], place);
        if (std::string_view(error.what()).starts_with(name + ":")) throw;
        throw Error("{}: {}", name, error.what());
      }
      for (std::size_t i = 0; i < results.size(); ++i, ++answered_) {
        for (const models::Caveat& caveat : results[i].caveats) {
          Places& places = caveats_[caveat.of_many];
          if (places.lines.size() < most_lines_named) places.lines.push_back(rows[i].line);
          if (places.count++ == 0)
            note("{} {}", printable(name_of(rows[i], place)), with_flags(caveat.of_one));
        }
        give(rows[i], results[i]);
      }
      rows = rows.subspan(results.size());
    }
  }

  void answer(datasets::RowReader& reader, const Give& give) {
    for (auto rows = reader.next(); !rows.empty(); rows = reader.next())
      answer(rows, reader.name() + ", " + reader.unit(), give);
    if (const std::vector<Index>& headers = reader.repeated_headers(); !headers.empty()) {
      note("Skipped {} of {} (first: {} {}); a data frame would count each as a row",
           counted(std::ssize(headers), "repeated header"), printable(reader.name()), reader.unit(),
           headers[0]);
    }
  }

  void finish() const {
    for (const auto& [what, places] : caveats_) {
      if (places.count > 1)
        note("{} {} in all, at {}{}", grouped(places.count), what, fmt::join(places.lines, ", "),
             places.count > std::ssize(places.lines) ? " and later" : "");
    }
  }

 private:
  static std::string name_of(const datasets::InputRow& row, const std::string& place) {
    return row.file.empty() ? fmt::format("{} {}", place, row.line) : row.file;
  }

  static constexpr std::size_t most_lines_named = 20;
  struct Places {
    Index count = 0;
    std::vector<Index> lines = {};
  };

  Index at_once_;
  Work work_;
  Index answered_ = 0;
  std::map<std::string, Places> caveats_;
};

}  // namespace heed::cli
