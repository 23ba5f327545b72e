#include <heed/autograd/detail/divisor_tracker.h>

#include <cmath>

#include "core/internal/tensor_access.h"

namespace heed::detail {
namespace {

using Kind = Means::Kind;

double scalar_value(const Tensor& x) { return x.detach().item<double>(); }

bool is_sum(Kind kind) { return kind == Kind::total || kind == Kind::summed_loss; }

Means::Note mean_over(double count, const Tensor& result) {
  if (!(count >= 0) || std::isinf(count)) return {};
  if (result.rank() > 0) return {Kind::partial_mean, {{count, count}}};
  return {Kind::means, {{count, count, scalar_value(result)}}};
}

}  // namespace

Means::Note Means::note_of(const Tensor& x) const {
  const auto found = notes_.find(TensorAccess::storage(x));
  return found != notes_.end() ? found->second : Note();
}

void Means::set(const Tensor& result, Note note) {
  if (note.kind != Kind::unknown) notes_[TensorAccess::storage(result)] = std::move(note);
}

void Means::note_kind(const Tensor& result, Kind kind) { set(result, {kind}); }

void Means::note_loss(const Tensor& result, double count, double items) {
  set(result, {Kind::means, {{count, items, scalar_value(result), true}}});
}

void Means::note_sum(const Tensor& x, const Tensor& result) {
  if (result.rank() > 0) return;
  Note note = note_of(x);
  if (note.kind == Kind::means) return set(result, std::move(note));
  if (note.kind != Kind::partial_mean) note_kind(result, Kind::total);
}

void Means::note_mean(const Tensor& x, const Tensor& result) {
  Note note = note_of(x);
  if (note.kind == Kind::means || x.rank() == 0) return set(result, std::move(note));
  const double earlier = note.kind == Kind::partial_mean ? *note.terms[0].count : 1;
  set(result,
      mean_over(earlier * static_cast<double>(x.numel()) / static_cast<double>(result.numel()),
                result));
}

void Means::note_joined(std::span<const Tensor> parts, const Tensor& result) {
  if (parts.size() == 1) return set(result, note_of(parts[0]));
  Note joined{Kind::means};
  for (const Tensor& part : parts) {
    const Note note = note_of(part);
    if (note.kind != Kind::means) return;
    joined.terms.insert(joined.terms.end(), note.terms.begin(), note.terms.end());
  }
  set(result, std::move(joined));
}

void Means::note_addition(const Tensor& a, const Tensor& b, const Tensor& result) {
  if (result.rank() > 0) return;
  const Note left = note_of(a), right = note_of(b);
  if (left.terms.empty() && right.terms.empty()) {
    if (left.kind == Kind::summed_loss && right.kind == Kind::summed_loss) return set(result, left);
    if (is_sum(left.kind) || is_sum(right.kind)) note_kind(result, Kind::total);
    return;
  }
  Note both{Kind::means};
  const auto include = [&](const Note& note, const Tensor& x) {
    both.terms.insert(both.terms.end(), note.terms.begin(), note.terms.end());
    if (!note.terms.empty() || note.kind == Kind::number) return;
    // A zero is what a running total starts from.
    if (const double value = scalar_value(x); value != 0) both.terms.push_back({{}, 0, value});
  };
  include(left, a);
  include(right, b);
  set(result, std::move(both));
}

void Means::note_product(const Tensor& a, const Tensor& b, const Tensor& result) {
  if (result.rank() > 0) return;
  Note scaled = note_of(a), factor = note_of(b);
  const auto is_factor = [](const Note& note) {
    return note.kind == Kind::unknown || note.kind == Kind::number;
  };
  if (is_factor(scaled)) std::swap(scaled, factor);
  if (is_factor(scaled) || !is_factor(factor)) return;
  set(result, is_sum(scaled.kind) ? Note{Kind::total} : Note{Kind::means, std::move(scaled.terms)});
}

void Means::note_quotient(const Tensor& a, const Tensor& b, const Tensor& result) {
  if (result.rank() > 0) return;
  Note above = note_of(a);
  const Note below = note_of(b);
  if (below.terms.empty()) {
    if (is_sum(above.kind)) return set(result, mean_over(scalar_value(b), result));
    if (!above.terms.empty()) set(result, {Kind::means, std::move(above.terms)});
  } else if (above.terms.size() == 1 && below.terms.size() == 1 &&
             above.terms[0].count == below.terms[0].count) {  // mean(x * mask) / mean(mask)
    set(result, mean_over(below.terms[0].count.value_or(0) * scalar_value(b), result));
  }
}

}  // namespace heed::detail
