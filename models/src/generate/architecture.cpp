#include "models/src/generate/architecture.h"

#include <cmath>

namespace heed::models {
namespace {

constexpr Index scratch_context = 128, fine_tuning_context = 256, longest_chosen_context = 1024;
constexpr double whole_fine_tuning_lr = 1e-4, lora_lr = 1e-3;

}  // namespace

GptArchitecture::GptArchitecture() {
  optimizer = OptimizerKind::adamw;
  lr = 3e-3;
  weight_decay = 0.1;
  warm_up = 100;
  fewest_epochs = 0;
}

void GptArchitecture::declare(SettingList& list) {
  list.add_shape("from", from, names_of("a folder or a model's name"),
                 "a published model to fine-tune, which makes lr 0.0001; or none");
  list.add("lora", lora, integers(0, 1024),
           "trains only LoRA adapters of this rank, and makes lr 0.001; 0 for all weights");
  list.add("lora_alpha", lora_alpha, positive_numbers(), "the adapters' scale, times their rank")
      .only_with("lora", lora > 0);
  list.add_shape("tokens", tokens, names_of("characters, subwords, a published model, or auto"),
                 "characters, subwords, or a published model's; subwords from 10 MB of text");
  list.add_shape("vocabulary_size", vocabulary_size, integers(1, 100'000'000),
                 "the most tokens to learn; 8,192 characters or 4,096 subwords");
  list.add_shape("embedding", embedding, integers(2, 65'536),
                 "the width of the network; more for more text");
  list.add_shape("layers", layers, integers(1, 256), "Transformer layers; more for more text");
  list.add_shape("heads", heads, integers(1, 4096), "of self-attention; one for 32 of the width");
  list.add_shape("kv_heads", kv_heads, integers(1, 4096), "of keys and values; as many as heads");
  list.add_shape("feed_forward", feed_forward, integers(1, 1'000'000),
                 "units in each feed-forward network; 8/3 of the width");
  list.add("context", context, integers(1, 1'000'000),
           "tokens in a training window; 128, or 256 with from; more for conversations");
  list.add("dropout", dropout, fractions(),
           "on the embeddings and each branch; 0.1 for little text");
  Architecture::declare(list);
  for (Setting& setting : list) {
    if (setting.field == &batch_size) setting.description = "windows per step; about 1,024 tokens";
  }
}

void GptArchitecture::check() const {
  if (heads && kv_heads && *heads % *kv_heads != 0)
    throw SettingError("kv_heads={} does not divide heads={}", *kv_heads, *heads);
  if (!is_from_scratch() || !embedding) return;
  if (heads) check_heads_divide(*heads, "embedding", *embedding);
  if (const Index width = *embedding / heads.value_or(1); width % 2 != 0)
    throw SettingError("rotary positions need an even embedding / heads, not {}", width);
}

void GptArchitecture::check_with(const TrainOptions& options) const {
  check();
  if (!options.init.empty()) return;
  if (!is_from_scratch() && tokens != "auto" && tokens != from)
    throw SettingError("{} has tokens of its own, so leave out tokens={}", from, tokens);
  if (is_from_scratch() && (lora > 0 || epochs == 0)) {
    throw SettingError("{} needs a trained model: name one in from, or give `init`",
                       lora > 0 ? "lora" : "epochs=0");
  }
}

void GptArchitecture::use_demo_sizes() {
  embedding = 64;
  layers = 2;
  context = 64;
  epochs = 2;
}

void GptArchitecture::widen_context(Index longest, Index max_positions) {
  if (!context && longest > (is_from_scratch() ? scratch_context : fine_tuning_context))
    context = std::min({longest, longest_chosen_context, max_positions});
}

GptOptions GptArchitecture::choose_sizes(Index training_tokens, Index vocabulary) {
  const auto by_size = [&](Index tiny, Index small, Index medium, Index large) {
    return training_tokens < 100'000      ? tiny
           : training_tokens < 5'000'000  ? small
           : training_tokens < 30'000'000 ? medium
                                          : large;
  };
  if (!embedding) {
    const Index unit = 2 * heads.value_or(kv_heads.value_or(1));
    embedding = (by_size(64, 128, 192, 256) + unit - 1) / unit * unit;
  }
  if (!layers) layers = by_size(3, 4, 4, 6);
  if (!heads) {
    const Index group = kv_heads.value_or(1);
    heads = group * std::max<Index>(1, *embedding / 32 / group);
    while (*heads > group && *embedding % (2 * *heads) != 0) *heads -= group;
  }
  if (!kv_heads) kv_heads = heads;
  if (!feed_forward) feed_forward = (*embedding + 5) / 6 * 16;
  if (!context) context = scratch_context;
  vocabulary_size = vocabulary;
  check();
  return {.vocabulary_size = vocabulary,
          .embedding = *embedding,
          .layers = *layers,
          .heads = *heads,
          .kv_heads = *kv_heads,
          .head_width = *embedding / *heads,
          .feed_forward = *feed_forward,
          .max_positions = *context};
}

void GptArchitecture::adopt_sizes(const GptOptions& network, Index vocabulary) {
  const auto take = [&](Auto<Index>& field, Index size) {
    if (field && field != size)
      throw SettingError("{} is {} in {}, not {}", name_of(&field), size, from, *field);
    field = size;
  };
  take(vocabulary_size, vocabulary);
  take(embedding, network.embedding);
  take(layers, network.layers);
  take(heads, network.heads);
  take(kv_heads, network.kv_heads);
  take(feed_forward, network.feed_forward);
  if (tokens == "auto") tokens = from;
  if (!context) {
    context = is_from_scratch() ? network.max_positions
                                : std::min(fine_tuning_context, network.max_positions);
  }
  if (*context > network.max_positions)
    throw SettingError("context must be at most {}, the positions of {}", network.max_positions,
                       from);
}

void GptArchitecture::choose_recipe(Index training_tokens, Index windows,
                                    const GptArchitecture* earlier) {
  const auto count = static_cast<double>(training_tokens);
  const bool fine_tunes = !is_from_scratch() || earlier != nullptr;
  // Small batches learn most from each token, and little text needs them for its steps.
  const double step_tokens = count > 2e7 ? 4096 : std::clamp(count / 100, 256.0, 1024.0);
  if (!batch_size)
    batch_size =
        std::max<Index>(1, std::llround(step_tokens * static_cast<double>(windows) / count));
  if (!epochs) {
    epochs = is_from_scratch()
                 ? std::clamp<Index>(std::llround((fine_tunes ? 5000 : 10'000) / std::sqrt(count)),
                                     1, 30)
                 : std::clamp<Index>(std::llround(300 / std::sqrt(count)), 1, 3);
  }
  if (!dropout) dropout = is_from_scratch() && *epochs > 8 ? 0.1 : 0;
  const bool keeps_rate = earlier != nullptr && (earlier->lora > 0) == (lora > 0);
  if (is_chosen(lr) || keeps_rate) return;
  if (!is_from_scratch()) lr = whole_fine_tuning_lr;
  if (lora > 0) lr = lora_lr;
}

}  // namespace heed::models
