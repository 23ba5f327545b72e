#include "bench/workloads.h"

namespace heed::bench {

std::vector<Workload> image_workloads() { return {}; }

}  // namespace heed::bench
