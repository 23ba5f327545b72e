#include "datasets/src/splits/edited_rows.h"

#include <xxhash.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/kernels/parallel.h"
#include "datasets/src/splits/folded_text.h"
#include "datasets/src/tokens/token_table.h"

namespace heed::datasets::detail {
namespace {

// Of a signature or a subject line, and of the text that it was added to.
constexpr Index most_added_tokens = 32, least_kept_words = 3;
// Different texts seldom share so many words in a row, even if they follow one template.
constexpr Index words_per_run = 12;

// A text with the places between its tokens. Stored parts depend on this.
class ScannedText {
 public:
  static constexpr Index most_lines = 3, most_parts = most_lines + 5;

  explicit ScannedText(std::string_view text) {
    std::size_t line_end = 0;
    scan_tokens(text, Tokenizer(TokenUnit::words, TokenRules::v1),
                [&](std::string_view token, Index begin, Index) {
                  if (static_cast<std::size_t>(begin) >= line_end) {
                    line_starts_.push_back(places_.back());
                    line_end = text.find('\n', begin);
                  }
                  if (folded_.append(token)) words_.push_back(hash_of(token));
                  places_.push_back(folded_.end());
                });
    line_starts_.push_back(places_.back());
  }

  Fingerprint fingerprint() const { return folded_.fingerprint({}, folded_.end()); }

  // What is left whole by most edits: its first lines, all after the first, and runs of words.
  std::vector<std::uint64_t> parts() const {
    std::vector<std::uint64_t> all;
    const Index lines = std::ssize(line_starts_) - 1, last = std::ssize(words_) - words_per_run;
    if (lines > 1) {
      for (Index line = 0; line < std::min(lines, most_lines); ++line)
        all.push_back(folded_.fingerprint(line_starts_[line], line_starts_[line + 1]));
      all.push_back(folded_.fingerprint(line_starts_[1], folded_.end()));
    }
    if (last < 0) return all;
    std::uint64_t lowest = run_at(last);
    for (Index first = 0; first < last; ++first) lowest = std::min(lowest, run_at(first));
    all.insert(all.end(),
               {run_at(0), run_at(std::min(line_starts_[1].words, last)), run_at(last), lowest});
    return all;
  }

  // Another recorded row, of which this text is a part, or has a run of words.
  std::optional<Fingerprint> row_with_its_part(const RowRecord& record) const {
    const Fingerprint own = fingerprint();
    std::optional<Fingerprint> row = record.parts.row_with(own);
    for (Index first = 0; row.value_or(own) == own && first + words_per_run <= std::ssize(words_);
         ++first)
      row = record.parts.row_with(run_at(first));
    return row == own ? std::nullopt : row;
  }

  // The longest recorded row that is this text less a prefix or a suffix.
  std::optional<Fingerprint> row_within(const RowRecord& record) const {
    const Index tokens = std::ssize(places_) - 1;
    for (Index cut = 1; cut < std::min(tokens, most_added_tokens + 1); ++cut) {
      for (const auto& [from, to] :
           {std::pair{places_[0], places_[tokens - cut]}, {places_[cut], places_[tokens]}}) {
        if (to.words - from.words < std::min(least_kept_words, folded_.end().words)) continue;
        const Fingerprint part = folded_.fingerprint(from, to);
        if (record.use_of(part)) return part;
      }
    }
    return {};
  }

 private:
  std::uint64_t run_at(Index first) const {
    return XXH3_64bits(&words_[first], words_per_run * sizeof(std::uint64_t));
  }

  FoldedText folded_;
  std::vector<FoldedText::Place> places_{{}};
  std::vector<FoldedText::Place> line_starts_;  // Of those with tokens, and then the text's end.
  std::vector<std::uint64_t> words_;            // Their hashes.
};

// Forgets each of the `originals` that unusually many of the different `rows` have: they share a
// footer or the like with it. Returns how many different ones are left.
std::size_t keep_rare_originals(std::vector<std::optional<Fingerprint>>& originals,
                                const std::vector<Fingerprint>& rows) {
  std::unordered_map<Fingerprint, std::unordered_set<Fingerprint>> edits;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (originals[i]) edits[*originals[i]].insert(rows[i]);
  }
  constexpr std::size_t least_telling_originals = 10;
  std::vector<std::size_t> counts(edits.size());
  std::ranges::transform(edits, counts.begin(), [](const auto& its) { return its.second.size(); });
  std::ranges::sort(counts);
  const std::size_t usual = counts.size() < least_telling_originals ? 1 : counts[counts.size() / 2];
  std::erase_if(edits, [&](const auto& its) { return its.second.size() > 3 * usual; });
  for (std::optional<Fingerprint>& original : originals) {
    if (original && !edits.contains(*original)) original.reset();
  }
  return edits.size();
}

}  // namespace

void record_texts(RowRecord& record, RowUse use, std::span<const std::string> texts) {
  constexpr Index most_parts = ScannedText::most_parts;
  std::vector<Fingerprint> rows(texts.size());
  std::vector<RowParts::Part> parts(most_parts * texts.size());
  kernels::parallel_blocks(std::ssize(rows), texts_per_hashing_task, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const ScannedText text = naming_text(i, [&] { return ScannedText(texts[i]); });
      rows[i] = text.fingerprint();
      Index place = most_parts * i;
      for (const std::uint64_t hash : text.parts()) parts[place++] = {hash, rows[i]};
    }
  });
  std::erase(parts, RowParts::Part());
  record.add(use, rows);
  record.parts.add(parts);
}

std::vector<Fingerprint> recorded_fingerprints_of(const Inputs& inputs, const RowRecord& record) {
  std::vector<Fingerprint> rows = fingerprints_of(inputs);
  if (record.empty() || !inputs.recordings.empty() || !inputs.pairs.empty()) return rows;
  const RowUses uses = record.uses_of(rows);
  std::vector<std::optional<Fingerprint>> originals(rows.size()), sharing(rows.size());
  kernels::parallel_blocks(std::ssize(uses), texts_per_hashing_task, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      if (is_seen(uses[i])) continue;
      const ScannedText text(inputs.texts[i]);
      originals[i] = text.row_within(record);
      if (!record.parts.all().empty()) sharing[i] = text.row_with_its_part(record);
    }
  });
  // By chance, far fewer new rows share a part with a known one.
  constexpr std::size_t unseen_rows_per_edit = 20;
  const auto unseen =
      static_cast<std::size_t>(std::ssize(uses) - std::ranges::count_if(uses, is_seen));
  const bool shares_often = unseen_rows_per_edit * keep_rare_originals(sharing, rows) > unseen;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!originals[i]) originals[i] = sharing[i];
  }

  // New data has some such rows by nature. They are edits if most of the unseen rows are such, or
  // if they stand in for their originals in what is otherwise the training data.
  const std::unordered_set<Fingerprint> present(rows.begin(), rows.end());
  std::unordered_set<Fingerprint> trained;
  std::size_t explained = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Fingerprint row = originals[i].value_or(rows[i]);
    if (record.use_of(row) == RowUse::trained) trained.insert(row);
    explained += originals[i] && record.has_seen(row) ? 1 : 0;
  }
  const bool is_training_data = 2 * trained.size() > record.rows(RowUse::trained).size();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (originals[i] && (2 * explained > unseen || (shares_often && sharing[i]) ||
                         (is_training_data && !present.contains(*originals[i]))))
      rows[i] = *originals[i];
  }
  return rows;
}

}  // namespace heed::datasets::detail
