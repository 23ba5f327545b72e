#include <atomic>
#include <future>
#include <latch>

#include "core/kernels/gemm/row_independence.h"
#include "core/kernels/machine_limits.h"
#include "core/kernels/memory.h"
#include "core/kernels/parallel.h"
#include "tests/support/numbers.h"

TEST_CASE("The pool runs every task once: nested, from many callers, and after a failure") {
  const ScopedThreads five(5);
  const auto count_tasks = [] {
    std::atomic<Index> total = 0;
    for (int round = 0; round < 100; ++round) {
      kernels::parallel_for(
          7, [&](Index i) { kernels::parallel_for(3, [&](Index j) { total += 3 * i + j; }); });
    }
    return total.load();
  };
  std::vector<std::future<Index>> callers(4);
  for (auto& caller : callers) caller = std::async(std::launch::async, count_tasks);
  for (auto& caller : callers) CHECK(caller.get() == 100 * 210);

  CHECK_ERROR(kernels::parallel_for(50,
                                    [](Index i) {
                                      if (i >= 20) throw Error("task {}", i);
                                    }),
              "task 20");
  CHECK(count_tasks() == 100 * 210);
  CHECK_ERROR(set_threads(0), "set_threads: 0");
}

TEST_CASE("The pool's tasks keep rows independent while their caller does") {
  const ScopedThreads two(2);
  const auto count_asking = [] {
    std::latch on_two_threads(2);
    std::atomic<int> asking = 0;
    kernels::parallel_for(2, [&](Index) {
      on_two_threads.arrive_and_wait();
      if (kernels::IndependentRows::is_asked_for()) ++asking;
    });
    return asking.load();
  };
  {
    const kernels::IndependentRows same_bits;
    CHECK(count_asking() == 2);
  }
  CHECK(count_asking() == 0);
}

TEST_CASE("Kernels flush denormals, and leave the caller's mode alone") {
  CHECK((full({3}, 1e-30) * 1e-10).at<double>({0}) == 0);
  volatile float tiny = 1e-30f;
  CHECK(tiny * 1e-10f > 0);
}

TEST_CASE("The default thread count follows the tightest cgroup quota") {
  const ScratchFolder root;
  const auto limit = [&] { return kernels::cpus_within_quota(64, root.path()); };
  root.write("proc/self/cgroup", "0::/jobs/mine\n");
  root.write("sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n");
  CHECK(limit() == 64);
  root.write("sys/fs/cgroup/jobs/cpu.max", "200000 100000\n");
  CHECK(limit() == 2);
  root.write("sys/fs/cgroup/jobs/mine/cpu.max", "50000 100000\n");
  CHECK(limit() == 1);

  root.write("proc/self/cgroup", "5:memory:/box\n4:cpu,cpuacct:/box\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "300000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  CHECK(limit() == 3);
}

TEST_CASE("A steady training step asks the system for no memory") {
  const ScopedThreads one(1);
  nn::Parameters parameters;
  const nn::GRU gru(parameters.root(), 24, 32, {.bidirectional = true});
  optim::Adam adam(parameters.all());
  const auto allocations_after = [&](int steps) {
    for (int step = 0; step < steps; ++step) {
      Tape tape;
      tape.backward(sum(gru(randn({8, 40, 24})).outputs));
      adam.step();
    }
    return kernels::memory_use().system_allocations;
  };
  const std::size_t warm = allocations_after(3);
  CHECK(allocations_after(5) == warm);
}
