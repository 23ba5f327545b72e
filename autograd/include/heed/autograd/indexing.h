// Ops that pick elements by position. Indices are i64, and never negative.
#pragma once

#include <heed/autograd/sorting.h>
#include <heed/core/random.h>
#include <heed/core/tensor.h>

#include <optional>

namespace heed {

/// The slices of `x` along `axis` at `indices` [n].
Tensor index_select(const Tensor& x, Axis axis, const Tensor& indices);

/// `x` with slice i of `source` added to slice `indices[i]`, along `axis`.
[[nodiscard]] Tensor index_add(const Tensor& x, Axis axis, const Tensor& indices,
                               const Tensor& source);

/// For axis 1, `result[i][j] = x[i][indices[i][j]]`. `indices` has the rank of `x`, and is no
/// larger along any other axis.
Tensor gather(const Tensor& x, Axis axis, const Tensor& indices);

/// `x` with, for axis 1, `source[i][j]` added at `[i][indices[i][j]]`.
[[nodiscard]] Tensor scatter_add(const Tensor& x, Axis axis, const Tensor& indices,
                                 const Tensor& source);

/// As `scatter_add`, but it overwrites. Of several elements for one place the last stays, and only
/// that one gets a gradient.
[[nodiscard]] Tensor scatter(const Tensor& x, Axis axis, const Tensor& indices,
                             const Tensor& source);
[[nodiscard]] Tensor scatter(const Tensor& x, Axis axis, const Tensor& indices, double value);

enum class ScatterReduction { sum, mean, max, min };

struct ScatterReduceOptions {
  /// Whether the element of `x` takes part. A place that no index names keeps it either way.
  bool include_self = true;
};

/// As `scatter_add`, with a choice of reduction. In `max` and `min` NaN wins; among equals the
/// first does, and takes the whole gradient.
[[nodiscard]] Tensor scatter_reduce(const Tensor& x, Axis axis, const Tensor& indices,
                                    const Tensor& source, ScatterReduction reduction,
                                    const ScatterReduceOptions& options = {});

/// [..., classes]
Tensor one_hot(const Tensor& indices, Index classes, DType dtype = DType::f32);

/// The positions of the elements that are true or not 0, in row-major order: [count, rank].
Tensor nonzero(const Tensor& x);

/// The elements of `x` where `mask` is true, in row-major order: [count]. The two broadcast.
Tensor masked_select(const Tensor& x, const Tensor& mask);

struct MultinomialOptions {
  bool replacement = false;
};

/// Draws `samples` positions along the last axis, in proportion to `weights`: i64 [..., samples].
Tensor multinomial(const Tensor& weights, WholeNumber samples = 1,
                   const MultinomialOptions& options = {}, Generator& random = default_generator());

/// The rows of `table` [rows, width] at `ids`: [..., width]. Row `padding_index` gets no gradient.
Tensor embedding(const Tensor& ids, const Tensor& table, std::optional<Index> padding_index = {});

}  // namespace heed
