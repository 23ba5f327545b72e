#include "core/kernels/attention.h"

#include "core/kernels/gemm.h"
#include "core/kernels/instantiate.h"
#include "core/kernels/parallel.h"
#include "core/kernels/softmax.h"

namespace heed::kernels {
namespace {

// Two bands of this many rows, by a thousand keys, stay in the L2 cache.
constexpr Index queries_per_band = 48;

template <class T>
void add_product(Matrix<T> c, std::type_identity_t<Matrix<const T>> a, const Packed<T>& b) {
  multiply_panels<T>({c, a, a.row_stride * tile_rows, b.panels(), c});
}

// Some consecutive queries, against every key that one of them sees.
struct Band {
  Index first, count;
  KeyRange keys;
};

// Calls visit_span(keys, bands) for each run of bands that start at the same key. Without a window
// that is all of them, so the keys are packed once.
template <class T, class Span>
void for_each_span(const AttentionHead<T>& head, const Span& visit_span) {
  const Index queries = head.queries.rows, keys = head.keys.rows;
  std::vector<Band> bands;
  for (Index first = 0; first < queries; first += queries_per_band) {
    const Index count = std::min(queries_per_band, queries - first);
    const KeyRange seen{head.reach.visible(first, queries, keys).begin,
                        head.reach.visible(first + count - 1, queries, keys).end};
    if (seen.size() <= 0) continue;
    if (!bands.empty() && bands.back().keys.begin != seen.begin) {
      visit_span(bands.back().keys, bands);
      bands.clear();
    }
    bands.push_back({first, count, seen});
  }
  if (!bands.empty()) visit_span(bands.back().keys, bands);
}

// One number for each query and key of a band, in rows that the softmax can take.
template <class T>
class BandMatrix {
 public:
  // An odd number of cache lines a row keeps the rows out of each other's cache sets.
  explicit BandMatrix(KeyRange widest)
      : stride_(round_up(widest.size(), softmax_row_unit) | softmax_row_unit),
        buffer_(queries_per_band * stride_) {}

  // a b, with `fill` wherever a query does not see the key, and in the padding.
  Matrix<T> set(const AttentionHead<T>& head, const Band& band, Matrix<const T> a,
                const Packed<T>& b, T fill) const {
    const Matrix<T> c{buffer_.data(), band.count, band.keys.size(), stride_};
    multiply_panels<T>(
        {c, a.row_range(band.first, band.count), a.row_stride * tile_rows, b.panels(), {}});
    for (Index i = 0; i < band.count; ++i) {
      const KeyRange seen = columns_seen(head, band, i);
      std::fill(c.row(i), c.row(i) + seen.begin, fill);
      std::fill(c.row(i) + seen.end, c.row(i) + padded(band), fill);
    }
    return c;
  }

  Matrix<T> set_weights(const AttentionHead<T>& head, const Band& band,
                        const Packed<T>& keys_transposed) const {
    const Matrix<T> weights = set(head, band, head.queries, keys_transposed, -INFINITY);
    for (Index i = 0; i < band.count; ++i) {
      if (columns_seen(head, band, i).size() > 0) {
        softmax_row(weights.row(i), padded(band), head.scale);
      } else {
        std::fill_n(weights.row(i), padded(band), 0);
      }
    }
    return weights;
  }

  static Index padded(const Band& band) { return round_up(band.keys.size(), softmax_row_unit); }

  static KeyRange columns_seen(const AttentionHead<T>& head, const Band& band, Index row) {
    const KeyRange seen = head.reach.visible(band.first + row, head.queries.rows, head.keys.rows);
    return {seen.begin - band.keys.begin, seen.end - band.keys.begin};
  }

