#include <heed/core/sequences.h>

#include <numeric>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"

namespace heed {
namespace {

void check_one_row_per_token(const char* op, const Tensor& values, Index tokens) {
  detail::check_defined(op, values);
  if (values.rank() == 0 || values.size(0) != tokens) {
    throw Error("{}: the lengths add up to {}, but the values are {}", op, tokens, values.shape());
  }
}

}  // namespace

Sequences::Sequences() : layout_(std::make_shared<Layout>()) {}

Sequences::Sequences(Tensor values, std::vector<Index> lengths) : values_(std::move(values)) {
  auto layout = std::make_shared<Layout>();
  for (const Index length : lengths) {
    Index end = 0;
    if (length < 0 || __builtin_add_overflow(layout->offsets.back(), length, &end)) {
      throw Error("Sequences: sequence {} has the length {}", layout->offsets.size() - 1, length);
    }
    layout->offsets.push_back(end);
    layout->max_length = std::max(layout->max_length, length);
  }
  check_one_row_per_token("Sequences", values_, layout->offsets.back());
  layout->lengths = std::move(lengths);
  layout_ = std::move(layout);
}

Sequences Sequences::from_padded(const Tensor& padded, std::vector<Index> lengths) {
  detail::check_defined("from_padded", padded);
  if (padded.rank() < 2 || padded.size(0) != std::ssize(lengths)) {
    throw Error("from_padded: {} lengths need a tensor [{}, time, ...], not {}", lengths.size(),
                lengths.size(), padded.shape());
  }
  const Index time = padded.size(1);
  std::vector<Index> rows;
  for (Index i = 0; i < std::ssize(lengths); ++i) {
    if (lengths[i] < 0 || lengths[i] > time) {
      throw Error("from_padded: the length {} does not fit in {}", lengths[i], padded.shape());
    }
    for (Index t = 0; t < lengths[i]; ++t) rows.push_back(i * time + t);
  }
  const Shape shape = padded.shape().without(0).with(0, std::ssize(rows));
  const Index width = detail::extent(shape, 1, shape.rank());
  return {detail::pick_rows("from_padded", padded, std::move(rows), width, shape),
          std::move(lengths)};
}

Tensor Sequences::operator[](WholeNumber which) const {
  Index position = which;
  if (position < -size() || position >= size()) {
    throw Error("Sequences: position {} is outside a batch of {}", position, size());
  }
  if (position < 0) position += size();
  Tensor result = detail::narrowed(values_, 0, offsets()[position], lengths()[position]);
  if (const auto& tracker = detail::TensorAccess::slot(values_).tracker) {
    std::vector<Index> rows(lengths()[position]);
    std::iota(rows.begin(), rows.end(), offsets()[position]);
    tracker->record_rows("Sequences[]", values_, result, std::move(rows),
                         detail::row_width(values_));
  }
  return result;
}

Sequences Sequences::with_values(Tensor values) const {
  check_one_row_per_token("with_values", values, offsets().back());
  Sequences result = *this;
  result.values_ = std::move(values);
  return result;
}

Tensor Sequences::padded(double fill) const {
  detail::check_defined("padded", values_);
  detail::check_representable("padded", fill, values_.dtype());
  std::vector<Index> rows(size() * max_length(), -1);
  for (Index i = 0; i < size(); ++i) {
    const auto first = rows.begin() + i * max_length();
    std::iota(first, first + lengths()[i], offsets()[i]);
  }
  const Shape shape = values_.shape().with(0, max_length()).with_inserted(0, size());
  return detail::pick_rows("padded", values_, std::move(rows), detail::row_width(values_), shape,
                           fill);
}

}  // namespace heed
