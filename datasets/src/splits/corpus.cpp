// Cutting text into rows, and dividing those.
#include <heed/datasets/corpus.h>

#include <algorithm>

#include "datasets/src/examples/conversations.h"
#include "datasets/src/io/strings.h"
#include "datasets/src/splits/fingerprints.h"

namespace heed::datasets {
namespace {

constexpr std::size_t longest_corpus_row = 120;
// A line such as "ROMEO:" is no copy unless what leads up to it is one too. At the start of a
// text, what follows it makes up the length.
constexpr std::size_t fingerprinted_context = 100;
constexpr std::size_t documents_to_shuffle = 50;
constexpr double corpus_test_share = 0.1, corpus_validation_share = 0.05;
constexpr double most_validation_bytes = 30'000;

std::size_t first_row_length(std::string_view text) {
  const std::string_view most = text.substr(0, longest_corpus_row);
  if (const std::size_t end = most.find('\n'); end != most.npos) return end + 1;
  if (most.size() == text.size()) return most.size();
  if (const std::size_t space = most.rfind(' '); space != most.npos && space > 0) return space;
  std::size_t length = most.size();
  while (length > 1 && U8_IS_TRAIL(text[length])) --length;
  return length;
}

void append_lines(Corpus& corpus, std::string_view text) {
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end) {
    end = begin + first_row_length(text.substr(begin));
    const std::size_t from = begin - std::min(begin, fingerprinted_context);
    const std::size_t to = std::max(end, std::min(text.size(), fingerprinted_context));
    corpus.rows.push_back({std::string(text.substr(begin, end - begin)),
                           detail::hash_of(text.substr(from, to - from), to - end), corpus.size()});
  }
}

Corpus::Row conversation_row(Conversation conversation, Index position) {
  const Index count = std::ssize(conversation.messages);
  if (conversation.prompt_messages < 0 || conversation.prompt_messages >= count) {
    throw Error("a conversation needs a message to predict, but has {} with prompt_messages = {}",
                count, conversation.prompt_messages);
  }
  Corpus::Row row{.text = {}, .position = position, .ends_document = true};
  for (const ChatMessage& message : conversation.messages) {
    row.text += message.content + "\n";
    row.fingerprint = detail::hash_of(message.role + "\n" + message.content, row.fingerprint);
  }
  row.conversation = std::move(conversation);
  return row;
}

Index first_held_out(const Corpus& data, double fraction) {
  if (data.size() < 2) return data.size();
  const auto length = [&](Index row) { return static_cast<double>(data.rows[row].text.size()); };
  Index first = data.size() - 1;
  double wanted = fraction * static_cast<double>(data.bytes()) - length(first);
  while (first > 1 && wanted > length(first - 1) / 2) wanted -= length(--first);
  Index first_copy = first;
  while (first_copy > 0 && data.rows[first].ends_document &&
         data.rows[first_copy - 1].fingerprint == data.rows[first].fingerprint)
    --first_copy;
  return first_copy > 0 ? first_copy : first;
}

Corpus take_rows_from(Corpus& data, Index first) {
  Corpus taken;
  std::move(data.rows.begin() + first, data.rows.end(), std::back_inserter(taken.rows));
  data.rows.resize(first);
  return taken;
}

// A document that a model met as lines, among fewer documents, counts as a line that it has seen.
Fingerprint as_recorded_lines(const Corpus::Row& document, const RowRecord& record) {
  constexpr Index lines_per_seen_line = 4;  // Fewer may be boilerplate.
  Corpus lines;
  append_lines(lines, document.text);
  const Index all = lines.size();
  std::erase_if(lines.rows,
                [&](const Corpus::Row& line) { return !record.has_seen(line.fingerprint); });
  if (lines.empty() || lines_per_seen_line * lines.size() < all) return document.fingerprint;
  return std::ranges::min_element(
             lines.rows, {},
             [&](const Corpus::Row& line) { return *record.use_of(line.fingerprint); })
      ->fingerprint;
}

// With the rows of `data` that it knows under other fingerprints.
RowRecord with_recognised_rows(RowRecord record, const Corpus& data) {
  if (record.empty()) return record;
  const RowUses uses = recorded_uses(data, record);
  for (const RowUse use : {RowUse::trained, RowUse::validated, RowUse::tested}) {
    std::vector<Fingerprint> rows;
    for (Index i = 0; i < data.size(); ++i) {
      if (uses[i] == use) rows.push_back(data.rows[i].fingerprint);
    }
    record.add(use, rows);
  }
  return record;
}

bool ends_in_its_test(const Corpus& data, const RowRecord& record) {
  return data.size() > 1 && std::all_of(data.rows.begin() + first_held_out(data, corpus_test_share),
                                        data.rows.end(), [&](const Corpus::Row& row) {
                                          return std::ranges::binary_search(
                                              record.rows(RowUse::tested), row.fingerprint);
                                        });
}

Corpus take_corpus_test(Corpus& data, const RowRecord& record) {
  if (record.empty() || ends_in_its_test(data, record)) return hold_out(data, corpus_test_share);
  const auto use = [&](const Corpus::Row& row) {
    return record.use_of(row.fingerprint).value_or(RowUse::tested);
  };
  std::ranges::stable_sort(data.rows, {}, use);
  const Index seen = data.size() - std::ranges::count(data.rows, RowUse::tested, use);
  return take_rows_from(data, std::max(seen, first_held_out(data, corpus_test_share)));
}

// A text drifts, so its latest part says most about what follows, and should be learnt. So the
// start validates, unless an earlier model has trained on that.
Corpus take_corpus_validation(Corpus& data, const RowRecord& record) {
  const double share =
      std::min(corpus_validation_share, most_validation_bytes / static_cast<double>(data.bytes()));
  if (record.use_of(data.rows[0].fingerprint) == RowUse::trained) return hold_out(data, share);
  std::ranges::reverse(data.rows);
  Corpus start = hold_out(data, share);
  for (Corpus* part : {&data, &start}) std::ranges::reverse(part->rows);
  return start;
}

}  // namespace

