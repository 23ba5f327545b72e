// Sums of gradients, which stay row-sparse or unmultiplied for as long as they can.
#include <heed/autograd/detail/leaf.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include <algorithm>

#include "autograd/internal/op.h"
#include "core/kernels/elementwise.h"
#include "core/kernels/gemm/gemm.h"
#include "core/kernels/rows.h"

namespace heed::detail {
namespace {

// Enough for a product at full speed, and few enough to be still in the cache.
constexpr Index most_outer_rows = 384;

void make_writable(Tensor& x) {
  if (!is_exclusive(x)) x = copied(x);
  storage(x).raise_version();
}

}  // namespace

void Gradient::add(Tensor&& term) {
  touched_rows_.reset();
  if (!dense_.defined()) {
    dense_ = std::move(term);
    return;
  }
  if (!is_exclusive(dense_) && is_exclusive(term)) std::swap(dense_, term);
  make_writable(dense_);
  kernels::add_to(view(dense_), view(term));
}

void Gradient::add(Rows term) {
  if (touched_rows_)
    touched_rows_->insert(touched_rows_->end(), term.rows.begin(), term.rows.end());
  pieces_.push_back(std::move(term));
}

void Gradient::add(Outer term) {
  outer_rows_ += term.left.size(0);
  outers_.push_back(std::move(term));
  if (outer_rows_ >= most_outer_rows) fold_outers();
}

void Gradient::add(Gradient term) {
  term.fold_outers();
  if (term.dense_.defined()) add(std::move(term.dense_));
  for (Rows& piece : term.pieces_) add(std::move(piece));
}

void Gradient::fold_outers() {
  if (outers_.empty()) return;
  std::vector<Tensor> lefts, rights;
  for (const Outer& outer : std::exchange(outers_, {})) {
    lefts.push_back(outer.left);
    rights.push_back(outer.right);
  }
  outer_rows_ = 0;
  const Tensor left = cat(lefts), right = cat(rights);
  const bool accumulate = dense_.defined();
  if (!accumulate) dense_ = detail::empty({left.size(1), right.size(1)}, left.dtype());
  make_writable(dense_);
  kernels::with_float(left.dtype(), [&]<class T>() {
    kernels::gemm<T>(
        {matrix<T>(dense_), matrix<T>(left).transposed(), matrix<T>(right), accumulate});
  });
}

void Gradient::fold_pieces() {
  fold_outers();
  if (pieces_.empty()) return;
  const Rows& first = pieces_.front();
  if (!dense_.defined())
    dense_ = zeros({first.total_rows, first.values.size(1)}, first.values.dtype());
  make_writable(dense_);
  for (const Rows& piece : pieces_) add_to_rows(dense_, piece.values, piece.rows, dense_.size(1));
  pieces_.clear();
}

Tensor Gradient::take() {
  if (!pieces_.empty() || !outers_.empty()) fold_pieces();
  touched_rows_.reset();
  return std::move(dense_);
}

Tensor Gradient::share() {
  if (is_sparse()) touched_rows_ = sparse().rows;
  fold_pieces();
  return dense_;
}

void Gradient::restore_sparsity() {
  if (!touched_rows_) return;
  std::vector<Index> touched = *std::exchange(touched_rows_, {});
  const Tensor whole = take();
  kernels::with_float(whole.dtype(), [&]<class T>() {
    for (Index row = 0; row < whole.size(0); ++row) {  // The caller may have written to others.
      const T* first = matrix<T>(whole).row(row);
      if (std::any_of(first, first + whole.size(1), [](T x) { return x != 0; }))
        touched.push_back(row);
    }
  });
  std::vector<Index> rows = kernels::find_distinct(touched).values;
  Tensor values = pick_rows("step", whole, rows);
  add(Rows{whole.size(0), std::move(rows), std::move(values)});
}

Tensor& Gradient::dense() {
  fold_pieces();
  make_writable(dense_);
  return dense_;
}

Gradient::Rows& Gradient::sparse() {
  if (pieces_.size() > 1) {
    std::vector<Index> all_rows;
    for (const Rows& piece : pieces_)
      all_rows.insert(all_rows.end(), piece.rows.begin(), piece.rows.end());
    kernels::Distinct distinct = kernels::find_distinct(all_rows);
    const Tensor& like = pieces_.front().values;
    Tensor values = zeros({distinct.values.size(), like.size(1)}, like.dtype());
    std::span<const Index> positions = distinct.positions;
    for (const Rows& piece : pieces_) {
      add_to_rows(values, piece.values, positions.first(piece.rows.size()), values.size(1));
      positions = positions.subspan(piece.rows.size());
    }
    pieces_.resize(1);
    pieces_.front().rows = std::move(distinct.values);
    pieces_.front().values = std::move(values);
  }
  make_writable(pieces_.front().values);
  return pieces_.front();
}

}  // namespace heed::detail
