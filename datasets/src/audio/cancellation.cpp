#include "datasets/src/audio/cancellation.h"

#include <algorithm>
#include <numeric>

namespace heed::datasets::detail {
namespace {

// The sum of unrelated channels has the sum of their powers. Under this share of it, they cancel.
constexpr double cancelled_share = 0.25;
// Hum may be in phase where the speech is not, so most of what is steady is left out.
constexpr double steady_share_left_out = 0.99;

}  // namespace

void Cancellation::add(std::span<const float> block) {
  const Index channels = std::ssize(powers_) - 1, frames = std::ssize(block) / channels;
  std::vector<double> sums(channels + 1), squares(channels + 1);
  const auto count = [&](Index channel, double sample) {
    sums[channel] += sample;
    squares[channel] += sample * sample;
  };
  for (Index frame = 0; frame < frames; ++frame) {
    const auto samples = block.subspan(frame * channels, channels);
    for (Index channel = 0; channel < channels; ++channel) count(channel, samples[channel]);
    count(channels, std::accumulate(samples.begin(), samples.end(), 0.0));
  }
  for (Index i = 0; i <= channels; ++i) squares[i] -= sums[i] * sums[i] / frames;  // A DC offset.
  const double weight = std::accumulate(squares.begin(), squares.end() - 1, 0.0);
  for (Index i = 0; i <= channels; ++i) {
    powers_[i].plain += squares[i];
    powers_[i].weighted += weight * squares[i];
  }
  weights_ += weight;
  ++blocks_;
}

std::optional<Index> Cancellation::strongest_channel_if_cancelled() const {
  if (blocks_ == 0) return std::nullopt;
  std::vector<double> powers(powers_.size());
  std::ranges::transform(powers_, powers.begin(), [&](const Power& power) {
    return power.weighted - steady_share_left_out * weights_ / blocks_ * power.plain;
  });
  const double together = powers.back();
  powers.pop_back();
  const double apart = std::accumulate(powers.begin(), powers.end(), 0.0);
  if (apart <= 0 || together >= cancelled_share * apart) return std::nullopt;
  return std::ranges::max_element(powers) - powers.begin();
}

}  // namespace heed::datasets::detail
