#pragma once

#include <heed/core/safetensors.h>
#include <heed/optim/reports.h>

#include <functional>
#include <iterator>
#include <tuple>
#include <utility>

namespace heed::detail {

struct ComputedBatch {
  optim::BatchResult result;
  double examples = 0;
};

/// A range of batches and its loss, with their types erased.
struct BatchSource {
  /// Empty where this rank has no share of the batch.
  using Compute = std::function<ComputedBatch()>;
  /// Visits one epoch's batches, from the given one on, for as long as the visitor returns true.
  /// Epochs count as the loader's own do.
  std::function<void(Index epoch, Index batch, const std::function<bool(const Compute&)>&)>
      for_each;
  Index size = 0;
  Index next_epoch = 0;
  /// Whether another process would find the same batch at the same place.
  bool repeatable = true;
  std::function<void(Index rank, Index count)> shard = {};
  std::function<void(Index epoch)> seek = {};
  /// For a heed loader, what decides which examples make each batch.
  Metadata batching = {};
};

template <class Batch>
double examples_in(const Batch& batch) {
  if constexpr (std::is_same_v<Batch, Tensor>) {
    return batch.rank() > 0 ? static_cast<double>(batch.size(0)) : 1;
  } else if constexpr (requires { batch.size(); }) {
    return static_cast<double>(batch.size());
  } else if constexpr (requires { std::get<0>(batch); }) {
    return examples_in(std::get<0>(batch));
  } else {
    return 1;
  }
}

template <class Iterator, class Loss>
ComputedBatch computed_batch(Iterator& position, Loss& loss) {
  auto&& batch = *position;
  ComputedBatch computed{optim::BatchResult{loss(batch)}};
  if constexpr (requires { position.batch_size(); }) {
    computed.examples = static_cast<double>(position.batch_size());
  } else {
    computed.examples = examples_in(batch);
  }
  return computed;
}

template <class Batches, class Loss>
BatchSource batch_source(Batches& batches, Loss& loss) {
  constexpr bool seeks = requires { batches.seek(batches.next_epoch(), Index{}); };
  BatchSource source{[&]([[maybe_unused]] Index epoch, Index batch, const auto& visit) {
    if constexpr (seeks) batches.seek(epoch, std::exchange(batch, 0));
    for (auto position = std::begin(batches); position != std::end(batches); ++position) {
      if (batch-- > 0) continue;
      BatchSource::Compute compute = [&] { return computed_batch(position, loss); };
      if constexpr (requires { position.batch_size(); }) {
        if (position.batch_size() == 0) compute = nullptr;
      }
      if (!visit(compute)) break;
    }
  }};
  if constexpr (seeks) {
    source.next_epoch = batches.next_epoch();
    source.seek = [&](Index epoch) { batches.seek(epoch, Index{}); };
  } else {
    source.repeatable = std::forward_iterator<decltype(std::begin(batches))> && requires {
      std::begin(std::as_const(batches));
    };
  }
  if constexpr (requires { batches.shard(Index{}, Index{}); })
    source.shard = [&](Index rank, Index count) { batches.shard(rank, count); };
  if constexpr (requires { batches.size(); }) source.size = static_cast<Index>(batches.size());
  if constexpr (requires { batches.shuffle_seed(); }) {
    source.batching = {{"examples", std::to_string(batches.examples())},
                       {"batch_size", std::to_string(batches.batch_size())}};
    if (const auto seed = batches.shuffle_seed()) source.batching["seed"] = std::to_string(*seed);
  }
  return source;
}

}  // namespace heed::detail
