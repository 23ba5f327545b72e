// Text without labels, for language models.
//
//     const CorpusSplits data = prepare_splits(read_corpus("plays.txt"));
#pragma once

#include <heed/datasets/read_texts.h>

namespace heed::datasets {

/// Running text or documents, as rows that splits and a `RowRecord` can count.
struct Corpus {
  /// A whole document; or else a line with its end, or up to 120 bytes of a longer line.
  struct Row {
    std::string text;
    Fingerprint fingerprint = 0;  ///< Of the row, with the text that leads up to it.
    Index position = 0;           ///< Among the rows that the corpus first had.
    bool ends_document = false;
  };

  /// Rows that follow each other, joined again.
  struct Piece {
    std::string text;
    bool ends_document = false;
  };

  /// One running text, from which a model learns to go on and on.
  static Corpus of_text(std::string_view text);
  /// Texts from which a model also learns to begin and to end. Empty ones are left out. Fewer than
  /// 50 are cut into lines, and keep their order. More are a row each, in the order of their
  /// hashes, so that any part is a fair sample and copies lie together.
  static Corpus of_documents(std::vector<std::string> documents);

  Index size() const { return static_cast<Index>(rows.size()); }
  bool empty() const { return rows.empty(); }
  Index bytes() const;
  /// All of the text, in as few pieces as it has.
  std::vector<Piece> pieces() const;

  std::vector<Row> rows = {};
};

using CorpusSplits = DataSplits<Corpus>;

/// Reads a file as running text, with LF for each line end. A table, by its extension or by
/// `text_column`, gives a document for each row, and a folder or an archive one for each file.
/// There, names with train, dev and test give those splits. A named set gives its texts. Only
/// `text_column`, `encoding` and `on_download` of the options count. In a table that has it,
/// `preferred_column` comes before the usual names.
CorpusSplits read_corpus(const std::string& name_or_path, const TextReadOptions& options = {},
                         const std::string& preferred_column = {});

/// Fills an empty test split with the last tenth of the training data, and an empty validation
/// split with the first twentieth of the rest, or 30 KB if that is less. The seed plays no part.
/// Rows that the `record` has seen are never the test. A `limit` keeps each split's first rows.
CorpusSplits prepare_splits(CorpusSplits data, const SplitOptions& options = {});

/// Removes the rows that hold the last `fraction` of the bytes, and returns them. Each side gets a
/// row, if there are two. The seed and the method play no part.
Corpus hold_out(Corpus& from, double fraction, std::uint64_t seed = 0,
                SplitMethod method = SplitMethod::by_content);
/// The first `count` rows, so that running text stays in one piece.
Corpus sample(Corpus data, Index count, std::uint64_t seed = 0);
/// The test that `record` had of this very data, or else the rows that it has not seen.
Corpus unseen_rows(Corpus data, const RowRecord& record);

/// Copies of the rows at these positions.
Corpus select_rows(const Corpus& data, std::span<const Index> rows);
/// One for each row.
std::vector<Fingerprint> fingerprints(const Corpus& data);
/// What `record` says of each row.
RowUses recorded_uses(const Corpus& data, const RowRecord& record);
/// The number of rows and their checksum, by which a checkpoint knows its data.
std::string described(const Corpus& data);

}  // namespace heed::datasets
