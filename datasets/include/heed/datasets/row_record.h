// Which examples a model has met, kept as hashes so that they are never scored as new ones.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace heed::datasets {

/// A hash of an example's input. Copies of a text share it, whatever their case and spacing and,
/// unless they are short, their punctuation. A recording's is that of its samples. It is stored, so
/// no release changes it.
using Fingerprint = std::uint64_t;

/// From the use that teaches a model most to the one that teaches it nothing.
enum class RowUse { trained, validated, tested };

/// For each row of some data, the use that a model made of it, if any.
using RowUses = std::vector<std::optional<RowUse>>;

/// Whether a row was trained or validated on, and so is no fair test.
inline bool is_seen(std::optional<RowUse> use) { return use && use != RowUse::tested; }

namespace detail {
/// Hashes of parts of rows, such as their first words, by which an edited copy is recognised.
class RowParts {
 public:
  using Part = std::pair<std::uint64_t, Fingerprint>;  ///< Its hash, and its row.

  void add(const std::vector<Part>& parts);
  /// In rising order, each once.
  const std::vector<Part>& all() const { return parts_; }
  /// The row that has this part, unless none has it or several do.
  std::optional<Fingerprint> row_with(std::uint64_t hash) const;

 private:
  std::vector<Part> parts_;
};
}  // namespace detail

///     RowRecord record;
///     record_rows(record, RowUse::trained, data.train);
class RowRecord {
 public:
  void add(RowUse use, const std::vector<Fingerprint>& rows);
  /// In rising order, each once.
  const std::vector<Fingerprint>& rows(RowUse use) const { return rows_[static_cast<int>(use)]; }

  /// The first of its uses, if it had any.
  std::optional<RowUse> use_of(Fingerprint row) const;
  RowUses uses_of(const std::vector<Fingerprint>& rows) const;
  bool has_seen(Fingerprint row) const { return is_seen(use_of(row)); }
  bool empty() const { return rows_[0].empty() && rows_[1].empty() && rows_[2].empty(); }

  /// False if the model has also learnt from rows that are not here, as one from release 1.0 has.
  bool is_complete = true;
  /// For heed's own use.
  detail::RowParts parts;

 private:
  std::array<std::vector<Fingerprint>, 3> rows_;
};

/// Adds the rows of some data to `record`.
template <class Data>
void record_rows(RowRecord& record, RowUse use, const Data& data) {
  record.add(use, fingerprints(data));
}

/// What `record` says of each row of some data.
template <class Data>
RowUses recorded_uses(const Data& data, const RowRecord& record) {
  if (record.empty()) return RowUses(data.size());
  return record.uses_of(recorded_fingerprints(data, record));
}

namespace detail {
/// How many training rows are gone from what is otherwise the training data, if a notable share of
/// its unseen rows may be their edited copies. Otherwise 0.
std::size_t suspect_losses(const std::vector<Fingerprint>& rows, const RowRecord& record);
}  // namespace detail

}  // namespace heed::datasets
