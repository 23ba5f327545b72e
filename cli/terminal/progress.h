#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "terminal/output.h"

namespace heed::cli {

// On a terminal, a bar with the rate and the time left. Elsewhere, a plain line now and then.
class ProgressBar {
 public:
  // The rate is shown as `unit`s a second, of which each is `unit_size` of what is counted.
  ProgressBar(std::string label, std::string unit, double unit_size = 1)
      : label_(std::move(label)), unit_(std::move(unit)), unit_size_(unit_size) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  // A `total` of 0 is unknown.
  void update(std::int64_t done, std::int64_t total, const std::string& detail = {});
  // Takes the bar off the screen, to make way for a message.
  void clear();

 private:
  struct Moment {
    double time;
    std::int64_t done;
  };

  std::string label_, unit_;
  double unit_size_;
  bool terminal_ = is_terminal(stderr);
  bool on_screen_ = false;
  std::optional<Moment> first_;
  double shown_at_ = 0;
};

}  // namespace heed::cli
