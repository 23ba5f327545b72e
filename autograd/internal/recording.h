// A tape's insides: a flat list of entries, each of which made some consecutive values.
#pragma once

#include <heed/autograd/detail/leaf.h>
#include <heed/autograd/tape.h>

#include <functional>
#include <list>
#include <span>
#include <string>
#include <unordered_map>

#include "autograd/internal/severed.h"

namespace heed::detail {

// Takes the gradients of an entry's results; those that the loss does not use are undefined.
using BackwardFunction = std::function<void(std::span<const Tensor>)>;

class Segment;

struct Entry {
  // Frees what the op saved.
  void forget() {
    backward = nullptr;
    twin = nullptr;
    segment = nullptr;
  }

  const char* op;
  int first_input;  // In Recording::inputs.
  int input_count;
  int first_result;
  int result_count;
  BackwardFunction backward;
  BackwardFunction twin;                  // See Op::fall_back_on.
  bool is_formula;                        // See Op::record_formula.
  Severance severed;                      // Of any input.
  bool spent = false;                     // A backward pass has gone through it.
  std::shared_ptr<Segment> segment = {};  // Which can fill the functions in, if they are empty.
};

struct Value {
  Shape shape;
  DType dtype;
  std::shared_ptr<Leaf> leaf;  // Null for an entry's result.
};

class Recording final : public TrackerBase, public std::enable_shared_from_this<Recording> {
 public:
  // Makes a tape record again for a scope, during a pass over it.
  class Resumed {
   public:
    explicit Resumed(Recording& tape);
    Resumed(const Resumed&) = delete;
    Resumed& operator=(const Resumed&) = delete;
    ~Resumed();

   private:
    Recording& tape_;
    Recording* inner_;
    bool was_live_, checked_nan_;
  };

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

  // How many tapes that record this process has made, and whether any thread has a live one.
  static std::uint64_t count() { return count_; }
  static bool any_is_live() { return live_count_ > 0; }

  void begin();
  // Takes this off the thread's stack, and makes its tensors constants.
  void end();
  bool is_on_this_thread() const { return innermost_ != nullptr && innermost_->lies_within(*this); }
  // Whether `tape` is this one, or one that this is inside.
  bool lies_within(const Tracker& tape) const;
  // Frees the entries and values, after `end`.
  void clear();
  // Whether the tape has ended with no backward pass through this value or anything that it was
  // computed from. Otherwise it is carried state, and a constant from then on.
  bool left_unspent(int value) const { return cleared_ && !unspent_.empty() && unspent_[value]; }
  // Whether it is inside another tape that records.
  bool is_nested() const;

  bool requires_grad() const override { return live_; }
  bool is_followed() const override { return live_ && is_recording(); }
  Tensor grad() const override;

  // The position of `x` among the values, or -1 if it has none. `enter` gives a leaf one.
  int find(const Tensor& x) const;
  int enter(const Tensor& x);
  // Adds an entry and its results' values, and returns its position.
  std::size_t append(Entry&& entry, std::initializer_list<Tensor*> results) {
    entries.push_back(std::move(entry));
    for (const Tensor* result : results)
      values.push_back({result->shape(), result->dtype(), nullptr});
    return entries.size() - 1;
  }
  // Says which value a view of a leaf is on this tape.
  void place_view(std::shared_ptr<Tracker> view, int value);
  std::span<const int> inputs_of(const Entry& entry) const {
    return std::span(inputs).subspan(entry.first_input, entry.input_count);
  }

  static inline thread_local bool recomputing = false;  // See `is_recomputing`.
  std::shared_ptr<Tracker> self;  // For results to refer to; null after `end`.
  const bool records;
  const bool training;
  bool checks_nan;
  bool holds_gradients = false;  // From a pass with `create_graph`.
  const std::uint64_t serial = records ? count_++ : 0;
  // Sees each tensor with a gradient that an op reads under this tape, or any inside it.
  std::function<void(const Tensor&)> on_read;
  std::uint64_t number_reads = 0;  // Of those, where the elements left as plain numbers.
  // The checkpointed function that is running, if any.
  Segment* segment = nullptr;

  std::vector<Entry> entries;
  std::vector<int> inputs;
  std::vector<Value> values;
  std::list<std::string> custom_names;  // Keeps users' op names alive for their entries.

 private:
  static inline thread_local Recording* innermost_ = nullptr;
  static inline std::atomic<std::uint64_t> count_ = 0, live_count_ = 0;

  void find_unspent();

  Recording* outer_ = nullptr;
  std::atomic<bool> live_ = false, cleared_ = false;
  std::unordered_map<const Tracker*, int> leaf_values_;  // Of views too.
  std::vector<std::shared_ptr<Tracker>> views_;          // Keeps their addresses taken.
  std::vector<bool> unspent_;                            // By value; empty if none is.
};

}  // namespace heed::detail
