// A decoder's state between steps, which a beam search can reorder.
#pragma once

#include <heed/core/sequences.h>
#include <heed/nn/key_value_cache.h>

#include <map>
#include <string>
#include <vector>

namespace heed::nn {

/// All that a decoder carries from one step to the next, by names of its own choosing. A row is one
/// output in the making. A name that has not been set reads as undefined, which cells take for
/// zeros.
struct DecoderState {
  DecoderState() = default;
  /// One row for each of `batch` sequences.
  explicit DecoderState(Index batch);

  /// Keeps these rows, in this order. They may repeat, but never go backwards among the sources.
  /// None of the memory is copied.
  void select(const std::vector<Index>& kept);
  Index size() const { return static_cast<Index>(sources.size()); }

  /// The sequence of the memory that each row reads.
  std::vector<Index> sources;
  /// The steps taken so far. Whoever calls the decoder counts them.
  Index step = 0;
  /// Asks even those decoders for their attention weights that must work to give them.
  bool wants_weights = false;
  /// One sequence for each source. `select` leaves these alone.
  std::map<std::string, Sequences> memory;
  /// [rows, ...]
  std::map<std::string, Tensor> tensors;
  /// One sequence for each row.
  std::map<std::string, Sequences> sequences;
  /// For a CausalTransformer: one sequence for each row.
  KeyValueCache cache;
};

}  // namespace heed::nn
