// Why a text model answers as it does: its attention, its n-grams and saliency.
//
// Saliency by occlusion: what a score loses when a word is deleted. A gradient cannot tell, since
// layer norm undoes the scaling of a word's vector, and n-grams have none.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>

#include <algorithm>
#include <cmath>

#include "models/src/text/text_model.h"

namespace heed::models {
namespace {

// Each deletion is a pass over the whole text, so the work grows with the square of its length.
// These bound it to some seconds, but never to fewer passes than find the strongest words.
constexpr double occlusion_multiply_adds = 3e11;
constexpr Index least_work_per_token = 100'000;
constexpr Index least_deletions = 128;
constexpr Index runs_halved_at_once = 4;

// [batch], from outputs [batch, outputs]. Under a softmax, it is the log-odds of one class against
// all the others.
Tensor explained_score(const TextHead& head, const Tensor& outputs, Index output) {
  const Tensor own = select(outputs, 1, output);
  if (!head.is_softmax()) return own * head.output_scale();
  return own - logsumexp(cat({slice(outputs, 1, 0, output), slice(outputs, 1, output + 1)}, 1), -1);
}

// Positions [first, end), of tokens or of words.
struct Extent {
  Index first, end;
};

// Words that were deleted together, and the fall in the score.
struct Deletion {
  Extent words;
  double effect = 0;

  Index size() const { return words.end - words.first; }
};

bool is_gap_token(const datasets::Token& token) { return token.text == " "; }

// The tokens of each word: one, or all its pieces or characters.
std::vector<Extent> words_among(const std::vector<datasets::Token>& tokens, std::string_view text,
                                datasets::TokenRules rules) {
  const std::vector<datasets::Token> whole_words =
      datasets::Tokenizer(datasets::TokenUnit::words, rules)(text);
  std::vector<Extent> words;
  auto word = whole_words.begin();
  for (Index i = 0; i < std::ssize(tokens); ++i) {
    if (is_gap_token(tokens[i])) continue;
    while (word != whole_words.end() && word->end <= tokens[i].begin) ++word;
    const bool follows = !words.empty() && words.back().end == i;
    const bool shares_word =
        follows && word != whole_words.end() && word->begin <= tokens[i - 1].begin;
    // A word piece's word may be longer than ours, as in Japanese.
    if (shares_word || (follows && tokens[i].text.starts_with("##"))) {
      ++words.back().end;
    } else {
      words.push_back({i, i + 1});
    }
  }
  return words;
}

// About one multiply-add for each weight, but for those in tables, which are only looked up.
Index work_per_token(const TextModel& model) {
  NamedTensors weights = model.parameters.state();
  weights.erase(embedding_weight);
  for (const std::string& name : model.architecture().solved_parameters()) weights.erase(name);
  Index work = 0;
  for (const auto& [name, weight] : weights) work += weight.numel();
  return std::max(work, least_work_per_token);
}

struct Occluder {
  // Fills in their effects.
  void measure(std::span<Deletion> deletions) const {
    const auto most = std::max<std::size_t>(1, model.tokens_per_batch() / tokens.size());
    while (!deletions.empty()) {
      std::vector<TextInput> batch(std::min(most, deletions.size()));
      for (std::size_t i = 0; i < batch.size(); ++i) batch[i] = without(deletions[i].words);
      const std::vector<double> scores = scores_of(batch);
      for (std::size_t i = 0; i < batch.size(); ++i) deletions[i].effect = whole_score - scores[i];
      deletions = deletions.subspan(batch.size());
    }
  }

  TextInput without(Extent run) const {
    Extent gone{words[run.first].first, words[run.end - 1].end};
    // Among characters, no gap is left beside another or at an end.
    const bool has_gap_before = gone.first > 0 && is_gap_token(tokens[gone.first - 1]);
    if (gone.end == std::ssize(tokens)) {
      gone.first -= has_gap_before ? 1 : 0;
    } else if (is_gap_token(tokens[gone.end]) && (has_gap_before || gone.first == 0)) {
      ++gone.end;
    }
    TextInput rest{{}, whole.text, whole.tokens};
    if (!rest.tokens.empty())
      rest.tokens.erase(rest.tokens.begin() + gone.first, rest.tokens.begin() + gone.end);
    Index position = 0;
    for (const std::vector<Index>& sentence : whole.ids) {
      std::vector<Index>& kept = rest.ids.emplace_back();
      for (const Index id : sentence) {
        if (position < gone.first || position >= gone.end) kept.push_back(id);
        ++position;
      }
      if (kept.empty() && model.architecture().reads_sentences) rest.ids.pop_back();
    }
    return rest;
  }

  std::vector<double> scores_of(const std::vector<TextInput>& batch) const {
    return explained_score(*model.head, model.outputs(batch), output).to_vector<double>();
  }

