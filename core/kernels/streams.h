// Plain loops that are worth the widest vectors, on the calling thread. T is float or double.
#pragma once

#include <heed/core/dtype.h>

#include <cstdint>

namespace heed::kernels {

// totals [width] += each row of x [rows, width], in their order.
template <class T>
void add_rows(double* totals, const T* x, Index rows, Index width);

// The largest of each column of sign * x [rows, width], without the sign, and its row. NaN wins,
// and so does the first of equals. There are 1 to 2^24 rows.
template <class T>
void find_column_peaks(T* peaks, Index* positions, const T* x, Index rows, Index width, T sign);

// y = x * 0 with the chance `rate`, and otherwise x / (1 - rate). The choice depends on `key` and
// the position alone, which is below 2^31.
template <class T>
void drop_at_random(T* y, const T* x, Index count, double rate, std::uint64_t key);

}  // namespace heed::kernels
