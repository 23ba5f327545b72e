#include "tests/support/numbers.h"

namespace {

// A language model with all that could overlook an adapter: a packed projection, a fused
// feed-forward network, and an output that is tied to the embedding.
struct TiedEncoder {
  explicit TiedEncoder(DType dtype = DType::f32, std::uint64_t seed = 1)
      : parameters({.seed = seed, .dtype = dtype}) {}

  Tensor operator()(const Tensor& ids) const { return out(encoder(embed(ids)).outputs); }

  // B starts at zero, which would hide a bypass.
  void stir_adapters() {
    Generator random(7);
    for (auto [name, tensor] : parameters.all())
      tensor.assign(randn(tensor.shape(), tensor.dtype(), random) * 0.3);
  }

  nn::Parameters parameters;
  nn::Embedding embed{parameters.root() / "embed", 11, 8};
  nn::TransformerEncoder encoder{
      parameters.root() / "encoder", 8, 2, 1, {.feed_forward = 12, .dropout = 0}};
  nn::Linear out{(parameters.root() / "out").tie("weight", embed.weight()), 8, 11};
};

Tensor some_token_ids(Index batch = 2, Index length = 3) { return randint(0, 11, {batch, length}); }

using LayerNames = std::vector<std::string>;

}  // namespace

TEST_CASE("LoRA adds PEFT's tensors, freezes the rest, and at first changes nothing") {
  TiedEncoder model;
  const Tensor tokens = some_token_ids(), before = model(tokens);
  CHECK(nn::add_lora(model.parameters, {.targets = {"q_proj", "layers.*.linear2"}, .rank = 3}) ==
        LayerNames{"encoder.layers.0.self_attn.q_proj", "encoder.layers.0.linear2"});
  const NamedTensors trained = model.parameters.all();
  CHECK(trained.size() == 4);
  CHECK(trained.at("encoder.layers.0.linear2.lora_A.weight").shape() == Shape{3, 12});
  CHECK(trained.at("encoder.layers.0.linear2.lora_B.weight").shape() == Shape{8, 3});
  CHECK(values(model(tokens)) == values(before));

  Tape tape;
  tape.backward(sum(model(tokens)));
  for (const auto& [name, tensor] : model.parameters.state())
    CHECK(tensor.has_grad() == trained.contains(name));
}

TEST_CASE("An adapted Linear follows the formula, and drops out of the adapter's input alone") {
  const bool use_rslora = GENERATE(false, true);
  nn::Parameters parameters;
  const nn::Linear layer(parameters.root(), 5, 3);
  nn::add_lora(parameters, {.rank = 4, .alpha = 6, .dropout = 0.5, .use_rslora = use_rslora});
  Tensor a = parameters.at("lora_A.weight"), b = parameters.at("lora_B.weight");
  b.assign(randn({3, 4}));
  const Tensor x = randn({7, 5});
  const auto formula = [&] {
    return linear(x, layer.weight().detach(), layer.bias()) +
           linear(linear(dropout(x, 0.5), a), b) * (use_rslora ? 3 : 1.5);
  };
  check_agree(result_and_gradients([&] { return layer(x); }, {a, b}),
              result_and_gradients(formula, {a, b}), 1e-5);
  CHECK(difference(layer(Sequences(x, {3, 0, 4})).values(), formula()) < 1e-5);
  CHECK(layer(zeros({0, 5})).shape() == Shape{0, 3});
  CHECK(difference(linear(x, layer.effective_weight(), layer.bias()), formula()) < 1e-5);
  const Tape training;
  CHECK_ERROR(layer.effective_weight(), "a dropout of 0, not 0.5");
}

