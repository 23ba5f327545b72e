#include "bench/workloads.h"

namespace heed::bench {

std::vector<Workload> derivative_workloads() { return {}; }

}  // namespace heed::bench
