// Which examples a model has met, kept as hashes so that they are never scored as new ones.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace heed::datasets {

/// A hash of an example's input. Copies of a text share it, whatever their case and spacing and,
/// unless they are short, their punctuation. A recording's is that of its samples. It is stored, so
/// no release changes it.
using Fingerprint = std::uint64_t;

/// From the use that teaches a model most to the one that teaches it nothing.
enum class RowUse { trained, validated, tested };

///     RowRecord record;
///     record.add(RowUse::trained, fingerprints(data.train));
class RowRecord {
 public:
  void add(RowUse use, const std::vector<Fingerprint>& rows);
  /// In rising order, each once.
  const std::vector<Fingerprint>& rows(RowUse use) const { return rows_[static_cast<int>(use)]; }

  /// The first of its uses, if it had any.
  std::optional<RowUse> use_of(Fingerprint row) const;
  /// Whether it was trained or validated on, and so is no fair test.
  bool has_seen(Fingerprint row) const {
    return use_of(row).value_or(RowUse::tested) != RowUse::tested;
  }

  /// False if the model has also learnt from rows that are not here, as one from release 1.0 has.
  bool is_complete = true;

 private:
  std::array<std::vector<Fingerprint>, 3> rows_;
};

}  // namespace heed::datasets
