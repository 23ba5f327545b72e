#include "core/kernels/memory.h"
#include "tests/support/numbers.h"

namespace {

// The default first weights are so small that attention would hardly matter.
struct SmallDecoder {
  explicit SmallDecoder(nn::CausalTransformerOptions options = {})
      : model(parameters.root(), 16, 4, 2, (options.weight_init = nn::normal(0, 0.3), options)) {}

  // The state after the last of the tokens [length, width], with no cache.
  Tensor after(const Tensor& tokens) const { return model(unsqueeze(tokens, 0)).outputs[0][-1]; }

  nn::Parameters parameters;
  nn::CausalTransformer model;
};

}  // namespace

TEST_CASE("Prompts of any lengths, and then tokens in any portions, equal the full pass") {
  const ScopedThreads three(3);
  const Sequences x(randn({150, 16}), {70, 30, 50});
  for (const nn::CausalTransformerOptions& options :
       {nn::CausalTransformerOptions{.kv_heads = 2},
        {.kv_heads = 1,
        .head_width = 6,
        .window = 5,
        .rotary = RotaryOptions{.interleaved = true, .width = 4},
        .qk_norm = true},
        {.norm = nn::Norm::layer, .rotary = std::nullopt, .alibi = true, .attention_bias = true},
        {.relative = RelativePositions{.buckets = 8, .bidirectional = false}}}) {
    const SmallDecoder decoder(options);
    const nn::SinusoidalPositions place;
    const Sequences whole = decoder.model(place(x)).outputs;
    nn::KeyValueCache cache;
    Ids done(3);
    for (int step = 0; done != x.lengths(); ++step) {
      const Ids portions = step == 0 ? Ids{50, 0, 1} : Ids{1, step % 3, 3};
      std::vector<Tensor> parts, expected;
      for (Index i = 0; i < 3; ++i) {
        parts.push_back(slice(x[i], 0, done[i], done[i] + portions[i]));
        expected.push_back(slice(whole[i], 0, done[i], done[i] + portions[i]));
        done[i] += parts[i].size(0);
      }
      const Sequences outputs = decoder.model(place(pack(parts), cache.lengths()), cache).outputs;
      REQUIRE(difference(outputs.values(), cat(expected)) < 2e-5);
      REQUIRE(cache.lengths() == done);
    }
  }
}

TEST_CASE("Beams that share a past go their own ways, and so do copies of a cache") {
  const SmallDecoder decoder;
  std::vector<Tensor> texts{randn({3, 16}), randn({5, 16})};
  nn::DecoderState state(2);
  decoder.model(pack(texts), state.cache);
  nn::KeyValueCache copy = state.cache;
  const std::vector<Tensor> prompts = texts;
  const auto check_step = [&](nn::KeyValueCache& cache, std::vector<Tensor>& all) {
    const Tensor next = randn({all.size(), 1, 16}), outputs = decoder.model(next, cache).outputs;
    for (Index i = 0; i < std::ssize(all); ++i) {
      all[i] = cat({all[i], next[i]});
      CHECK(difference(outputs[i][0], decoder.after(all[i])) < 2e-5);
    }
  };
  for (const Ids& kept : {Ids{0, 0, 1, 1}, {1, 0, 3, 3}, {0, 0, 2}, {2}}) {
    std::vector<Tensor> selected(kept.size());
    for (std::size_t i = 0; i < kept.size(); ++i) selected[i] = texts[kept[i]];
    texts = selected;
    state.select(kept);
    check_step(state.cache, texts);
  }
  texts = prompts;
  check_step(copy, texts);
  copy.select({});
  CHECK(decoder.model(ones({0, 1, 16}), copy).outputs.numel() == 0);
}

TEST_CASE("A cache grows in place, by a constant factor") {
  // Uses up what earlier tests freed: two growths that reused blocks of one size would look alike.
  std::vector<Tensor> reused;
  for (Index size = 1 << 14; size <= 1 << 21; size *= 2) {
    const auto before = kernels::memory_use().system_allocations;
    while (kernels::memory_use().system_allocations == before) reused.push_back(zeros({size}));
  }
  nn::KeyValueCache cache;
  const Sequences token(ones({1, 4096}), {1});  // Large enough for the allocator to count.
  int changes = 0;
  for (int step = 0; step < 100; ++step) {
    const kernels::MemoryUse before = kernels::memory_use();
    cache.attend("layer", token, token, token, {.window = 1});
    changes += kernels::memory_use().live_bytes != before.live_bytes;
  }
  CHECK(changes == 5);  // With room for 9, 23, 44, 75 and 122 tokens.
}

