// A training step is forward, loss, backward and a dense Adam update in f32, without dropout, on
// fresh full-length random token ids.
#pragma once

#include <heed/autograd/losses.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>
#include <heed/optim/optimizers.h>

#include <memory>

#include "bench/workloads.h"

namespace heed::bench {

// A Model has its parameters, logits for a batch of random ids, and the multiply-adds of one
// example's forward pass.
template <class Model>
Step training_step() {
  constexpr Index batch = 32;
  const auto model = std::make_shared<Model>();
  const auto adam = std::make_shared<optim::Adam>(model->parameters.all());
  const auto run = [=] {
    Tape tape;
    const Tensor logits = model->on_random_ids(batch);
    tape.backward(cross_entropy(logits, randint(0, logits.size(1), {logits.size(0)})));
    adam->step();
  };
  return {run, 6e-9 * batch * Model::multiply_adds};
}

}  // namespace heed::bench
