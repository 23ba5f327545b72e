#include "models/src/embed/architecture.h"

namespace heed::models {
namespace {

Allowed<std::string> prompt_texts() {
  return {"a text, or none",
          [](const std::string& text) -> std::optional<std::string> {
            if (text == "auto") return std::nullopt;
            return text == "none" ? "" : text;
          },
          [](const std::string& text) { return text.empty() ? "none" : text; }};
}

}  // namespace

std::unique_ptr<EmbedArchitecture> EmbedArchitecture::with_defaults() {
  return as<EmbedArchitecture>(pretrained_embedder().make());
}

void EmbedArchitecture::declare(SettingList& list) {
  using datasets::Keep;
  encoder.declare(list);
  list.add("pool", pool,
           one_of<Pool>({{"mean", Pool::mean}, {"max", Pool::max}, {"first", Pool::first}}),
           "over the tokens; the model's own");
  list.add_shape("dense", dense,
                 one_of<SentenceDense>({{"none", SentenceDense::none},
                                        {"identity", SentenceDense::identity},
                                        {"tanh", SentenceDense::tanh},
                                        {"relu", SentenceDense::relu}}),
                 "any layer after the pooling, by its activation; the model's own");
  list.add_shape("dense_width", dense_width, integers(1, 65'536), "that layer's outputs")
      .only_with("a dense layer", dense != SentenceDense::none);
  list.add("dimensions", dimensions, integers(1, 65'536), "of a vector; fewer keeps the first");
  list.add("prompt", prompt, prompt_texts(), "put before each text; the model's own");
  list.add("max_length", max_length, integers(1, 1'000'000),
           "tokens kept of a text; the model's own");
  list.add("keep", keep,
           one_of<Keep>({{"start", Keep::start}, {"end", Keep::end}, {"both", Keep::both}}),
           "the part kept of a longer text");
  list.add(
      "loss", loss,
      one_of<PairLoss>(
          {{"in-batch", PairLoss::in_batch}, {"cosent", PairLoss::cosent}, {"mse", PairLoss::mse}}),
      "in-batch for pairs that all match, and cosent for scores");
  list.add("scale", scale, positive_numbers(), "multiplies the cosines in the loss")
      .only_with("loss=in-batch or cosent", loss != PairLoss::mse);
  Architecture::declare(list);
}

void EmbedArchitecture::check() const {
  encoder.check(max_length.value_or(1));
  const Auto<Index> width = dense == SentenceDense::none ? encoder.embedding : dense_width;
  if (width && dimensions > width)
    throw SettingError("dimensions must be at most {}, which is all that the model gives", *width);
}

void EmbedArchitecture::adopt(const PublishedBert* published, const SentenceHead& own) {
  encoder.adopt(published);
  if (!pool) pool = own.pool;
  if (!dense) dense = pool == own.pool ? own.dense : SentenceDense::none;
  const bool has_dense = dense != SentenceDense::none;
  if (!has_dense && is_chosen(dense_width) && dense_width != encoder.embedding)
    throw SettingError("dense_width needs a dense layer, such as dense=identity");
  if (!dense_width)
    dense_width = has_dense && own.dense_width > 0 ? own.dense_width : *encoder.embedding;
  if (!dimensions)
    dimensions = own.dimensions > 0 ? std::min(own.dimensions, *dense_width) : *dense_width;
  if (!prompt) prompt = own.prompt;
  if (!keep) keep = published != nullptr ? published->keep : datasets::Keep::start;
  if (!max_length) {
    max_length = published != nullptr && published->sentence
                     ? published->sentence->max_length - markers_round_a_text
                     : encoder.longest_text(published);
  }
  settle();
}

SentenceHead EmbedArchitecture::head() const {
  return {.pool = *pool,
          .dense = *dense,
          .dense_width = *dense_width,
          .normalize = true,
          .dimensions = dimensions < dense_width ? *dimensions : 0,
          .prompt = *prompt};
}

BundledModel pretrained_embedder() {
  return {"pretrained", "A published encoder such as BERT with its own pooling, tuned on pairs",
          defaults_of<EmbedArchitecture>};
}

}  // namespace heed::models
