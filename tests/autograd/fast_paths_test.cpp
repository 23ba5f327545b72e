// Plain ops on seeded random shapes and strides, against naive loops.
#include <algorithm>
#include <numeric>

#include "core/internal/tensor_access.h"
#include "core/kernels/elementwise.h"
#include "tests/support/numbers.h"

namespace {

DType either_float(Generator& random) { return random.below(4) == 0 ? DType::f64 : DType::f32; }

// Sizes on either side of the kernels' thresholds.
Shape awkward_shape(Generator& random, Index most) {
  const Ids sizes{1, 2, 3, 5, 8, 15, 16, 17, 31, 33, 63, 65, 130, 300, 2100};
  Shape shape;
  for (Index rank = 1 + random.below(4); shape.rank() < rank;) {
    const Index size = sizes[random.below(std::ssize(sizes))];
    if (shape.numel() * size <= most) shape.push_back(size);
  }
  return shape;
}

// Row-major positions, worked out from the strides alone.
Ids offsets_of(const Shape& shape, const Shape& strides) {
  Ids offsets{0};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    Ids next;
    const Index size = shape[axis], stride = strides[axis];
    for (const Index offset : offsets) {
      for (Index i = 0; i < size; ++i) next.push_back(offset + i * stride);
    }
    offsets.swap(next);
  }
  return offsets;
}

Values read_naively(const Tensor& x) {
  Values all;
  kernels::with_element(x.dtype(), [&]<class T>() {
    const T* first = detail::elements<T>(x);
    for (const Index offset : offsets_of(x.shape(), detail::strides(x)))
      all.push_back(static_cast<double>(first[offset]));
  });
  return all;
}

// Quarters below 16 in size, whose sums and products are exact. The axes lie in any order, with
// steps, reversed or, if allowed, expanded.
Tensor awkward_view(const Shape& shape, DType dtype, Generator& random, bool expands = true) {
  std::vector<int> order(shape.rank());
  std::iota(order.rbegin(), order.rend(), 0);
  if (random.below(2) == 0) random.shuffle(order);
  Shape strides = shape;
  Index room = 1, first = 0;
  for (const int axis : order) {
    const Index step = Ids{2, -1, expands ? 0 : 1, 1}[std::min<Index>(3, random.below(14))];
    strides[axis] = step * room;
    if (step < 0) first += (shape[axis] - 1) * room;
    room *= std::max<Index>(1, std::abs(step) * shape[axis]);
  }
  const Tensor whole =
      randint(dtype == DType::boolean ? 0 : -63, dtype == DType::boolean ? 2 : 64, {room}, random);
  return detail::strided(is_floating(dtype) ? cast(whole, dtype) / 4 : cast(whole, dtype), shape,
                         strides, first);
}

void sprinkle_specials(const Tensor& x, Generator& random) {
  const Ids offsets = offsets_of(x.shape(), detail::strides(x));
  kernels::with_float(x.dtype(), [&]<class T>() {
    for (const T special : {-inf, inf, not_a_number, not_a_number}) {
      if (random.below(2) == 0) detail::elements<T>(x)[offsets[random.below(x.numel())]] = special;
    }
  });
}

// The first element that is further off than `tolerance` times its size or `floor`, or nothing.
std::string mismatch(const Tensor& actual, const Values& expected, double tolerance = 0,
                     double floor = 1) {
  const Values found = read_naively(actual);
  if (found.size() != expected.size()) return "another count";
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double a = found[i], b = expected[i];
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    if (!std::isfinite(b) || !(std::abs(a - b) <= tolerance * std::max(floor, std::abs(b))))
      return fmt::format("element {} is {}, not {}", i, a, b);
  }
  return "";
}

#define CHECK_MATCHES(...) CHECK_THAT(mismatch(__VA_ARGS__), Catch::Matchers::Equals(""))

Tensor on_any_threads(const std::function<Tensor()>& op) {
  const ScopedThreads one(1);
  Tensor alone = op();
  const ScopedThreads three(3);
  CHECK_MATCHES(op(), read_naively(alone));
  return alone;
}

Tensor gradient_of(const std::function<Tensor(const Tensor&)>& op, const Tensor& x,
                   const Tensor& seed) {
  return on_any_threads([&] {
    const Tensor leaf = x.with_grad();
    Tape tape;
    return tape.gradients(op(leaf), {leaf}, seed)[0].detach();
  });
}

