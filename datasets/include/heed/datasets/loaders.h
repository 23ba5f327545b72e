// Batches of your own data. A loader owns what it is given, each `begin()` starts the next epoch,
// and the order depends on the seed and the epoch alone.
#pragma once

#include <heed/core/sequences.h>
#include <heed/datasets/epochs.h>

#include <numeric>
#include <tuple>
#include <type_traits>
#include <vector>

namespace heed::datasets {

struct LoaderOptions {
  Index batch_size = 32;
  bool shuffle = false;
  std::uint64_t seed = 0;
};

namespace detail {

/// Constant copies of some examples: entries of the first axis, or sequences.
Tensor examples_at(const Tensor& column, std::span<const Index> examples);
Sequences examples_at(const Sequences& column, std::span<const Index> examples);

Index example_count(const Tensor& column);
Index example_count(const Sequences& column);
/// An error unless they are all equal.
Index common_count(std::initializer_list<Index> counts);

template <class Column>
Column own_copy(const Column& column) {
  std::vector<Index> all(example_count(column));
  std::iota(all.begin(), all.end(), 0);
  return examples_at(column, all);
}

}  // namespace detail

/// Batches of tensors or Sequences that have one entry per example. A batch is a std::tuple.
///
///     datasets::TensorLoader loader({.batch_size = 16, .shuffle = true}, inputs, targets);
///     for (const auto& [x, y] : loader) step(x, y);
template <class... Columns>
class TensorLoader : public LoaderBase {
 public:
  using Batch = std::tuple<Columns...>;
  using Iterator = detail::BatchIterator<TensorLoader, Batch>;

  explicit TensorLoader(const LoaderOptions& options, const Columns&... columns)
      : LoaderBase(detail::common_count({detail::example_count(columns)...}), options.batch_size,
                   options.shuffle, options.seed),
        columns_(detail::own_copy(columns)...) {}

  Iterator begin() { return {*this, start_epoch()}; }

 private:
  friend Iterator;

  Batch collate(std::span<const Index> chosen, Index /*epoch*/) const {
    return std::apply(
        [&](const auto&... column) { return Batch(detail::examples_at(column, chosen)...); },
        columns_);
  }

  Batch columns_;
};

/// Batches of any examples. `collate` turns a std::vector of some of them into a batch of any type.
///
///     datasets::ExampleLoader loader({.shuffle = true}, sentences, [](const auto& some) {
///       return sequences(some);
///     });
template <class Example, class Collate>
class ExampleLoader : public LoaderBase {
 public:
  using Batch = std::invoke_result_t<const Collate&, const std::vector<Example>&>;
  using Iterator = detail::BatchIterator<ExampleLoader, Batch>;

  ExampleLoader(const LoaderOptions& options, std::vector<Example> examples, Collate collate)
      : LoaderBase(std::ssize(examples), options.batch_size, options.shuffle, options.seed),
        examples_(std::move(examples)),
        collate_(std::move(collate)) {}

  Iterator begin() { return {*this, start_epoch()}; }

 private:
  friend Iterator;

  Batch collate(std::span<const Index> chosen, Index /*epoch*/) const {
    std::vector<Example> some;
    some.reserve(chosen.size());
    for (const Index position : chosen) some.push_back(examples_[position]);
    return collate_(some);
  }

  std::vector<Example> examples_;
  Collate collate_;
};

}  // namespace heed::datasets
