#include "tests/pytorch/dump_optimizers.h"

#include "tests/cases/cases.h"

namespace heed::testing {
namespace {

using Make = optim::Optimizer (*)(const NamedTensors&);

// Twenty steps on a table with a row-sparse gradient and a vector with a dense one.
void add_optimizer(NamedTensors& out, const std::string& name, Make make, double clip = 0) {
  const Tensor table = randn({12, 37}).with_grad(), vector = randn({37}).with_grad();
  const Tensor ids = out[name + "|ids"] = randint(0, 12, {20, 5});
  out[name + "|value|table"] = clone(table);
  out[name + "|value|vector"] = clone(vector);
  optim::Optimizer optimizer = make({{"table", table}, {"vector", vector}});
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

}  // namespace

void add_optimizers(NamedTensors& out) {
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
#undef MAKE
  add_optimizer(out, "Adam, groups and cosine", [](const NamedTensors& all) -> optim::Optimizer {
    optim::Adam adam(all, {.lr = 0.05});
    adam.add_group({{"vector", all.at("vector")}}, {.lr = 0.01, .weight_decay = 0.1});
    adam.set_schedule(optim::cosine_decay(20));
    return adam;
  });
}

}  // namespace heed::testing
