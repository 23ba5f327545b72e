#include "models/src/text/networks/cooccurrence.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/products.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>
#include <heed/core/random.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/kernels/parallel.h"

namespace heed::models {
namespace {

constexpr Index context_reach = 4;
constexpr Index most_context_words = 10'000;
// More would cost memory, and tell little more.
constexpr Index most_counted_tokens = 1 << 25;
// Below 1, so that a rare neighbour does not count for too much.
constexpr double context_power = 0.75;
constexpr int power_iterations = 3;
constexpr Index words_per_task = 64;

struct SparseEntry {
  std::int32_t column;
  float value;
};
using SparseRows = std::vector<std::vector<SparseEntry>>;

// Evenly spaced texts in one line, with a gap of -1 around each that no context reaches across.
TokenIds in_one_line(const std::vector<TokenIds>& texts) {
  Index tokens = 0;
  for (const TokenIds& text : texts) tokens += std::ssize(text);
  TokenIds line(context_reach, -1);
  for (Index i = 0; i < std::ssize(texts); i += 1 + tokens / most_counted_tokens) {
    line.insert(line.end(), texts[i].begin(), texts[i].end());
    line.insert(line.end(), context_reach, -1);
  }
  return line;
}

// [words, contexts]. A neighbour at distance d counts 1 / d.
SparseRows neighbour_counts(const TokenIds& line, Index words, Index contexts) {
  std::vector<std::vector<std::int32_t>> places(words);
  for (std::int32_t place = 0; place < std::ssize(line); ++place) {
    if (line[place] >= 0) places[line[place]].push_back(place);
  }
  SparseRows rows(words);
  kernels::parallel_blocks(words, words_per_task, [&](Index begin, Index end) {
    std::vector<float> counts(contexts);
    for (Index word = begin; word < end; ++word) {
      for (const std::int32_t place : places[word]) {
        for (Index offset = -context_reach; offset <= context_reach; ++offset) {
          const std::int32_t other = line[place + offset];
          if (offset == 0 || other < 0 || other >= contexts) continue;
          if (counts[other] == 0) rows[word].push_back({other, 0});
          counts[other] += 1 / static_cast<float>(std::abs(offset));
        }
      }
      for (SparseEntry& entry : rows[word]) entry.value = std::exchange(counts[entry.column], 0);
    }
  });
  return rows;
}

// log(p(context | word) / p(context)), where that is above 0.
SparseRows mutual_information(SparseRows rows, Index contexts) {
  std::vector<double> weights(contexts);
  for (const auto& row : rows) {
    for (const SparseEntry& entry : row) weights[entry.column] += entry.value;
  }
  for (double& weight : weights) weight = std::pow(weight, context_power);
  const double all_weights = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (auto& row : rows) {
    double total = 0;
    for (const SparseEntry& entry : row) total += entry.value;
    for (SparseEntry& entry : row)
      entry.value = std::log(entry.value / total * all_weights / weights[entry.column]);
    std::erase_if(row, [](const SparseEntry& entry) { return entry.value <= 0; });
  }
  return rows;
}

SparseRows sparse_transpose(std::span<const std::vector<SparseEntry>> rows, Index columns) {
  SparseRows result(columns);
  for (std::int32_t row = 0; row < std::ssize(rows); ++row) {
    for (const SparseEntry& entry : rows[row]) result[entry.column].push_back({row, entry.value});
  }
  return result;
}

Tensor sparse_product(std::span<const std::vector<SparseEntry>> rows, const Tensor& dense) {
  const Index width = dense.size(1);
  const std::vector<float> right = dense.to_vector<float>();
  Tensor product = zeros({rows.size(), width});
  product.write<float>([&](std::span<float> all) {
    kernels::parallel_blocks(std::ssize(rows), words_per_task, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        float* const to = &all[row * width];
        for (const SparseEntry entry : rows[row]) {
          const float* const from = &right[entry.column * width];
#pragma omp simd
          for (Index i = 0; i < width; ++i) to[i] += entry.value * from[i];
        }
      }
    });
  });
  return product;
}

struct Basis {
  Tensor vectors;  // [size, count], orthonormal or zeros.
  Tensor lengths;  // [count]: of what each column added to those before it.
};

// Gram-Schmidt. A second sweep removes what rounding left of the first.
Basis orthonormal_basis(const Tensor& columns) {
  const Tensor given = transpose(columns, 0, 1);
  const Tensor found = zeros(given.shape());
  std::vector<float> lengths(given.size(0));
  for (Index i = 0; i < given.size(0); ++i) {
    const Tensor earlier = slice(found, 0, 0, i);
    Tensor rest = given[i];
    for (int sweep = 0; sweep < 2; ++sweep) rest = rest - matmul(matmul(earlier, rest), earlier);
    const auto length = sqrt(sum(rest * rest)).item<float>();
    if (length <= 1e-6 * lengths[0]) break;  // The rank is reached.
    lengths[i] = length;
    found[i].assign(rest / length);
  }
  return {transpose(found, 0, 1), tensor(lengths)};
}

}  // namespace

Tensor cooccurrence_vectors(const std::vector<TokenIds>& texts, Index vocabulary_size, Index width,
                            std::uint64_t seed) {
  const Index contexts = std::min(vocabulary_size, most_context_words);
  const SparseRows words =
      mutual_information(neighbour_counts(in_one_line(texts), vocabulary_size, contexts), contexts);

  // The common words alone choose the directions. Orthogonal iteration tends to their right
  // singular vectors, with the squares of the singular values as its lengths.
  const auto common = std::span(words).first(contexts);
  const SparseRows by_context = sparse_transpose(common, contexts);
  Generator random = Generator(seed).fork("cooccurrence");
  Basis basis{randn({contexts, width}, DType::f32, random), {}};
  for (int i = 0; i < power_iterations; ++i)
    basis = orthonormal_basis(sparse_product(by_context, sparse_product(common, basis.vectors)));

  // U S^(1/2), which serves better than U S.
  Tensor vectors = sparse_product(words, basis.vectors) / (pow(basis.lengths, 0.25) + 1e-12);
  const auto sizes = [&] { return sqrt(mean(vectors * vectors, 1, {.keepdim = true})); };
  vectors = (vectors - mean(slice(vectors, 0, 0, contexts), 0)) * cast(gt(sizes(), 0), DType::f32);
  return vectors / (sizes() + 1e-12);
}

}  // namespace heed::models
