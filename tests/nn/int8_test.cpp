#include "tests/support/numbers.h"

TEST_CASE("An int8 file is a quarter of the size, and each row is within half its own step") {
  const ScratchFolder folder;
  const auto build = [](const nn::Scope& scope) { const nn::Linear layer(scope, 200, 100); };
  nn::Parameters parameters;
  build(parameters.root());
  Tensor weight = parameters.at("weight");
  weight.assign(weight * exp(reshape(arange(-50, 50, 1, DType::f32), {100, 1}) / 2));
  weight[0].assign(zeros({200}));
  weight[1].assign(pad(tensor<float>({1e-38F}), 0, 0, 199));
  parameters.save(folder / "whole");
  parameters.save(folder / "small", {.int8 = true});
  CHECK(3.5 * static_cast<double>(file_size(folder / "small")) <
        static_cast<double>(file_size(folder / "whole")));

  const nn::Parameters loaded = nn::load_parameters(folder / "small", build);
  CHECK(values(slice(loaded.at("weight"), 0, 0, 2)) == Values(400, 0));
  const Tensor errors = max(abs(loaded.at("weight") - weight), -1) / max(abs(weight), -1);
  CHECK(max(slice(errors, 0, 2)).item<double>() < 0.501 / 127);
  CHECK(values(loaded.at("bias")) == values(parameters.at("bias")));
  parameters.round_to_int8();
  CHECK(values(weight) == values(loaded.at("weight")));

  NamedTensors stored = load_safetensors(folder / "small");
  stored.at("weight:scale") = ones({99});
  save_safetensors(folder / "small", stored, load_safetensors_metadata(folder / "small"));
  CHECK_ERROR(parameters.load(folder / "small"), "'weight' and its int8 scales do not match");
}
