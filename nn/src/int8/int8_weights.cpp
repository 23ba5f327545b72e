#include "nn/src/int8/int8_weights.h"

#include <heed/core/creation.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/kernels/parallel.h"
#include "nn/internal/stored_state.h"
#include "nn/src/int8/int8_matrix.h"

namespace heed::detail {
namespace {

constexpr std::string_view int8_prefix = "int8:", int8_blocks_prefix = "int8_blocks:";
constexpr const char* scale_suffix = ":scale";
constexpr float largest_step = 127;

void check_finite_weights(std::span<const float> values, const std::string& name) {
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
    throw Error("int8: '{}' is not finite", name);
}

bool is_whole_storage(const Tensor& x) {
  return x.dtype() == DType::f32 && x.is_contiguous() && !storage(x).is_borrowed() &&
         !storage(x).has_outside_writer() && storage(x).size() == x.numel() * sizeof(float);
}

const Int8Matrix* int8_matrix_of(const Tensor& x) {
  const auto* matrix = dynamic_cast<const Int8Matrix*>(quantized_source(x));
  const bool is_all = matrix != nullptr && x.rank() == 2 && x.size(1) == matrix->width();
  return is_all && is_whole_storage(x) ? matrix : nullptr;
}

// A row, unless it is so short that its scale would take back the saving.
Index run_length(const Tensor& weights) {
  const Index row = weights.numel() / weights.size(0);
  return row >= 32 ? row : row * kernels::ceil_div(64, row);
}

// 0 for a run too small to have a scale among the normal numbers.
float scale_of(std::span<const float> run) {
  float largest = 0;
  for (const float value : run) largest = std::max(largest, std::abs(value));
  return largest < largest_step * std::numeric_limits<float>::min() ? 0 : largest / largest_step;
}

ByteTensor rounded_in_runs(const Tensor& weights, const std::string& name,
                           std::vector<float>& scales) {
  const std::vector<float> values = weights.detach().to_vector<float>();
  check_finite_weights(values, name);
  const Index count = weights.numel(), length = run_length(weights);
  const auto steps = std::make_shared<std::vector<std::int8_t>>(count);
  for (Index first = 0; first < count; first += length) {
    const auto run = std::span(values).subspan(first, std::min(length, count - first));
    const float scale = scales.emplace_back(scale_of(run));
    std::ranges::transform(run, steps->begin() + first, [&](float value) {
      return static_cast<std::int8_t>(scale > 0 ? std::lrint(value / scale) : 0);
    });
  }
  return {weights.shape(), {steps, steps->data()}};
}

// These two give an undefined tensor if their arguments do not match.

Tensor expanded_from_runs(const ByteTensor& steps, std::span<const float> scales, Index length) {
  const Index count = steps.shape.numel();
  if (std::ssize(scales) != kernels::ceil_div(count, length)) return {};
  Tensor weights = empty(steps.shape, DType::f32);
  float* const to = elements<float>(weights);
  for (Index run = 0, i = 0; i < count; ++run) {
    for (const Index end = std::min(count, i + length); i < end; ++i)
      to[i] = scales[run] * static_cast<float>(steps.bytes.get()[i]);
  }
  return weights;
}

Tensor kept_in_blocks(const ByteTensor& steps, std::span<const float> scales, Index width) {
  const Shape shape{std::ssize(scales), width};
  const auto is_sound = [](float scale) { return std::isfinite(largest_step * scale); };
  if (!Int8Matrix::suits(shape) || steps.shape != Int8Matrix::blocked(shape[0], width) ||
      !std::ranges::all_of(scales, is_sound))
    return {};
  return deferred(
      shape, std::make_shared<Int8Matrix>(width, steps, std::vector(scales.begin(), scales.end())));
}

}  // namespace

NamedBytes to_int8(SafetensorsFile& file) {
  NamedBytes steps;
  for (const auto& [name, weights] : NamedTensors(file.tensors)) {
    if (!is_floating(weights.dtype()) || weights.rank() < 2 || weights.numel() == 0) continue;
    std::vector<float> scales;
    if (const Int8Matrix* matrix = int8_matrix_of(weights)) {
      steps[name] = matrix->steps();
      scales.assign(matrix->scales().begin(), matrix->scales().end());
      file.metadata[std::string(int8_blocks_prefix) + name] = std::to_string(matrix->width());
    } else {
      steps[name] = rounded_in_runs(weights, name, scales);
      file.metadata[std::string(int8_prefix) + name] = std::to_string(run_length(weights));
    }
    if (!file.tensors.emplace(name + scale_suffix, tensor(scales)).second)
      throw Error("int8: the name '{}{}' is needed for scales", name, scale_suffix);
  }
  for (const auto& [name, bytes] : steps) file.tensors.erase(name);
  return steps;
}

void from_int8(SafetensorsFile& file, NamedBytes steps, const std::string& source) {
  for (const auto& [key, number] : file.metadata) {
    const bool is_blocked = key.starts_with(int8_blocks_prefix);
    if (!is_blocked && !key.starts_with(int8_prefix)) continue;
    const std::string name = key.substr(key.find(':') + 1);
    const auto scales = file.tensors.extract(name + scale_suffix);
    const auto own = steps.extract(name);
    int length = 0;
    std::from_chars(number.data(), number.data() + number.size(), length);
    Tensor& weights = file.tensors[name] = {};
    if (scales && own && length >= 1 && scales.mapped().dtype() == DType::f32) {
      weights = (is_blocked ? kept_in_blocks : expanded_from_runs)(
          own.mapped(), scales.mapped().data<float>(), length);
    }
    if (!weights.defined())
      throw Error("{} is damaged: '{}' and its int8 scales do not match", source, name);
  }
  for (const auto& [name, integers] : steps) {
    const Tensor& wider = file.tensors[name] = empty(integers.shape, DType::i64);
    std::copy_n(integers.bytes.get(), wider.numel(), elements<Index>(wider));
  }
}

bool has_int8_blocks(const Metadata& metadata) {
  return std::ranges::any_of(
      metadata, [](const auto& entry) { return entry.first.starts_with(int8_blocks_prefix); });
}

void round_to_int8(const NamedTensors& tensors) {
  NamedTensors targets = tensors;
  std::erase_if(targets, [](const auto& entry) { return int8_matrix_of(entry.second) != nullptr; });
  SafetensorsFile file{targets, {}};
  from_int8(file, to_int8(file), "round_to_int8");
  restore(targets, file.tensors, "round_to_int8");
}

// Nothing changes until every weight has proved finite.
void quantize_in_place(const NamedTensors& tensors) {
  NamedTensors rest;
  std::vector<std::pair<Tensor, std::shared_ptr<const Int8Matrix>>> matrices;
  for (const auto& [name, weights] : tensors) {
    if (int8_matrix_of(weights) != nullptr) continue;
    if (Int8Matrix::suits(weights.shape()) && is_whole_storage(weights)) {
      matrices.emplace_back(weights, std::make_shared<Int8Matrix>(weights));
      check_finite_weights(matrices.back().second->scales(), name);
    } else {
      rest[name] = weights;
    }
  }
  round_to_int8(rest);
  for (const auto& [weights, matrix] : matrices) storage(weights).defer(matrix);
}

}  // namespace heed::detail
