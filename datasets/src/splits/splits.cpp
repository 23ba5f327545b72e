// The public ways to divide data, written once for every kind of it.
#include <fmt/ranges.h>
#include <heed/core/error.h>
#include <heed/datasets/tagged_dataset.h>

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "datasets/src/splits/edited_rows.h"
#include "datasets/src/splits/gather.h"
#include "datasets/src/splits/split_by_position.h"
#include "datasets/src/splits/splitter.h"
#include "datasets/src/splits/strata.h"

namespace heed::datasets {
namespace detail {
namespace {

// All that the splitter knows of a kind of data. A new kind adds its overloads here.

// The lists that have an item for each row, or are empty.
auto columns_of(const TextDataset&) {
  using Data = TextDataset;
  return std::tuple(&Data::texts, &Data::labels, &Data::label_sets, &Data::values, &Data::pairs);
}

auto columns_of(const PairDataset&) {
  using Data = PairDataset;
  return std::tuple(&Data::sources, &Data::targets, &Data::recordings, &Data::alternatives);
}

auto columns_of(const TaggedDataset&) {
  using Data = TaggedDataset;
  return std::tuple(&Data::texts, &Data::tokens, &Data::tags, &Data::documents);
}

TextDataset without_rows(const TextDataset& data) { return {.classes = data.classes}; }
PairDataset without_rows(const PairDataset&) { return {}; }
TaggedDataset without_rows(const TaggedDataset&) { return {}; }

Inputs inputs_of(const TextDataset& data) {
  if (data.has_pairs() && data.pairs.size() != data.texts.size()) validate(data);  // Throws.
  return {.texts = data.texts, .pairs = data.pairs};
}

Inputs inputs_of(const PairDataset& data) {
  validate(data);
  return {data.sources, data.recordings};
}

Inputs inputs_of(const TaggedDataset& data) { return {data.texts}; }

// Only labelled texts have classes.
using detail::strata_of;
template <class Data>
std::vector<Index> strata_of(const Data& data) {
  validate(data);
  return std::vector<Index>(data.size());
}

// Of the input and its answer.
std::uint64_t row_hash(const TextDataset& data, Index row) {
  std::uint64_t hash = hash_of(data.texts[row]);
  if (data.has_pairs()) hash = hash_of(data.pairs[row], hash);
  for (const Index label : data.labels_of(row)) hash = hash_of(data.classes[label], hash);
  return data.has_values() ? hash_of(fmt::format("{}", data.values[row]), hash) : hash;
}

std::uint64_t row_hash(const PairDataset& data, Index row) {
  return hash_of(data.targets[row], hash_of(data.sources[row]));
}

std::uint64_t row_hash(const TaggedDataset& data, Index row) {
  return hash_of(fmt::to_string(fmt::join(data.tags[row], " ")), hash_of(data.texts[row]));
}

using detail::held_out_by_position;
std::vector<bool> held_out_by_position(const TaggedDataset& data, double fraction,
                                       std::uint64_t seed) {
  validate(data);
  return held_out_by_position(PairDataset{data.texts, data.texts}, fraction, seed);
}

// Both lists keep their order.
template <class Item>
void move_marked(std::vector<Item>& from, std::vector<Item>& to, const std::vector<bool>& marked) {
  std::vector<Item> left;
  for (std::size_t row = 0; row < from.size(); ++row)
    (marked[row] ? to : left).push_back(std::move(from[row]));
  from = std::move(left);
}

template <class Data>
Data take_rows(Data& from, const std::vector<bool>& marked) {
  Data taken = without_rows(from);
  std::apply([&](auto... column) { (move_marked(from.*column, taken.*column, marked), ...); },
             columns_of(from));
  return taken;
}

template <class Data>
Data selected(const Data& data, std::span<const Index> rows) {
  validate(data);
  for (const Index row : rows) {
    if (row < 0 || row >= data.size())
      throw Error("select_rows: there is no row {} among {}", row, data.size());
  }
  Data chosen = without_rows(data);
  std::apply([&](auto... column) { ((chosen.*column = gathered(data.*column, rows)), ...); },
             columns_of(data));
  return chosen;
}

// Matches with two first texts or more for each second text are questions with their answers. New
// questions will have those same answers, so an answer links no pairs.
std::vector<Signature> linking_signatures(const TextDataset& data) {
  std::vector<Signature> rows = signatures_of(inputs_of(data));
  if (!data.has_pairs() || data.has_values() || data.classes.size() > 1) return rows;
  std::unordered_set<Fingerprint> questions, answers;
  for (const Signature& row : rows) {
    questions.insert(row.texts[0]);
    answers.insert(row.texts[1]);
  }
  if (2 * answers.size() > questions.size()) return rows;
  for (Signature& row : rows) row.texts[1] = row.texts[0];
  return rows;
}

std::vector<Signature> linking_signatures(const PairDataset& data) {
  return signatures_of(inputs_of(data));
}

// Of fewer documents, a tenth would be a part of one, which stands for nothing else. A far
// larger one than the test, such as a file that marks none, gives its share by sentences.
std::vector<Signature> linking_signatures(const TaggedDataset& data) {
  constexpr std::size_t least_documents = 10, rows_per_largest = 5;
  std::vector<Signature> rows = signatures_of(inputs_of(data));
  std::unordered_map<Index, std::pair<Fingerprint, std::size_t>> documents;  // With their rows.
  for (std::size_t row = 0; row < data.documents.size(); ++row) {
    documents[data.documents[row]].first += rows[row].fingerprint;
    ++documents[data.documents[row]].second;
  }
  if (documents.size() < least_documents) return rows;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto [hash, size] = documents[data.documents[row]];
    rows[row].document = rows_per_largest * size > rows.size() ? rows[row].fingerprint : hash;
  }
  return rows;
}

template <class Data>
Splitter splitter_for(const Data& data, const RowRecord& record) {
  std::vector<Index> strata = strata_of(data);  // Also validates.
  return {linking_signatures(data), std::move(strata), recorded_uses(data, record)};
}

template <class Data>
Data sampled(Data data, Index count, std::uint64_t seed, SplitMethod method) {
  const std::vector<Index> strata = strata_of(data);
  if (count < 0) throw Error("sample: count must be 0 or more, not {}", count);
  if (count >= data.size()) return data;
  if (method == SplitMethod::by_position)
    return take_rows(data, sample_by_position(strata, count, seed));
  std::vector<std::uint64_t> hashes(data.size());
  for (Index row = 0; row < data.size(); ++row) hashes[row] = row_hash(data, row);
  return take_rows(data, sample_by_content(hashes, strata, count, seed));
}

template <class Data>
Data held_out(Data& from, double fraction, std::uint64_t seed, SplitMethod method) {
  if (!(fraction > 0 && fraction < 1))
    throw Error("hold_out: fraction must be above 0 and below 1, not {}", fraction);
  return take_rows(from, method == SplitMethod::by_position
                             ? held_out_by_position(from, fraction, seed)
                             : splitter_for(from, {}).take(RowUse::tested, fraction, seed));
}

// Each missing split is a tenth of the whole, so the second is a ninth of what is left.
template <class Splits>
void fill_by_position(Splits& data, std::uint64_t seed) {
  double parts = 10;
  for (auto* split : {&data.test, &data.validation}) {
    if (split->empty()) *split = held_out(data.train, 1 / parts--, seed, SplitMethod::by_position);
  }
}

template <class Splits>
void fill_by_content(Splits& data, std::uint64_t seed, RowRecord record) {
  record.add(RowUse::validated, fingerprints(data.validation));
  Splitter splitter = splitter_for(data.train, record);
  std::vector<bool> in_test(data.train.size()), in_validation(data.train.size());
  double parts = 10;
  if (data.test.empty()) in_test = splitter.take(RowUse::tested, 1 / parts--, seed);
  if (data.validation.empty()) in_validation = splitter.take(RowUse::validated, 1 / parts, seed);
  if (data.test.empty()) data.test = take_rows(data.train, in_test);
  std::vector<bool> gone;
  move_marked(in_validation, gone, in_test);
  if (data.validation.empty()) data.validation = take_rows(data.train, in_validation);
}

template <class Splits>
Splits prepared(Splits data, const SplitOptions& options) {
  if (options.method == SplitMethod::by_position) {
    fill_by_position(data, options.seed);
  } else if (data.test.empty() || data.validation.empty()) {
    fill_by_content(data, options.seed, options.record);
  }
  for (auto* split : {&data.train, &data.validation, &data.test}) {
    if (options.limit != 0)
      *split = sampled(std::move(*split), options.limit, options.seed, options.method);
  }
  return data;
}

template <class Data>
Data unseen(Data data, const RowRecord& record) {
  std::vector<Index> strata = strata_of(data);
  const std::vector<Fingerprint> rows = recorded_fingerprints(data, record);
  const RowUses uses = record.uses_of(rows);
  const bool trusts_unknown = suspect_losses(rows, record) == 0;
  return take_rows(
      data,
      Splitter(linking_signatures(data), std::move(strata), uses).take_unseen(trusts_unknown));
}

}  // namespace
}  // namespace detail

