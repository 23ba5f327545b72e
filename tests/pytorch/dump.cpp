// Writes what heed computes in f32 for every op, layer and optimiser, for agree.py to compare.
//   pytorch_dump OUT.safetensors
#include "tests/cases/cases.h"
#include "tests/pytorch/dump_optimizers.h"
#include "tests/support/ported_loops.h"

using namespace heed;
using namespace heed::testing;

namespace {

void add_case(NamedTensors& out, const std::string& name, const std::function<Tensor()>& run,
              const NamedTensors& leaves) {
  Tape tape;
  const Tensor result = out[name + "|result"] = run();
  const Tensor weights = out[name + "|weights"] = randn(result.shape());
  std::vector<Tensor> tensors;
  for (const auto& entry : leaves) tensors.push_back(entry.second);

  // The second derivatives are those of the gradients' product with a random direction.
  tensors.push_back(weights.with_grad());
  const std::vector<Tensor> inputs(tensors.begin(), tensors.end() - 1);
  const auto first = tape.gradients(result, inputs, tensors.back(), {.create_graph = true});
  Tensor along = zeros({});
  std::size_t i = 0;
  for (const auto& entry : leaves) {
    const Tensor direction = randn(entry.second.shape());
    out[fmt::format("{}|direction|{}", name, entry.first)] = direction;
    along = along + sum(first[i++] * direction);
  }
  const auto second = tape.gradients(along, tensors, {.allow_unused = true});
  out[name + "|second|weights"] = second.back();

  tape.backward(sum(result * weights));
  i = 0;
  for (const auto& [leaf, tensor] : leaves) {
    out[fmt::format("{}|value|{}", name, leaf)] = tensor;
    out[fmt::format("{}|gradient|{}", name, leaf)] = tensor.grad();
    out[fmt::format("{}|second|{}", name, leaf)] = second[i++];
  }
}

template <class Loop, class... Arguments>
void add_loop(NamedTensors& out, const std::string& name, Arguments... arguments) {
  Loop loop;
  for (const auto& [key, tensor] : loop.data()) out[fmt::format("{}|{}", name, key)] = tensor;
  for (const auto& [key, tensor] : loop.parameters.snapshot())
    out[fmt::format("{}|value|{}", name, key)] = tensor;
  loop.run(arguments...);
  for (const auto& [key, tensor] : loop.parameters.snapshot())
    out[fmt::format("{}|result|{}", name, key)] = tensor;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  NamedTensors out;
  for (const OpCase& op : op_cases()) {
    const Inputs inputs = inputs_for(op, DType::f32);
    NamedTensors leaves;
    for (std::size_t i = 0; i < inputs.size(); ++i) leaves[fmt::format("input{}", i)] = inputs[i];
    add_case(
        out, op.name, [&] { return op.run(inputs); }, leaves);
  }
  for (const LayerCase& layer : layer_cases()) {
    const LayerTrial trial(layer, DType::f32);
    add_case(out, layer.name, std::cref(trial), trial.leaves());
  }
  add_optimizers(out);
  add_loop<GanLoop>(out, "a GAN", GanLoop::Style::discard);
  add_loop<GanLoop>(out, "a GAN, with freezing", GanLoop::Style::freeze);
  add_loop<DistillationLoop>(out, "distillation", DistillationLoop::Teacher::paused);
  add_loop<TiedLoop>(out, "a tied language model");
  save_safetensors(argv[1], out);
}
