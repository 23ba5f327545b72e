#include <heed/autograd/detail/on_sequences.h>
#include <heed/core/creation.h>
#include <heed/nn/functional/channel_norms.h>

#include "autograd/internal/op.h"
#include "core/internal/window_checks.h"
#include "core/kernels/locks.h"
#include "nn/src/functional/fused_channel_norm.h"

namespace heed {
using namespace detail;

namespace {

// Returns the number of channels. Each of `per_channel` may be undefined.
Index checked_channel_norm(const char* op, const Tensor& x, double eps,
                           std::initializer_list<Tensor> per_channel) {
  check_floating(op, x);
  if (x.rank() < 2 || x.size(-1) == 0)
    throw Error("{}: takes [batch, ..., channels], not {}", op, x.shape());
  check_not_negative(op, "eps", eps);
  for (const Tensor& values : per_channel) {
    if (!values.defined()) continue;
    check_rank(op, "a weight, bias or statistic", values, 1);
    check_same_dtype(op, x, values);
    check_channels(op, x, values.size(0));
  }
  return x.size(-1);
}

Tensor scaled_and_shifted(const ChannelNorm& norm, const Tensor& x, const Tensor& weight,
                          const Tensor& bias) {
  return norm.fused(x, weight.defined() ? weight : ones({x.size(-1)}, x.dtype()),
                    bias.defined() ? bias : zeros({x.size(-1)}, x.dtype()));
}

// `lengths` divide the first axis into examples.
Tensor group_normalized(const Tensor& x, std::vector<Index> lengths, Index groups,
                        const Tensor& weight, const Tensor& bias, double eps) {
  const Index channels = checked_channel_norm("group_norm", x, eps, {weight, bias});
  check_groups("group_norm", groups, "channels", channels);
  for (Index& length : lengths) length *= extent(x.shape(), 1, x.rank() - 1);
  ChannelNorm norm{"group_norm", std::move(lengths), groups, eps};
  norm.measure(x);
  return scaled_and_shifted(norm, x, weight, bias);
}

// Layers are const, and several threads may train one at once.
std::unique_lock<std::mutex> lock_statistics(const RunningStatistics& running) {
  return std::unique_lock(kernels::gradient_lock(&storage(running.mean)));
}

std::vector<Moments> running_moments(const RunningStatistics& running) {
  const auto lock = lock_statistics(running);
  const auto means = running.mean.to_vector<double>();
  const auto variances = running.variance.to_vector<double>();
  std::vector<Moments> moments(means.size());
  for (std::size_t c = 0; c < means.size(); ++c) moments[c] = {1, means[c], variances[c]};
  return moments;
}

bool has_seen_a_batch(const RunningStatistics& running) {
  if (!running.batches.defined()) return false;
  const auto lock = lock_statistics(running);
  return running.batches.item<Index>() > 0;
}

}  // namespace

void RunningStatistics::update(const std::vector<Moments>& batch) const {
  const auto lock = lock_statistics(*this);
  const Index count = batches.defined() ? batches.item<Index>() + 1 : 1;
  const double share = momentum.value_or(1.0 / count);
  auto means = mean.to_vector<double>(), variances = variance.to_vector<double>();
  for (std::size_t c = 0; c < batch.size(); ++c) {
    if (!std::isfinite(batch[c].mean + batch[c].squares)) return;
    means[c] = (1 - share) * means[c] + share * batch[c].mean;
    variances[c] = (1 - share) * variances[c] + share * batch[c].squares / (batch[c].count - 1);
  }
  Tensor(mean).assign(copied(tensor(means), mean.dtype()));
  Tensor(variance).assign(copied(tensor(variances), mean.dtype()));
  if (batches.defined()) Tensor(batches).assign(tensor(count));
}

Tensor detail::batch_normalized(const char* op, const Tensor& x, const RunningStatistics& running,
                                const Tensor& weight, const Tensor& bias, bool training,
                                double eps) {
  const Index channels =
      checked_channel_norm(op, x, eps, {weight, bias, running.mean, running.variance});
  const bool tracks = running.mean.defined();
  if (tracks != running.variance.defined())
    throw Error("{}: give both the running mean and the running variance, or neither", op);
  if (tracks && (running.mean.requires_grad() || running.variance.requires_grad()))
    throw Error("{}: the running statistics get no gradient; make them buffers, or detach()", op);

  // One value has no spread. It is usually what is left at the end of an epoch.
  const Index rows = x.numel() / channels;
  if (rows == 1 && (training || !tracks) && !has_seen_a_batch(running)) {
    throw Error(
        "{}: the batch {} has one value for each channel, and so no variance; "
        "use larger batches, or GroupNorm",
        op, x.shape());
  }
  ChannelNorm norm{"batch_norm", {rows}, channels, eps};
  if (tracks && (!training || rows < 2)) {
    norm.moments = running_moments(running);
  } else {
    norm.measure(x);
  }
  Tensor y = scaled_and_shifted(norm, x, weight, bias);
  if (tracks && norm.is_measured && !is_recomputing()) {
    const auto* defer = RunningStatistics::deferral;
    if (defer == nullptr || !(*defer)(running, norm.moments)) running.update(norm.moments);
  }
  return y;
}

Tensor batch_norm(const Tensor& x, const Tensor& running_mean, const Tensor& running_var,
                  const Tensor& weight, const Tensor& bias,
                  const BatchNormalizationOptions& options) {
  check_fraction("batch_norm", "the momentum", options.momentum);
  return batch_normalized("batch_norm", x, {running_mean, running_var, {}, options.momentum},
                          weight, bias, options.training.value_or(is_training()), options.eps);
}

Sequences batch_norm(const Sequences& x, const Tensor& running_mean, const Tensor& running_var,
                     const Tensor& weight, const Tensor& bias,
                     const BatchNormalizationOptions& options) {
  return x.with_values(batch_norm(token_features("batch_norm", x), running_mean, running_var,
                                  weight, bias, options));
}

Tensor group_norm(const Tensor& x, WholeNumber groups, const Tensor& weight, const Tensor& bias,
                  double eps) {
  const Index examples = x.size(checked_axis("group_norm", x, 0));
  return group_normalized(x, std::vector<Index>(examples, 1), groups, weight, bias, eps);
}

Sequences group_norm(const Sequences& x, WholeNumber groups, const Tensor& weight,
                     const Tensor& bias, double eps) {
  return x.with_values(group_normalized(token_features("group_norm", x),
                                        {x.lengths().begin(), x.lengths().end()}, groups, weight,
                                        bias, eps));
}

}  // namespace heed
