#include <heed/autograd/indexing.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/core/creation.h>
#include <heed/nn/decoder_state.h>

#include <numeric>

#include "core/internal/checks.h"

namespace heed::nn {

DecoderState::DecoderState(Index batch) {
  detail::check_not_negative("DecoderState", "the batch", static_cast<double>(batch));
  sources.resize(batch);
  std::iota(sources.begin(), sources.end(), 0);
}

void DecoderState::select(const std::vector<Index>& kept) {
  std::vector<Index> new_sources;
  bool unchanged = std::ssize(kept) == size();
  for (const Index row : kept) {
    if (row < 0 || row >= size())
      throw Error("select: row {} is outside a state of {}", row, size());
    if (!new_sources.empty() && sources[row] < new_sources.back())
      throw Error("select: row {} reads an earlier source than the row before it", row);
    unchanged = unchanged && row == std::ssize(new_sources);
    new_sources.push_back(sources[row]);
  }
  if (unchanged) return;
  const auto check_rows = [&](const std::string& name, Index rows) {
    if (rows != size())
      throw Error("select: '{}' has {} rows, and the state {}", name, rows, size());
  };
  if (!cache.lengths().empty()) {
    check_rows("cache", std::ssize(cache.lengths()));
    cache.select(kept);
  }
  for (auto& [name, part] : tensors) {
    if (!part.defined()) continue;
    check_rows(name, part.size(0));
    part = index_select(part, 0, tensor(kept));
  }
  for (auto& [name, part] : sequences) {
    if (!part.defined()) continue;
    check_rows(name, part.size());
    part = index_select(part, kept);
  }
  sources = std::move(new_sources);
}

}  // namespace heed::nn
