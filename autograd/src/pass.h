// One walk down a tape. The gradients live here, so that a pass that fails changes no leaf.
#pragma once

#include <limits>

#include "autograd/internal/op.h"

namespace heed::detail {

class Pass {
 public:
  enum class Kind {
    last,        // `backward`
    repeatable,  // `gradients`
    recorded,    // With `create_graph`: what the pass computes goes on the end of the same tape.
  };

  Pass(Recording& tape, Kind kind);
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  ~Pass() { running_ = outer_; }

  static Pass& running() { return *running_; }

  // Limits the pass to what lies between these values and the start, and keeps their gradients.
  void aim_at(const std::vector<int>& targets);
  void run(int start, const Tensor& gradient);

  bool has_gradient(int value) const {
    return kind == Kind::recorded ? recorded_sums_.contains(value) : gradients_[value] != nullptr;
  }
  // Not for a recorded pass.
  Gradient& gradient(int value);
  // The sum so far, which stays only if `value` is a target. Undefined if there is none.
  Tensor take_gradient(int value);

  Recording& tape;
  const Kind kind;

 private:
  friend class Input;
  friend class Saved;

  // A gradient in a recorded pass. Its parts become one entry when all are known.
  struct RecordedSum {
    Tensor whole;
    std::vector<GradientPart> parts;
  };

  void add(int value, Tensor&& term);
  void spread_wanted(std::size_t first_entry);
  void walk(std::size_t first_entry, std::size_t end);
  void record_derivative(std::size_t entry, std::span<const Tensor> grads);
  void give_zeros(int start);
  bool would_lose_gradient(const Entry& entry) const;
  bool has_wanted_input(const Entry& entry) const;
  void check_for_nan(const Entry& entry);

  static inline thread_local Pass* running_ = nullptr;
  std::vector<char> wanted_, kept_;
  std::vector<std::unique_ptr<Gradient>> gradients_;  // Few exist at any one time.
  std::vector<std::unique_ptr<Gradient>> spares_;
  std::unordered_map<int, RecordedSum> recorded_sums_;
  std::list<Tensor> lent_;  // Saved tensors, with their places on the tape.
  std::size_t entry_ = 0;   // Whose backward function is running.
  int earliest_target_ = std::numeric_limits<int>::max();
  const bool checks_nan_ = tape.checks_nan;
  Pass* outer_ = std::exchange(running_, this);
  Tape paused_{{.record = false}};
  std::optional<Recording::Resumed> resumed_;
};

}  // namespace heed::detail
