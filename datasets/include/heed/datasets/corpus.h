// Text without labels, for language models.
//
//     const CorpusSplits data = prepare_splits(read_corpus("plays.txt"));
#pragma once

#include <heed/datasets/read_texts.h>

namespace heed::datasets {

struct ChatMessage {
  bool operator==(const ChatMessage&) const = default;

  std::string role;  ///< Such as "system", "user" or "assistant".
  std::string content;
};

/// Messages, which a model reads in the form of its chat template.
struct Conversation {
  /// A user's prompt and the assistant's completion, of which only the completion is predicted.
  static Conversation of_pair(std::string prompt, std::string completion);

  std::vector<ChatMessage> messages = {};
  Index prompt_messages = 0;  ///< So many of the first are read, but not predicted.
};

/// Running text, documents or conversations, as rows that splits and a `RowRecord` can count.
struct Corpus {
  /// A whole document or conversation; or else a line with its end, or up to 120 bytes of one.
  struct Row {
    std::string text;
    Fingerprint fingerprint = 0;  ///< Of the row, with the text that leads up to it.
    Index position = 0;           ///< Among the rows that the corpus first had.
    bool ends_document = false;
    Conversation conversation = {};  ///< If it has messages, `text` is their contents.
  };

  /// Rows that follow each other, joined again.
  struct Piece {
    std::string text;
    bool ends_document = false;
    Index first_row = 0;
  };

  /// One running text, from which a model learns to go on and on. A text in ChatML is an error.
  static Corpus of_text(std::string_view text);
  /// Texts from which a model also learns to begin and to end. Empty ones are left out. Fewer than
  /// 50 are cut into lines, and keep their order. More are a row each, in the order of their
  /// hashes, so that any part is a fair sample and copies lie together. A document in ChatML is
  /// read as the conversation that it is.
  static Corpus of_documents(std::vector<std::string> documents);
  /// A row each, in the order of their hashes, and likewise any `documents`.
  static Corpus of_conversations(std::vector<Conversation> conversations,
                                 std::vector<std::string> documents = {});

  Index size() const { return static_cast<Index>(rows.size()); }
  bool empty() const { return rows.empty(); }
  Index bytes() const;
  bool has_conversations() const;
  /// All of the text, in as few pieces as it has.
  std::vector<Piece> pieces() const;

  std::vector<Row> rows = {};
};

using CorpusSplits = DataSplits<Corpus>;

/// A column is a name, a number from 1, or empty for the usual names.
struct CorpusReadOptions {
  std::string text_column = {};  ///< Of documents or of lists of messages.
  std::string source = {};       ///< The prompts' column, or several to join.
  std::string target = {};       ///< The completions' column.
  std::string encoding = {};     ///< As in `TextReadOptions`.
  std::function<void(Index received, Index total)> on_download = {};  ///< Likewise.
  /// In a table that has it, it comes before the usual names: as the documents' column, or with a
  /// `preferred_target`, as the prompts'.
  std::string preferred_column = {};
  std::string preferred_target = {};
};

/// Reads a file as running text, with LF for each line end. A table, by its extension or by a named
/// column, gives a document or a conversation for each row, and a folder or an archive a document
/// for each file. There, names with train, dev and test give those splits. A named set gives its
/// texts.
CorpusSplits read_corpus(const std::string& name_or_path, const CorpusReadOptions& options = {});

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
/// The same, but a document that `record` has seen as lines, or the reverse, keeps a fingerprint
/// of that time.
std::vector<Fingerprint> recorded_fingerprints(const Corpus& data, const RowRecord& record);
/// The number of rows and their checksum, by which a checkpoint knows its data.
std::string described(const Corpus& data);

}  // namespace heed::datasets
