#pragma once

#include <functional>
#include <string>
#include <vector>

namespace heed::bench {

struct Step {
  std::function<void()> run;
  double gflop = 0;  // The matrix arithmetic of one run, counted as for the PyTorch version.
  // A ceiling is the best that the machine did, where the others are its usual pace.
  bool is_ceiling = false;
};

struct Workload {
  std::string name;
  std::function<Step()> prepare;
};

// Through the public layers, as bench/pytorch/workloads.py does through PyTorch's.
std::vector<Workload> model_workloads();
std::vector<Workload> decoder_workloads();
std::vector<Workload> language_workloads();
std::vector<Workload> image_workloads();
std::vector<Workload> derivative_workloads();
// The plain ops of bench/pytorch/ops.py, under the same names.
std::vector<Workload> op_cases();
std::vector<Workload> other_op_cases();
// The machine's limits.
std::vector<Workload> kernel_workloads();

}  // namespace heed::bench
