#include <heed/core/random.h>
#include <heed/datasets/epochs.h>

#include <algorithm>
#include <numeric>

namespace heed::datasets {

using detail::Epoch;

std::span<const Index> Epoch::batch(Index position) const {
  const Index begin = std::min(position * batch_size, std::ssize(order));
  return std::span(order).subspan(begin, std::min(batch_size, std::ssize(order) - begin));
}

// The costliest example goes first, each to the shard that has the least so far.
std::vector<Index> Epoch::share(Index position) const {
  const std::span<const Index> all = batch(position);
  std::vector<Index> examples(all.begin(), all.end());
  if (shard.count == 1) return examples;
  const auto cost = [&](Index example) { return shard.costs ? 1 + (*shard.costs)[example] : 1; };
  std::ranges::stable_sort(examples, std::greater(), cost);
  std::vector<Index> loads(std::min(shard.count, std::ssize(all))), own;
  for (const Index example : examples) {
    const auto lightest = std::ranges::min_element(loads);
    *lightest += cost(example);
    if (lightest - loads.begin() == shard.rank) own.push_back(example);
  }
  return own;
}

void detail::refuse_empty_share() {
  throw Error("loader: this shard has no examples in this batch; see batch_size()");
}

LoaderBase::LoaderBase(Index examples, Index batch_size, bool shuffle, std::uint64_t seed)
    : examples_(examples), batch_size_(batch_size), shuffle_(shuffle), seed_(seed) {
  if (batch_size < 1) throw Error("loader: batch_size must be at least 1, not {}", batch_size);
}

Epoch LoaderBase::start_epoch() {
  Epoch epoch{next_epoch_++, batch_size_, std::vector<Index>(examples_),
              std::exchange(first_batch_, 0), shard_};
  std::iota(epoch.order.begin(), epoch.order.end(), 0);
  if (shuffle_) Generator(seed_).fork("shuffle").fork(epoch.number).shuffle(epoch.order);
  return epoch;
}

void LoaderBase::seek(Index epoch, Index batch) {
  if (epoch < 0 || batch < 0 || batch > size()) {
    throw Error("seek: there is no batch {} of epoch {}; an epoch has {}", batch, epoch, size());
  }
  next_epoch_ = epoch;
  first_batch_ = batch;
}

void LoaderBase::shard(Index rank, Index count) {
  if (rank < 0 || rank >= count) throw Error("shard: there is no rank {} among {}", rank, count);
  shard_.rank = rank;
  shard_.count = count;
}

void LoaderBase::set_costs(std::vector<Index> costs) {
  shard_.costs = std::make_shared<const std::vector<Index>>(std::move(costs));
}

}  // namespace heed::datasets
