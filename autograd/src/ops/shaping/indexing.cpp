#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include <algorithm>
#include <numeric>

#include "autograd/internal/mapping.h"
#include "autograd/internal/op.h"
#include "autograd/internal/repeated_rows.h"
#include "core/kernels/rows.h"

namespace heed {
using namespace detail;

namespace {

std::vector<Index> checked_indices(const char* op, const Tensor& indices, const Tensor& x,
                                   int axis) {
  check_dtype(op, "the indices", indices, DType::i64);
  std::vector<Index> values = indices.to_vector<Index>();
  for (const Index index : values) {
    if (index < 0 || index >= x.size(axis)) {
      throw Error("{}: index {} is outside axis {} of {}", op, index, axis, x.shape());
    }
  }
  return values;
}

// The row-major position in `x` that each element of `indices` stands for.
std::vector<Index> flat_positions(const char* op, const Tensor& x, int axis,
                                  const Tensor& indices) {
  std::vector<Index> positions = checked_indices(op, indices, x, axis);
  bool fits = indices.rank() == x.rank();
  for (int other = 0; fits && other < x.rank(); ++other) {
    fits = other == axis || indices.size(other) <= x.size(other);
  }
  if (!fits) {
    throw Error("{}: the indices {} do not fit {} along axis {}", op, indices.shape(), x.shape(),
                axis);
  }
  const Shape steps = contiguous_strides(x.shape());
  for (Index i = 0; i < std::ssize(positions); ++i) {
    positions[i] *= steps[axis];
    Index rest = i;
    for (int other = x.rank() - 1; other >= 0; rest /= indices.size(other--)) {
      if (other != axis) positions[i] += rest % indices.size(other) * steps[other];
    }
  }
  return positions;
}

// The slices along `axis` at `indices`, as rows of all the later axes.
std::vector<Index> slice_rows(const char* op, const Tensor& x, int axis, const Tensor& indices) {
  check_rank(op, "the indices", indices, 1);
  const std::vector<Index> chosen = checked_indices(op, indices, x, axis);
  std::vector<Index> rows;
  for (Index outer = 0; outer < extent(x.shape(), 0, axis); ++outer) {
    for (const Index index : chosen) rows.push_back(outer * x.size(axis) + index);
  }
  return rows;
}

// `x`, read as rows of `width`, with those of `source` added at `rows`.
Tensor with_rows_added(const char* name, const Tensor& x, std::vector<Index> rows, Index width,
                       const Tensor& source) {
  check_numeric(name, x);
  check_same_dtype(name, x, source);
  Tensor y = copied(x);
  const Tensor terms = dense(source);
  kernels::with_number(x.dtype(), [&]<class T>() {
    using U = std::conditional_t<std::integral<T>, std::uint64_t, T>;  // Integers wrap around.
    const U* term = elements<U>(terms);
    for (const Index row : rows) {
      U* sums = elements<U>(y) + row * width;
      for (Index i = 0; i < width; ++i) sums[i] += *term++;
    }
  });
  if (Op op{name, x, source}) {
    op.record_formula(y, [name, x = op.input(x), source = op.input(source), rows = std::move(rows),
                          width](const Tensor& grad) {
      if (source.wanted()) source.add(pick_rows(name, grad, rows, width, source.shape()));
      x.add(grad);
    });
  }
  return y;
}

std::vector<Index> true_positions(const Tensor& mask) {
  const Tensor flags = dense(mask);
  std::vector<Index> positions;
  for (Index i = 0; i < flags.numel(); ++i) {
    if (elements<bool>(flags)[i]) positions.push_back(i);
  }
  return positions;
}

// Draws one position, and returns -1 if there is no weight left.
Index draw_position(std::span<const double> weights, Generator& random) {
  double left = random.uniform() * std::accumulate(weights.begin(), weights.end(), 0.0);
  Index drawn = -1;
  for (Index i = 0; i < std::ssize(weights) && left >= 0; left -= weights[i++]) {
    if (weights[i] > 0) drawn = i;
  }
  return drawn;
}

// The rows of `table` at ascending, distinct `ids`, with a row-sparse gradient.
Tensor look_up_distinct(const Tensor& table, std::vector<Index> ids,
                        std::optional<Index> padding_index) {
  Tensor rows =
      pick_rows("embedding", table.detach(), ids, table.size(1), {ids.size(), table.size(1)});
  if (Op op{"embedding", table}) {
    op.record_formula(
        rows, [table = op.input(table), ids = std::move(ids), padding_index](const Tensor& grad) {
          if (creates_graph()) {
            std::vector<Index> rows = ids;
            std::ranges::replace(rows, padding_index.value_or(-1), -1);
            return table.add_rows("embedding", grad, rows, grad.size(1));
          }
          Tensor values = grad;
          if (const auto padding = std::find(ids.begin(), ids.end(), padding_index);
              padding != ids.end()) {
            values = copied(grad);
            values[padding - ids.begin()].assign(zeros({grad.size(1)}, grad.dtype()));
          }
          table.add(Gradient::Rows{table.shape()[0], ids, std::move(values)});
        });
  }
  return rows;
}

}  // namespace

Tensor index_select(const Tensor& x, Axis along, const Tensor& indices) {
  const int axis = checked_axis("index_select", x, along);
  std::vector<Index> rows = slice_rows("index_select", x, axis, indices);
  return pick_rows("index_select", x, std::move(rows), extent(x.shape(), axis + 1, x.rank()),
                   x.shape().with(axis, indices.numel()));
}

Tensor index_add(const Tensor& x, Axis along, const Tensor& indices, const Tensor& source) {
  const int axis = checked_axis("index_add", x, along);
  std::vector<Index> rows = slice_rows("index_add", x, axis, indices);
  check_shape("index_add", "the source", source, x.shape().with(axis, indices.numel()));
  return with_rows_added("index_add", x, std::move(rows), extent(x.shape(), axis + 1, x.rank()),
                         source);
}

Tensor gather(const Tensor& x, Axis along, const Tensor& indices) {
  const int axis = checked_axis("gather", x, along);
  return pick_rows("gather", x, flat_positions("gather", x, axis, indices), 1, indices.shape());
}

Tensor scatter_add(const Tensor& x, Axis along, const Tensor& indices, const Tensor& source) {
  const int axis = checked_axis("scatter_add", x, along);
  std::vector<Index> positions = flat_positions("scatter_add", x, axis, indices);
  check_shape("scatter_add", "the source", source, indices.shape());
  return with_rows_added("scatter_add", x, std::move(positions), 1, source);
}

Tensor one_hot(const Tensor& indices, Index classes, DType dtype) {
  check_dtype("one_hot", "the indices", indices, DType::i64);
  check_positive("one_hot", "the number of classes", classes);
  Tensor y = zeros(indices.shape().with_inserted(-1, classes), dtype);
  const std::vector<Index> hot = checked_indices("one_hot", indices, y, y.rank() - 1);
  kernels::with_element(dtype, [&]<class T>() {
    for (Index i = 0; i < std::ssize(hot); ++i) elements<T>(y)[i * classes + hot[i]] = 1;
  });
  return y;
}

Tensor nonzero(const Tensor& x) {
  check_defined("nonzero", x);
  const std::vector<Index> positions = true_positions(ne(x, 0));
  Tensor y = empty({positions.size(), x.rank()}, DType::i64);
  for (Index i = 0; i < std::ssize(positions); ++i) {
    Index rest = positions[i];
    for (int axis = x.rank() - 1; axis >= 0; rest /= x.size(axis--))
      matrix<Index>(y)(i, axis) = rest % x.size(axis);
  }
  return y;
}

Tensor masked_select(const Tensor& x, const Tensor& mask) {
  check_defined("masked_select", x);
  check_dtype("masked_select", "the mask", mask, DType::boolean);
  const Shape shape = broadcast_shape("masked_select", x.shape(), mask.shape());
  std::vector<Index> positions = true_positions(expanded(mask, shape));
  const Index count = std::ssize(positions);
  return pick_rows("masked_select", expand(x, shape), std::move(positions), 1, count);
}

Tensor multinomial(const Tensor& weights, WholeNumber draws, const MultinomialOptions& options,
                   Generator& random) {
  const Index samples = draws;
  check_floating("multinomial", weights);
  const Index count = weights.size(checked_axis("multinomial", weights, -1));
  check_positive("multinomial", "the number of samples", samples);
  std::vector<double> values = weights.to_vector<double>();
  for (const double weight : values) check_not_negative("multinomial", "each weight", weight);

  Tensor drawn = empty(weights.shape().with(-1, samples), DType::i64);
  for (Index i = 0; i < drawn.numel(); ++i) {
    const std::span<double> row = std::span(values).subspan(i / samples * count, count);
    const Index position = draw_position(row, random);
    if (position < 0) {
      throw Error("multinomial: row {} has too few positive weights for {} sample(s)", i / samples,
                  samples);
    }
    if (!options.replacement) row[position] = 0;
    elements<Index>(drawn)[i] = position;
  }
  return drawn;
}

Tensor embedding(const Tensor& ids, const Tensor& table, std::optional<Index> padding_index) {
  check_floating("embedding", table);
  check_rank("embedding", "the table", table, 2);
  check_dtype("embedding", "the token ids", ids, DType::i64);
  const auto check_row = [&](const char* role, Index id) {
    if (id < 0 || id >= table.size(0)) {
      throw Error("embedding: {} {} is outside a table of {} rows", role, id, table.size(0));
    }
  };
  if (padding_index) check_row("the padding index", *padding_index);
  const std::vector<Index> tokens = ids.to_vector<Index>();
  for (const Index id : tokens) check_row("token id", id);
  kernels::Distinct distinct = kernels::find_distinct(tokens);

  const Index width = table.size(1);
  const Tensor rows = look_up_distinct(table, std::move(distinct.values), padding_index);
  Tensor y =
      pick_rows("embedding", rows, distinct.positions, width, ids.shape().with_inserted(-1, width));
  // With few repeats, copying the product's rows out again would cost more than it saves.
  if (rows.size(0) * 10 < ids.numel() * 9) {
    storage(y).set_repeated_rows(std::make_shared<RepeatedRows>(
        RepeatedRows{rows, std::move(distinct.positions), TensorAccess::slot(y)}));
  }
  return y;
}

}  // namespace heed
