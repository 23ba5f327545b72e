#include "autograd/internal/recording.h"

#include <algorithm>

#include "autograd/internal/op.h"

namespace heed::detail {

namespace {

// The lists' memory passes from one tape to the thread's next, which then takes no page faults.
struct SpareLists {
  static constexpr std::size_t most_entries = 1 << 16;

  void exchange_with(Recording& tape) {
    entries.swap(tape.entries);
    inputs.swap(tape.inputs);
    values.swap(tape.values);
  }

  std::vector<Entry> entries;
  std::vector<int> inputs;
  std::vector<Value> values;
};

// A static tape can outlive its thread's variables, and then finds no spares.
void exchange_with_spares(Recording& tape) {
  thread_local bool gone = false;
  struct Owned : SpareLists {
    ~Owned() { gone = true; }
  };
  if (gone) return;
  thread_local Owned spares;
  spares.exchange_with(tape);
}

}  // namespace

void Recording::begin() {
  if (records) exchange_with_spares(*this);
  outer_ = std::exchange(innermost_, this);
  if (outer_ != nullptr) on_read = outer_->on_read;
  live_ = true;
  if (records) ++live_count_;
}

void Recording::end() {
  if (live_.exchange(false) && records) --live_count_;
  on_read = nullptr;
  self = nullptr;
  Recording** link = &innermost_;
  while (*link != nullptr && *link != this) link = &(*link)->outer_;
  if (*link == this) *link = outer_;
}

// The pass checks for NaNs by itself: a formula may make one that it then masks.
Recording::Resumed::Resumed(Recording& tape)
    : tape_(tape),
      inner_(std::exchange(innermost_, &tape)),
      was_live_(tape.live_.exchange(true)),
      checked_nan_(std::exchange(tape.checks_nan, false)) {
  tape.self = tape.shared_from_this();
}

Recording::Resumed::~Resumed() {
  innermost_ = inner_;
  tape_.checks_nan = checked_nan_;
  tape_.live_ = was_live_;
  if (!was_live_) tape_.self = nullptr;
}

bool Recording::lies_within(const Tracker& tape) const {
  const Recording* next = this;
  while (next != nullptr && next != &tape) next = next->outer_;
  return next != nullptr;
}

bool Recording::is_nested() const {
  const Recording* tape = outer_;
  while (tape != nullptr && !tape->records) tape = tape->outer_;
  return tape != nullptr;
}

void Recording::find_unspent() {
  if (std::ranges::all_of(entries, &Entry::spent)) return;
  unspent_.assign(values.size(), true);
  for (const Entry& entry : entries) {
    const auto is_spent = [&](int input) { return !unspent_[input]; };
    if (entry.spent || std::ranges::any_of(inputs_of(entry), is_spent))
      std::fill_n(unspent_.begin() + entry.first_result, entry.result_count, false);
  }
}

// A tensor that outlives the tape keeps this object alive, so it holds on to a bit a value at most.
void Recording::clear() {
  if (cleared_) return;
  find_unspent();
  cleared_ = true;
  views_ = std::vector<std::shared_ptr<Tracker>>();
  entries.clear();
  inputs.clear();
  values.clear();
  custom_names.clear();
  if (entries.capacity() > 0 && entries.capacity() <= SpareLists::most_entries)
    exchange_with_spares(*this);
  SpareLists().exchange_with(*this);
  leaf_values_ = std::unordered_map<const Tracker*, int>();
}

Tensor Recording::grad() const {
  throw Error("grad: only leaves keep a gradient; ask tape.gradients for an intermediate value's");
}

int Recording::find(const Tensor& x) const {
  const Slot& slot = TensorAccess::slot(x);
  if (slot.tracker.get() == this) return slot.value;
  const auto known = leaf_values_.find(slot.tracker.get());
  return known == leaf_values_.end() ? -1 : known->second;
}

int Recording::enter(const Tensor& x) {
  const Slot& slot = TensorAccess::slot(x);
  if (slot.tracker.get() == this) return slot.value;
  const auto [place, is_new] = leaf_values_.try_emplace(slot.tracker.get(), values.size());
  if (is_new)
    values.push_back({x.shape(), x.dtype(), std::static_pointer_cast<Leaf>(slot.tracker)});
  return place->second;
}

void Recording::place_view(std::shared_ptr<Tracker> view, int value) {
  leaf_values_.emplace(view.get(), value);
  views_.push_back(std::move(view));
}

}  // namespace heed::detail
