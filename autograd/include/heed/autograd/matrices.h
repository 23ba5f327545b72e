// Parts of matrices, and matrices from vectors. Diagonal 0 is the main one, and positive ones lie
// above it.
#pragma once

#include <heed/core/tensor.h>

namespace heed {

/// Each matrix of `x` [..., rows, columns], with zeros above a diagonal; in `triu`, below it.
Tensor tril(const Tensor& x, WholeNumber diagonal = 0);
Tensor triu(const Tensor& x, WholeNumber diagonal = 0);

/// A diagonal of the matrices that two axes span. It replaces them as a new last axis.
Tensor diagonal(const Tensor& x, WholeNumber offset = 0, Axis rows = 0, Axis columns = 1);
/// The square matrix with the vector `x` on a diagonal; or, of a matrix, that diagonal.
Tensor diag(const Tensor& x, WholeNumber offset = 0);

/// result[i][j] = left[i] * right[j]
Tensor outer(const Tensor& left, const Tensor& right);

}  // namespace heed