TEST_CASE("A refused step leaves a cache as it was") {
  const SmallDecoder decoder;
  const Tensor x = randn({1, 4, 16});
  nn::KeyValueCache cache;
  CHECK_ERROR(decoder.model(x, cache, {.bias = ones({7})}), "does not broadcast");
  CHECK(cache.lengths().empty());
  decoder.model(slice(x, 1, 0, 3), cache);
  CHECK_ERROR(decoder.model(x, cache, {.bias = ones({4})}), "= [1, 4, 4, 7]");
  CHECK_ERROR(decoder.model(ones({2, 1, 16}), cache), "holds 1 sequences, not 2");
  CHECK_ERROR(SmallDecoder({.kv_heads = 2}).model(x, cache), "holds f32 tokens of width 16");
  CHECK_ERROR(cache.select({0, 1}), "sequence 1 is outside a cache of 1");
  CHECK(difference(decoder.model(slice(x, 1, 3), cache).outputs[0][0], decoder.after(x[0])) < 2e-5);
  CHECK_ERROR(SmallDecoder({.kv_heads = 3}), "3 key-value heads do not divide the 4 heads");
  CHECK_ERROR(nn::SinusoidalPositions()(x, Ids{1, 2}), "1 sequences do not fit 2 first positions");
}

TEST_CASE("A decoder-only Transformer has Llama's parameters, and can share a relative bias") {
  const SmallDecoder llama({.feed_forward = 24, .kv_heads = 2});
  CHECK(llama.parameters.all().size() == 2 * 9 + 1);
  CHECK(llama.parameters.at("layers.1.self_attn.k_proj.weight").shape() == Shape{8, 16});
  CHECK(llama.parameters.at("layers.1.mlp.down_proj.weight").shape() == Shape{16, 24});
  const RelativePositions buckets{.buckets = 32};
  CHECK(SmallDecoder({.relative = buckets, .share_relative_bias = false}).parameters.count() ==
        SmallDecoder({.relative = buckets}).parameters.count() + 32 * 4);
}

TEST_CASE("LoRA reaches every projection of a decoder-only Transformer") {
  SmallDecoder decoder({.kv_heads = 2});
  const Tensor x = randn({1, 4, 16}), before = decoder.after(x[0]);
  CHECK(nn::add_lora(decoder.parameters, {.rank = 2}).size() == 2 * 7);
  for (const auto& [name, weight] : decoder.parameters.all())
    Tensor(weight).assign(randn(weight.shape()) / 8);
  nn::KeyValueCache cache;
  const Tensor adapted = decoder.model(x, cache).outputs[0][-1];
  CHECK(difference(adapted, before) > 0.01);
  nn::merge_lora(decoder.parameters);
  CHECK(difference(adapted, decoder.after(x[0])) < 2e-5);
}

TEST_CASE("A decoder-only Transformer with dropout has second derivatives") {
  nn::Parameters parameters({.dtype = DType::f64});
  const nn::CausalTransformer model(parameters.root(), 4, 2, 1,
                                    {.feed_forward = 3,
                                     .kv_heads = 1,
                                     .dropout = 0.2,
                                     .attention_dropout = 0.3,
                                     .weight_init = nn::normal(0, 0.5)});
  const Sequences x(randn({5, 4}, DType::f64), {4, 0, 1});
  CHECK_SECOND_DERIVATIVES([&] { return model(x).outputs.values(); }, parameters.all());
}

TEST_CASE("A decoder with rotary positions and grouped heads steps as it runs whole") {
  nn::Parameters parameters;
  const nn::TransformerDecoder decoder(parameters.root(), 8, 2, 2,
                                       {.feed_forward = 5,
                                        .activation = nn::Activation::swiglu,
                                        .norm = nn::Norm::rms,
                                        .kv_heads = 1,
                                        .rotary = RotaryOptions{},
                                        .alibi = true});
  const Tensor x = randn({2, 5, 8});
  const Sequences memory(randn({6, 8}), {3, 3});
  const Tensor whole = decoder(x, memory.padded()).outputs;
  nn::DecoderState state(2);
  decoder.prepare(memory, state);
  for (Index t = 0; t < 5; ++t)
    CHECK(difference(decoder.step(select(x, 1, t), state).outputs, select(whole, 1, t)) < 1e-5);
}
