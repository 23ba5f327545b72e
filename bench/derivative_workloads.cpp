#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/tape.h>
#include <heed/core/random.h>
#include <heed/nn/linear.h>
#include <heed/optim/optimizers.h>

#include <memory>

#include "bench/workloads.h"

namespace heed::bench {
namespace {

struct TanhNetwork {
  Tensor operator()(const Tensor& x) const {
    return out(tanh(third(tanh(second(tanh(first(x)))))));
  }

  nn::Parameters parameters;
  nn::Linear first{parameters.root() / "first", 1, 32};
  nn::Linear second{parameters.root() / "second", 32, 32};
  nn::Linear third{parameters.root() / "third", 32, 32};
  nn::Linear out{parameters.root() / "out", 32, 1};
};

// A step on the residual of u'' = -u at 256 points: third derivatives.
Step pinn() {
  const auto network = std::make_shared<TanhNetwork>();
  const auto adam = std::make_shared<optim::Adam>(network->parameters.all());
  return {[=] {
    Tape tape;
    const Tensor x = rand({256, 1}).with_grad();
    const Tensor u = (*network)(x);
    const Tensor slope = tape.gradients(sum(u), {x}, {.create_graph = true})[0];
    const Tensor bend = tape.gradients(sum(slope), {x}, {.create_graph = true})[0];
    tape.backward(mean(pow(bend + u, 2)));
    adam->step();
  }};
}

}  // namespace

std::vector<Workload> derivative_workloads() { return {{"pinn", pinn}}; }

}  // namespace heed::bench
