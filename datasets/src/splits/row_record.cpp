#include <heed/datasets/row_record.h>

#include <algorithm>
#include <unordered_set>

namespace heed::datasets {

namespace {

template <class Item>
void add_to_sorted(std::vector<Item>& all, const std::vector<Item>& more) {
  all.insert(all.end(), more.begin(), more.end());
  if (!std::is_sorted(all.begin(), all.end())) std::sort(all.begin(), all.end());
  all.erase(std::unique(all.begin(), all.end()), all.end());
}

}  // namespace

void RowRecord::add(RowUse use, const std::vector<Fingerprint>& rows) {
  add_to_sorted(rows_[static_cast<int>(use)], rows);
}

void detail::RowParts::add(const std::vector<Part>& parts) { add_to_sorted(parts_, parts); }

std::optional<Fingerprint> detail::RowParts::row_with(std::uint64_t hash) const {
  const auto found = std::ranges::lower_bound(parts_, hash, {}, &Part::first);
  if (found == parts_.end() || found->first != hash) return std::nullopt;
  if (found + 1 != parts_.end() && found[1].first == hash) return std::nullopt;
  return found->second;
}

std::optional<RowUse> RowRecord::use_of(Fingerprint row) const {
  for (const RowUse use : {RowUse::trained, RowUse::validated, RowUse::tested}) {
    if (std::ranges::binary_search(rows(use), row)) return use;
  }
  return std::nullopt;
}

RowUses RowRecord::uses_of(const std::vector<Fingerprint>& rows) const {
  RowUses uses(rows.size());
  std::ranges::transform(rows, uses.begin(), [&](Fingerprint row) { return use_of(row); });
  return uses;
}

std::size_t detail::suspect_losses(const std::vector<Fingerprint>& rows, const RowRecord& record) {
  const RowUses uses = record.uses_of(rows);
  constexpr std::size_t unseen_rows_per_loss = 20;
  std::unordered_set<Fingerprint> present;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (uses[row] == RowUse::trained) present.insert(rows[row]);
  }
  const std::size_t trained = record.rows(RowUse::trained).size();
  const std::size_t gone = trained - std::min(trained, present.size());
  const std::size_t unknown = std::ranges::count(uses, std::optional<RowUse>());
  const std::size_t tested = std::ranges::count(uses, std::optional(RowUse::tested));
  const bool is_notable = unseen_rows_per_loss * std::min(gone, unknown) > unknown + tested;
  return tested > 0 && gone < present.size() && is_notable ? gone : 0;
}

}  // namespace heed::datasets
