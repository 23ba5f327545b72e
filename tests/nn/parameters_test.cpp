#include "tests/support/numbers.h"

namespace {

struct TiedModel {
  nn::Parameters parameters;
  nn::Embedding embed{parameters.root() / "embed", 3, 2};
  nn::Linear out{(parameters.root() / "out").tie("weight", embed.weight()), 2, 3};
  Tensor seen = parameters.root().buffer("seen", tensor<Index>(7));
};

}  // namespace

static_assert(!std::is_copy_constructible_v<nn::Linear> &&
              std::is_move_constructible_v<nn::Linear>);
static_assert(!std::is_copy_constructible_v<nn::Parameters> && !std::is_move_constructible_v<Tape>);

TEST_CASE("First values depend on the seed and the name, not on the order") {
  const auto first_values = [](std::uint64_t seed, const char* before) {
    nn::Parameters parameters({.seed = seed});
    parameters.root().parameter(before, {9}, nn::normal());
    return values((parameters.root() / "layers" / 0).parameter("w", {3}, nn::normal()));
  };
  CHECK(first_values(1, "a") == first_values(1, "b"));
  CHECK(first_values(1, "a") != first_values(2, "a"));
  CHECK_ERROR(first_values(1, "layers.0.w"), "the name 'layers.0.w' is taken");
}

TEST_CASE("Parameters lists, freezes and prints its tensors") {
  TiedModel model;
  nn::Parameters& parameters = model.parameters;
  CHECK(parameters.all().size() == 2);
  CHECK(parameters.state().size() == 3);
  CHECK(parameters.all("out").contains("embed.weight"));
  parameters.freeze("out.bias");
  CHECK(to_string(parameters) ==
        "name          shape   elements\n"
        "embed.weight  [3, 2]         6\n"
        "out.weight    [3, 2]            tied to embed.weight\n"
        "out.bias      [3]            3  frozen\n"
        "seen          []             1  buffer\n"
        "total                       10\n"
        "trainable                    6");
  parameters.unfreeze();
  CHECK(parameters.count() == 9);
  CHECK_ERROR(parameters.freeze("emb"), "freeze: no parameter is named or under 'emb'");
  CHECK_ERROR(nn::Linear((parameters.root() / "wide").tie("weight", model.embed.weight()), 4, 3),
              "must be [3, 4], not [3, 2]");
  CHECK_ERROR(parameters.root().tie("x", ones({1}).with_grad()), "can only be tied");
  parameters.root().tie("wieght", model.embed.weight());
  CHECK_ERROR(parameters.all(), "no layer created a parameter 'wieght'");
}

TEST_CASE("A tied weight is saved once and loads under either name") {
  const ScratchFolder folder;
  TiedModel model;
  model.parameters.save(folder / "tied");
  NamedTensors stored = load_safetensors(folder / "tied");
  CHECK_FALSE(stored.contains("out.weight"));

  stored["out.weight"] = ones({3, 2});
  CHECK_ERROR(model.parameters.load_state(stored), "their values differ");
  stored["embed.weight"] = ones({3, 2});  // PyTorch lists both.
  model.parameters.load_state(stored);
  CHECK(values(model.out.weight()) == Values(6, 1));
  stored.erase("embed.weight");
  stored["out.weight"] = full({3, 2}, 2, DType::f64);
  model.parameters.load_state(stored);
  CHECK(values(model.embed.weight()) == Values(6, 2));

  nn::Parameters untied;
  const nn::Linear out(untied.root() / "out", 2, 3);
  untied.root().buffer("seen", tensor<Index>(0));
  untied.load(folder / "tied");
  CHECK(values(out.weight()) == values(TiedModel().embed.weight()));
}

TEST_CASE("Weights that do not fit are refused whole") {
  TiedModel model;
  const Values before = values(model.out.bias());
  CHECK_ERROR(
      model.parameters.load_state(
          {{"out.bias", zeros({3})}, {"embed.weight", zeros({2, 3})}, {"other", zeros({1})}}),
      "does not fit; missing: seen; extra: other; misshapen: embed.weight is f32 [2, 3] instead of "
      "f32 [3, 2]");
  CHECK(values(model.out.bias()) == before);

  const ScratchFolder folder;
  save_safetensors(folder / "newer", model.parameters.state(),
                   {{"heed_format", "heed-weights"}, {"heed_format_version", "3"}});
  CHECK_ERROR(model.parameters.load(folder / "newer"), "format version '3'");
  optim::Adam(model.parameters.all()).save(folder / "adam");
  CHECK_ERROR(model.parameters.load(folder / "adam"),
              "is not a heed-weights file but heed-optimizer");
}

TEST_CASE("Loading between the forward and the backward pass is an error") {
  TiedModel model;
  Tape tape;
  const Tensor loss = sum(model.out(ones({2}).with_grad()));
  model.parameters.load_state(TiedModel().parameters.state());
  CHECK_ERROR(tape.backward(loss), "linear: a tensor [3, 2]");
}

TEST_CASE("load_parameters gives what load would, and the same errors") {
  const ScratchFolder folder;
  const auto build = [](Index rows) {
    return [rows](const nn::Scope& scope) {
      const nn::Embedding embed(scope / "embed", rows, 3);
      const nn::Linear out((scope / "out").tie("weight", embed.weight()), 3, rows);
      scope.parameter("adjusted", {1}, nn::constant(0)).assign(ones({1}, scope.dtype()));
    };
  };
  for (const DType dtype : {DType::f32, DType::f64}) {
    nn::Parameters saved({.seed = 5, .dtype = dtype});
    build(4)(saved.root());
    saved.at("adjusted").assign(full({1}, 7, dtype));
    saved.save(folder / "weights");
    const nn::Parameters loaded = nn::load_parameters(folder / "weights", build(4));
    check_agree(tensors_of(loaded.all()), tensors_of(saved.all()), 1e-7);
  }
  CHECK_ERROR(nn::load_parameters(folder / "weights", build(5)), "misshapen");
  CHECK_ERROR(nn::load_parameters(folder / "weights", [](const nn::Scope&) {}), "extra");
}

TEST_CASE(
    "A compound assignment that would leave a buffer or a frozen parameter behind is an error") {
  nn::Parameters parameters;
  Tensor counts = parameters.root().buffer("counts", zeros({2})), first = counts[0];
  Tensor target = parameters.root().parameter("target", {2}, nn::constant(1));
  parameters.freeze();
  const auto check_refused = [&] {
    CHECK_ERROR(counts += 1, "+=: this would replace a buffer, not update it; use x.assign");
    CHECK_ERROR(first -= 1, "-=: this would replace a buffer");
    CHECK_ERROR(target *= 0.5, "*=: this would replace a frozen parameter");
  };
  check_refused();
  const Tape tape;
  check_refused();

  counts.assign(counts + target);
  CHECK(values(parameters.at("counts")) == Values{1, 1});
  Tensor copy = parameters.snapshot().at("counts");
  CHECK(values(copy += counts) == Values{2, 2});
}
