#include <heed/datasets/row_record.h>

#include <algorithm>

namespace heed::datasets {

void RowRecord::add(RowUse use, const std::vector<Fingerprint>& rows) {
  std::vector<Fingerprint>& all = rows_[static_cast<int>(use)];
  all.insert(all.end(), rows.begin(), rows.end());
  if (!std::ranges::is_sorted(all)) std::sort(all.begin(), all.end());
  all.erase(std::unique(all.begin(), all.end()), all.end());
}

std::optional<RowUse> RowRecord::use_of(Fingerprint row) const {
  for (const RowUse use : {RowUse::trained, RowUse::validated, RowUse::tested}) {
    if (std::ranges::binary_search(rows(use), row)) return use;
  }
  return std::nullopt;
}

}  // namespace heed::datasets
