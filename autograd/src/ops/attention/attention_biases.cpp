// Biases that depend only on the distance from a query to a key. Each is a number for each head and
// distance, so the fused op needs no length x length matrix, and plain ops carry the gradients.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/math.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include <bit>

#include "autograd/src/ops/attention/attention_plan.h"
#include "core/internal/checks.h"

namespace heed {
using namespace detail;

namespace {

Index buckets_a_side(const RelativePositions& relative) {
  return relative.bidirectional ? relative.buckets / 2 : relative.buckets;
}

Index relative_bias_row(const RelativePositions& relative, Index distance) {
  const Index farthest = relative.max_distance;
  distance = std::clamp<Index>(distance, -farthest, relative.bidirectional ? farthest : 0);
  if (relative.buckets == 0) return farthest + distance;
  // Half of a side's buckets hold one distance each, and the others widen up to `max_distance`.
  const Index side = buckets_a_side(relative), exact = side / 2, size = std::abs(distance);
  const Index first = distance > 0 ? side : 0;
  if (size < exact) return first + size;
  // In f32, as the published models were trained: some distances fall on a bucket's very edge.
  const float share = std::log(static_cast<float>(size) / static_cast<float>(exact)) /
                      static_cast<float>(std::log(static_cast<double>(farthest) / exact));
  return first + std::min(side - 1, exact + static_cast<Index>(share * (side - exact)));
}

}  // namespace

Index RelativePositions::rows() const {
  const bool fits = buckets == 0
                        ? max_distance >= 1
                        : buckets_a_side(*this) >= 2 && max_distance > buckets_a_side(*this) / 2;
  if (!fits || max_distance > kernels::Reach::unlimited) {
    throw Error(
        "RelativePositions: {} buckets do not suit a max_distance of {}, which must be at least 1; "
        "each side needs 2 or more buckets, and fewer than twice that distance",
        buckets, max_distance);
  }
  return buckets > 0 ? buckets : (bidirectional ? 2 : 1) * max_distance + 1;
}

// Past a power of 2, the other heads take every other slope of the next power.
Tensor alibi_slopes(Index heads, DType dtype) {
  check_positive("alibi_slopes", "heads", heads);
  check_sizes("alibi_slopes", {heads});
  if (!is_floating(dtype)) throw Error("alibi_slopes: makes f32 or f64, not {}", dtype);
  const auto whole = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(heads)));
  std::vector<double> slopes(heads);
  for (Index h = 0; h < heads; ++h)
    slopes[h] = std::exp2(-8 * (h < whole ? h + 1.0 : h - whole + 0.5) / whole);
  return cast(tensor(slopes), dtype);
}

Tensor detail::bias_by_distance(const AttentionOptions& options, Index queries, Index keys,
                                DType dtype) {
  const char* op = "attention";
  Tensor bias;
  if (const Tensor& slopes = options.alibi_slopes; slopes.defined()) {
    check_dtype(op, "alibi_slopes", slopes, dtype);
    check_shape(op, "alibi_slopes", slopes, {options.heads});
    bias = unsqueeze(slopes, 1) * -abs(heed::arange(-keys, queries, 1, dtype));
  }
  if (const Tensor& table = options.relative_bias; table.defined()) {
    check_dtype(op, "relative_bias", table, dtype);
    check_shape(op, "relative_bias, for these RelativePositions,", table,
                {options.relative.rows(), options.heads});
    std::vector<Index> rows(keys + queries);
    for (Index d = -keys; d < queries; ++d) rows[keys + d] = relative_bias_row(options.relative, d);
    const Tensor learned = transpose(index_select(table, 0, tensor(rows)));
    bias = bias.defined() ? bias + learned : learned;
  }
  return bias;
}

}  // namespace heed