TEST_CASE("Each adapter has an effect, which merging keeps and removing undoes") {
  const std::string target =
      GENERATE("q_proj", "k_proj", "v_proj", "out_proj", "linear1", "linear2", "out", "*");
  CAPTURE(target);
  const Tensor tokens = some_token_ids(40, 20);  // Enough rows for the fused feed-forward network.
  TiedEncoder model, plain;
  const Tensor before = model(tokens);
  nn::add_lora(model.parameters, {.targets = {target}, .rank = 2});
  model.stir_adapters();
  CHECK(difference(model(tokens), before) > 1e-2);
  nn::remove_lora(model.parameters);
  CHECK(values(model(tokens)) == values(before));

  nn::add_lora(model.parameters, {.targets = {target}, .rank = 2});
  model.stir_adapters();
  const Tensor adapted = model(tokens);
  nn::merge_lora(model.parameters);
  plain.parameters.load_state(model.parameters.state());
  CHECK(difference(model(tokens), adapted) < 1e-4);
  CHECK(values(plain(tokens)) == values(model(tokens)));
  model.parameters.unfreeze();
  CHECK(model.parameters.count() == plain.parameters.count());
}

TEST_CASE("A decoder-only Transformer applies each adapter, with or without its cache") {
  const std::string target =
      GENERATE("q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj");
  CAPTURE(target);
  nn::Parameters parameters;
  const nn::CausalTransformer model(parameters.root(), 8, 2, 2,
                                    {.kv_heads = 1, .weight_init = nn::normal(0, 0.3)});
  const Tensor x = randn({2, 4, 8}), before = model(x).outputs;
  CHECK(nn::add_lora(parameters, {.targets = {"layers.[0].*." + target}}).size() == 1);
  for (auto [name, tensor] : parameters.all()) tensor.assign(randn(tensor.shape()) * 0.3);
  nn::KeyValueCache cache;
  const Tensor adapted = model(x).outputs, cached = model(x, cache).outputs;
  nn::merge_lora(parameters);
  CHECK(difference(adapted, before) > 1e-2);
  check_agree({cached, model(x).outputs}, {adapted, adapted}, 1e-4);
}

TEST_CASE("Adapters' gradients are right") {
  TiedEncoder model(DType::f64);
  nn::add_lora(model.parameters, {.rank = 2, .dropout = 0.2});
  model.stir_adapters();
  const Tensor tokens = some_token_ids();
  CHECK_GRADIENTS([&] { return model(tokens); }, model.parameters.all(), {.max_elements = 6});
  CHECK_SECOND_DERIVATIVES([&] { return model(tokens); }, model.parameters.all(),
                           {.max_elements = 2});
}

TEST_CASE("An additive score applies the adapter of its vector") {
  nn::Parameters parameters;
  const nn::DecoderAttention attend(parameters.root(), 3, 4,
                                    {.score = nn::make_score<nn::AdditiveScore>()});
  const Sequences memory(randn({5, 4}), {2, 3});
  const Tensor queries = randn({2, 3});
  const auto context = [&] {
    nn::DecoderState state(2);
    attend.prepare(memory, state);
    return attend(queries, state).context;
  };
  const Tensor before = context();
  nn::add_lora(parameters, {.targets = {"v"}});
  for (auto [name, tensor] : parameters.all()) tensor.assign(randn(tensor.shape()));
  const Tensor adapted = context();
  nn::merge_lora(parameters);
  CHECK(difference(adapted, before) > 1e-2);
  CHECK(difference(adapted, context()) < 1e-4);
}

TEST_CASE("Reading an adapted weight directly is an error") {
  TiedEncoder model;
  const Tensor weight = model.embed.weight(), view = transpose(weight), x = randn({2, 8});
  nn::add_lora(model.parameters, {.targets = {"out"}});
  const auto check_refusals = [&] {
    CHECK_ERROR(linear(x, weight), "the weight of 'out', whose LoRA adapter");
    CHECK_ERROR(matmul(x, view), "LoRA adapter");
    CHECK_ERROR(embedding(arange(2), weight), "LoRA adapter");
    CHECK_ERROR(weight[0], "LoRA adapter");
    CHECK(linear(x, weight.detach()).shape() == Shape{2, 11});
  };
  check_refusals();
  for (const bool record : {false, true}) {
    const Tape tape({.record = record});
    check_refusals();
  }
}