// Replaces each line along `axis` with `reduce(line, its row-major positions)`.
Values along_lines(const Tensor& x, int axis,
                   const std::function<Values(Values, const Ids&)>& reduce) {
  const Values all = read_naively(x);
  const Index length = x.size(axis), width = detail::extent(x.shape(), axis + 1, x.rank());
  Values results;
  for (Index line = 0; line < x.numel() / length; ++line) {
    Values terms(length);
    Ids places(length);
    for (Index i = 0; i < length; ++i)
      terms[i] = all[places[i] = (line / width * length + i) * width + line % width];
    const Values found = reduce(terms, places);
    const Index count = std::ssize(found);
    results.resize(x.numel() / length * count);
    for (Index i = 0; i < count; ++i)
      results[(line / width * count + i) * width + line % width] = found[i];
  }
  return results;
}

double total_of(const Values& terms) { return std::accumulate(terms.begin(), terms.end(), 0.0); }

double naive_logsumexp(Values terms) {
  for (double& term : terms) term = std::exp(term);
  return std::log(total_of(terms));
}

bool is_above(double a, double b) { return a > b || (std::isnan(a) && !std::isnan(b)); }

// Narrow and short, narrow and long, wider than a strip, and long enough for threads to share.
std::vector<std::pair<Shape, int>> reduced_shapes(Generator& random) {
  std::vector<std::pair<Shape, int>> shapes{{{1100, 5}, 1},   {{70, 40, 3}, 1}, {{33'001}, 0},
                                            {{11'003, 3}, 0}, {{270, 131}, 0},  {{3, 2100}, 0}};
  for (int trial = 0; trial < 30; ++trial) {
    const Shape shape = awkward_shape(random, 3000);
    shapes.emplace_back(shape, random.below(shape.rank()));
  }
  return shapes;
}

}  // namespace

TEST_CASE("Elementwise ops and copies read and write any strides", "[threads]") {
  Generator random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const Shape shape = trial < 4 ? Shape{2, 131, 257} : awkward_shape(random, 5000);
    Shape smaller = shape;
    for (int axis = 0; axis < shape.rank(); ++axis)
      smaller[axis] = random.below(3) > 0 ? shape[axis] : 1;
    const DType dtype = trial % 8 == 7 ? DType::i64 : either_float(random);
    const Tensor a = awkward_view(shape, dtype, random), b = awkward_view(smaller, dtype, random);
    const Tensor mask = awkward_view(shape, DType::boolean, random);
    CAPTURE(trial, shape, smaller, dtype, detail::strides(a), detail::strides(b));
    const Values left = read_naively(a), right = read_naively(expand(b, shape)),
                 flags = read_naively(mask);
    Values chosen(left.size()), both(left.size());
    for (std::size_t i = 0; i < left.size(); ++i) {
      chosen[i] = flags[i] != 0 ? left[i] * right[i] : right[i];
      both[i] = flags[i] != 0 && left[i] != right[i] ? 1 : 0;
    }
    CHECK_MATCHES(on_any_threads([&] { return where(mask, a * b, b); }), chosen);
    CHECK_MATCHES(logical_and(mask, ne(a, b)), both);
    CHECK_MATCHES(clone(mask), flags);
    Tensor target = awkward_view(shape, dtype, random, false);
    target.assign(a);
    CHECK_MATCHES(target, left);
    if (!is_floating(dtype)) continue;
    kernels::add_to(detail::view(target), detail::view(b));
    CHECK_MATCHES(target, read_naively(a + b));
  }
}

TEST_CASE("Sums, extremes and orders along an axis match naive loops", "[threads]") {
  Generator random(2);
  for (const auto& row : reduced_shapes(random)) {
    const int axis = row.second;
    const DType dtype = random.below(6) == 0 ? DType::i64 : either_float(random);
    const Tensor x = awkward_view(row.first, dtype, random);
    if (is_floating(dtype)) sprinkle_specials(x, random);
    CAPTURE(x.shape(), axis, dtype, detail::strides(x));
    const auto sums = [](const Values& line, const Ids&) { return Values{total_of(line)}; };
    CHECK_MATCHES(on_any_threads([&] { return sum(x, axis); }), along_lines(x, axis, sums));
    CHECK_MATCHES(sum(x > 0, axis), along_lines(x > 0, axis, sums));
    CHECK_MATCHES(cumsum(x, axis), along_lines(x, axis, [](Values line, const Ids&) {
                    std::partial_sum(line.begin(), line.end(), line.begin());
                    return line;
                  }));
    const auto best = [&](const Tensor& of, Index k) {
      return along_lines(of, axis, [&](const Values& line, const Ids&) {
        Values order(line.size());
        std::iota(order.begin(), order.end(), 0);
        std::partial_sort(order.begin(), order.begin() + k, order.end(), [&](Index i, Index j) {
          return is_above(line[i], line[j]) || (!is_above(line[j], line[i]) && i < j);
        });
        return Values(order.begin(), order.begin() + k);
      });
    };
    const Tensor winners = on_any_threads([&] { return argmax(x, axis, {.keepdim = true}); });
    CHECK_MATCHES(winners, best(x, 1));
    CHECK_MATCHES(max(x, axis), read_naively(gather(x, axis, winners)));
    CHECK_MATCHES(argmin(-x, axis), read_naively(winners));
    const Index k = 1 + random.below(std::min<Index>(x.size(axis), 100));
    CHECK_MATCHES(topk(x, k, axis).indices, best(x, k));
  }
}

TEST_CASE("Sums over several axes match a naive loop") {
  Generator random(3);
  for (int trial = 0; trial < 60; ++trial) {
    const Tensor x = awkward_view(awkward_shape(random, 2000), either_float(random), random);
    Axes axes;
    Shape kept = x.shape();
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (random.below(3) > 0) axes.push_back(axis), kept[axis] = 1;
    }
    CAPTURE(x.shape(), axes, detail::strides(x));
    const Values terms = read_naively(x),
                 owners = read_naively(expand(reshape(arange(kept.numel()), kept), x.shape()));
    Values totals(kept.numel());
    for (std::size_t i = 0; i < terms.size(); ++i)
      totals[static_cast<Index>(owners[i])] += terms[i];
    CHECK_MATCHES(sum(x, axes), totals);
    const Index count = x.numel() / kept.numel();
    CHECK_MATCHES(mean(x, axes) * count, totals, 1e-6, count);
  }
}

TEST_CASE("Softmaxes and their gradients match naive loops", "[threads]") {
  Generator random(4);
  for (const auto& row : reduced_shapes(random)) {
    const int axis = row.second;
    const Tensor x = awkward_view(row.first, either_float(random), random);
    const double tolerance = x.dtype() == DType::f32 ? 4e-6 : 1e-11;
    CAPTURE(x.shape(), axis, x.dtype(), detail::strides(x));
    const Tensor seed = awkward_view(x.shape(), x.dtype(), random);
    const Values g = read_naively(seed), p = along_lines(x, axis, [](Values line, const Ids&) {
                                           const double total = naive_logsumexp(line);
                                           for (double& term : line) term = std::exp(term - total);
                                           return line;
                                         });
    CHECK_MATCHES(on_any_threads([&] { return softmax(x, axis); }), p, tolerance, 0);
    const bool is_log = random.below(2) == 0;
    const auto op = [&](const Tensor& z) {
      return is_log ? log_softmax(z, axis) : softmax(z, axis);
    };
    CHECK_MATCHES(gradient_of(op, x, seed),
                  along_lines(x, axis,
                              [&](Values u, const Ids& at) {
                                for (std::size_t i = 0; i < at.size(); ++i)
                                  u[i] = g[at[i]] * (is_log ? 1 : p[at[i]]);
                                const double total = total_of(u);
                                for (std::size_t i = 0; i < at.size(); ++i)
                                  u[i] -= p[at[i]] * total;
                                return u;
                              }),
                  tolerance, 16);
    sprinkle_specials(x, random);
    CHECK_MATCHES(
        logsumexp(x, axis),
        along_lines(x, axis,
                    [](const Values& line, const Ids&) { return Values{naive_logsumexp(line)}; }),
        tolerance);
  }
  for (const Index length : {5, 77}) {  // A row has the same bits alone as in a batch.
    const Tensor rows = randn({300, length}, DType::f32, random);
    CHECK_MATCHES(softmax(rows[299], 0), read_naively(softmax(rows, 1)[299]));
  }
}

TEST_CASE("Indexing along an axis reads any strides", "[threads]") {
  Generator random(5);
  for (const auto& row : reduced_shapes(random)) {
    const int axis = row.second;
    const Tensor x = awkward_view(row.first, either_float(random), random);
    const Shape shape = x.shape().with(axis, 1 + random.below(x.size(axis) + 3));
    const bool is_list = random.below(2) == 0;
    const Tensor list = randint(0, x.size(axis), {shape[axis]}, random);
    const Tensor indices =
        is_list
            ? detail::strided(list, shape, Shape(Ids(shape.rank(), 0)).with(axis, 1))
            : transpose(clone(transpose(randint(0, x.size(axis), shape, random), 0, -1)), 0, -1);
    const Tensor source = awkward_view(shape, x.dtype(), random);
    CAPTURE(x.shape(), axis, shape, is_list, detail::strides(x), detail::strides(source));
    const Shape steps = detail::contiguous_strides(x.shape());
    const Ids lines = offsets_of(shape, steps.with(axis, 0));
    const Values table = read_naively(x), at = read_naively(indices), terms = read_naively(source);
    Values taken, added(table.size());
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const Index place = lines[i] + static_cast<Index>(at[i]) * steps[axis];
      taken.push_back(table[place]);
      added[place] += terms[i];
    }
    const auto take = [&](const Tensor& z) {
      return is_list ? index_select(z, axis, list) : gather(z, axis, indices);
    };
    CHECK_MATCHES(on_any_threads([&] { return take(x); }), taken);
    CHECK_MATCHES(gradient_of(take, x, source), added);
    CHECK_MATCHES(
        (is_list ? index_add(x, axis, list, source) : scatter_add(x, axis, indices, source)) - x,
        added);
  }
  // Copying this view would take 8 TB.
  const Tensor windows = expand(unfold(arange(100), 0, 1), {100, Index{1} << 30});
  CHECK(ids(gather(windows, 0, tensor({7, 9}, {1, 2}))) == Ids{7, 9});
  const Tensor table = expand(tensor<float>({{1, 2, 3}}), {Index{1} << 40, 3});
  CHECK(values(embedding(tensor({5}), slice(table, 1, 0, 3, 2))) == Values{1, 3});
  CHECK(values(index_select(table, 0, tensor({5}))) == Values{1, 2, 3});
  CHECK_ERROR(gather(ones({3, 40'000}), 0, pad(zeros({1, 39'999}, DType::i64), 1, 0, 1, -1)),
              "index -1");
}

