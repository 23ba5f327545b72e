#include "models/src/text/text_model.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/tape.h>

#include "core/kernels/gemm/row_independence.h"
#include "models/src/pipeline/task.h"

namespace heed::models {

// Enough for full speed, in little memory.
constexpr Index most_tokens_per_batch = 8192;
constexpr Index texts_per_batch = 256;
constexpr Index scores_per_batch = 1 << 20;

TextModel::TextModel(ModelConfig its_config,
                     const std::shared_ptr<const TextArchitecture>& its_architecture,
                     std::shared_ptr<const TextHead> its_head, datasets::Vocabulary its_vocabulary,
                     const WeightSource& weights)
    : ModelState(std::move(its_config), its_architecture),
      head(std::move(its_head)),
      vocabulary(std::move(its_vocabulary)) {
  parameters = build_weights(weights, [&](const nn::Scope& scope) {
    network = architecture().build(scope, vocabulary, *head);
  });
  for (const std::string& name : architecture().solved_parameters()) parameters.freeze(name);
}

Json TextModel::save_parts(const std::filesystem::path& staging) const {
  architecture().save_files(staging);
  vocabulary.save(staging / vocabulary_file);
  Json json = head->json();
  json["vectors"] = has_vectors;
  return json;
}

std::shared_ptr<TextModel> TextModel::rebuilt(std::unique_ptr<Architecture> other,
                                              const WeightSource& weights) const {
  auto model = std::make_shared<TextModel>(config, as<TextArchitecture>(std::move(other)), head,
                                           vocabulary, weights);
  model->has_vectors = has_vectors;
  return model;
}

std::vector<Caveat> TextModel::caveats(Index tokens_cut, bool has_known_token, bool is_pair) const {
  std::vector<Caveat> all;
  if (tokens_cut > 0)
    all.push_back(
        cut_caveat(architecture().max_length, is_pair ? "pairs were cut" : "texts were cut"));
  if (!has_known_token)
    all.push_back({"has no token that the model knows, so its answer is a guess",
                   "texts had no known token"});
  return all;
}

TextInput TextModel::read(std::string_view text, SecondText pair) const {
  const TextArchitecture& how = architecture();
  TextInput input{{{}}, text};
  if (how.reads_spelling()) {
    input.tokens = vocabulary.tokenize(text);
    for (const datasets::Token& token : input.tokens)
      input.ids[0].push_back(vocabulary.id(token.text));
    input.tokens = truncated(std::move(input.tokens), how.max_length, how.keep);
  } else {
    input.ids = how.reads_sentences ? vocabulary.encode_sentences(text)
                                    : datasets::Document{vocabulary.encode(text)};
  }
  if (pair) input.ids.push_back(vocabulary.encode(*pair));
  const Index length = datasets::token_count(input.ids),
              limit = how.length_limit(vocabulary, pair.has_value());
  input.ids = pair ? truncated_pair(std::move(input.ids), limit, how.keep)
                   : truncated(std::move(input.ids), limit, how.keep);
  input.tokens_cut = length - datasets::token_count(input.ids);
  return input;
}

Tensor TextModel::outputs(const std::vector<TextInput>& inputs) const {
  const Tape inference({.record = false});
  const kernels::IndependentRows same_bits_in_any_batch;
  return head->calibrated(
      cast(network->predict(inputs, Attention::skip).logits.detach(), DType::f64));
}

Index TextModel::tokens_per_batch() const {
  return std::clamp<Index>(scores_per_batch / network->values_per_token(), 1,
                           most_tokens_per_batch);
}

void TextModel::score(const TextRows& rows, Index first, Index count,
                      const std::function<void(const ScoredTexts&)>& visit) const {
  const bool are_pairs = !rows.pairs.empty();
  if (!rows.texts.empty()) architecture().check_input_form(are_pairs);
  const Index most_texts =
      std::clamp<Index>(scores_per_batch / head->outputs(), 1, texts_per_batch);
  for (const Index end = first + count; first < end;) {
    std::vector<TextInput> batch;
    for (Index next = first, tokens = 0;
         next < end && tokens < tokens_per_batch() && next - first < most_texts; ++next) {
      batch.push_back(read_numbered("text", next, std::ssize(rows.texts), [&] {
        return read(rows.texts[next], are_pairs ? SecondText(rows.pairs[next]) : SecondText());
      }));
      tokens += datasets::token_count(batch.back().ids);
    }
    const auto has_known = [&](const TextInput& input) {
      return std::ranges::any_of(input.ids, [&](const std::vector<Index>& sentence) {
        return std::ranges::count(sentence, vocabulary.unknown_id()) < std::ssize(sentence);
      });
    };
    visit({first, outputs(batch), mapped(batch, &TextInput::tokens_cut), mapped(batch, has_known)});
    first += std::ssize(batch);
  }
}

TextRows pair_rows(const Lines& texts, const Lines& pairs) {
  if (texts.size() != pairs.size())
    throw Error("there are {} texts, but {} second texts", texts.size(), pairs.size());
  return {texts, pairs};
}

}  // namespace heed::models
