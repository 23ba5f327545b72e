#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/math.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/core/creation.h>
#include <heed/nn/positions.h>

#include "nn/src/layer_support.h"

namespace heed::nn {
namespace {

// Adds row `first` of `table` to each sequence's first token, the next row to its second, and so
// on.
Sequences with_rows_added(const Sequences& x, const Tensor& table, Index first) {
  std::vector<Index> rows;
  for (const Index length : x.lengths()) {
    for (Index t = 0; t < length; ++t) rows.push_back(first + t);
  }
  return x.with_values(x.values() + embedding(tensor(rows), table));
}

// Places each sequence from its own first position.
template <class Positions>
Sequences placed_one_by_one(const char* layer, const Positions& place, const Sequences& x,
                            const std::vector<Index>& first) {
  if (first.empty()) return place(x);
  if (std::ssize(first) != x.size())
    throw Error("{}: {} sequences do not fit {} first positions", layer, x.size(), first.size());
  std::vector<Tensor> parts;
  parts.reserve(first.size());
  for (Index i = 0; i < x.size(); ++i)
    parts.push_back(place(Sequences(x[i], {x.lengths()[i]}), first[i]).values());
  return pack(parts);
}

}  // namespace

Sequences SinusoidalPositions::operator()(const Sequences& x, Index first) const {
  detail::check_floating("SinusoidalPositions", x.values());
  detail::check_rank("SinusoidalPositions", "the tokens", x.values(), 2);
  detail::check_not_negative("SinusoidalPositions", "the first position",
                             static_cast<double>(first));
  const Index width = x.values().size(1);
  std::vector<double> table(x.max_length() * width);
  for (Index feature = 0; feature < width; feature += 2) {
    const double rate = std::pow(1e4, -static_cast<double>(feature) / static_cast<double>(width));
    for (Index t = 0; t < x.max_length(); ++t) {
      const double angle = static_cast<double>(first + t) * rate;
      table[t * width + feature] = std::sin(angle);
      if (feature + 1 < width) table[t * width + feature + 1] = std::cos(angle);
    }
  }
  return with_rows_added(x, cast(tensor(table, {x.max_length(), width}), x.values().dtype()), 0);
}

Tensor SinusoidalPositions::operator()(const Tensor& x, Index first) const {
  return reshape((*this)(detail::as_sequences("SinusoidalPositions", x), first).values(),
                 x.shape());
}

Sequences SinusoidalPositions::operator()(const Sequences& x,
                                          const std::vector<Index>& first) const {
  return placed_one_by_one("SinusoidalPositions", *this, x, first);
}

Tensor SinusoidalPositions::operator()(const Tensor& x, const std::vector<Index>& first) const {
  return reshape((*this)(detail::as_sequences("SinusoidalPositions", x), first).values(),
                 x.shape());
}

LearnedPositions::LearnedPositions(const Scope& scope, Index max_length, Index width,
                                   const LearnedPositionsOptions& options) {
  detail::check_positive("LearnedPositions", "max_length", max_length);
  detail::check_positive("LearnedPositions", "the width", width);
  weight_ = scope.parameter("weight", {max_length, width},
                            options.weight_init ? options.weight_init : normal(0, 0.02));
}

Sequences LearnedPositions::operator()(const Sequences& x, Index first) const {
  check_tokens("LearnedPositions", x, weight_.size(1), weight_);
  if (first < 0 || first > weight_.size(0) - x.max_length()) {
    throw Error("LearnedPositions: {} tokens from position {} do not fit the {} positions",
                x.max_length(), first, weight_.size(0));
  }
  return with_rows_added(x, weight_, first);
}

Tensor LearnedPositions::operator()(const Tensor& x, Index first) const {
  return reshape((*this)(detail::as_sequences("LearnedPositions", x), first).values(), x.shape());
}

Sequences LearnedPositions::operator()(const Sequences& x, const std::vector<Index>& first) const {
  return placed_one_by_one("LearnedPositions", *this, x, first);
}

Tensor LearnedPositions::operator()(const Tensor& x, const std::vector<Index>& first) const {
  return reshape((*this)(detail::as_sequences("LearnedPositions", x), first).values(), x.shape());
}

}  // namespace heed::nn
