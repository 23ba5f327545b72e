// A tape's insides: a flat list of entries, each of which made some consecutive values.
#pragma once

#include <heed/autograd/detail/leaf.h>
#include <heed/autograd/tape.h>

#include <functional>
#include <list>
#include <span>
#include <string>
#include <unordered_map>

namespace heed::detail {

// Takes the gradients of an entry's results; those that the loss does not use are undefined.
using BackwardFunction = std::function<void(std::span<const Tensor>)>;

struct Entry {
  const char* op;
  int first_input;  // In Recording::inputs.
  int input_count;
  int first_result;
  int result_count;
  BackwardFunction backward;
};

struct Value {
  Shape shape;
  DType dtype;
  std::shared_ptr<Leaf> leaf;  // Null for an entry's result.
};

class Recording final : public Tracker {
 public:
  explicit Recording(const TapeOptions& options)
      : records(options.record),
        training(options.training.value_or(options.record)),
        checks_nan(options.check_nan) {}

  // This thread's innermost live tape, or null.
  static Recording* innermost() { return innermost_; }
  // Tells its `on_read`, if it has one.
  static void report_read(const Tensor& x) {
    if (innermost_ != nullptr && innermost_->on_read) innermost_->on_read(x);
  }

  void begin();
  // Takes this off the thread's stack, and makes its tensors constants.
  void end();
  bool is_on_this_thread() const;
  // Frees the entries and values, after `end`.
  void clear();

  bool requires_grad() const override { return live_; }
  bool is_followed() const override { return live_ && is_recording(); }
  bool has_grad() const override { return false; }
  Tensor grad() const override;
  void note_read(const Tensor& x) const override { report_read(x); }
  void record_rows(const char* op, const Tensor& source, Tensor& result, std::vector<Index> rows,
                   Index width) const override;

  // The position of `x` among the values, or -1 if it has none. `enter` gives a leaf one.
  int find(const Tensor& x) const;
  int enter(const Tensor& x);

  std::shared_ptr<Tracker> self;  // For results to refer to; null after `end`.
  const bool records;
  const bool training;
  const bool checks_nan;
  // Sees each tensor with a gradient that an op reads under this tape, or a paused one inside.
  std::function<void(const Tensor&)> on_read;

  std::vector<Entry> entries;
  std::vector<int> inputs;
  std::vector<Value> values;
  std::list<std::string> custom_names;  // Keeps users' op names alive for their entries.

 private:
  static inline thread_local Recording* innermost_ = nullptr;

  Recording* outer_ = nullptr;
  std::atomic<bool> live_ = false;
  std::unordered_map<const Tracker*, int> leaf_values_;
};

}  // namespace heed::detail
