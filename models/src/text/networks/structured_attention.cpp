#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/autograd/shaping.h>
#include <heed/models/structured_attention.h>

#include <numeric>

#include "models/src/text/networks/parts.h"

namespace heed::models {
namespace {

struct StructuredArchitecture : WordArchitecture {
  StructuredArchitecture() {
    embedding = 100;
    lr = 0.002;
    vocabulary_size = 30'000;
    dropout = 0.2;
    embedding_lr_scale = 10;
    weight_decay = 3e-5;
    epoch_scale = 1.5;
  }

  void declare(SettingList& list) override {
    const Allowed<Index> sizes = integers(1, 4096);
    list.add_shape("filters1", filters[0], sizes, "filters at the first level");
    list.add_shape("filters2", filters[1], sizes, "at the second");
    list.add_shape("filters3", filters[2], sizes, "at the third");
    list.add("window", window, integers(1, 100'000),
             "how many places local attention sees each way");
    WordArchitecture::declare(list);
  }

  void use_demo_sizes() override {
    embedding = 48;
    filters = {48, 32, 16};
    lr = 0.003;
    word_dropout = 0.1;
  }

  std::unique_ptr<TextNetwork> build(const nn::Scope& scope, const datasets::Vocabulary& vocabulary,
                                     const TextHead& head) const override {
    return as_network(
        StructuredAttention(scope, vocabulary.size(), head.outputs(),
                            {embedding, filters, window, dropout, !head.is_softmax()}));
  }

  void prune(PruningPlan& plan) override {
    Index first = 0;  // Of the level's three branches, among the output layer's inputs.
    for (Index i = 0; i < 3; ++i) {
      const auto [width, kept] = plan.shrink(filters[i]);
      const std::string level = fmt::format("levels.{}.", i), pool = fmt::format("pool.{}", i);
      UnitPlaces filter = outputs_of(level + "conv") + inputs_of(pool + ".project") +
                          inputs_of(fmt::format("levels.{}.conv", i + 1)) +
                          inputs_of("out", first) + inputs_of("out", first + width);
      for (const char* reader : {"query", "steer", "key", "value"})
        filter = filter + inputs_of(level + reader);
      const double factor = query_factor(width, kept);
      const UnitPlaces match{{level + "query.weight", 0, 0, 1, factor},
                             {level + "steer.weight", 0, 0, 1, factor},
                             {level + "key.weight", 0}};
      const UnitPlaces value = outputs_of(level + "value") + inputs_of("out", first + 2 * width);
      for (const UnitPlaces& places : {filter, match, value})
        plan.groups.push_back({width, kept, places});
      plan.add_pool_units(pool, width, kept);
      first += 3 * width;
    }
  }

  std::vector<Index> filters = {128, 96, 64};
  Index window = 8;
};

}  // namespace

StructuredAttention::StructuredAttention(const nn::Scope& scope, Index vocabulary_size,
                                         Index classes, const StructuredAttentionOptions& options)
    : embed_(word_table(scope, vocabulary_size, options.embedding)),
      shares_one_unit_(classes == 2 && !options.multi_label),
      out_(scope / "out", 3 * std::reduce(options.filters.begin(), options.filters.end()),
           shares_one_unit_ ? 1 : classes),
      window_(options.window),
      dropout_(options.dropout) {
  Index in = options.embedding;
  for (const Index width : options.filters) {
    const nn::Scope level = scope / "levels" / levels_.size();
    levels_.push_back(
        {{level / "conv", std::exchange(in, width), width, 3, {.padding = Padding::same}},
         {scope / "pool" / levels_.size(), width},
         {level / "query", width, width, {.bias = false}},
         {level / "steer", width, width, {.bias = false}},
         {level / "key", width, width, {.bias = false}},
         {level / "value", width, width, {.bias = false}}});
  }
}

ClassScores StructuredAttention::classify(const Sequences& words, Attention attention) const {
  std::vector<Tensor> branches;
  std::vector<AttentionMap> maps;
  Sequences h = words;
  for (std::size_t i = 0; i < levels_.size(); ++i) {
    const Level& level = levels_[i];
    // The ReLU gives the same before the pooling as after, where it has half the work.
    h = relu(max_pool1d(level.convolve(h), 2, {.ceil_mode = true}));
    const auto [g, global_weights] = level.pool(h);
    const auto [local, local_weights] =
        heed::attention(level.query(h) + broadcast(level.steer(g), h), level.key(h), h,
                        {.window = window_, .weights = weights_for(attention)});
    // So does the values' projection after the mean, where it has one row a text.
    branches.insert(branches.end(), {max(h), g, level.value(mean(local))});
    maps.push_back({fmt::format("level {}, global", i + 1), global_weights, Index{2} << i});
    maps.push_back({fmt::format("level {}, local", i + 1), local_weights, Index{2} << i});
  }
  const Tensor logits = out_(dropout(cat(branches, -1), dropout_));
  return {shares_one_unit_ ? pad(logits, -1, 1, 0) : logits, kept(attention, maps)};
}

BundledModel structured_attention_model() {
  return {"structured-attention",
          "Three levels of convolution, each with global and local attention",
          defaults_of<StructuredArchitecture>};
}

}  // namespace heed::models
