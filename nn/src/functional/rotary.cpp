#include <heed/autograd/detail/on_sequences.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>
#include <heed/nn/functional/rotary.h>

#include "autograd/internal/mapping.h"
#include "autograd/internal/op.h"
#include "core/kernels/parallel.h"

namespace heed {
using namespace detail;

namespace {

struct RotaryPlaces {
  std::vector<Index> positions;
  std::vector<double> frequencies;
  double offset;
  bool operator==(const RotaryPlaces&) const = default;
};

// The angles of one call, worked out once for each distinct position.
template <class T>
struct RotaryAngles {
  explicit RotaryAngles(RotaryPlaces given)
      : places(std::move(given)), pairs(std::ssize(places.frequencies)), rows(places.positions) {
    std::vector<Index> distinct = rows;
    std::sort(distinct.begin(), distinct.end());
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    for (Index& row : rows)
      row = std::lower_bound(distinct.begin(), distinct.end(), row) - distinct.begin();
    for (const Index position : distinct) {
      for (const double frequency : places.frequencies) {
        const double angle = (static_cast<double>(position) + places.offset) * frequency;
        cosines.push_back(std::cos(angle));
        sines.push_back(std::sin(angle));
      }
    }
  }

  // One head of one row. `sign` is 1, or -1 to turn back.
  template <Index step>
  void turn(T* __restrict y, const T* __restrict x, Index row, T sign) const {
    const T *c = cosines.data() + rows[row] * pairs, *s = sines.data() + rows[row] * pairs;
    const Index partner = step == 2 ? 1 : pairs;
    for (Index i = 0; i < pairs; ++i) {
      const T a = x[step * i], b = x[step * i + partner];
      y[step * i] = a * c[i] - b * (sign * s[i]);
      y[step * i + partner] = b * c[i] + a * (sign * s[i]);
    }
  }

  RotaryPlaces places;
  Index pairs;
  std::vector<Index> rows;        // Each row of the input's row of these two:
  std::vector<T> cosines, sines;  // [distinct positions, pairs]
};

// Every layer of a model turns its queries and keys by the same angles, which the tape keeps alive.
template <class T>
std::shared_ptr<const RotaryAngles<T>> shared_angles(RotaryPlaces places) {
  thread_local std::weak_ptr<const RotaryAngles<T>> last;
  auto angles = last.lock();
  if (!angles || angles->places != places)
    last = angles = std::make_shared<const RotaryAngles<T>>(std::move(places));
  return angles;
}

// A rotation is linear, and its derivative is the opposite rotation.
template <class T>
Tensor rotated(const Tensor& x, const std::shared_ptr<const RotaryAngles<T>>& angles, Index heads,
               bool interleaved, T sign) {
  const Tensor input = dense(x);
  const Index width = x.size(-1) / heads;
  Tensor y = 2 * angles->pairs == width ? empty_like(x) : copied(x);
  kernels::parallel_blocks(std::ssize(angles->rows), kernels::items_per_grain(x.size(-1)),
                           [&](Index begin, Index end) {
                             for (Index row = begin, at = begin * x.size(-1); row < end; ++row) {
                               for (Index head = 0; head < heads; ++head, at += width) {
                                 T* to = elements<T>(y) + at;
                                 const T* from = elements<T>(input) + at;
                                 interleaved ? angles->template turn<2>(to, from, row, sign)
                                             : angles->template turn<1>(to, from, row, sign);
                               }
                             }
                           });
  if (Op op{"rotary", x}) {
    op.record_formula(y, [x = op.input(x), angles, heads, interleaved, sign](const Tensor& grad) {
      x.add(rotated<T>(grad, angles, heads, interleaved, -sign));
    });
  }
  return y;
}

std::vector<double> rotary_frequencies(const Tensor& x, const RotaryOptions& options) {
  check_positive("rotary", "heads", options.heads);
  check_above_zero("rotary", "the base", options.base);
  if (x.size(-1) % options.heads != 0)
    throw Error("rotary: {} heads do not divide the last axis of {}", options.heads, x.shape());
  const Index whole = x.size(-1) / options.heads, given = 2 * std::ssize(options.frequencies);
  const Index width = options.width != 0 ? options.width : given != 0 ? given : whole;
  if (width < 0 || width > whole || width % 2 != 0 || (given != 0 && given != width)) {
    throw Error(
        "rotary: cannot turn {} features of heads of width {} in {}; they must be an even number, "
        "and twice that of any frequencies",
        width, whole, x.shape());
  }
  std::vector<double> frequencies = options.frequencies;
  for (const double frequency : frequencies) check_not_negative("rotary", "a frequency", frequency);
  for (Index i = given; i < width; i += 2)
    frequencies.push_back(std::pow(options.base, -static_cast<double>(i) / width));
  return frequencies;
}

}  // namespace

Tensor rotary_at(const Tensor& x, const Tensor& positions, const RotaryOptions& options) {
  check_floating("rotary", x);
  check_dtype("rotary", "the positions", positions, DType::i64);
  const Shape rows = x.shape().without(checked_axis("rotary", x, -1));
  if (broadcast_shape("rotary", rows, positions.shape()) != rows)
    throw Error("rotary: the positions {} do not fit the input {}", positions.shape(), x.shape());
  const std::vector<double> frequencies = rotary_frequencies(x, options);
  return kernels::with_float(x.dtype(), [&]<class T>() {
    const auto angles = shared_angles<T>({expanded(positions, rows).to_vector<Index>(), frequencies,
                                          static_cast<double>(options.offset)});
    return rotated<T>(x, angles, options.heads, options.interleaved, 1);
  });
}

Tensor rotary(const Tensor& x, const RotaryOptions& options) {
  return rotary_at(x, arange(x.size(checked_axis("rotary", x, -2))), options);
}

Sequences rotary_at(const Sequences& x, const Tensor& positions, const RotaryOptions& options) {
  const Tensor& tokens = token_features("rotary", x);
  check_shape("rotary", "the positions", positions, {tokens.size(0)});
  Tensor each = positions;
  while (each.rank() < tokens.rank() - 1) each = unsqueeze(each, -1);
  return x.with_values(rotary_at(tokens, each, options));
}

Sequences rotary(const Sequences& x, const RotaryOptions& options) {
  return rotary_at(x, token_positions("rotary", x), options);
}

Tensor detail::token_positions(const char* op, const Sequences& x,
                               const std::vector<Index>& first) {
  if (!first.empty() && std::ssize(first) != x.size())
    throw Error("{}: {} sequences do not fit {} first positions", op, x.size(), first.size());
  std::vector<Index> positions;
  for (Index i = 0; i < x.size(); ++i) {
    for (Index t = 0; t < x.lengths()[i]; ++t)
      positions.push_back(first.empty() ? t : first[i] + t);
  }
  return tensor(positions);
}

}  // namespace heed