TextDataset select_rows(const TextDataset& data, std::span<const Index> rows) {
  return detail::selected(data, rows);
}

PairDataset select_rows(const PairDataset& data, std::span<const Index> rows) {
  return detail::selected(data, rows);
}

TaggedDataset select_rows(const TaggedDataset& data, std::span<const Index> rows) {
  return detail::selected(data, rows);
}

std::vector<Fingerprint> fingerprints(const TextDataset& data) {
  return detail::fingerprints_of(detail::inputs_of(data));
}

std::vector<Fingerprint> fingerprints(const PairDataset& data) {
  return detail::fingerprints_of(detail::inputs_of(data));
}

std::vector<Fingerprint> fingerprints(const TaggedDataset& data) {
  return detail::fingerprints_of(detail::inputs_of(data));
}

void record_rows(RowRecord& record, RowUse use, const TextDataset& data) {
  if (data.has_pairs()) return record.add(use, fingerprints(data));
  detail::record_texts(record, use, data.texts);
}

std::vector<Fingerprint> recorded_fingerprints(const TextDataset& data, const RowRecord& record) {
  return detail::recorded_fingerprints_of(detail::inputs_of(data), record);
}

std::vector<Fingerprint> recorded_fingerprints(const PairDataset& data, const RowRecord& record) {
  return detail::recorded_fingerprints_of(detail::inputs_of(data), record);
}

