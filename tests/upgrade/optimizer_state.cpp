// Built against an earlier release, `optimizer_state store` saves each optimiser and a checkpoint
// of `fit` halfway, and the weights at the end. Built against this one, `optimizer_state resume`
// must get from the first to the second.
#include <heed/heed.h>

using namespace heed;

namespace {

struct Network {
  nn::Parameters parameters;
  nn::Embedding embed{parameters.root() / "embed", 200, 8};
  nn::GRU gru{parameters.root() / "gru", 8, 4};
  nn::AttentionPool pool{parameters.root() / "pool", 4};
  nn::Linear out{parameters.root() / "out", 4, 2};

  // Each batch reads other rows of the embedding.
  Tensor loss(Index batch) const {
    const Sequences tokens = sequences<Index>({{batch, 1, 7}, {batch + 20}, {5, 3 * batch}});
    return cross_entropy(out(pool(gru(embed(tokens)).outputs).summary), tensor<Index>({1, 0, 1}));
  }

  void train(optim::Optimizer& optimizer, Index first, Index end) const {
    for (Index batch = first; batch < end; ++batch) {
      Tape tape;
      tape.backward(loss(batch));
      optimizer.step();
    }
  }
};

// Stores the weights, or else compares them with the stored ones.
bool finish(const Network& network, const std::string& name, bool stores) {
  if (stores) {
    network.parameters.save(name + "-end");
    return true;
  }
  const NamedTensors expected = load_safetensors(name + "-end");
  double error = 0;
  for (const auto& [key, weight] : network.parameters.all())
    error = std::max(error, max(abs(weight - expected.at(key))).item<double>());
  fmt::print("{}: resumes to within {:.1e}\n", name, error);
  return error < 1e-4;
}

template <class Optimizer, class Options>
bool check_optimizer(const std::string& name, const Options& options, bool stores) {
  Network network;
  Optimizer optimizer(network.parameters.all(), options);
  optimizer.set_schedule(optim::cosine_decay(30));
  if (stores) {
    network.train(optimizer, 0, 10);
    optimizer.scale_lr(0.5);
    network.parameters.save(name + "-weights");
    optimizer.save(name + "-state");
  } else {
    network.parameters.load(name + "-weights");
    optimizer.load(name + "-state");
  }
  network.train(optimizer, 10, 20);
  return finish(network, name, stores);
}

bool check_fit(bool stores) {
  const std::vector<Index> batches{0, 1, 2, 3, 4, 5}, validation{6, 7};
  const auto fit = [&](Network& network, const std::string& folder, int steps) {
    optim::AdamW adam(network.parameters.all(), {.lr = 0.02});
    bool resumed = false;
    optim::fit(network.parameters, adam, batches, validation,
               [&](Index batch) { return network.loss(batch); },
               {.epochs = 4,
                .clip_norm = 0.5,
                .accumulate = 2,
                .plateau = optim::PlateauOptions{},
                .average = optim::WeightAverageOptions{},
                .on_step = [&](const optim::StepReport&) { --steps; },
                .should_interrupt = [&] { return steps == 0; },
                .checkpoint = {.folder = folder, .resume = true, .on_resume = [&](Index) {
                                 resumed = true;
                               }}});
    return resumed;
  };
  Network network;
  if (!stores) return fit(network, "fit-stopped", -1) && finish(network, "fit", stores);
  fit(network, "fit-whole", -1);
  try {
    Network stopped;
    fit(stopped, "fit-stopped", 7);
  } catch (const optim::Interrupted&) {
    return finish(network, "fit", stores);
  }
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const bool stores = argv[1] == std::string("store");
  using namespace optim;
  const bool all =
      check_optimizer<SGD>("sgd", SGDOptions{.lr = 0.1, .momentum = 0.9}, stores) &&
      check_optimizer<Adam>("adam", AdamOptions{.lr = 0.02, .weight_decay = 0.01}, stores) &&
      check_optimizer<Adam>("sparse-adam", AdamOptions{.lr = 0.02, .sparse_rows = true}, stores) &&
      check_optimizer<AdamW>("adamw", AdamWOptions{.lr = 0.02}, stores) &&
      check_optimizer<RMSprop>("rmsprop", RMSpropOptions{.momentum = 0.5}, stores) &&
      check_optimizer<Adadelta>("adadelta", AdadeltaOptions{}, stores) && check_fit(stores);
  return all ? 0 : 1;
}
