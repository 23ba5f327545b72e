// Every bundled classifier, small enough for a gradient check and for training on a few words.
#pragma once

#include "tests/support/numbers.h"

namespace heed::testing {

struct Variant {
  std::string model;
  models::Settings settings;
  std::size_t heads;  // In an explanation.
};

inline const std::vector<Variant> variants{
    {"bigru-attention", {{"hidden", "3"}, {"layers", "1"}}, 1},
    {"bigru-attention", {{"hidden", "3"}, {"cell", "lstm"}, {"pool", "gated"}}, 1},
    {"bigru-attention",
     {{"hidden", "3"}, {"layers", "1"}, {"pool", "multi-hop"}, {"hops", "2"}},
     2},
    {"bigru-attention", {{"hidden", "3"}, {"layers", "1"}, {"pool", "chain"}}, 1},
    {"bigru-attention", {{"hidden", "3"}, {"layers", "1"}, {"pool", "max"}}, 0},
    {"han", {{"hidden", "3"}}, 1},
    {"structured-attention",
     {{"filters1", "6"}, {"filters2", "3"}, {"filters3", "2"}, {"window", "1"}},
     6},
    {"cnn", {{"filters", "6"}}, 0},
    {"cnn-attention", {{"filters", "6"}, {"heads", "2"}, {"window", "3"}}, 2},
    {"transformer",
     {{"heads", "2"}, {"layers", "2"}, {"feed_forward", "5"}, {"max_length", "9"}},
     4},
    {"transformer",
     {{"heads", "1"},
      {"layers", "1"},
      {"feed_forward", "5"},
      {"norm", "post"},
      {"activation", "gelu"},
      {"positions", "sinusoidal"},
      {"window", "2"},
      {"pool", "context"}},
     2},
    {"ngram-attention", {{"hidden", "3"}}, 1},
    {"pretrained",
     {{"from", "none"},
      {"inputs", "texts"},
      {"token_types", "off"},
      {"relative_buckets", "0"},
      {"heads", "2"},
      {"layers", "1"},
      {"feed_forward", "5"},
      {"max_positions", "12"},
      {"vocabulary_size", "99"},
      {"norm_eps", "1e-5"},
      {"layer_dropout", "0"},
      {"pool", "gated"},
      {"dense", "tanh"},
      {"output_lr_scale", "1"},
      {"attention_lr_scale", "1"},
      {"max_length", "10"}},
     2},
};

// The first variant of `model` that has these settings.
inline const Variant& variant_of(const std::string& model, const models::Settings& settings = {}) {
  return *std::ranges::find_if(variants, [&](const Variant& variant) {
    return variant.model == model && std::ranges::includes(variant.settings, settings);
  });
}

inline models::TrainOptions options_for(const Variant& variant, const models::Settings& more = {}) {
  models::TrainOptions options{variant.model, more};
  options.settings.insert(variant.settings.begin(), variant.settings.end());
  options.settings.insert({{"embedding", "6"},
                           {"lr", "0.02"},
                           {"epochs", "10"},
                           {"batch_size", "8"},
                           {"dropout", "0"},
                           {"word_dropout", "0"}});
  return options;
}

inline datasets::TextDataset verdicts() {
  datasets::TextDataset data{.classes = {"neg", "pos"}};
  for (const char* form :
       {"{}", "{} film", "the film was {}", "I saw it. It was {}.", "{}. The end.", "so {}"}) {
    for (int copy = 0; copy < 3; ++copy) {
      data.texts.insert(data.texts.end(), {fmt::format(fmt::runtime(form), "awful"),
                                           fmt::format(fmt::runtime(form), "great")});
      data.labels.insert(data.labels.end(), {0, 1});
    }
  }
  return data;
}

}  // namespace heed::testing