Conversation Conversation::of_pair(std::string prompt, std::string completion) {
  detail::refuse_chatml(prompt, "a prompt");
  return {{{"user", std::move(prompt)}, {"assistant", std::move(completion)}}, 1};
}

Corpus Corpus::of_text(std::string_view text) {
  detail::refuse_chatml(text, "the text");
  Corpus corpus;
  append_lines(corpus, text);
  return corpus;
}

Corpus Corpus::of_documents(std::vector<std::string> documents) {
  std::erase(documents, "");
  if (documents.size() >= documents_to_shuffle || std::ranges::any_of(documents, detail::is_chatml))
    return of_conversations({}, std::move(documents));
  Corpus corpus;
  for (const std::string& text : documents) {
    append_lines(corpus, text);
    corpus.rows.back().ends_document = true;
  }
  return corpus;
}

Corpus Corpus::of_conversations(std::vector<Conversation> conversations,
                                std::vector<std::string> documents) {
  Corpus corpus;
  for (std::string& text : documents) {
    if (detail::is_chatml(text)) {
      conversations.push_back(detail::chatml_conversation(text));
    } else if (!text.empty()) {
      const Fingerprint fingerprint = detail::hash_of(text);
      corpus.rows.push_back({std::move(text), fingerprint, corpus.size(), true});
    }
  }
  for (Conversation& conversation : conversations)
    corpus.rows.push_back(conversation_row(std::move(conversation), corpus.size()));
  std::ranges::stable_sort(corpus.rows, {}, &Row::fingerprint);
  return corpus;
}

bool Corpus::has_conversations() const {
  return std::ranges::any_of(rows,
                             [](const Row& row) { return !row.conversation.messages.empty(); });
}

