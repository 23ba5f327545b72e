// heed inside a program that forks, or that uses OpenBLAS itself.
#include <heed/core/detail/files.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <latch>
#include <thread>

#include "core/kernels/parallel.h"
#include "tests/support/at_once.h"
#include "tests/support/numbers.h"

extern "C" {
int openblas_get_num_threads();
void openblas_set_num_threads(int count);
}

namespace {

// A child that hangs is ended by an alarm.
bool holds_in_a_child(const std::function<bool()>& test) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(test() ? 0 : 1);
  }
  int status = 1;
  return waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

TEST_CASE("A child of fork has a pool of its own", "[fork]") {
  const ScopedThreads three(3);
  const auto all_three_work = [] {
    std::latch met(3);
    kernels::parallel_for(3, [&](Index) { met.arrive_and_wait(); });
    return threads() == 3;
  };
  CHECK(all_three_work());
  CHECK(holds_in_a_child([&] {
    const bool worked = all_three_work() && holds_in_a_child(all_three_work);
    set_threads(2);
    return worked;
  }));
  CHECK(all_three_work());
}

// AddressSanitizer's own allocator is not safe from a fork while another thread allocates.
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define HEED_TEST_HAS_ASAN
#endif
#endif
#if !defined(__SANITIZE_ADDRESS__) && !defined(HEED_TEST_HAS_ASAN)
TEST_CASE("A child of fork can train, whatever another thread was doing", "[fork]") {
  const ScopedThreads two(2);
  const Tensor w = ones({80, 80}, DType::f64).with_grad(), x = ones({80, 80}, DType::f64);
  const auto trains = [&] {
    Tape tape;
    const Tensor y = linear(x, w) + linear(x[0], w);
    tape.backward(sum(y));
    return max(y).item<int>() == 160;
  };
  CHECK(trains());
  std::atomic<bool> done = false;
  std::thread busy([&] {
    while (!done) trains();
  });
  bool all_trained = true;
  for (int child = 0; child < 20 && all_trained; ++child) all_trained = holds_in_a_child(trains);
  done = true;
  busy.join();
  CHECK(all_trained);
}
#endif

TEST_CASE("The host program keeps its OpenBLAS thread count", "[fork]") {
  const int before = openblas_get_num_threads();
  const Tensor x = randn({200, 200}, DType::f64);
  openblas_set_num_threads(1);
  const Values alone = values(matmul(x, x));
  openblas_set_num_threads(2);
  const int hosts = openblas_get_num_threads();  // 1 in a serial build.
  CHECK(at_once(3, [&](int) { return values(matmul(x, x)); }) == std::vector(3, alone));
  CHECK(openblas_get_num_threads() == hosts);
  openblas_set_num_threads(before);
}

TEST_CASE("A child of fork does not keep a folder locked after its parent's run", "[fork]") {
  const ScratchFolder scratch;
  std::optional<detail::FolderLock> lock(scratch.path());
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) _exit(static_cast<int>(sleep(30)));
  lock.reset();
  CHECK_NOTHROW(lock.emplace(scratch.path()));
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
}
