// The sentences of one file while it is read, and the formats that they come in.
#pragma once

#include <heed/datasets/read_tagged.h>

#include "datasets/src/formats/records.h"

namespace heed::datasets::detail {

class TaggedList : public ReadLog {
 public:
  TaggedList(const RecordTable& table, TaggedReadOptions its_options);

  // `spacing` goes before it, unless it is the sentence's first. A blank token is skipped.
  void add_token(std::string_view token, std::string_view tag, Index line,
                 std::string_view spacing = " ");
  // Does nothing if no token has come since the last call.
  void end_sentence();
  // The sentences that follow are of a new document, or of the one with that name.
  void begin_document(const std::string& name = {});
  void add_sentence(std::string text, std::vector<ByteRange> tokens, std::vector<std::string> tags,
                    Index line);

  // Replaces numbers by their `names`, which come from the file `source`, and checks the scheme.
  void settle_tags(const std::map<Index, std::string>& names, const std::string& source);
  bool has_numbered_tags() const;

  TaggedReadOptions options;
  Split split;
  TaggedDataset data;
  Index last_document = 0;  // The highest number in `data.documents`.

 private:
  void merge_cases();

  std::map<std::string, Index, std::less<>> first_lines_;  // Of each tag.
  bool is_in_sentence_ = false;
  std::map<std::string, Index> named_documents_;
  Index document_ = 0;
};

// CoNLL, CoNLL-U, and any other table with a row for each token.
void read_token_rows(LineStream& lines, TaggedList& list);

bool looks_like_tagged_json(LineStream& lines);
void read_tagged_json(LineStream& lines, TaggedList& list);

}  // namespace heed::datasets::detail
