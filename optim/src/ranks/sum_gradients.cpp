// The ranks first agree on which rows of each gradient exist, and then add all of those in one
// message.
#include <heed/autograd/detail/leaf.h>
#include <heed/core/creation.h>
#include <heed/optim/ranks.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "core/internal/tensor_access.h"
#include "core/kernels/elementwise.h"
#include "core/kernels/profiler.h"
#include "core/kernels/rows.h"
#include "optim/src/ranks/transport.h"

namespace heed::detail {
namespace {

// In place of a count of rows.
constexpr Index no_gradient = -1, whole_gradient = -2;

struct SummedGradient {
  Tensor weights;
  bool is_whole = false;
  bool exists = false;
  std::vector<Index> rows = {};  // Unless it is whole: those that any rank has.

  Gradient& own() const { return leaf_of(weights)->gradient(); }
  Shape shape() const {
    return is_whole ? weights.shape() : Shape{rows.size(), row_width(weights)};
  }
  Index numel() const { return is_whole ? weights.numel() : std::ssize(rows) * row_width(weights); }
};

// For each gradient: the parameter's bytes, a count of rows, and those rows.
std::vector<Index> own_layout(const std::vector<SummedGradient>& sums) {
  std::vector<Index> layout;
  for (const SummedGradient& sum : sums) {
    Gradient& own = sum.own();
    own.restore_sparsity();
    layout.push_back(sum.weights.numel() * element_size(sum.weights.dtype()));
    if (!own.is_sparse()) {
      layout.push_back(own.empty() ? no_gradient : whole_gradient);
      continue;
    }
    const std::vector<Index>& rows = own.sparse().rows;
    layout.push_back(std::ssize(rows));
    layout.insert(layout.end(), rows.begin(), rows.end());
  }
  return layout;
}

void agree_on_rows(std::vector<SummedGradient>& sums) {
  const std::vector<Index> own = own_layout(sums);
  for (const std::string& bytes : optim::gather_from_ranks(
           {reinterpret_cast<const char*>(own.data()), own.size() * sizeof(Index)})) {
    std::vector<Index> layout(bytes.size() / sizeof(Index));
    std::memcpy(layout.data(), bytes.data(), bytes.size());
    auto next = layout.begin();
    bool matches = true;
    for (SummedGradient& sum : sums) {
      matches = next != layout.end() &&
                *next++ == sum.weights.numel() * element_size(sum.weights.dtype());
      if (!matches) break;
      const Index count = *next++;
      sum.exists |= count != no_gradient;
      sum.is_whole |= count == whole_gradient;
      if (count > 0) sum.rows.insert(sum.rows.end(), next, next + count);
      next += std::max<Index>(0, count);
    }
    if (!matches || next != layout.end())
      throw Error("sum_gradients: the ranks have different parameters");
  }
  for (SummedGradient& sum : sums) sum.rows = kernels::find_distinct(sum.rows).values;
}

// `place` is zeros of the sum's shape.
void write_own_part(const SummedGradient& sum, const Tensor& place) {
  Gradient& own = sum.own();
  if (own.empty()) return;
  if (sum.is_whole) return kernels::add_to(view(place), view(own.take()));
  std::vector<Index> positions;
  for (const Index row : own.sparse().rows)
    positions.push_back(std::ranges::lower_bound(sum.rows, row) - sum.rows.begin());
  add_to_rows(place, own.sparse().values, positions, place.size(1));
}

void sum_across_ranks(const std::vector<SummedGradient>& sums, DType dtype) {
  Index total = 0;
  std::vector<std::pair<const SummedGradient*, Index>> parts;
  for (const SummedGradient& sum : sums) {
    if (!sum.exists || sum.weights.dtype() != dtype) continue;
    parts.emplace_back(&sum, total);
    total += sum.numel();
  }
  if (parts.empty()) return;
  const Tensor message = zeros({total}, dtype);
  const auto place = [&](const SummedGradient& sum, Index start) {
    return reshaped(narrowed(message, 0, start, sum.numel()), sum.shape());
  };
  for (const auto& [sum, start] : parts) write_own_part(*sum, place(*sum, start));
  optim::gather_from_ranks({});  // Each has found the memory.
  transport().sum(message);
  for (const auto& [sum, start] : parts) {
    Gradient& own = sum->own() = {};
    if (sum->is_whole) own.add(place(*sum, start));
    if (!sum->is_whole)
      own.add(Gradient::Rows{sum->weights.size(0), sum->rows, place(*sum, start)});
  }
}

}  // namespace
}  // namespace heed::detail

void heed::optim::sum_gradients(const NamedTensors& parameters) {
  std::vector<detail::SummedGradient> sums;
  std::set<const detail::Leaf*> seen;  // A tied tensor counts once.
  for (const auto& [name, weights] : parameters) {
    if (detail::leaf_of(weights) == nullptr)
      throw Error("sum_gradients: '{}' is not a parameter or a with_grad() tensor", name);
    if (seen.insert(detail::leaf_of(weights)).second) sums.push_back({weights});
  }
  if (rank_count() == 1) return;
  const kernels::Profiler::Scope timed("sum_gradients");
  detail::agree_on_rows(sums);
  for (const DType dtype : {DType::f32, DType::f64}) detail::sum_across_ranks(sums, dtype);
}
