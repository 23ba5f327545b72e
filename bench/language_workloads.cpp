#include "bench/workloads.h"

namespace heed::bench {

std::vector<Workload> language_workloads() { return {}; }

}  // namespace heed::bench
