#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include <algorithm>
#include <bit>

#include "autograd/internal/mapping.h"
#include "autograd/internal/op.h"
#include "autograd/internal/repeated_rows.h"
#include "core/internal/element_source.h"
#include "core/kernels/gemm/row_independence.h"
#include "core/kernels/rows.h"

namespace heed {
using namespace detail;
using kernels::Indexing;
using kernels::Profiler;

namespace {

// A copy, which the caller may then change.
Tensor checked_list(const char* op, const Tensor& indices) {
  check_dtype(op, "the indices", indices, DType::i64);
  check_rank(op, "the indices", indices, 1);
  return copied(indices);
}

void check_fits(const char* op, const Tensor& indices, const Tensor& x, int axis) {
  check_dtype(op, "the indices", indices, DType::i64);
  bool fits = indices.rank() == x.rank();
  for (int other = 0; fits && other < x.rank(); ++other)
    fits = other == axis || indices.size(other) <= x.size(other);
  if (!fits) {
    throw Error("{}: the indices {} do not fit {} along axis {}", op, indices.shape(), x.shape(),
                axis);
  }
}

// The elements of `x` at `indices`, which have the result's `shape` or only its `axis`.
Tensor taken(const char* name, const Tensor& x, int axis, const Tensor& indices,
             const Shape& shape) {
  Tensor y = empty(shape, x.dtype());
  kernels::index_along(name, Indexing::take, view(x), axis, view(indices), view(y));
  if (Op op{name, x}) {
    op.record_formula(y, [=, x = op.input(x), saved = op.save(indices)](const Tensor& grad) {
      const auto scatter = [=, at = saved.value()](const Tensor& to, const Tensor& g) {
        kernels::index_along(name, Indexing::add, view(to), axis, view(at), view(g));
      };
      x.add_part(grad, scatter, [=, at = saved.value()](const Tensor& whole) {
        return taken(name, whole, axis, at, shape);
      });
    });
  }
  return y;
}

// `x` with the elements of `source` added at such indices.
Tensor with_added(const char* name, const Tensor& x, int axis, const Tensor& indices,
                  const Tensor& source) {
  check_numeric(name, x);
  check_same_dtype(name, x, source);
  Tensor y = copied(x);
  kernels::index_along(name, Indexing::add, view(y), axis, view(indices), view(source));
  if (Op op{name, x, source}) {
    op.record_formula(y, [=, x = op.input(x), source = op.input(source),
                          at = op.save(indices)](const Tensor& grad) {
      if (source.wanted()) source.add(taken(name, grad, axis, at.value(), source.shape()));
      x.add(grad);
    });
  }
  return y;
}

// Returns the axis.
int checked_scatter(const char* op, const Tensor& x, Axis along, const Tensor& indices,
                    const Tensor& source) {
  const int axis = checked_axis(op, x, along);
  check_fits(op, indices, x, axis);
  check_same_dtype(op, x, source);
  check_shape(op, "the source", source, indices.shape());
  return axis;
}

// `x` with each element of `source` in turn written at such indices, if `replaces(the value there,
// the new value, whether the first is still x's own)`.
template <class Replaces>
Tensor with_written(const char* name, const Tensor& x, int axis, const Tensor& indices,
                    const Tensor& source, const Replaces& replaces) {
  const Tensor both = cat({flatten(x), flatten(source)}), chosen = heed::arange(x.numel());
  const Tensor places = taken(name, reshaped(chosen, x.shape()), axis, indices, indices.shape());
  kernels::with_element(x.dtype(), [&]<class T>() {
    const T* values = elements<T>(both);
    for (Index i = 0, first = x.numel(); i < places.numel(); ++i) {
      Index& old = elements<Index>(chosen)[elements<Index>(places)[i]];
      if (replaces(values[old], values[first + i], old < first)) old = first + i;
    }
  });
  return reshape(taken(name, both, 0, chosen, chosen.shape()), x.shape());
}

std::vector<Index> true_positions(const Tensor& mask) {
  const Tensor flags = dense(mask);
  const std::span<const bool> all(elements<bool>(flags), flags.numel());
  std::vector<Index> positions(std::ranges::count(all, true));
  for (Index i = 0, n = 0; n < std::ssize(positions); n += all[i++]) positions[n] = i;
  return positions;
}

Tensor table_rows(const Tensor& table, const std::vector<Index>& ids) {
  const Index width = table.size(1);
  if (Storage& all = storage(table);
      all.postponed() && table.is_contiguous() && element_offset(table) == 0) {
    all.materialize_rows(ids, width);
    Tensor rows = empty({ids.size(), width}, table.dtype());
    kernels::with_float(table.dtype(), [&]<class T>() {
      kernels::gather_rows<T>(matrix<T>(rows),
                              {reinterpret_cast<T*>(all.data()), table.size(0), width}, ids, 0);
    });
    return rows;
  }
  if (quantized_source(table) == nullptr || !table.is_contiguous())
    return pick_rows("embedding", table.detach(), ids);
  Tensor rows = empty({ids.size(), width}, DType::f32);
  for (Index i = 0; i < rows.size(0); ++i)
    read_elements(table, ids[i] * width, width, elements<float>(rows) + i * width);
  return rows;
}

// The rows of `table` at ascending, distinct `ids`, with a row-sparse gradient.
Tensor look_up_distinct(const Tensor& table, std::vector<Index> ids,
                        std::optional<Index> padding_index) {
  Tensor rows = table_rows(table, ids);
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
  const Tensor list = checked_list("index_select", indices);
  return taken("index_select", x, axis, list, x.shape().with(axis, list.numel()));
}

const Tensor Tensor::operator[](const Tensor& which) const {
  const char* op = "operator[]";
  const bool is_mask = which.dtype() == DType::boolean;
  const int axes = is_mask ? which.rank() : 1;
  if (axes == 0 || axes > rank() ||
      (is_mask && !std::equal(which.shape_.begin(), which.shape_.end(), shape_.begin())))
    throw Error("{}: {} {} does not fit the first axes of {}", op, which.dtype(), which.shape(),
                shape_);
  const Tensor list = is_mask ? tensor(true_positions(which)) : checked_list(op, flatten(which));
  Shape result = is_mask ? list.shape() : which.shape();
  for (int axis = axes; axis < rank(); ++axis) result.push_back(size(axis));
  const Tensor rows = flatten(*this, 0, axes - 1);
  return reshape(taken(op, rows, 0, list, rows.shape().with(0, list.numel())), result);
}

Tensor index_add(const Tensor& x, Axis along, const Tensor& indices, const Tensor& source) {
  const int axis = checked_axis("index_add", x, along);
  const Tensor list = checked_list("index_add", indices);
  check_shape("index_add", "the source", source, x.shape().with(axis, list.numel()));
  return with_added("index_add", x, axis, list, source);
}

Tensor gather(const Tensor& x, Axis along, const Tensor& indices) {
  const int axis = checked_axis("gather", x, along);
  check_fits("gather", indices, x, axis);
  return taken("gather", x, axis, indices, indices.shape());
}

Tensor scatter_add(const Tensor& x, Axis along, const Tensor& indices, const Tensor& source) {
  const int axis = checked_scatter("scatter_add", x, along, indices, source);
  return with_added("scatter_add", x, axis, indices, source);
}

Tensor scatter(const Tensor& x, Axis along, const Tensor& indices, const Tensor& source) {
  const int axis = checked_scatter("scatter", x, along, indices, source);
  return with_written("scatter", x, axis, indices, source, [](auto...) { return true; });
}

Tensor scatter(const Tensor& x, Axis axis, const Tensor& indices, double value) {
  check_representable("scatter", value, x.dtype());
  return scatter(x, axis, indices, full(indices.shape(), value, x.dtype()));
}

Tensor scatter_reduce(const Tensor& x, Axis along, const Tensor& indices, const Tensor& source,
                      ScatterReduction reduction, const ScatterReduceOptions& options) {
  const char* op = "scatter_reduce";
  const int axis = checked_scatter(op, x, along, indices, source);
  const bool is_max = reduction == ScatterReduction::max, with_self = options.include_self;
  if (is_max || reduction == ScatterReduction::min) {
    return with_written(op, x, axis, indices, source, [=](auto old, auto next, bool is_self) {
      return (is_self && !with_self) || !(std::isnan(old) || (is_max ? next <= old : next >= old));
    });
  }
  if (reduction == ScatterReduction::mean) check_floating(op, x);
  const Tensor counts = with_added(op, zeros_like(x), axis, indices, ones_like(source));
  Tensor sums = with_added(op, with_self ? x : where(counts > 0, 0, x), axis, indices, source);
  if (reduction == ScatterReduction::sum) return sums;
  return sums / (with_self ? counts + 1 : maximum(counts, 1));
}

Tensor one_hot(const Tensor& indices, Index classes, DType dtype) {
  const Profiler::Scope timed("one_hot");
  check_dtype("one_hot", "the indices", indices, DType::i64);
  check_positive("one_hot", "the number of classes", classes);
  Tensor y = zeros(indices.shape().with_inserted(-1, classes), dtype);
  const Tensor hot = unsqueeze(indices, -1);
  kernels::index_along("one_hot", Indexing::add, view(y), y.rank() - 1, view(hot),
                       view(ones(hot.shape(), dtype)));
  return y;
}

Tensor nonzero(const Tensor& x) {
  const Profiler::Scope timed("nonzero");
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
  const Profiler::Scope timed("masked_select");
  check_defined("masked_select", x);
  check_dtype("masked_select", "the mask", mask, DType::boolean);
  const Shape shape = broadcast_shape("masked_select", x.shape(), mask.shape());
  const Tensor positions = tensor(true_positions(expanded(mask, shape)));
  return taken("masked_select", flatten(clone(expand(x, shape))), 0, positions, positions.shape());
}

Tensor multinomial(const Tensor& weights, WholeNumber draws, const MultinomialOptions& options,
                   Generator& random) {
  const Profiler::Scope timed("multinomial");
  const Index samples = draws;
  check_floating("multinomial", weights);
  const Index count = weights.size(checked_axis("multinomial", weights, -1));
  check_positive("multinomial", "the number of samples", samples);
  const std::vector<double> values = weights.to_vector<double>();
  for (const double weight : values) check_not_negative("multinomial", "each weight", weight);

  Tensor drawn = empty(weights.shape().with(-1, samples), DType::i64);
  // A sum tree: node k is the sum of nodes 2k and 2k + 1, and the leaves are one row's weights.
  const auto leaves = static_cast<Index>(std::bit_ceil<std::size_t>(count));
  std::vector<double> tree(2 * leaves);
  for (Index i = 0; i < drawn.numel(); ++i) {
    if (i % samples == 0) {
      std::copy_n(values.begin() + i / samples * count, count, tree.begin() + leaves);
      for (Index k = leaves - 1; k > 0; --k) tree[k] = tree[2 * k] + tree[2 * k + 1];
    }
    if (tree[1] == 0) {
      throw Error("multinomial: row {} has too few positive weights for {} sample(s)", i / samples,
                  samples);
    }
    Index k = 1;
    for (double left = random.uniform() * tree[1]; k < leaves;) {
      k *= 2;
      if (left >= tree[k] && tree[k + 1] > 0) left -= tree[k++];
    }
    elements<Index>(drawn)[i] = k - leaves;
    if (options.replacement) continue;
    for (tree[k] = 0; (k /= 2) > 0;) tree[k] = tree[2 * k] + tree[2 * k + 1];
  }
  return drawn;
}

Tensor embedding(const Tensor& ids, const Tensor& table, std::optional<Index> padding_index) {
  Profiler::start();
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
  // With few repeats, copying the product's rows out again would cost more than it saves. But
  // a convolution sums in another order for them, which must not depend on the batch.
  if (rows.size(0) * 10 < ids.numel() * 9 ||
      (ids.numel() > 0 && kernels::IndependentRows::is_asked_for())) {
    storage(y).set_repeated_rows(std::make_shared<RepeatedRows>(
        RepeatedRows{rows, std::move(distinct.positions), TensorAccess::slot(y)}));
  }
  return y;
}

}  // namespace heed
