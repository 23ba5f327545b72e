#include "nn/src/parameters/int8.h"

#include <heed/core/creation.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/internal/tensor_access.h"
#include "core/kernels/parallel.h"

namespace heed::detail {
namespace {

constexpr std::string_view int8_prefix = "int8:";
constexpr const char* scale_suffix = ":scale";
constexpr float largest_step = 127;

// A row, unless it is so short that its scale would take back the saving.
Index run_length(const Tensor& weights) {
  const Index row = weights.numel() / weights.size(0);
  return row >= 32 ? row : row * kernels::ceil_div(64, row);
}

// 0 for a run too small to have a scale among the normal numbers.
float scale_of(std::span<const float> run, const std::string& name) {
  float largest = 0;
  for (const float value : run) {
    if (!std::isfinite(value)) throw Error("int8: '{}' is not finite", name);
    largest = std::max(largest, std::abs(value));
  }
  return largest < largest_step * std::numeric_limits<float>::min() ? 0 : largest / largest_step;
}

}  // namespace

NamedTensors to_int8(const NamedTensors& tensors, Metadata& metadata) {
  NamedTensors stored = tensors;
  for (const auto& [name, weights] : tensors) {
    if (!is_floating(weights.dtype()) || weights.rank() < 2 || weights.numel() == 0) continue;
    const Tensor floats = copied(weights, DType::f32);
    const Index count = weights.numel(), length = run_length(weights);
    const Tensor steps = empty(weights.shape(), DType::i64);
    std::vector<float> scales;
    for (Index first = 0; first < count; first += length) {
      const auto run = floats.data<float>().subspan(first, std::min(length, count - first));
      const float scale = scales.emplace_back(scale_of(run, name));
      std::ranges::transform(run, elements<Index>(steps) + first, [&](float value) {
        return scale > 0 ? std::lrint(value / scale) : 0;
      });
    }
    stored[name] = steps;
    if (!stored.emplace(name + scale_suffix, tensor(scales)).second)
      throw Error("int8: the name '{}{}' is needed for scales", name, scale_suffix);
    metadata[std::string(int8_prefix) + name] = std::to_string(length);
  }
  return stored;
}

NamedTensors from_int8(NamedTensors stored, const Metadata& metadata, const std::string& source) {
  for (const auto& [key, number] : metadata) {
    if (!key.starts_with(int8_prefix)) continue;
    const std::string name = key.substr(int8_prefix.size());
    const auto scales = stored.extract(name + scale_suffix);
    const auto steps = stored.find(name);
    int length = 0;
    std::from_chars(number.data(), number.data() + number.size(), length);
    if (!scales || steps == stored.end() || length < 1 || steps->second.dtype() != DType::i64 ||
        scales.mapped().dtype() != DType::f32 ||
        scales.mapped().numel() != kernels::ceil_div(steps->second.numel(), length)) {
      throw Error("{} is damaged: '{}' and its int8 scales do not match", source, name);
    }
    const Tensor weights = empty(steps->second.shape(), DType::f32);
    const Index* from = elements<Index>(steps->second);
    float* to = elements<float>(weights);
    Index left = weights.numel();
    for (const float scale : scales.mapped().data<float>()) {
      const Index count = std::min<Index>(length, left);
      to = std::transform(from, from + count, to,
                          [&](Index step) { return scale * static_cast<float>(step); });
      from += count;
      left -= count;
    }
    steps->second = weights;
  }
  return stored;
}

}  // namespace heed::detail
