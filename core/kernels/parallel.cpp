#include "core/kernels/parallel.h"

#include <heed/core/runtime.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "core/kernels/denormals.h"
#include "core/kernels/gemm/row_independence.h"
#include "core/kernels/machine_limits.h"
#include "core/kernels/profiler.h"

namespace heed::kernels {
namespace {

constexpr int max_threads = 1024;

// Waking a sleeping thread takes longer than most gaps between two kernels, so waiters poll for a
// while first. They do not yield, which would hand a whole time slice to any background job.
constexpr auto polling_time = std::chrono::microseconds(200);

void relax_cpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

class Signal {
 public:
  template <class Condition>
  void wait_until(bool poll, const Condition& ready) {
    const auto deadline = std::chrono::steady_clock::now() + polling_time;
    while (!ready()) {
      if (!poll || std::chrono::steady_clock::now() > deadline) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, ready);
        return;
      }
      relax_cpu();
    }
  }

  void notify() {
    { const std::lock_guard lock(mutex_); }  // Lets a waiter that has just checked fall asleep.
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
};

class Pool {
 public:
  // Never destroyed, so that a static object's destructor or a detached thread can still compute.
  static Pool& instance() {
    static Pool* pool = [] {
      // A child of `fork` has none of the workers, so it abandons their pool and starts its own.
      pthread_atfork(nullptr, nullptr, [] {
        if (pool != nullptr) pool = new Pool(pool->cpus_, pool->size_, pool);
      });
      const int cpus = available_cpus();
      return new Pool(cpus, std::min(cpus, max_threads), nullptr);
    }();
    return *pool;
  }

  int size() const { return size_; }
  int free_size() const { return in_task_ ? 1 : size(); }

  void resize(int size) {
    const std::lock_guard turn(turn_);
    if (size == size_) return;
    stopping_ = true;
    work_.notify();
    for (std::thread& worker : workers_) worker.join();
    workers_.clear();
    stopping_ = false;
    shares_ = std::vector<Share>(size);
    size_ = size;
  }

  // Returns false, having done nothing, if the pool is busy.
  bool try_run(Index count, FunctionRef<void(Index)> task) {
    if (in_task_ || size_ == 1) return false;
    const std::unique_lock turn(turn_, std::try_to_lock);
    if (!turn) return false;
    const int size = size_;
    while (std::ssize(workers_) + 1 < size)
      workers_.emplace_back([this, own = workers_.size() + 1] { serve(own); });

    task_ = &task;
    unfinished_ = failed_task_ = count;
    for (int i = 0; i < size; ++i) {
      shares_[i].end = ceil_div(count * (i + 1), size);
      shares_[i].unclaimed = shares_[i].end - ceil_div(count * i, size);
    }
    ++jobs_;
    work_.notify();
    run_tasks(0);
    done_.wait_until(has_a_cpu_each(), [&] { return unfinished_ == 0; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    return true;
  }

 private:
  // The consecutive tasks that one thread starts with. It thus gets the same part of a tensor from
  // one kernel to the next, and finds it in its own cache.
  struct alignas(64) Share {
    std::atomic<Index> unclaimed = 0;
    Index end = 0;
  };

  Pool(int cpus, int size, const Pool* parents)
      : parents_(parents), cpus_(cpus), size_(size), shares_(size) {}

  // Otherwise, a thread that polls keeps one with work off the CPU.
  bool has_a_cpu_each() const { return size_ <= cpus_; }

  void serve(std::size_t own) {
    const FlushDenormals flush;
    while (!stopping_) {
      const Index seen = jobs_;
      run_tasks(own);
      work_.wait_until(has_a_cpu_each(), [&] { return jobs_ != seen || stopping_; });
    }
  }

  // After its own share a thread steals from the others', so a descheduled worker holds nothing up.
  void run_tasks(std::size_t own) {
    in_task_ = true;
    for (std::size_t i = 0; i < shares_.size(); ++i) {
      Share& share = shares_[(own + i) % shares_.size()];
      Index done = 0;
      for (Index left = share.unclaimed; left > 0;) {
        if (!share.unclaimed.compare_exchange_weak(left, left - 1)) continue;
        run_task(share.end - left);
        ++done;
        left = share.unclaimed;
      }
      if (done > 0 && (unfinished_ -= done) == 0) done_.notify();
    }
    in_task_ = false;
  }

  void run_task(Index index) {
    try {
      (*task_)(index);
    } catch (...) {
      const std::lock_guard lock(failure_mutex_);
      if (index < failed_task_) {
        failed_task_ = index;
        failure_ = std::current_exception();
      }
    }
  }

  static inline thread_local bool in_task_ = false;

  [[maybe_unused]] const Pool* parents_;  // Keeps the abandoned pool from looking like a leak.
  const int cpus_;
  std::atomic<int> size_;
  std::mutex turn_;
  std::vector<std::thread> workers_;
  std::atomic<bool> stopping_ = false;
  Signal work_, done_;

  // The current job. Its fields are read only by a thread that has claimed one of its tasks.
  const FunctionRef<void(Index)>* task_ = nullptr;
  std::vector<Share> shares_;
  std::atomic<Index> jobs_ = 0, unfinished_ = 0;
  std::mutex failure_mutex_;
  Index failed_task_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

void parallel_for(Index count, FunctionRef<void(Index)> task) {
  Profiler::start();
  const FlushDenormals flush;
  const auto with_independent_rows = [&](Index index) {
    const IndependentRows as_on_the_caller;
    task(index);
  };
  if (count > 1 && Pool::instance().try_run(
                       count, IndependentRows::is_asked_for() ? with_independent_rows : task))
    return;
  for (Index index = 0; index < count; ++index) task(index);
}

int free_threads() { return Pool::instance().free_size(); }

}  // namespace heed::kernels

namespace heed {

void set_threads(int count) {
  if (count < 1 || count > kernels::max_threads) {
    throw Error("set_threads: {} is not between 1 and {}", count, kernels::max_threads);
  }
  kernels::Pool::instance().resize(count);
}

int threads() { return kernels::Pool::instance().size(); }

}  // namespace heed
