// The clock behind Profile. Whatever ends a piece of work names it, and gets the time since the
// last.
#pragma once

#include <heed/core/profile.h>

#include <atomic>
#include <chrono>
#include <map>
#include <string_view>
#include <utility>

namespace heed::kernels {

inline constexpr const char* outside_ops = "outside ops";

class Laps {
 public:
  Laps();
  Laps(const Laps&) = delete;
  Laps& operator=(const Laps&) = delete;
  ~Laps();

  // These three cost next to nothing without a Profile.
  static void end(const char* name, bool backward = false) {
    if (timing_ != nullptr) timing_->add(name, backward);
  }
  static void count_product(Index rows, Index columns, Index depth) {
    if (is_counting_.load(std::memory_order_relaxed))
      multiply_adds_.fetch_add(rows * columns * depth, std::memory_order_relaxed);
  }
  // Work that belongs to one lap, whichever ops it calls.
  class Whole {
   public:
    explicit Whole(const char* name, bool backward = false) : name_(name), backward_(backward) {}
    Whole(const Whole&) = delete;
    Whole& operator=(const Whole&) = delete;
    ~Whole() {
      timing_ = paused_;
      end(name_, backward_);
    }

   private:
    const char* name_;
    bool backward_;
    Laps* paused_ = std::exchange(timing_, nullptr);
  };

  std::vector<ProfileRow> rows() const;

 private:
  void add(std::string_view name, bool backward);

  static inline thread_local Laps* timing_ = nullptr;
  static inline std::atomic<bool> is_counting_ = false;
  static inline std::atomic<Index> multiply_adds_ = 0;

  std::map<std::string, ProfileRow, std::less<>> forward_, backward_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace heed::kernels
