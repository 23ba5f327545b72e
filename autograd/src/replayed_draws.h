#pragma once

#include <heed/core/random.h>

namespace heed::detail {

// Sets this thread's random stream back to `start` for a scope, so that dropout draws the same
// masks.
class ReplayedDraws {
 public:
  explicit ReplayedDraws(const Generator& start)
      : outer_(std::exchange(default_generator(), start)) {}
  ReplayedDraws(const ReplayedDraws&) = delete;
  ReplayedDraws& operator=(const ReplayedDraws&) = delete;
  ~ReplayedDraws() { default_generator() = outer_; }

 private:
  Generator outer_;
};

}  // namespace heed::detail