TEST_CASE("Batches of small products, and products with a vector, match a naive loop",
          "[threads]") {
  Generator random(6);
  const Ids sizes{1, 1, 2, 3, 7, 9, 17, 70};
  for (int trial = 0; trial < 100; ++trial) {
    const Index m = sizes[random.below(7)], k = sizes[random.below(8)], n = sizes[random.below(8)];
    const Index count = m * k * n < 30 ? 300 : 2, other = 1 + random.below(2);
    const DType dtype = either_float(random);
    const Tensor a = awkward_view({2, count, m, k}, dtype, random),
                 b = awkward_view({other, count, k, n}, dtype, random);
    if (trial % 4 == 0) sprinkle_specials(a, random);
    CAPTURE(a.shape(), b.shape(), dtype, detail::strides(a), detail::strides(b));
    const Values left = read_naively(a), right = read_naively(b);
    Values expected(2 * count * m * n);
    for (Index i = 0; i < 2 * count * m * n; ++i) {
      const double* column = &right[i / (m * n) % (other * count) * k * n + i % n];
      for (Index j = 0; j < k; ++j) expected[i] += left[i / n * k + j] * column[j * n];
    }
    CHECK_MATCHES(on_any_threads([&] { return matmul(a, b); }), expected);
  }
  const Tensor matrix = clone(awkward_view({531, 517}, DType::f32, random));
  for (const Tensor& a : {matrix, transpose(matrix)}) {
    const Tensor vector = clone(awkward_view({a.size(1)}, DType::f32, random));
    CHECK_MATCHES(on_any_threads([&] { return matmul(a, vector); }), values(sum(a * vector, 1)));
  }
}

