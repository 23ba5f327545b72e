// Chooses rows by hashes of their contents, so that their order plays no part. It knows no task.
#pragma once

#include <map>
#include <set>

#include "datasets/src/splits/fingerprints.h"

namespace heed::datasets::detail {

// Holds rows in groups that must stay on one side: copies, texts that contain each other, and
// pairs that share a text. Each `take` moves whole groups out, and returns for each of the data's
// rows whether it went.
class Splitter {
 public:
  // A group with a known use may only serve as it did before, or for training.
  Splitter(std::vector<Signature> rows, std::vector<Index> strata, const RowUses& uses);

  // About `fraction` of each stratum, for the use `validated` or `tested`.
  std::vector<bool> take(RowUse use, double fraction, std::uint64_t seed);
  // The earlier test's groups, and perhaps those with no known use.
  std::vector<bool> take_unseen(bool with_unknown);
  // For each row, the first row of its group. None may have been taken.
  std::vector<Index> first_rows() const;

 private:
  struct Group {
    Fingerprint key;       // Its lowest.
    Fingerprint document;  // That row's.
    Index stratum;         // Its rarest.
    std::vector<Index> rows = {};
    std::optional<RowUse> use = {};
  };

  std::set<const Group*> outsize_groups(const std::vector<Group*>& pool, double fraction) const;
  void draw(std::vector<Group*> pool, double fraction, bool from_each, std::uint64_t seed,
            std::vector<bool>& taken);
  std::map<Index, Index> rows_in_strata(const Group& group) const;
  bool leaves_every_stratum(const Group& group) const;
  void move_out(Group& group, std::vector<bool>& taken);

  std::vector<Index> strata_;
  std::vector<Index> left_;  // The rows of each stratum that are still here.
  std::vector<Group> groups_;
};

// `count` rows in the strata's proportions. `hashes` are of the whole rows.
std::vector<bool> sample_by_content(const std::vector<std::uint64_t>& hashes,
                                    const std::vector<Index>& strata, Index count,
                                    std::uint64_t seed);

}  // namespace heed::datasets::detail
