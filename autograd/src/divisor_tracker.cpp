#include <heed/autograd/detail/divisor_tracker.h>

#include <cmath>

#include "core/internal/tensor_access.h"

namespace heed::detail {
namespace {

using Kind = DivisorTracker::Kind;

double scalar_value(const Tensor& x) { return x.detach().item<double>(); }

bool is_sum(Kind kind) { return kind == Kind::total || kind == Kind::summed_loss; }

DivisorTracker::Origin mean_over(double count, const Tensor& result) {
  if (!(count >= 0) || std::isinf(count)) return {};
  if (result.rank() > 0) return {Kind::partial_mean, {{count, count}}};
  return {Kind::means, {{count, count, scalar_value(result)}}};
}

}  // namespace

DivisorTracker::Origin DivisorTracker::origin_of(const Tensor& x) const {
  const auto found = origins_.find(TensorAccess::storage(x));
  return found != origins_.end() ? found->second : Origin();
}

void DivisorTracker::set(const Tensor& result, Origin origin) {
  if (origin.kind != Kind::unknown) origins_[TensorAccess::storage(result)] = std::move(origin);
}

void DivisorTracker::set_kind(const Tensor& result, Kind kind) { set(result, {kind}); }

void DivisorTracker::on_loss(const Tensor& result, double count, double items) {
  set(result, {Kind::means, {{count, items, scalar_value(result), true}}});
}

void DivisorTracker::on_sum(const Tensor& x, const Tensor& result) {
  if (result.rank() > 0) return;
  Origin origin = origin_of(x);
  if (origin.kind == Kind::means) return set(result, std::move(origin));
  if (origin.kind != Kind::partial_mean) set_kind(result, Kind::total);
}

void DivisorTracker::on_mean(const Tensor& x, const Tensor& result) {
  Origin origin = origin_of(x);
  if (origin.kind == Kind::means || x.rank() == 0) return set(result, std::move(origin));
  const double earlier = origin.kind == Kind::partial_mean ? *origin.terms[0].count : 1;
  set(result,
      mean_over(earlier * static_cast<double>(x.numel()) / static_cast<double>(result.numel()),
                result));
}

void DivisorTracker::on_join(std::span<const Tensor> parts, const Tensor& result) {
  if (parts.size() == 1) return set(result, origin_of(parts[0]));
  Origin joined{Kind::means};
  for (const Tensor& part : parts) {
    const Origin origin = origin_of(part);
    if (origin.kind != Kind::means) return;
    joined.terms.insert(joined.terms.end(), origin.terms.begin(), origin.terms.end());
  }
  set(result, std::move(joined));
}

void DivisorTracker::on_add(const Tensor& a, const Tensor& b, const Tensor& result) {
  if (result.rank() > 0) return;
  const Origin left = origin_of(a), right = origin_of(b);
  if (left.terms.empty() && right.terms.empty()) {
    if (left.kind == Kind::summed_loss && right.kind == Kind::summed_loss) return set(result, left);
    if (is_sum(left.kind) || is_sum(right.kind)) set_kind(result, Kind::total);
    return;
  }
  Origin both{Kind::means};
  const auto include = [&](const Origin& origin, const Tensor& x) {
    both.terms.insert(both.terms.end(), origin.terms.begin(), origin.terms.end());
    if (!origin.terms.empty() || origin.kind == Kind::number) return;
    // A zero is what a running total starts from.
    if (const double value = scalar_value(x); value != 0)
      both.terms.push_back({{}, 0, value, false, is_sum(origin.kind)});
  };
  include(left, a);
  include(right, b);
  set(result, std::move(both));
}

void DivisorTracker::on_mul(const Tensor& a, const Tensor& b, const Tensor& result) {
  if (result.rank() > 0) return;
  Origin scaled = origin_of(a), factor = origin_of(b);
  const auto is_factor = [](const Origin& origin) {
    return origin.kind == Kind::unknown || origin.kind == Kind::number;
  };
  if (is_factor(scaled)) std::swap(scaled, factor);
  if (is_factor(scaled) || !is_factor(factor)) return;
  set(result,
      is_sum(scaled.kind) ? Origin{Kind::total} : Origin{Kind::means, std::move(scaled.terms)});
}

void DivisorTracker::on_div(const Tensor& a, const Tensor& b, const Tensor& result) {
  if (result.rank() > 0) return;
  Origin above = origin_of(a);
  const Origin below = origin_of(b);
  if (below.terms.empty()) {
    if (is_sum(above.kind)) above.terms = {{{}, 0, scalar_value(result), false, true}};
    if (above.terms.empty()) return;
    // In sum / 2 / n, the 2 is the same in every batch, and so changes no batch's share.
    const double divisor = std::abs(scalar_value(b));
    for (MeanTerm& term : above.terms) {
      if (term.is_sum && std::isfinite(divisor))
        term.count = term.items = term.count.value_or(1) * divisor;
    }
    set(result, {Kind::means, std::move(above.terms)});
  } else if (above.terms.size() == 1 && below.terms.size() == 1 &&
             above.terms[0].count == below.terms[0].count) {  // mean(x * mask) / mean(mask)
    set(result, mean_over(below.terms[0].count.value_or(0) * scalar_value(b), result));
  }
}

}  // namespace heed::detail
