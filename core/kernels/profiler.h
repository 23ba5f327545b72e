// The profiler behind Profile. Each piece of work, as it ends, is charged the time since the last.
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

  // These three cost next to nothing without a Profile.
  static void charge(const char* name, bool backward = false) {
    if (active_ != nullptr) active_->add(name, backward);
  }
  static void count_product(Index rows, Index columns, Index depth) {
    if (is_counting_.load(std::memory_order_relaxed))
      multiply_adds_.fetch_add(rows * columns * depth, std::memory_order_relaxed);
  }
  // Work that is charged to one name, whichever ops it calls.
  class Scope {
   public:
    explicit Scope(const char* name, bool backward = false) : name_(name), backward_(backward) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      active_ = paused_;
      charge(name_, backward_);
    }

   private:
    const char* name_;
    bool backward_;
    Profiler* paused_ = std::exchange(active_, nullptr);
  };

  std::vector<ProfileRow> rows() const;

 private:
  void add(std::string_view name, bool backward);

  static inline thread_local Profiler* active_ = nullptr;
  static inline std::atomic<bool> is_counting_ = false;
  static inline std::atomic<Index> multiply_adds_ = 0;

  std::map<std::string, ProfileRow, std::less<>> forward_, backward_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace heed::kernels
