#include "core/kernels/gemm/gemm.h"

#include "core/internal/tensor_access.h"
#include "tests/support/numbers.h"

namespace {

struct GemmCase {
  Tensor a, b, start;
  int base;  // 0 for none, 1 for c itself, 2 for a bias.

  Tensor run(void (*engine)(std::span<const kernels::Product<float>>)) const {
    Tensor c = clone(start);
    const kernels::Product<float> product{detail::matrix<float>(c), detail::matrix<float>(a),
                                          detail::matrix<float>(b), base == 1,
                                          base == 2 ? detail::elements<float>(start) : nullptr};
    engine({&product, 1});
    return c;
  }

  // By elementwise ops in f64, one row at a time.
  Tensor expected_row(Index i) const {
    const Tensor sums = sum(unsqueeze(cast(a[i], DType::f64), 1) * cast(b, DType::f64), 0);
    return base == 0 ? sums : sums + cast(start[base == 1 ? i : 0], DType::f64);
  }
};

// Row-major, column-major, or neither.
Tensor random_matrix(Index rows, Index columns, Generator& random) {
  const Index layout = random.below(5);
  if (layout < 2) return randn({rows, columns}, DType::f32, random);
  if (layout < 4) return transpose(randn({columns, rows}, DType::f32, random));
  return select(randn({rows, columns, 2}, DType::f32, random), 2, 1);
}

}  // namespace

TEST_CASE("Both engines multiply any shapes and strides, to the same bits on any threads",
          "[threads]") {
  Generator random(2);
  std::vector<Shape> sizes{{1, 1, 1},      {1, 384, 128},  {400, 70, 30},
                           {391, 20, 400}, {13, 530, 390}, {70, 67, 1601}};
  for (int trial = 0; trial < 40; ++trial)
    sizes.push_back({1 + random.below(20), 1 + random.below(140), 1 + random.below(20)});
  for (const Shape& size : sizes) {
    for (int base = 0; base < 3; ++base) {
      const GemmCase product{random_matrix(size[0], size[2], random),
                             random_matrix(size[2], size[1], random),
                             randn({size[0], size[1]}, DType::f32, random), base};
      CAPTURE(size, base, detail::strides(product.a), detail::strides(product.b));
      std::vector<Tensor> results;
      for (const auto engine : {kernels::gemm_packed<float>, kernels::gemm_openblas<float>}) {
        const ScopedThreads one(1);
        results.push_back(product.run(engine));
        for (const Index i : {Index{0}, random.below(size[0]), size[0] - 1}) {
          CHECK(difference(results.back()[i], product.expected_row(i)) < 3e-6);
        }
        const ScopedThreads five(5);
        CHECK(difference(product.run(engine), results.back()) == 0);
      }
      CHECK(difference(results[0], results[1]) < 3e-6);
    }
  }
}

TEST_CASE("A weight's gradient is right whether its operands are packed or read in place") {
  for (const Shape& size :
       std::vector<Shape>{{20, 80, 30}, {1030, 16, 9}, {8, 528, 7}, {260, 48, 390}, {7, 64, 390}}) {
    CAPTURE(size);
    const GemmCase product{transpose(randn({size[2], size[0]})), randn({size[2], size[1]}),
                           randn({size[0], size[1]}), static_cast<int>(size[0] % 3)};
    CHECK(difference(product.run(kernels::gemm_packed<float>),
                     product.run(kernels::gemm_openblas<float>)) < 3e-6);
  }
}

TEST_CASE("The environment picks the engine and limits the instruction set") {
  const RuntimeInfo info = runtime_info();
  if (const char* engine = std::getenv("HEED_GEMM")) CHECK(info.gemm_engine == engine);
  if (const char* limit = std::getenv("HEED_ISA")) {
    const std::string widest_first = "avx512 avx2 neon portable";
    CHECK(widest_first.find(info.instruction_set) >= widest_first.find(limit));
  }
  CHECK(kernels::engine_for<float>(4, 384, 128) == kernels::Engine::packed);
  CHECK(kernels::engine_for<double>(4, 384, 128) == kernels::Engine::openblas);
  CHECK(kernels::engine_for<float>(6400, 768, 300) == kernels::large_f32_engine().engine);
}
