#include "autograd/src/pass.h"

#include <heed/autograd/arithmetic.h>
#include <heed/core/creation.h>

#include <algorithm>

#include "autograd/src/segment.h"

namespace heed::detail {
namespace {

Tensor sum_of_parts(const Value& like, std::vector<GradientPart> parts) {
  Tensor sum = zeros(like.shape, like.dtype);
  Op op("gradients");
  for (const GradientPart& part : parts) {
    part.scatter(sum, part.grad);
    op.consider(part.grad);
  }
  if (!op) return sum;
  std::vector<std::pair<Input, std::function<Tensor(const Tensor&)>>> sources;
  sources.reserve(parts.size());
  for (GradientPart& part : parts) sources.emplace_back(op.input(part.grad), std::move(part.pick));
  op.record_formula(sum, [sources = std::move(sources)](const Tensor& grad) {
    for (const auto& [source, pick] : sources) {
      if (source.wanted()) source.add(pick(grad));
    }
  });
  return sum;
}

}  // namespace

Pass::Pass(Recording& tape, Kind kind)
    : tape(tape),
      kind(kind),
      wanted_(tape.values.size(), static_cast<char>(kind == Kind::last)),
      kept_(tape.values.size(), 0),
      gradients_(kind == Kind::recorded ? 0 : tape.values.size()) {
  if (kind == Kind::recorded) resumed_.emplace(tape);
}

void Pass::aim_at(const std::vector<int>& targets) {
  for (const int target : targets) {
    if (target < 0) continue;
    wanted_[target] = kept_[target] = 1;
    earliest_target_ = std::min(earliest_target_, tape.values[target].leaf ? -1 : target);
  }
  spread_wanted(0);
}

void Pass::spread_wanted(std::size_t first_entry) {
  wanted_.resize(tape.values.size());
  kept_.resize(tape.values.size());
  for (const Entry& entry : std::span(tape.entries).subspan(first_entry)) {
    if (has_wanted_input(entry) || would_lose_gradient(entry))
      std::fill_n(&wanted_[entry.first_result], entry.result_count, 1);
  }
}

void Pass::run(int start, const Tensor& gradient) {
  add(start, kind == Kind::recorded ? Tensor(gradient) : gradient.detach());
  walk(0, tape.entries.size());
  if (tape.holds_gradients) give_zeros(start);
}

void Pass::walk(std::size_t first_entry, std::size_t end) {
  const bool last = kind == Kind::last;
  // What `gradients` goes through may yet be meant for an outer tape's loss, or be differentiated.
  const bool spends = last || (kind == Kind::repeatable && !tape.is_nested());
  std::vector<Tensor> several;
  std::vector<std::shared_ptr<Segment>> filled;
  for (std::size_t at = end; at-- > first_entry;) {
    const kernels::Profiler::Scope timed(tape.entries[at].op, true);
    const int first = tape.entries[at].first_result, count = tape.entries[at].result_count;
    const Tensor only = count == 1 ? take_gradient(first) : Tensor();
    several.clear();
    for (int value = first; count > 1 && value < first + count; ++value)
      several.push_back(take_gradient(value));
    const std::span<const Tensor> grads = count == 1 ? std::span(&only, 1) : several;
    const bool reached = only.defined() || std::ranges::any_of(several, &Tensor::defined);

    Entry& entry = tape.entries[at];  // Until the tape grows.
    if (reached && would_lose_gradient(entry)) throw_severed(entry.op, entry.severed);
    if (reached && (last || has_wanted_input(entry))) {
      while (entry.segment) filled.emplace_back(entry.segment)->run_again();
      entry_ = at;
      entry.spent = entry.spent || spends;
      kind == Kind::recorded ? record_derivative(at, grads) : entry.backward(grads);
      if (checks_nan_) check_for_nan(tape.entries[at]);
    }
    if (last) entry.forget();
    for (; !filled.empty() && filled.back()->first_entry() == at; filled.pop_back())
      filled.back()->release(last);
  }
}

void Pass::record_derivative(std::size_t entry, std::span<const Tensor> grads) {
  const bool is_formula = tape.entries[entry].is_formula;
  // A copy, since the entries move as the tape grows.
  const auto function = is_formula ? tape.entries[entry].backward : tape.entries[entry].twin;
  if (!function) {
    throw Error("{}: this op has only a first derivative, so create_graph cannot go through it",
                tape.entries[entry].op);
  }
  const std::size_t first_new = tape.entries.size();
  function(grads);
  lent_.clear();
  if (is_formula) return;
  // The twin has read the op's own inputs, so a walk down its entries ends at their gradients.
  spread_wanted(first_new);
  walk(first_new, tape.entries.size());
}

// A gradient is a function of all that its loss depends on, even where it is constant, as the
// slope of a line is. Its derivative is then zero, and not missing.
void Pass::give_zeros(int start) {
  std::vector<char> feeds(tape.values.size(), 0);
  feeds[start] = 1;
  for (std::size_t at = tape.entries.size(); at-- > 0;) {
    const Entry& entry = tape.entries[at];
    if (std::ranges::count(std::span(feeds).subspan(entry.first_result, entry.result_count), 1) ==
        0)
      continue;
    for (const int input : tape.inputs_of(entry)) feeds[input] = 1;
  }
  for (int value = 0; value < std::ssize(kept_); ++value) {
    const Value& x = tape.values[value];
    const bool asked = kind == Kind::last ? x.leaf != nullptr : kept_[value] != 0;
    if (asked && feeds[value] != 0 && !has_gradient(value)) add(value, zeros(x.shape, x.dtype));
  }
}

Gradient& Pass::gradient(int value) {
  if (kind == Kind::recorded)
    throw Error("{}: its derivative is not a formula of ops", tape.entries[entry_].op);
  std::unique_ptr<Gradient>& sum = gradients_[value];
  if (sum != nullptr) return *sum;
  if (spares_.empty()) spares_.push_back(std::make_unique<Gradient>());
  sum.swap(spares_.back());
  spares_.pop_back();
  return *sum;
}

void Pass::add(int value, Tensor&& term) {
  if (kind != Kind::recorded) return gradient(value).add(std::move(term));
  Tensor& whole = recorded_sums_[value].whole;
  whole = whole.defined() ? whole + term : std::move(term);
}

Tensor Pass::take_gradient(int value) {
  if (!has_gradient(value)) return {};
  const auto take_recorded = [&] {
    RecordedSum sum = std::move(recorded_sums_.extract(value).mapped());
    if (sum.parts.empty()) return sum.whole;
    const Tensor parts = sum_of_parts(tape.values[value], std::move(sum.parts));
    return sum.whole.defined() ? sum.whole + parts : parts;
  };
  Tensor sum = kind == Kind::recorded ? take_recorded()
                                      : spares_.emplace_back(std::move(gradients_[value]))->take();
  if (kept_[value] != 0 && sum.defined()) add(value, Tensor(sum));
  return sum;
}

// A severed input may depend on any leaf, and on any value before its entry.
bool Pass::would_lose_gradient(const Entry& entry) const {
  return entry.severed != Severance::none &&
         (kind == Kind::last || earliest_target_ < entry.first_result);
}

bool Pass::has_wanted_input(const Entry& entry) const {
  return std::ranges::any_of(tape.inputs_of(entry), [&](int input) { return wanted_[input]; });
}

void Pass::check_for_nan(const Entry& entry) {
  for (const int input : tape.inputs_of(entry)) {
    if (has_gradient(input) &&
        has_nan(kind == Kind::recorded ? recorded_sums_[input].whole : gradient(input).values())) {
      throw Error("{}: made a NaN in the backward pass (in the gradient of an input {})", entry.op,
                  tape.values[input].shape);
    }
  }
}

bool is_last_pass() { return Pass::running().kind == Pass::Kind::last; }

bool Input::wanted() const { return value_ >= 0 && Pass::running().wanted_[value_] != 0; }

Shape Input::shape() const { return Pass::running().tape.values[value_].shape; }

void Input::add(Tensor term) const {
  if (!wanted()) return;
  Pass& pass = Pass::running();
  if (term.shape() != pass.tape.values[value_].shape) term = sum_to(term, shape());
  pass.add(value_, std::move(term));
}

void Input::add(Gradient::Rows term) const {
  Pass::running().gradient(value_).add(std::move(term));
}

void Input::add(Gradient::Outer term) const {
  if (wanted()) Pass::running().gradient(value_).add(std::move(term));
}

void Input::add_recorded(GradientPart part) const {
  Pass::running().recorded_sums_[value_].parts.push_back(std::move(part));
}

void Input::seed(const std::vector<Tensor>& results, std::span<const Tensor> grads) {
  Pass& pass = Pass::running();
  for (std::size_t i = 0; i < grads.size(); ++i) {
    if (!grads[i].defined()) continue;
    const char* name = pass.tape.entries[pass.entry_].op;
    check_shape(name, "the result of its twin", results.at(i), grads[i].shape());
    if (const int value = pass.tape.find(results[i]); value >= 0) pass.add(value, Tensor(grads[i]));
  }
}

bool Input::is_untouched() const { return !Pass::running().has_gradient(value_); }

const Tensor& Input::destination() const {
  if (is_untouched()) add(zeros(shape(), Pass::running().tape.values[value_].dtype));
  return Pass::running().gradient(value_).dense();
}

const Tensor& Saved::value() const {
  Pass& pass = Pass::running();
  if (!stamp_.matches(tensor_)) {
    throw Error(
        "{}: a tensor {} that its backward pass needs was changed after the forward pass, "
        "as by an optimiser's step, a load or a write",
        pass.tape.entries[pass.entry_].op, tensor_.shape());
  }
  const Tensor& values = NanGuard::applied_to(tensor_);
  if (pass.kind != Pass::Kind::recorded || value_ == constant) return values;
  Tensor& lent = pass.lent_.emplace_back(values);
  TensorAccess::slot(lent) = {
      pass.tape.self, value_ == own_result ? pass.tape.entries[pass.entry_].first_result : value_};
  return lent;
}

}  // namespace heed::detail
