// A model's weights in memory: whether they fit, and in which form a loaded model keeps them.
#include <heed/autograd/reductions.h>

#include <cmath>

#include "core/internal/element_source.h"
#include "core/kernels/gemm/gemm.h"
#include "core/kernels/machine_limits.h"
#include "core/kernels/parallel.h"
#include "models/src/pipeline/model_state.h"

namespace heed::models {
namespace {

// The weights, and their copies that are packed for products.
constexpr Index bytes_in_prediction = 2 * sizeof(float);

// An f32 weight [rows, width] that exists only in the packed engine's layout.
class PackedWeight final : public detail::QuantizedSource {
 public:
  explicit PackedWeight(kernels::Matrix<const float> weight)
      : rows_(weight.rows), width_(weight.columns), packed_(weight.transposed()) {}

  void read(Index first, Index count, float* to) const override {
    const Index lanes = kernels::panel_width<float>();
    for (Index row = first / width_, k = first % width_; count > 0; ++row, k = 0) {
      const float* const own = packed_.panels(0, row - row % lanes).data + row % lanes;
      for (; k < width_ && count > 0; ++k, --count) *to++ = own[k * lanes];
    }
  }

  bool multiply(kernels::Matrix<float> y, kernels::Matrix<const float> x, Index first,
                const float* bias) const override {
    if (first != 0 || x.columns != width_ || y.columns != rows_) return false;
    if (y.rows == 0) return true;
    // Given the panels, the engine reads only the shape of the right operand.
    const kernels::Matrix<const float> shape{packed_.panels().data, width_, rows_, 0, 0};
    const kernels::Product<float> product{y, x, shape, false, bias, &packed_};
    kernels::gemm_packed<float>({&product, 1});
    return true;
  }

 private:
  Index rows_, width_;
  kernels::Packed<float> packed_;
};

bool is_finite_weight(const Tensor& weight) {
  return std::isfinite(sum(weight.detach()).item<double>());
}

// Leaves alone any matrix that is not finite.
void pack_in_place(const NamedTensors& weights) {
  std::vector<Tensor> matrices;
  for (const auto& [name, weight] : weights) {
    if (weight.rank() == 2 && weight.is_contiguous() &&
        detail::storage(weight).size() == weight.numel() * sizeof(float))
      matrices.push_back(weight);
  }
  kernels::parallel_for(std::ssize(matrices), [&](Index i) {
    const Tensor& weight = matrices[i];
    if (is_finite_weight(weight))
      detail::storage(weight).defer(std::make_shared<PackedWeight>(detail::matrix<float>(weight)));
  });
}

Index element_count(const NamedTensors& tensors) {
  Index count = 0;
  for (const auto& [name, tensor] : tensors) count += tensor.numel();
  return count;
}

}  // namespace

void check_fits_memory(Index parameters, Index bytes_each, std::string_view advice) {
  const double needed = static_cast<double>(parameters) * static_cast<double>(bytes_each);
  if (const auto memory = static_cast<double>(kernels::available_memory()); needed > memory) {
    throw Error(
        "a model of {} parameters needs about {:.1f} GB of memory, and there is {:.1f} GB; {}",
        detail::grouped(parameters), needed / 1e9, memory / 1e9, advice);
  }
}

nn::Parameters build_weights(const WeightSource& source,
                             const std::function<void(const nn::Scope&)>& build) {
  const Index count = nn::count_parameters(build);
  // `finish_loading` checks for the weights that the source has. Any others are allocated here.
  const auto check_source = [&](Index most_stored) {
    check_fits_memory(count, count <= most_stored ? bytes_in_int8 : bytes_in_prediction,
                      "choose a smaller model");
  };
  if (const auto* file = std::get_if<const detail::InputFile*>(&source)) {
    check_source(static_cast<Index>((*file)->size()));
    return detail::open_parameters(**file, build);
  }
  if (const auto* given = std::get_if<NamedTensors>(&source)) {
    check_source(element_count(*given));
    return detail::copy_parameters(*given, build);
  }
  check_fits_memory(count, bytes_in_training, "choose smaller sizes");
  nn::Parameters parameters({.seed = std::get<std::uint64_t>(source)});
  build(parameters.root());
  return parameters;
}

Index ModelState::parameter_count() const { return element_count(parameters.state()); }

void ModelState::quantize() {
  parameters.quantize();
  int8 = true;
}

void ModelState::finish_loading(const std::filesystem::path& from, bool as_int8) {
  folder = from;
  const std::string file = from / weights_file;
  try {
    if (as_int8) quantize();
  } catch (const Error& error) {
    throw Error("{} cannot be used: {}", file, error.what());
  }
  if (!int8) {
    check_fits_memory(parameter_count(),
                      keeps_packed_weights() ? Index{sizeof(float)} : bytes_in_prediction,
                      "with `int8` it needs at most a quarter of that");
    if (keeps_packed_weights()) pack_in_place(parameters.state());
  }
  detail::read_deferred(parameters.state());
  for (const auto& [name, weights] : parameters.state()) {
    if (detail::quantized_source(weights) == nullptr && !is_finite_weight(weights))
      throw Error("{} is damaged: {} is not finite", file, name);
  }
}

}  // namespace heed::models