  const TextModel& model;
  const TextInput& whole;
  const std::vector<datasets::Token>& tokens;
  const std::vector<Extent>& words;
  Index output;
  double whole_score = scores_of({whole})[0];
};

// Covers the words with at most `passes` deletions: one a word if that is enough. Otherwise half
// of them go to runs of equal length, and the rest to halving the runs that matter most.
std::vector<Deletion> deletions_within(const Occluder& occluder, Index words, Index passes) {
  const Index runs = words <= passes ? words : passes / 2;
  std::vector<Deletion> all(runs);
  for (Index i = 0; i < runs; ++i) all[i].words = {i * words / runs, (i + 1) * words / runs};
  occluder.measure(all);
  for (passes -= runs; passes >= 2 * runs_halved_at_once;) {
    std::ranges::stable_sort(all, {}, [](const Deletion& one) {
      return std::pair(one.size() > 1, std::abs(one.effect));
    });
    std::vector<Deletion> halves;
    for (; std::ssize(halves) < 2 * runs_halved_at_once && all.back().size() > 1; all.pop_back()) {
      const Extent run = all.back().words;
      const Index middle = (run.first + run.end) / 2;
      halves.insert(halves.end(), {Deletion{{run.first, middle}}, Deletion{{middle, run.end}}});
    }
    if (halves.empty()) break;
    occluder.measure(halves);
    all.insert(all.end(), halves.begin(), halves.end());
    passes -= std::ssize(halves);
  }
  return all;
}

// The tokens that a model read, of a text and then of any second text, and their words.
struct ReadTokens {
  // `count` were kept of `text`.
  void append(const TextModel& model, std::string_view text, Index count) {
    if (count == 0) return;
    const std::vector<datasets::Token> own =
        truncated(model.vocabulary.tokenize(text), count, model.architecture().keep);
    for (const Extent& word : words_among(own, text, model.vocabulary.rules()))
      words.push_back({std::ssize(tokens) + word.first, std::ssize(tokens) + word.end});
    tokens.insert(tokens.end(), own.begin(), own.end());
  }

  std::vector<datasets::Token> tokens;
  std::vector<Extent> words;
};

// For each of `tokens`, the fall in that score without its word. They are those of `input`.
std::vector<double> occlusion(const TextModel& model, const TextInput& input,
                              const ReadTokens& read, Index output) {
  const std::vector<datasets::Token>& tokens = read.tokens;
  const std::vector<Extent>& words = read.words;
  std::vector<double> saliency(tokens.size());
  if (words.empty()) return saliency;
  const auto work_per_pass = static_cast<double>(work_per_token(model) * std::ssize(tokens));
  const Index passes =
      std::max(least_deletions, static_cast<Index>(occlusion_multiply_adds / work_per_pass));
  const Occluder occluder{model, input, tokens, words, output};
  for (const Deletion& deletion : deletions_within(occluder, std::ssize(words), passes)) {
    std::fill(saliency.begin() + words[deletion.words.first].first,
              saliency.begin() + words[deletion.words.end - 1].end,
              deletion.effect / static_cast<double>(deletion.size()));
  }
  return saliency;
}

void add_heads(Attribution& explanation, const AttentionMap& map) {
  const Tensor all = map.weights.values().detach();
  const Index tokens = std::ssize(explanation.tokens), heads = all.size(1),
              span = map.tokens_per_place;
  for (Index head = 0; head < heads; ++head) {
    const Tensor column = select(all, 1, head);
    const auto by_place = (column / sum(column)).to_vector<double>();
    std::vector<double> weights(tokens);
    for (Index token = 0; token < tokens; ++token) {
      const Index sharers = std::min(span, tokens - token / span * span);
      weights[token] = by_place[token / span] / static_cast<double>(sharers);
    }
    explanation.heads.push_back(
        {heads == 1 ? map.name : fmt::format("{}, head {}", map.name, head + 1), weights});
  }
}

void add_sentences(Attribution& explanation, const AttentionMap& map,
                   const std::vector<Index>& offsets) {
  const auto weights = map.weights.values().detach().to_vector<double>();
  for (std::size_t i = 0; i < weights.size(); ++i)
    explanation.sentences.push_back({offsets[i], offsets[i + 1], weights[i]});
}

// The gradient of the explained score, for `outputs` [1, outputs].
Tensor score_slope(const TextHead& head, const Tensor& outputs, Index output) {
  Tape tape({.training = false});
  const Tensor leaf = outputs.detach().with_grad();
  return tape.gradients(sum(explained_score(head, head.calibrated(leaf), output)), {leaf})[0];
}

}  // namespace

Attribution TextModel::attribution(std::string_view text, SecondText pair, Index output) const {
  architecture().check_input_form(pair.has_value());
  const TextInput input = read(text, pair);
  const datasets::Documents ids = ids_of({input});
  const ClassScores scores = [&] {
    const Tape inference({.record = false});
    return network->predict({input}, Attention::keep);
  }();
  Attribution explanation;
  explanation.ngrams = network->ngrams(ids.joined(), score_slope(*head, scores.logits, output));
  std::ranges::stable_sort(explanation.ngrams, {},
                           [](const ExplainedNgram& one) { return -std::abs(one.weight); });

  const Index first_count = pair ? std::ssize(input.ids[0]) : datasets::token_count(input.ids);
  ReadTokens all;
  all.append(*this, text, first_count);
  if (pair) all.append(*this, *pair, std::ssize(input.ids[1]));
  const std::vector<datasets::Token>& tokens = all.tokens;
  const std::vector<double> saliency = occlusion(*this, input, all, output);
  for (Index i = 0; i < std::ssize(tokens); ++i) {
    const bool known =
        architecture().reads_spelling() || vocabulary.id(tokens[i].text) != vocabulary.unknown_id();
    explanation.tokens.push_back(
        {tokens[i].begin, tokens[i].end, known, 0, saliency[i], i >= first_count});
  }
  for (const AttentionMap& map : scores.attention) {
    map.tokens_per_place > 0 ? add_heads(explanation, map)
                             : add_sentences(explanation, map, ids.sentences.offsets());
  }
  for (const AttentionHead& head : explanation.heads) {
    for (std::size_t i = 0; i < head.weights.size(); ++i)
      explanation.tokens[i].attention +=
          head.weights[i] / static_cast<double>(explanation.heads.size());
  }
  return explanation;
}

}  // namespace heed::models