TEST_CASE("Powers, sines and normal draws match the C library") {
  Generator random(7);
  const Tensor special = tensor<float>({0, -0.f, 1, -1, 2, -2, 3, -3, 0.5, -0.5, 1.7, 1e-30, 3e38,
                                        -3e38, 39'001, 1e9, inf, -inf, not_a_number});
  const Tensor x =
      cat({special, randn({200}, DType::f32, random) * 3, randn({200}, DType::f32, random) * 1e4});
  const Values all = read_naively(x);
  const auto each = [&](const std::function<double(double)>& function) {
    Values results;
    for (const double value : all) results.push_back(static_cast<float>(function(value)));
    return results;
  };
  CHECK_MATCHES(sin(x), each([](double v) { return std::sin(v); }), 3e-7);
  CHECK_MATCHES(cos(x), each([](double v) { return std::cos(v); }), 3e-7);
  CHECK_MATCHES(clamp(x, -1, 2), each([](double v) { return std::clamp(v, -1.0, 2.0); }));
  for (const double p : read_naively(slice(x, 0, 0, 30))) {
    CAPTURE(p);
    const Values powers = each([p](double v) { return std::pow(v, p); });
    CHECK_MATCHES(pow(x, full({}, p)), powers, 2e-7, 1e-31);  // Denormals are flushed.
    if (p == 3 || p == -1) CHECK_MATCHES(pow(x, p), powers, 3e-7, 1e-31);
  }
  Generator copy = random;
  Values draws(1000);
  for (double& draw : draws) draw = copy.normal();
  CHECK_MATCHES(randn({1000}, DType::f32, random), draws, 1e-7, 1e-6);
  CHECK(random.state() == copy.state());
}

TEST_CASE("A long sum has the same bits where the threads leave a narrow strip of columns") {
  const Tensor x = expand(randn({8500, 1}, DType::f64), {8500, 136}) + rand({136}, DType::f64);
  const auto sums_on = [&](int count) {
    const ScopedThreads scoped(count);
    return values(sum(x, 0));
  };
  CHECK(sums_on(1) == sums_on(2));
}
