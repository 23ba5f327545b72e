#include <heed/autograd/math.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/models/cnn.h>

#include "models/src/text/networks/parts.h"

namespace heed::models {

CNN::CNN(const nn::Scope& scope, Index vocabulary_size, Index classes, const CNNOptions& options)
    : embed_(word_table(scope, vocabulary_size, options.embedding)),
      convolve_(scope / "conv", options.embedding, options.filters, options.filter_width,
                {.padding = Padding::same}),
      out_(scope / "out", options.filters, classes),
      dropout_(options.dropout) {
  if (options.heads == 0) return;
  attend_.emplace(scope / "attend", options.filters, options.heads,
                  nn::MultiheadAttentionOptions{.window = options.window, .project_output = false});
}

ClassScores CNN::classify(const Sequences& words, Attention attention) const {
  Attended<Sequences> features{relu(convolve_(words)), {}};
  if (attend_) features = (*attend_)(features.outputs, weights_for(attention));
  return {out_(dropout(max(features.outputs), dropout_)),
          kept(attention, {{"self-attention", features.weights}})};
}

namespace {

struct CNNArchitecture : WordArchitecture {
  CNNArchitecture() {
    dropout = 0.1;
    vocabulary_size = 30'000;
    max_length = 600;
    embedding_lr_scale = 10;
    weight_decay = 5e-5;
    has_pooling = false;
    epoch_scale = 4;
  }

  void declare(SettingList& list) override {
    list.add_shape("filters", filters, integers(1, 4096), "the convolution's filters");
    list.add_shape("filter_width", filter_width, integers(1, 64), "tokens that a filter sees");
    WordArchitecture::declare(list);
  }

  void use_demo_sizes() override {
    embedding = filters = 64;
    lr = 0.003;
    word_dropout = 0.1;
  }

  std::unique_ptr<TextNetwork> build(const nn::Scope& scope, const datasets::Vocabulary& vocabulary,
                                     const TextHead& head) const override {
    return as_network(
        CNN(scope, vocabulary.size(), head.outputs(),
            {embedding, filters, filter_width, dropout, attention.heads, attention.reach()}));
  }

  void prune(PruningPlan& plan) override {
    const auto [all, stay] = plan.shrink(filters);
    plan.groups.push_back({all, stay, outputs_of("conv") + inputs_of("out")});
  }

  Index filters = 128;
  Index filter_width = 3;
  SelfAttentionSettings attention{.heads = 0};
};

// Its settings are as for cnn, so that the pair measures what attention adds.
struct AttendingCNNArchitecture : CNNArchitecture {
  AttendingCNNArchitecture() {
    attention.heads = 1;
    epoch_scale = 1.5;
  }

  void declare(SettingList& list) override {
    attention.declare(list);
    CNNArchitecture::declare(list);
  }

  void check() const override { check_heads_divide(attention.heads, "filters", filters); }

  // The heads together are as wide as the filters, so each head narrows with them.
  void prune(PruningPlan& plan) override {
    const Index all = filters, width = all / attention.heads, stay = plan.fewer(width);
    filters = attention.heads * stay;
    const auto rows = [](Index first, double factor = 1) {
      return UnitPlaces{{"attend.in_proj_weight", 0, first, 1, factor},
                        {"attend.in_proj_bias", 0, first, 1, factor}};
    };
    plan.groups.push_back(
        {all, filters, outputs_of("conv") + UnitPlaces{{"attend.in_proj_weight", 1}}});
    for (Index first = 0; first < all; first += width) {
      plan.groups.push_back(
          {width, stay, rows(first, query_factor(width, stay)) + rows(all + first)});
      plan.groups.push_back({width, stay, rows(2 * all + first) + inputs_of("out", first)});
    }
  }
};

}  // namespace

BundledModel cnn_model() {
  return {"cnn", "One convolution, and the maximum over time", defaults_of<CNNArchitecture>};
}

BundledModel cnn_attention_model() {
  return {"cnn-attention", "The same as cnn, with self-attention before the maximum",
          defaults_of<AttendingCNNArchitecture>};
}

}  // namespace heed::models
