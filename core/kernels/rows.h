// Picking rows out of a matrix or elements along an axis, and the derivatives. Rows are contiguous.
#pragma once

#include <span>
#include <vector>

#include "core/kernels/view.h"

namespace heed::kernels {

// out[i] = source[rows[i]], or `fill` where rows[i] is -1. This `source` has any strides.
template <class T>
void gather_rows(Matrix<T> out, Matrix<const T> source, std::span<const Index> rows, T fill = {});

// out[rows[i]] += source[i / n], in the order of i, skipping -1, where n is the size of `rows` over
// that of `source`.
template <class T>
void scatter_add_rows(Matrix<T> out, Matrix<const T> source, std::span<const Index> rows);

// out[i] = start + source[rows[i * n]] + ... + source[rows[i * n + n - 1]], skipping -1, where n is
// the size of `rows` over that of `out`. `start` is one row, or null for zeros.
template <class T>
void gather_sum_rows(Matrix<T> out, Matrix<const T> source, std::span<const Index> rows,
                     const T* start);

enum class Indexing { take, add };

// Pairs values[..., i, ...] with table[..., indices[..., i, ...], ...], along `axis` and at any
// strides. It takes each value from the table, or adds it there in the order of i. `indices` has
// the shape of `values`, or that one axis alone. An index outside the table is an error that names
// `op`.
void index_along(const char* op, Indexing kind, const View& table, int axis, const View& indices,
                 const View& values);

struct Distinct {
  std::vector<Index> values;     // Ascending.
  std::vector<Index> positions;  // Of each original in `values`.
};

// No value is negative.
Distinct find_distinct(std::span<const Index> values);

}  // namespace heed::kernels