TEST_CASE("add_lora refuses bad options, and then changes nothing") {
  TiedEncoder model;
  nn::Parameters& parameters = model.parameters;
  const Index count = parameters.count();
  CHECK_ERROR(nn::add_lora(parameters, {.targets = {"out", "proj"}}), "no Linear matches 'proj'");
  CHECK_ERROR(nn::add_lora(parameters, {.targets = {"embed"}}), "k_proj, linear1");
  CHECK_ERROR(nn::add_lora(parameters, {.exclude = {"head"}}), "no Linear matches 'head'");
  CHECK_ERROR(nn::add_lora(parameters, {.exclude = {"*"}}), "no Linear to adapt");
  CHECK_ERROR(nn::add_lora(parameters, {.rank = 0}), "the rank must be at least 1, not 0");
  CHECK_ERROR(nn::add_lora(parameters, {.alpha = 0}), "alpha");
  CHECK_ERROR(nn::add_lora(parameters, {.dropout = 2}), "dropout");
  CHECK_ERROR(nn::merge_lora(parameters), "no adapters");
  CHECK(parameters.count() == count);

  CHECK(nn::add_lora(parameters, {.exclude = {"out", "linear?"}}).size() == 4);
  CHECK_ERROR(nn::add_lora(parameters), "already has an adapter");
  CHECK_ERROR(parameters.unfreeze(), "has a LoRA adapter");
  parameters.unfreeze("out.bias");
  nn::add_lora(parameters, {.targets = {"linear1"}, .rank = 1});
  CHECK(parameters.all().size() == 11);
}

TEST_CASE("A file of what trains opens only over the same base, and with the same scale") {
  const ScratchFolder folder;
  const Tensor tokens = some_token_ids();
  TiedEncoder model;
  nn::add_lora(model.parameters, {.targets = {"v_proj"}, .rank = 2});
  model.parameters.unfreeze("out.bias");
  model.stir_adapters();
  model.parameters.save(folder / "adapter", {.trainable_only = true});
  CHECK(load_safetensors(folder / "adapter").size() == 3);

  TiedEncoder same, rescaled, other(DType::f32, 2);
  CHECK_ERROR(
      same.parameters.load(folder / "adapter"),
      "'encoder.layers.0.self_attn.v_proj.lora_B.weight', which this model lacks; call add_lora");
  const NamedTensors base = same.parameters.snapshot();
  nn::add_lora(same.parameters, {.targets = {"v_proj"}, .rank = 2});
  CHECK_ERROR(same.parameters.load_state(base), "load a base model before add_lora");
  CHECK(same.parameters.load(folder / "adapter").missing.empty());
  CHECK(values(same(tokens)) == values(model(tokens)));

  nn::add_lora(rescaled.parameters, {.targets = {"v_proj"}, .rank = 2, .alpha = 16});
  CHECK_ERROR(rescaled.parameters.load(folder / "adapter"), "had the scale 4, and now has 8");
  nn::add_lora(other.parameters, {.targets = {"v_proj"}, .rank = 2});
  CHECK_ERROR(other.parameters.load(folder / "adapter"), "frozen 'embed.weight' had other values");
  CHECK(other.parameters.load(folder / "adapter", {.strict = false}).missing.size() ==
        other.parameters.state().size() - 3);
}

TEST_CASE("A saved adapter keeps opening") {
  nn::Parameters parameters;
  const nn::Linear layer(parameters.root() / "out", 9, 2,
                         {.weight_init = nn::copy_of(reshape(arange(18, DType::f32), {2, 9})),
                          .bias_init = nn::constant(1)});
  nn::add_lora(parameters, {.rank = 1, .alpha = 2});
  parameters.load(HEED_SOURCE_DIR "/tests/samples/adapter-v1.safetensors");
  CHECK(values(layer(ones({9}))) == Values{55, 136});
}
