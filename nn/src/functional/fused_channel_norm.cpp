#include "nn/src/functional/fused_channel_norm.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include "autograd/internal/op.h"
#include "core/kernels/parallel.h"
#include "nn/src/kernels/layer_loops.h"

namespace heed::detail {
namespace {

// The rows of x in blocks that stay in the cache, on a grid that ignores the threads.
template <class T>
struct ChannelBlocks {
  struct Block {
    Index run, offset;
    kernels::Matrix<const T> x;
  };

  ChannelBlocks(const ChannelNorm& norm, const Tensor& input) : x(dense(input)) {
    const Index height = std::clamp<Index>(kernels::items_per_grain(channels), 128, 1024);
    for (Index run = 0, offset = 0; run < std::ssize(norm.lengths); ++run) {
      for (Index left = norm.lengths[run]; left > 0; left -= height) {
        all.push_back({run, offset, {elements<T>(x) + offset, std::min(left, height), channels}});
        offset += all.back().x.rows * channels;
      }
    }
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    const Index count = std::ssize(all), cost = x.numel() / std::max<Index>(1, count);
    kernels::parallel_blocks(count, kernels::items_per_grain(cost), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) visit(i, all[i]);
    });
  }

  Tensor x;
  Index channels = x.size(-1);
  std::vector<Block> all;
};

// The coefficients of kernels::map_channels, each [runs, channels].
template <class T>
struct ChannelMaps {
  explicit ChannelMaps(Index size) : centre(size), scale(size), shift(size), grad_scale(size) {}

  Tensor operator()(const ChannelBlocks<T>& blocks, const T* grad = nullptr) const {
    Tensor y = empty_like(blocks.x);
    blocks.for_each([&](Index, const auto& block) {
      const Index i = block.run * blocks.channels;
      kernels::map_channels<T>(elements<T>(y) + block.offset, block.x,
                               grad != nullptr ? grad + block.offset : nullptr,
                               {&centre[i], &scale[i], &shift[i], &grad_scale[i]});
    });
    return y;
  }

  std::vector<T> centre, scale, shift, grad_scale;
};

// 1 / the standard deviation.
double inverse_spread(const Moments& moments, double eps) {
  return moments.count > 0 ? 1 / std::sqrt(moments.squares / moments.count + eps) : 0;
}

// With n the normalised x and u = grad * weight, dx = (u - mean(u) - n * mean(u * n)) / spread.
template <class T>
void differentiate_channel_norm(const ChannelNorm& norm, const Tensor& grad, const Saved& x,
                                const Saved& weight, const Input& bias) {
  const ChannelBlocks<T> blocks(norm, x.value());
  const Tensor g = dense(grad), gains = dense(weight.value());
  const Index channels = blocks.channels, width = channels / norm.groups;
  const Index size = std::ssize(norm.moments) * width;
  ChannelMaps<T> maps(size);
  std::vector<double> inverses(size);
  for (Index i = 0; i < size; ++i) {
    const Moments& moments = norm.moments[i / width];
    const double inverse = inverse_spread(moments, norm.eps);
    if (NanGuard::is_active() && !std::isfinite(moments.mean + inverse)) continue;
    maps.centre[i] = moments.mean;
    inverses[i] = inverse;
    maps.grad_scale[i] = inverse * elements<T>(gains)[i % channels];
  }

  std::vector<T> parts(blocks.all.size() * 2 * channels);  // Of grad, and of grad * (x - mean).
  blocks.for_each([&](Index i, const auto& block) {
    kernels::add_channel_sums<T>(&parts[2 * i * channels], &parts[(2 * i + 1) * channels], block.x,
                                 &maps.centre[block.run * channels], elements<T>(g) + block.offset);
  });
  std::vector<double> d_bias(channels), d_weight(channels), mean_u(size), mean_un(size);
  for (Index i = 0; i < std::ssize(blocks.all); ++i) {
    for (Index c = 0, j = blocks.all[i].run * channels; c < channels; ++c, ++j) {
      const double sum = parts[2 * i * channels + c];
      const double product = parts[(2 * i + 1) * channels + c] * inverses[j];
      d_bias[c] += sum;
      d_weight[c] += product;
      mean_u[j / width] += sum * elements<T>(gains)[c];
      mean_un[j / width] += product * elements<T>(gains)[c];
    }
  }
  bias.add(copied(tensor(d_bias), grad.dtype()));
  weight.add(copied(tensor(d_weight), grad.dtype()));
  if (!x.wanted()) return;
  if (!norm.is_measured) {
    ChannelMaps<T> scaling(size);
    scaling.scale = maps.grad_scale;
    return x.add(scaling(ChannelBlocks<T>(norm, g)));
  }
  for (Index i = 0; i < size; ++i) {
    const double factor = -inverses[i] / norm.moments[i / width].count;
    maps.shift[i] = factor * mean_u[i / width];
    maps.scale[i] = factor * mean_un[i / width] * inverses[i];
  }
  x.add(maps(blocks, elements<T>(g)));
}

}  // namespace

