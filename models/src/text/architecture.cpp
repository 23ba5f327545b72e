#include "models/src/text/architecture.h"

#include "models/src/pipeline/training.h"

namespace heed::models {

nn::Embedding word_table(const nn::Scope& scope, Index vocabulary_size, Index width) {
  return {scope / "embed", vocabulary_size, width, {.weight_init = nn::uniform(-0.05, 0.05)}};
}

std::vector<AttentionMap> kept(Attention attention, std::vector<AttentionMap> maps) {
  std::erase_if(maps, [&](const AttentionMap& map) {
    return attention == Attention::skip || !map.weights.defined();
  });
  return maps;
}

std::vector<Setting> with_text_settings(const std::vector<Setting>& own, const Settings& defaults) {
  std::vector<Setting> all{
      shaping(whole_setting({"embedding", "", "the width of the word vectors"}, 1, 4096))};
  all.push_back(
      choice_setting({"embedding_init", "random", "where they start, without --vectors or --init"},
                     {"random", "cooccurrence"}));
  all.insert(all.end(), own.begin(), own.end());
  all.insert(
      all.end(),
      {
          fraction_setting({"dropout", "0.5", "dropout on the pooled vector"}),
          shaping(choice_setting({"tokens", "words", "what a text is split into"},
                                 {"words", "characters"})),
          whole_setting({"vocabulary_size", "10000", "the most frequent tokens to know"}, 3,
                        100'000'000),
          whole_setting({"max_length", "1000", "tokens kept of a text; 0 for all"}, 0, 100'000'000),
          choice_setting({"keep", "both", "the part kept of a longer text"},
                         {"start", "end", "both"}),
          or_automatic(fraction_setting(
              {"word_dropout", automatic,
               "the share of training tokens read as unknown; less in short texts"})),
          list_setting({"augment", "none", "changes to training texts"},
                       {"delete", "swap", "replace", "shuffle", "reverse", "crop", "noise"}),
          only_with(
              "augment", [](const Settings& chosen) { return !is(chosen, "augment", "none"); },
              fraction_setting(
                  {"augment_rate", "0.1", "the share of words changed, and of noise"})),
          fraction_setting({"adversarial", "0",
                            "how far training moves a text's word vectors against the model, over "
                            "their length; such as 0.02"}),
          positive_setting({"embedding_lr_scale", "3", "the word vectors' learning rate, over lr"}),
          // At the full rate, the attention collapses onto single words within 100 steps.
          positive_setting(
              {"attention_lr_scale", "0.25", "the pooling attention's learning rate, over lr"}),
      });
  for (Setting& setting : training_settings()) all.push_back(std::move(setting));
  return with_defaults(std::move(all), defaults);
}

std::vector<Setting> self_attention_settings(const std::string& default_heads) {
  return {shaping(whole_setting({"heads", default_heads, "of self-attention"}, 1, 4096)),
          whole_setting({"window", "0", "how many tokens it sees each way; 0 for all"}, 0,
                        100'000'000)};
}

Setting head_width_setting() {
  return shaping(whole_setting({"head_width", "0", "0 for the embedding over the heads"}, 0, 4096));
}

void check_encoder_heads(const Settings& settings) {
  if (is(settings, "head_width", "0")) check_heads_divide(settings, "embedding");
}

std::optional<Index> window_of(const Settings& settings) {
  const Index window = whole(settings, "window");
  return window > 0 ? std::optional(window) : std::nullopt;
}

}  // namespace heed::models
