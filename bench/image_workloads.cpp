#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/shaping.h>
#include <heed/nn/batch_norm.h>
#include <heed/nn/conv2d.h>
#include <heed/nn/functional/pooling2d.h>
#include <heed/nn/linear.h>

#include "bench/training_step.h"

namespace heed::bench {
namespace {

// Each batch has twice the usual 32 images.
struct ConvNet {
  static constexpr Index multiply_adds =
      2 * (Index{28} * 28 * 9 * 32 + Index{14} * 14 * 9 * 32 * 64 + Index{7} * 7 * 64 * 10);

  nn::Parameters parameters;
  nn::Conv2D conv1{parameters.root() / "conv1", 1, 32, 3, {.padding = 1}};
  nn::BatchNorm norm1{parameters.root() / "norm1", 32};
  nn::Conv2D conv2{parameters.root() / "conv2", 32, 64, 3, {.padding = 1}};
  nn::BatchNorm norm2{parameters.root() / "norm2", 64};
  nn::Linear out{parameters.root() / "out", 7 * 7 * 64, 10};

  Tensor on_random_ids(Index batch) const {
    Tensor x = cast(randint(0, 256, {2 * batch, 28, 28, 1}), DType::f32) / 255;
    x = max_pool2d(relu(norm1(conv1(x))), 2);
    x = max_pool2d(relu(norm2(conv2(x))), 2);
    return out(reshape(x, {2 * batch, -1}));
  }
};

}  // namespace

std::vector<Workload> image_workloads() { return {{"convnet", training_step<ConvNet>}}; }

}  // namespace heed::bench