std::vector<Fingerprint> recorded_fingerprints(const TaggedDataset& data, const RowRecord& record) {
  return detail::recorded_fingerprints_of(detail::inputs_of(data), record);
}

TextDataset sample(TextDataset data, Index count, std::uint64_t seed) {
  return detail::sampled(std::move(data), count, seed, SplitMethod::by_content);
}

PairDataset sample(PairDataset data, Index count, std::uint64_t seed) {
  return detail::sampled(std::move(data), count, seed, SplitMethod::by_content);
}

TaggedDataset sample(TaggedDataset data, Index count, std::uint64_t seed) {
  return detail::sampled(std::move(data), count, seed, SplitMethod::by_content);
}

TextDataset hold_out(TextDataset& from, double fraction, std::uint64_t seed, SplitMethod method) {
  return detail::held_out(from, fraction, seed, method);
}

PairDataset hold_out(PairDataset& from, double fraction, std::uint64_t seed, SplitMethod method) {
  return detail::held_out(from, fraction, seed, method);
}

TaggedDataset hold_out(TaggedDataset& from, double fraction, std::uint64_t seed,
                       SplitMethod method) {
  return detail::held_out(from, fraction, seed, method);
}

TextSplits prepare_splits(TextSplits data, const SplitOptions& options) {
  return detail::prepared(std::move(data), options);
}

PairSplits prepare_splits(PairSplits data, const SplitOptions& options) {
  return detail::prepared(std::move(data), options);
}

TaggedSplits prepare_splits(TaggedSplits data, const SplitOptions& options) {
  return detail::prepared(std::move(data), options);
}

std::vector<Index> copy_groups(const TextDataset& data) {
  return detail::splitter_for(data, {}).first_rows();
}

TextDataset unseen_rows(TextDataset data, const RowRecord& record) {
  return detail::unseen(std::move(data), record);
}

PairDataset unseen_rows(PairDataset data, const RowRecord& record) {
  return detail::unseen(std::move(data), record);
}

TaggedDataset unseen_rows(TaggedDataset data, const RowRecord& record) {
  return detail::unseen(std::move(data), record);
}

}  // namespace heed::datasets
