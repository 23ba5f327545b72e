// A checkpointed function's entries go on the tape as usual, but without their backward functions,
// which hold all that ops save. A pass that reaches one runs the function again, and each op then
// fills in its old entry and gives its results their old places.
#pragma once

#include <heed/core/random.h>

#include "autograd/internal/recording.h"
#include "core/internal/stamp.h"

namespace heed::detail {

class Segment : public std::enable_shared_from_this<Segment> {
 public:
  Segment(Recording& tape, std::function<void()> function)
      : tape_(tape), function_(std::move(function)) {}

  void run_first(const std::function<void()>& first);
  // Fills the entries in. Those of an inner checkpoint pass to a segment of their own.
  void run_again();
  bool is_repeating() const { return cursor_.has_value(); }
  // Empties the entries once more; `for_good` after the last pass.
  void release(bool for_good);
  std::size_t first_entry() const { return steps_.front().entry; }

  // For the ops that run meanwhile. `record` returns the position of the entry.
  void stamp_input(const Tensor& x);
  std::size_t record(Entry entry, std::initializer_list<Tensor*> results);

 private:
  struct Step {
    std::size_t entry;
    std::uint64_t fingerprint;  // Of its results.
  };

  std::size_t repeat(Entry entry, std::initializer_list<Tensor*> results);
  void empty_out(std::size_t entry);

  Recording& tape_;
  std::function<void()> function_;
  const Generator random_ = default_generator();
  const std::size_t earlier_values_ = tape_.values.size();
  Segment* outer_ = tape_.segment;  // One that is repeating, during this one's first run.
  std::vector<Step> steps_;
  std::optional<std::size_t> cursor_;
  std::unordered_map<const Storage*, std::pair<Tensor, Stamp>> inputs_;
};

}  // namespace heed::detail