Index Corpus::bytes() const {
  Index total = 0;
  for (const Row& row : rows) total += std::ssize(row.text);
  return total;
}

std::vector<Corpus::Piece> Corpus::pieces() const {
  std::vector<Piece> all;
  for (Index i = 0; i < size(); ++i) {
    if (i == 0 || rows[i - 1].ends_document || rows[i].position != rows[i - 1].position + 1)
      all.push_back({.text = {}, .first_row = i});
    all.back().text += rows[i].text;
    all.back().ends_document = rows[i].ends_document;
  }
  return all;
}

CorpusSplits prepare_splits(CorpusSplits data, const SplitOptions& options) {
  const RowRecord record = with_recognised_rows(options.record, data.train);
  if (data.test.empty()) data.test = take_corpus_test(data.train, record);
  if (data.validation.empty() && !data.train.empty())
    data.validation = take_corpus_validation(data.train, record);
  for (Corpus* split : {&data.train, &data.validation, &data.test}) {
    if (options.limit > 0) *split = sample(std::move(*split), options.limit);
  }
  return data;
}

Corpus hold_out(Corpus& from, double fraction, std::uint64_t /*seed*/, SplitMethod /*method*/) {
  if (!(fraction > 0 && fraction < 1))
    throw Error("hold_out: the fraction must be between 0 and 1, not {}", fraction);
  return take_rows_from(from, first_held_out(from, fraction));
}

Corpus sample(Corpus data, Index count, std::uint64_t /*seed*/) {
  if (count < 0) throw Error("sample: the count must be at least 0, not {}", count);
  data.rows.resize(std::min(count, data.size()));
  return data;
}

Corpus unseen_rows(Corpus data, const RowRecord& record) {
  const RowRecord known = with_recognised_rows(record, data);
  const auto was_seen = [&](const Corpus::Row& row) { return known.has_seen(row.fingerprint); };
  if (ends_in_its_test(data, known) && was_seen(data.rows[0]))
    return hold_out(data, corpus_test_share);
  std::erase_if(data.rows, was_seen);
  return data;
}

Corpus select_rows(const Corpus& data, std::span<const Index> rows) {
  Corpus selected;
  for (const Index row : rows) {
    if (row < 0 || row >= data.size())
      throw Error("select_rows: there is no row {} among {}", row, data.size());
    selected.rows.push_back(data.rows[row]);
  }
  return selected;
}

std::vector<Fingerprint> fingerprints(const Corpus& data) {
  std::vector<Fingerprint> all(data.rows.size());
  std::ranges::transform(data.rows, all.begin(), &Corpus::Row::fingerprint);
  return all;
}

std::vector<Fingerprint> recorded_fingerprints(const Corpus& data, const RowRecord& record) {
  std::vector<Fingerprint> rows = fingerprints(data);
  const std::vector<Corpus::Piece> pieces = data.pieces();
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const Index first = pieces[i].first_row;
    const Index end = i + 1 < pieces.size() ? pieces[i + 1].first_row : data.size();
    const bool may_be_document =
        pieces[i].ends_document || (pieces.size() == 1 && data.rows[0].position == 0);
    if (!may_be_document || !data.rows[first].conversation.messages.empty()) continue;
    const Fingerprint whole = detail::hash_of(pieces[i].text);
    if (record.has_seen(whole)) {
      std::fill(rows.begin() + first, rows.begin() + end, whole);
    } else if (rows[first] == whole) {
      rows[first] = as_recorded_lines(data.rows[first], record);
    }
  }
  return rows;
}

std::string described(const Corpus& data) {
  std::uint64_t hash = 0;
  for (const Corpus::Row& row : data.rows) {
    hash = detail::hash_of(row.text, hash + (row.ends_document ? 1 : 0));
    if (!row.conversation.messages.empty())
      hash ^= row.fingerprint + row.conversation.prompt_messages;
  }
  return fmt::format("{} rows, checksum {:016x}", data.size(), hash);
}

}  // namespace heed::datasets
