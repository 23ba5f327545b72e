// Lion (Chen et al. 2023) as an optimiser of one's own. The rule is all there is to write: groups,
// clipping, the schedule, checkpoints and ranks come from the library.
#include <fmt/format.h>
#include <heed/heed.h>

using namespace heed;

optim::UpdateRule lion(double beta1 = 0.9, double beta2 = 0.99) {
  return {.name = "Lion",
          .settings = {{"beta1", beta1}, {"beta2", beta2}},
          .initial_state =
              [](const Tensor& weights) {
                return NamedTensors{{"exp_avg", zeros_like(weights)}};
              },
          .update =
              [=](optim::Update& u) {
                Tensor& momentum = u.state.at("exp_avg");
                const Tensor direction = sign(beta1 * momentum + (1 - beta1) * u.gradient());
                u.weights -= u.lr * (direction + u.weight_decay * u.weights);
                momentum = beta2 * momentum + (1 - beta2) * u.gradient();
              }};
}

// Learns sin(3 x) * y from points (x, y).
struct Network {
  explicit Network(DType dtype) : parameters({.dtype = dtype}) {}

  Tensor operator()(const Tensor& points) const {
    const Tensor target = sin(3 * slice(points, 1, 0, 1)) * slice(points, 1, 1, 2);
    return mse_loss(out(tanh(hidden(tanh(in(points))))), target);
  }

  nn::Parameters parameters;
  nn::Linear in{parameters.root() / "in", 2, 32};
  nn::Linear hidden{parameters.root() / "hidden", 32, 32};
  nn::Linear out{parameters.root() / "out", 32, 1};
};

int main() {
  const Network exact(DType::f64);
  const Tensor few = randn({4, 2}, DType::f64);
  const GradcheckResult checked =
      gradcheck([&] { return exact(few); }, exact.parameters.all(), {.max_elements = 20});
  fmt::print("{}\n", checked);

  const auto batches = [](Index count) { return split(2 * rand({32 * count, 2}) - 1, 32); };
  const std::vector<Tensor> train = batches(40), validation = batches(8);
  Network network(DType::f32);
  optim::Optimizer optimizer(network.parameters.all(), lion(), {.lr = 0.004, .weight_decay = 0.1});
  optimizer.add_group(network.parameters.all("out"), {.weight_decay = 0});

  const auto report = [](const optim::EpochReport& epoch) {
    fmt::print("epoch {}: validation error {:.5f}\n", epoch.epoch, epoch.validation.at("loss"));
  };
  const optim::History history = optim::fit(
      network.parameters, optimizer, train, validation, network,
      {.epochs = 15, .clip_norm = 1, .schedule = optim::cosine_decay(15 * 40), .on_epoch = report});
  return checked.passed && history.epochs.back().validation.at("loss") < 0.01 ? 0 : 1;
}