 private:
  Index stride_;
  Scratch<T> buffer_;
};

// The same mask on every call for one band.
template <class T>
void drop_weights(const AttentionHead<T>& head, const Band& band, Matrix<T> weights) {
  if (head.dropout == 0) return;
  const T kept = head.dropout < 1 ? static_cast<T>(1 / (1 - head.dropout)) : 0;
  for (Index i = 0; i < band.count; ++i) {
    Generator random = head.random.fork(band.first + i);
    const KeyRange seen = BandMatrix<T>::columns_seen(head, band, i);
    for (Index j = seen.begin; j < seen.end; ++j)
      weights(i, j) *= kept * (random.uniform() >= head.dropout);
  }
}

// Calls visit(band's number, stored number, factor) for each stored weight that the band has a
// share in. `next` is the band's first row of `stored.all`, and moves past it.
template <class T, class Stored, class Visit>
void for_each_stored(const AttentionHead<T>& head, const Band& band, Matrix<T> numbers,
                     const HeadWeights<Stored>& stored, Index& next, const Visit& visit) {
  if (stored.all.data == nullptr && stored.received.data == nullptr) return;
  const T share = 1 / static_cast<T>(head.queries.rows);
  for (Index i = 0; i < band.count; ++i) {
    const KeyRange seen = BandMatrix<T>::columns_seen(head, band, i);
    for (Index j = seen.begin; j < seen.end; ++j) {
      if (stored.all.data != nullptr) visit(numbers(i, j), stored.all(next++, 0), T{1});
      if (stored.received.data != nullptr)
        visit(numbers(i, j), stored.received(band.keys.begin + j, 0), share);
    }
  }
}

}  // namespace

template <class T>
void attend(const AttentionHead<T>& head, Matrix<T> outputs, const HeadWeights<T>& weights) {
  Index next_weight = 0;
  for_each_span(head, [&](KeyRange span, const std::vector<Band>& bands) {
    const Packed<T> keys_transposed(head.keys.row_range(span.begin, span.size()).transposed());
    const Packed<T> values(head.values.row_range(span.begin, span.size()));
    const BandMatrix<T> scores(span);
    for (const Band& band : bands) {
      const Matrix<T> p = scores.set_weights(head, band, keys_transposed);
      for_each_stored(head, band, p, weights, next_weight,
                      [](T weight, T& stored, T factor) { stored += factor * weight; });
      drop_weights(head, band, p);
      add_product(outputs.row_range(band.first, band.count), p, values);
    }
  });
}

template <class T>
void attend_backward(const AttentionHead<T>& head, Matrix<const T> d_outputs,
                     const HeadWeights<const T>& d_weights, const HeadGradients<T>& gradients) {
  Index next_weight = 0;
  for_each_span(head, [&](KeyRange span, const std::vector<Band>& bands) {
    const Packed<T> keys(head.keys.row_range(span.begin, span.size()));
    const Packed<T> keys_transposed(head.keys.row_range(span.begin, span.size()).transposed());
    const Packed<T> values_transposed(head.values.row_range(span.begin, span.size()).transposed());
    const BandMatrix<T> scores(span), slopes(span);
    for (const Band& band : bands) {
      const Matrix<T> p = scores.set_weights(head, band, keys_transposed);
      // The gradient of the weights, and then of the scores.
      const Matrix<T> d = slopes.set(head, band, d_outputs, values_transposed, 0);
      drop_weights(head, band, d);
      for_each_stored(head, band, d, d_weights, next_weight,
                      [](T& slope, T stored, T factor) { slope += factor * stored; });
      for (Index i = 0; i < band.count; ++i)
        softmax_row_backward(d.row(i), p.row(i), BandMatrix<T>::padded(band), head.scale);
      drop_weights(head, band, p);

      add_product(gradients.queries.row_range(band.first, band.count), d, keys);
      add_product(gradients.keys.row_range(band.keys.begin, band.keys.size()), d.transposed(),
                  Packed<T>(head.queries.row_range(band.first, band.count)));
      add_product(gradients.values.row_range(band.keys.begin, band.keys.size()), p.transposed(),
                  Packed<T>(d_outputs.row_range(band.first, band.count)));
    }
  });
}

HEED_FOR_FLOATS(attend);
HEED_FOR_FLOATS(attend_backward);

}  // namespace heed::kernels
