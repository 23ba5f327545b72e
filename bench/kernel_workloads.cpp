#include <heed/autograd/products.h>
#include <heed/core/random.h>
#include <heed/core/runtime.h>

#include "bench/workloads.h"
#include "core/kernels/gemm/panels.h"
#include "core/kernels/parallel.h"

namespace heed::bench {
namespace {

// Multiply-adds on registers alone, in the widest vectors, on every thread.
Step peak() {
  constexpr Index rounds = 500'000;
  const auto run = [] {
    kernels::parallel_for(threads(), [](Index) { kernels::burn_multiply_adds<float>(rounds); });
  };
  return {run, 1e-9 * threads() * rounds * kernels::burn_multiply_adds<float>(1), true};
}

// The input product of a bidirectional GRU over a batch of reviews.
Step gemm() {
  constexpr Index rows = 6400, columns = 768, depth = 300;
  return {[x = randn({rows, depth}), weight = randn({columns, depth})] { linear(x, weight); },
          2e-9 * rows * columns * depth};
}

}  // namespace

std::vector<Workload> kernel_workloads() { return {{"gemm", gemm}, {"peak", peak}}; }

}  // namespace heed::bench
