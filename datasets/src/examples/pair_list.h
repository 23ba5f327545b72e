#pragma once

#include <heed/datasets/read_pairs.h>

#include "datasets/src/audio/manifest.h"
#include "datasets/src/formats/records.h"
#include "datasets/src/io/file_names.h"

namespace heed::datasets::detail {

// The pairs of one source. Every format ends here, so that all are cleaned and counted alike.
class PairList : public RecordSink {
 public:
  PairList(const std::string& name, const PairReadOptions& options, std::string_view unit = "line")
      : RecordSink(name, unit), options_(options) {}

  // From a file of any format: a list for `split`, or with none, for each split that it names.
  static std::vector<std::pair<Split, PairList>> read(ByteStream& bytes, Index max_bytes,
                                                      const PairReadOptions& options, Split split);

  // These two take the sides before any reversal.
  void name_sides(std::string source, std::string target);
  // Adds a pair, or counts why the line gives none.
  void add_pair(std::string_view source, std::string_view target, Index line);

  PairDataset& data() { return data_; }
  Index line_of(Index pair) const { return lines_[pair]; }
  // Of a recording: its file, as the row spells it, and the part that the row is about.
  std::pair<std::string, Segment> recording_of(Index pair) const;

  // Hands the pairs and the report over. An empty list is an error.
  void move_to(PairSplits& splits, Split split);

 private:
  void read_table(const RecordTable& table);
  DataKind kind() const override { return DataKind::pairs; }
  Columns choose(const std::vector<std::string>& names, const std::string& where) override;
  TableLayout find_layout(LineStream& lines) override;
  // They follow the target among the labels, so that each record has them.
  void add_segment_columns(const std::vector<std::string>& names, Columns& columns);
  void start(const std::vector<std::string>& names, const Columns& columns) override;
  void add(const Record& record) override;

  const PairReadOptions& options_;
  PairDataset data_;
  std::vector<Index> lines_;
  SegmentColumns segment_columns_;
  std::vector<std::string> fragments_;  // Empty, or one for each pair.
};

// Throws for options that no data could satisfy, before any long read.
void check_pair_options(const PairReadOptions& options);
// Throws unless the options ask for speech exactly if the data called `name` is speech.
void check_medium(std::string_view name, bool is_speech, const PairReadOptions& options);
// Throws if the options choose sides, which the data called `name` does not offer.
void check_no_choice(std::string_view name, const PairReadOptions& options);

}  // namespace heed::datasets::detail