// Each block is read twice, for its mean and then its squares: a large mean would otherwise swamp a
// small spread.
void ChannelNorm::measure(const Tensor& x) {
  is_measured = true;
  moments.assign(lengths.size() * groups, {});
  kernels::with_float(x.dtype(), [&]<class T>() {
    const ChannelBlocks<T> blocks(*this, x);
    const Index channels = blocks.channels, width = channels / groups;
    std::vector<Moments> parts(blocks.all.size() * channels);
    blocks.for_each([&](Index i, const auto& block) {
      const auto count = static_cast<double>(block.x.rows);
      std::vector<T> centre(block.x.data, block.x.data + channels), sums, squares;
      for (int pass = 0; pass < 2; ++pass) {
        for (Index c = 0; c < std::ssize(sums); ++c) centre[c] += sums[c] / count;
        squares = sums = std::vector<T>(channels);
        kernels::add_channel_sums<T>(sums.data(), squares.data(), block.x, centre.data(), nullptr);
      }
      for (Index c = 0; c < channels; ++c) {
        const double gap = sums[c] / count;
        parts[i * channels + c] = {count, centre[c] + gap, std::abs(squares[c] - gap * sums[c])};
      }
    });
    for (Index i = 0; i < std::ssize(blocks.all); ++i) {
      for (Index c = 0; c < channels; ++c)
        moments[blocks.all[i].run * groups + c / width].add(parts[i * channels + c]);
    }
  });
}

Tensor ChannelNorm::fused(const Tensor& x, const Tensor& weight, const Tensor& bias) const {
  return kernels::with_float(x.dtype(), [&]<class T>() {
    const Tensor gains = dense(weight), shifts = dense(bias);
    const Index channels = x.size(-1), width = channels / groups;
    ChannelMaps<T> maps(std::ssize(moments) * width);
    bool finite = true;
    for (Index i = 0; i < std::ssize(maps.centre); ++i) {
      maps.centre[i] = moments[i / width].mean;
      maps.scale[i] = inverse_spread(moments[i / width], eps) * elements<T>(gains)[i % channels];
      maps.shift[i] = elements<T>(shifts)[i % channels];
      finite = finite && std::isfinite(maps.centre[i] + maps.scale[i]);
    }
    Tensor y = maps(ChannelBlocks<T>(*this, x));
    if (Op entry{op, x, weight, bias}) {
      entry.guard_nans_unless(finite && (is_measured || looks_finite(y)));
      entry.fall_back_on(std::bind_front(&ChannelNorm::composed, *this), x, weight, bias);
      entry.record(y, [norm = *this, x = entry.save(x), weight = entry.save(weight),
                       bias = entry.input(bias)](const Tensor& grad) {
        differentiate_channel_norm<T>(norm, grad, x, weight, bias);
      });
    }
    return y;
  });
}

Tensor ChannelNorm::composed(const Tensor& x, const Tensor& weight, const Tensor& bias) const {
  const Index runs = std::ssize(lengths), channels = x.size(-1);
  if (!is_measured) {
    std::vector<double> means, inverses;
    for (const Moments& channel : moments) {
      means.push_back(channel.mean);
      inverses.push_back(inverse_spread(channel, eps));
    }
    return (x - cast(tensor(means), x.dtype())) * (cast(tensor(inverses), x.dtype()) * weight) +
           bias;
  }
  const Sequences rows(reshape(x, {x.numel() / channels, channels}), lengths);
  const Shape grouped{runs, groups, channels / groups};
  const auto group_means = [&](const Tensor& values) {  // [runs, channels]
    const Tensor means =
        mean(reshape(mean(rows.with_values(values)), grouped), 2, {.keepdim = true});
    return reshape(expand(means, grouped), {runs, channels});
  };
  const auto each_row = [&](const Tensor& y) {
    return runs == 1 ? y : broadcast(y, rows).values();
  };
  const Tensor centred = rows.values() - each_row(group_means(rows.values()));
  const Tensor scale = weight / sqrt(group_means(centred * centred) + eps);
  return reshape(centred * each_row(scale) + bias, x.shape());
}

}  // namespace heed::detail
