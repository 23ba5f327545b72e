#include "tests/pytorch/dump_optimizers.h"

#include "tests/cases/cases.h"

namespace heed::testing {
namespace {

using Make = optim::Optimizer (*)(const NamedTensors&);

// Twenty steps on a table with a row-sparse gradient and a vector with a dense one. With
// `for_vector`, that has an optimiser of its own.
void add_optimizer(NamedTensors& out, const std::string& name, Make make, double clip = 0,
                   Make for_vector = nullptr, Index width = 37) {
  const Tensor table = randn({12, width}).with_grad(), vector = randn({width}).with_grad();
  const Tensor ids = out[name + "|ids"] = randint(0, 12, {20, 5});
  out[name + "|value|table"] = clone(table);
  out[name + "|value|vector"] = clone(vector);
  std::vector<optim::Optimizer> all;
  NamedTensors first{{"table", table}, {"vector", vector}};
  if (for_vector != nullptr)
    all.push_back(for_vector({{"vector", first.extract("vector").mapped()}}));
  all.push_back(make(first));
  const optim::OptimizerList optimizer(all);
  std::vector<Tensor> path;
  for (Index step = 0; step < ids.size(0); ++step) {
    Tape tape;
    tape.backward(mean(pow(embedding(ids[step], table) * vector - 1, 2)));
    if (clip > 0) optimizer.clip_grad_norm(clip);
    optimizer.step();
    path.push_back(cat({flat(table), vector}));
  }
  out[name + "|result"] = stack(path);
}

// Trains adapters on every projection of a Transformer layer. A loop, to agree.py.
void add_lora_loop(NamedTensors& out) {
  nn::Parameters parameters;
  const nn::TransformerEncoderLayer layer(parameters.root(), 6, 2,
                                          {.feed_forward = 7, .dropout = 0});
  nn::add_lora(parameters, {.rank = 2, .alpha = 3});
  const Tensor x = out["LoRA|x"] = randn({10, 2, 5, 6}), y = out["LoRA|y"] = randn({10, 2, 5, 6});
  for (const auto& [name, tensor] : parameters.snapshot()) out["LoRA|value|" + name] = tensor;
  optim::SGD sgd(parameters.all(), {.lr = 1});
  for (Index step = 0; step < x.size(0); ++step) {
    Tape tape;
    tape.backward(mse_loss(layer(x[step]).outputs, y[step]));
    sgd.step();
  }
  for (const auto& [name, tensor] : parameters.snapshot()) out["LoRA|result|" + name] = tensor;
}

}  // namespace

void add_optimizers(NamedTensors& out) {
  add_lora_loop(out);
#define MAKE(kind, ...) \
  [](const NamedTensors& all) -> optim::Optimizer { return optim::kind(all, __VA_ARGS__); }
  add_optimizer(out, "SGD", MAKE(SGD, {.lr = 0.5}));
  add_optimizer(out, "SGD, momentum",
                MAKE(SGD, {.lr = 0.2, .momentum = 0.9, .weight_decay = 0.01}));
  add_optimizer(out, "SGD, Nesterov and clipped",
                MAKE(SGD, {.lr = 0.2, .momentum = 0.9, .nesterov = true}), 0.5);
  add_optimizer(out, "Adam", MAKE(Adam, {.lr = 0.05}));
  add_optimizer(
      out, "Adam, decayed",
      MAKE(Adam, {.lr = 0.05, .beta1 = 0.8, .beta2 = 0.9, .eps = 1e-4, .weight_decay = 0.1}));
  add_optimizer(out, "AdamW", MAKE(AdamW, {.lr = 0.05, .weight_decay = 0.1}));
  add_optimizer(out, "RMSprop", MAKE(RMSprop, {}));
  add_optimizer(out, "RMSprop, momentum",
                MAKE(RMSprop, {.alpha = 0.9, .momentum = 0.5, .weight_decay = 0.1}));
  add_optimizer(out, "Adadelta", MAKE(Adadelta, {.lr = 5, .weight_decay = 0.01}));
  add_optimizer(out, "Muon and AdamW, clipped", MAKE(Muon, {.lr = 0.05}), 0.5,
                MAKE(AdamW, {.lr = 0.05}));
  add_optimizer(out, "Muon, tall", MAKE(Muon, {.lr = 0.05, .momentum = 0.8, .nesterov = false}), 0,
                MAKE(SGD, {.lr = 0.1}), 4);
  add_optimizer(out, "Muon, matching AdamW",
                MAKE(Muon, {.lr = 0.05,
                            .weight_decay = 0,
                            .ns_coefficients = {2, -1.5, 0.5},
                            .ns_steps = 8,
                            .adjust_lr_fn = optim::MuonAdjustment::match_rms_adamw}),
                0, MAKE(SGD, {.lr = 0.1}));
#undef MAKE
#define SCHEDULED(schedule)                         \
  [](const NamedTensors& all) -> optim::Optimizer { \
    optim::SGD sgd(all, {.lr = 0.5});               \
    sgd.set_schedule(optim::schedule);              \
    return sgd;                                     \
  }
  add_optimizer(out, "SGD, step_lr", SCHEDULED(step_lr(6, 0.5)));
  add_optimizer(out, "SGD, multi_step_lr", SCHEDULED(multi_step_lr({5, 12})));
  add_optimizer(out, "SGD, exponential_lr", SCHEDULED(exponential_lr(1, 0.9)));
  add_optimizer(out, "SGD, one_cycle_lr", SCHEDULED(one_cycle_lr(20)));
#undef SCHEDULED
  add_optimizer(out, "Adam, groups and cosine", [](const NamedTensors& all) -> optim::Optimizer {
    optim::Adam adam(all, {.lr = 0.05});
    adam.add_group({{"vector", all.at("vector")}}, {.lr = 0.01, .weight_decay = 0.1});
    adam.set_schedule(optim::cosine_decay(20));
    return adam;
  });
}

}  // namespace heed::testing
