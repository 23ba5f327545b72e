#include "models/src/text/architecture.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include "models/src/pipeline/training.h"
#include "models/src/published/encoder_settings.h"
#include "models/src/text/networks/parts.h"
#include "models/src/text/text_model.h"

namespace heed::models {
namespace {

constexpr Index short_text_bytes = 400;

// One unit z for two classes stands for the logits [0, z].
void inherit_outputs(const Tensor& target, Index outputs, const Tensor& old, Index old_outputs,
                     const std::vector<Index>& kept) {
  if (kept.empty()) return;
  const Tensor rows =
      index_select(old.size(0) < old_outputs ? pad(old, 0, 1, 0) : old, 0, tensor(kept));
  if (target.size(0) == outputs) return inherit_rows(target, rows);
  if (kept.size() == 2) inherit_rows(target, slice(rows, 0, 1, 2) - slice(rows, 0, 0, 1));
}

}  // namespace

std::vector<BundledModel> text_architectures() {
  return {
      auto_model(),      bigru_attention_model(), han_model(),         structured_attention_model(),
      cnn_model(),       cnn_attention_model(),   transformer_model(), ngram_attention_model(),
      pretrained_model()};
}

void TextArchitecture::declare(SettingList& list) {
  using enum datasets::Keep;
  list.add("dropout", dropout, fractions(), "dropout on the pooled vector");
  list.add("max_length", max_length, integers(0, 100'000'000), "tokens kept of a text; 0 for all")
      .prepares_model();
  list.add("keep", keep, one_of<datasets::Keep>({{"start", start}, {"end", end}, {"both", both}}),
           "the part kept of a longer text");
  list.add("word_dropout", word_dropout, fractions(),
           "the share of training tokens read as unknown; less in short texts");
  augment.declare(list);
  list.add("adversarial", adversarial, fractions(),
           "how far training moves a text's word vectors against the model, over their length; "
           "such as 0.02");
  list.add("embedding_lr_scale", embedding_lr_scale, positive_numbers(),
           "the word vectors' learning rate, over lr");
  if (has_pooling) {
    list.add("attention_lr_scale", attention_lr_scale, positive_numbers(),
             "the pooling attention's learning rate, over lr");
  }
  Architecture::declare(list);
}

void TextArchitecture::adapt(const datasets::TextDataset& train, const TrainOptions& /*options*/) {
  adapt_to_size(train.size(), epoch_scale);
  if (word_dropout) return;
  Index bytes = 0;
  for (const std::string& text : train.texts) bytes += std::ssize(text);
  word_dropout = bytes < short_text_bytes * train.size() ? 0.1 : 0.25;  // No words to spare.
}

std::vector<ParameterGroup> TextArchitecture::parameter_groups() const {
  return {{"embed", embedding_lr_scale}, {"pool", attention_lr_scale}};
}

void TextArchitecture::check_input_form(bool is_pair) const {
  if (is_pair && input_form() == InputForm::texts) {
    throw SettingError(
        "this {} model takes single texts, and no pairs; for pairs, train pretrained with "
        "`pair_column`",
        name);
  }
  if (!is_pair && input_form() == InputForm::pairs)
    throw SettingError("this {} model takes pairs of texts, so each text needs a second one", name);
}

Index TextArchitecture::length_limit(const datasets::Vocabulary& vocabulary, bool is_pair) const {
  if (!is_pair) return max_length;
  const Index separators = std::ssize(markers_of(vocabulary).separator);
  if (max_length < separators + 2)
    throw SettingError("for pairs, max_length must be at least {}", separators + 2);
  return max_length - separators;
}

bool TextArchitecture::can_relearn(const TextArchitecture& earlier,
                                   const TrainOptions& options) const {
  return !options.freeze && (!epochs || epochs >= earlier.epochs) && lr >= earlier.lr;
}

void TextArchitecture::inherit_weights(TextModel& model, const TextModel& earlier, NamedTensors old,
                                       const std::vector<Index>& kept) const {
  // The earlier model read the new tokens as unknown, so that is where they start.
  Tensor table = model.parameters.at(embedding_weight);
  table.assign(expand(old.at(embedding_weight)[earlier.vocabulary.unknown_id()], table.shape()));
  for (const char* part : {output_weight, output_bias}) {
    inherit_outputs(model.parameters.at(part), model.head->outputs(), old.extract(part).mapped(),
                    earlier.head->outputs(), kept);
  }
  for (const auto& [part, weights] : old) inherit_rows(model.parameters.at(part), weights);
}

std::vector<TokenIds> TextArchitecture::encoded(const datasets::TextDataset& data,
                                                const datasets::Vocabulary& vocabulary) const {
  std::vector<TokenIds> texts;
  for (const datasets::TextBatch& batch :
       datasets::TextLoader(data, vocabulary, {.max_length = max_length, .keep = keep})) {
    std::ranges::move(token_ids(batch.tokens), std::back_inserter(texts));
  }
  return texts;
}

datasets::Vocabulary learnt_vocabulary(const Preparation& preparation, Index size,
                                       datasets::TokenUnit unit) {
  auto own = datasets::Vocabulary::build(
      preparation.train, {.max_size = size, .unit = unit, .rules = preparation.token_rules});
  return preparation.earlier != nullptr ? preparation.earlier->vocabulary.extended(own) : own;
}

}  // namespace heed::models
