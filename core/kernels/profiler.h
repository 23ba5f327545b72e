// The profiler behind Profile. A piece of work starts when it first allocates a tensor or runs a
// kernel, and gives its name when it ends. The time in between pieces is outside ops.
#pragma once

#include <heed/core/profile.h>

#include <atomic>
#include <chrono>
#include <map>
#include <string_view>
#include <utility>

namespace heed::kernels {

inline constexpr const char* outside_ops = "outside ops";

class Profiler {
 public:
  Profiler();
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler();

  // These cost next to nothing without a Profile.
  static void start() {
    if (active_ != nullptr && !std::exchange(active_->has_started_, true))
      active_->add(outside_ops, false, 0);
  }
  static void charge(const char* name, bool backward = false) {
    if (active_ == nullptr || name == nullptr) return;
    start();
    active_->add(name, backward, 1);
    active_->has_started_ = false;
  }
  // For a step that ops take too, such as `zeros`: no name, if it is part of other work.
  static const char* if_alone(const char* name) {
    return active_ != nullptr && active_->has_started_ ? nullptr : name;
  }
  static void count_product(Index rows, Index columns, Index depth) {
    if (is_counting_.load(std::memory_order_relaxed))
      multiply_adds_.fetch_add(rows * columns * depth, std::memory_order_relaxed);
  }
  // Work that is charged to one name, whichever ops it calls.
  class Scope {
   public:
    explicit Scope(const char* name, bool backward = false) : name_(name), backward_(backward) {
      start();
      paused_ = std::exchange(active_, nullptr);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      active_ = paused_;
      charge(name_, backward_);
    }

   private:
    const char* name_;
    bool backward_;
    Profiler* paused_;
  };

  std::vector<ProfileRow> rows() const;

 private:
  void add(std::string_view name, bool backward, int calls);

  static inline thread_local Profiler* active_ = nullptr;
  static inline std::atomic<bool> is_counting_ = false;
  static inline std::atomic<Index> multiply_adds_ = 0;

  bool has_started_ = false;
  std::map<std::string, ProfileRow, std::less<>> forward_, backward_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace heed::kernels
