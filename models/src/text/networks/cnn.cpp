#include <heed/autograd/math.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/models/cnn.h>

#include "models/src/text/architecture.h"

namespace heed::models {
namespace {

// The heads together are as wide as the filters, so each head narrows with them.
void prune_attending_cnn(PruningPlan& plan) {
  const Index filters = whole(plan.settings, "filters"), heads = whole(plan.settings, "heads");
  const Index width = filters / heads, kept = plan.fewer(width);
  plan.settings["filters"] = std::to_string(heads * kept);
  const auto rows = [](Index first, double factor = 1) {
    return UnitPlaces{{"attend.in_proj_weight", 0, first, 1, factor},
                      {"attend.in_proj_bias", 0, first, 1, factor}};
  };
  plan.groups.push_back(
      {filters, heads * kept, outputs_of("conv") + UnitPlaces{{"attend.in_proj_weight", 1}}});
  for (Index first = 0; first < filters; first += width) {
    plan.groups.push_back(
        {width, kept, rows(first, query_factor(width, kept)) + rows(filters + first)});
    plan.groups.push_back({width, kept, rows(2 * filters + first) + inputs_of("out", first)});
  }
}

}  // namespace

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

TextArchitecture cnn_architecture() {
  return {
      .name = "cnn",
      .description = "One convolution, and the maximum over time",
      .settings = with_text_settings(
          {shaping(whole_setting({"filters", "128", "the convolution's filters"}, 1, 4096)),
           shaping(whole_setting({"filter_width", "3", "tokens that a filter sees"}, 1, 64))},
          {{"embedding", "128"},
           {"dropout", "0.1"},
           {"vocabulary_size", "30000"},
           {"max_length", "600"},
           {"embedding_lr_scale", "10"},
           {"weight_decay", "5e-5"},
           {"attention_lr_scale", ""}}),
      .demo_settings = {{"embedding", "64"},
                        {"filters", "64"},
                        {"lr", "0.003"},
                        {"word_dropout", "0.1"}},
      .epoch_scale = 4,
      .build =
          [](const nn::Scope& scope, const TextSizes& sizes, const Settings& settings) {
            const bool attends = settings.contains("heads");
            return as_network(CNN(scope, sizes.vocabulary, sizes.classes,
                                  {.embedding = whole(settings, "embedding"),
                                   .filters = whole(settings, "filters"),
                                   .filter_width = whole(settings, "filter_width"),
                                   .dropout = real(settings, "dropout"),
                                   .heads = attends ? whole(settings, "heads") : 0,
                                   .window = attends ? window_of(settings) : std::nullopt}));
          },
      .prune =
          [](PruningPlan& plan) {
            const auto [filters, kept] = plan.shrink("filters");
            plan.groups.push_back({filters, kept, outputs_of("conv") + inputs_of("out")});
          },
  };
}

// Its settings are as for cnn, so that the pair measures what attention adds.
TextArchitecture cnn_attention_architecture() {
  TextArchitecture architecture = cnn_architecture();
  architecture.name = "cnn-attention";
  architecture.description = "The same as cnn, with self-attention before the maximum";
  const std::vector<Setting> attention = self_attention_settings("1");
  architecture.settings.insert(architecture.settings.begin() + 3, attention.begin(),
                               attention.end());

  architecture.epoch_scale = 1.5;
  architecture.check = [](const Settings& settings) { check_heads_divide(settings, "filters"); };
  architecture.prune = prune_attending_cnn;
  return architecture;
}

}  // namespace heed::models
