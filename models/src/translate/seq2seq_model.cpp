#include "models/src/translate/seq2seq_model.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/losses.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>
#include <heed/models/text_metrics.h>

#include <algorithm>
#include <cmath>

#include "core/kernels/gemm/row_independence.h"
#include "models/src/pipeline/overlap.h"
#include "models/src/pipeline/rank_share.h"
#include "models/src/translate/joining.h"

namespace heed::models {
namespace {

using datasets::Codec;

// Enough for full speed, in little memory.
constexpr Index rows_per_search = 320;
constexpr Index sources_per_search = 128;
constexpr Index positions_per_search = 16'384;

constexpr Index widest_beam = 1000;

// [rows, memory tokens] as [rows, positions], where each token stood for `span` positions.
Tensor spread_over_positions(const Tensor& weights, Index positions, Index span) {
  std::vector<Index> tokens(positions);
  std::vector<float> shares(positions);
  for (Index i = 0; i < positions; ++i) {
    tokens[i] = i / span;
    shares[i] = 1 / static_cast<float>(std::min(span, positions - tokens[i] * span));
  }
  return index_select(weights, 1, tensor(tokens)) * tensor(shares);
}

struct ScoredPair {
  std::string output = {};
  double loss = 0;  // Summed over the tokens.
  Index tokens = 0;
  bool is_cut = false;

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(ScoredPair, output, loss, tokens, is_cut)
};

// Of the pairs at the positions `rows`.
TranslationEvaluation totals_of(const std::vector<ScoredPair>& pairs,
                                const datasets::PairDataset& data, const std::vector<Index>& rows) {
  TranslationEvaluation scores;
  scores.examples = std::ssize(rows);
  const References references = references_of(data, rows);
  Index tokens = 0;
  for (const Index row : rows) {
    scores.outputs.push_back(pairs[row].output);
    scores.sources_cut += pairs[row].is_cut ? 1 : 0;
    scores.loss += pairs[row].loss;
    tokens += pairs[row].tokens;
  }
  scores.loss /= static_cast<double>(tokens);
  scores.accuracy = exact_match(scores.outputs, references);
  scores.bleu = bleu(scores.outputs, references, bleu_tokenizer_for(data.targets));
  scores.wer = word_error_rate(scores.outputs, references);
  scores.cer = character_error_rate(scores.outputs, references);
  return scores;
}

Sequences packed(const std::vector<Source>& batch) { return pack(mapped(batch, &Source::values)); }

// Calls visit(position of the first, sources) for consecutive batches, of a size that suits
// `rows` rows for each source.
void for_each_batch(Index first, Index count, const std::function<Source(Index)>& source_at,
                    Index rows,
                    const std::function<void(Index, const std::vector<Source>&)>& visit) {
  const Index most = std::clamp<Index>(rows_per_search / rows, 1, sources_per_search);
  std::vector<Source> batch;
  for (Index next = first, positions = 0; next < first + count;) {
    batch.push_back(read_numbered("source", next, first + count, [&] { return source_at(next); }));
    ++next;
    positions += rows * batch.back().values.size(0);
    if (next < first + count && std::ssize(batch) < most && positions < positions_per_search)
      continue;
    visit(next - std::ssize(batch), batch);
    batch.clear();
    positions = 0;
  }
}

std::vector<datasets::Passage> passages_of(std::string_view text, const datasets::Codecs& codecs) {
  return codecs.lexicon ? codecs.lexicon->passages(text)
                        : std::vector<datasets::Passage>{{std::string(text)}};
}

// For the passages after the first of the source at `position`.
DecodeOptions for_later_passages(DecodeOptions options, Index position) {
  constexpr Index passages_apart = Index{1} << 32;  // So that each draws its own random numbers.
  options.first_source = (options.first_source + position + 1) % (Index{1} << 30) * passages_apart;
  options.prefix.clear();
  return options;
}

}  // namespace

References references_of(const datasets::PairDataset& data, const std::vector<Index>& rows) {
  References references;
  for (const Index row : rows) {
    std::vector<std::string>& right = references.emplace_back(1, data.targets[row]);
    if (!data.alternatives.empty())
      right.insert(right.end(), data.alternatives[row].begin(), data.alternatives[row].end());
  }
  return references;
}

Seq2SeqModel::Seq2SeqModel(ModelConfig its_config,
                           const std::shared_ptr<const Seq2SeqArchitecture>& its_architecture,
                           datasets::Codecs its_codecs, const WeightSource& weights)
    : ModelState(std::move(its_config), its_architecture), codecs(std::move(its_codecs)) {
  parameters = build_weights(weights, [&](const nn::Scope& scope) {
    network.emplace(architecture().build(scope, codecs.source ? codecs.source->size() : 0,
                                         codecs.target.size()));
  });
}

void Seq2SeqModel::check_takes(bool speech) const {
  if (speech == architecture().listening.has_value()) return;
  throw Error("{} takes {}", config.model, speech ? "text, not sound" : "sound, not text");
}

Source Seq2SeqModel::read(std::string_view text) const {
  check_takes(false);
  std::vector<datasets::Passage> passages = passages_of(text, codecs);
  Source source = read_passage(std::move(passages[0]));
  for (datasets::Passage& passage : std::span(passages).subspan(1))
    source.later.push_back(read_passage(std::move(passage)));
  return source;
}

SourceLosses Seq2SeqModel::losses(std::string_view text, std::string_view output) const {
  check_takes(false);
  SourceLosses found;
  const auto add_unknown = [&](const std::string& part) {
    if (std::ranges::count(found.unknown, part) == 0) found.unknown.push_back(part);
  };
  datasets::Passage whole;
  for (const datasets::Passage& passage : passages_of(text, codecs)) {
    std::ranges::for_each(datasets::Lexicon::unknown(passage, output), add_unknown);
    for (const std::string& token : codecs.source->split(codecs.source->conformed(passage.text))) {
      if (codecs.source->id(token) == Codec::unknown_id) add_unknown(token);
    }
    whole.copies.insert(whole.copies.end(), passage.copies.begin(), passage.copies.end());
  }
  found.missing = datasets::Lexicon::missing(whole, output);
  return found;
}

Source Seq2SeqModel::read_passage(datasets::Passage passage) const {
  std::vector<Index> ids = codecs.source->encode(codecs.source->conformed(passage.text));
  const Index length = std::ssize(ids), kept = std::min(length, architecture().max_length);
  ids.resize(kept);
  ids.push_back(Codec::end_id);
  return {tensor(ids), length - kept, length == 0, std::move(passage)};
}

Source Seq2SeqModel::read(const datasets::Audio& audio) const {
  check_takes(true);
  const Tensor frames = architecture().listening->features(audio);
  if (frames.size(0) == 0) return {zeros({1, frames.size(1)}), 0, true};
  const Index max_length = architecture().max_length;
  return {slice(frames, 0, 0, max_length), std::max<Index>(0, frames.size(0) - max_length)};
}

SearchOptions Seq2SeqModel::search_options(const DecodeOptions& options) const {
  const Index beam = options.beam.value_or(architecture().beam);
  for (const auto& [name, value] : {std::pair{"the beam", beam}, {"n_best", options.n_best}}) {
    if (value < 1 || value > widest_beam)
      throw Error("{} must be from 1 to {}, not {}", name, widest_beam, value);
  }
  const std::vector<Index> prefix = codecs.target.encode(codecs.target.conformed(options.prefix));
  const Index longest = *architecture().max_output_length;
  if (std::ssize(prefix) > longest)
    throw Error("the prefix is longer than the model's max_output_length of {} tokens", longest);
  if (std::ranges::count(prefix, Codec::unknown_id) > 0)
    throw Error("the model cannot write all of the prefix '{}'", options.prefix);
  return {.max_output_length = longest,
          .beam = options.temperature > 0 ? options.n_best : std::max(beam, options.n_best),
          .length_penalty = options.length_penalty.value_or(architecture().length_penalty),
          .temperature = options.temperature,
          .top_k = options.top_k,
          .seed = options.seed,
          .first_source = options.first_source,
          .prefix = prefix,
          .banned = {Codec::go_id, Codec::unknown_id}};
}

Translation Seq2SeqModel::translation(const Source& source, const std::vector<Hypothesis>& found,
                                      const DecodeOptions& options) const {
  const auto text_of = [&](const std::vector<Index>& tokens) {
    const std::string text = codecs.target.decode(tokens);
    return codecs.lexicon ? codecs.lexicon->restored(source.passage, text) : text;
  };
  if (source.is_blank) return {text_of({}), {{text_of({})}}};
  std::vector<Candidate> candidates;
  for (const Hypothesis& output : found) {
    const std::string text = text_of(output.tokens);
    // Different subwords can spell one text.
    const bool is_new =
        options.temperature > 0 || std::ranges::count(candidates, text, &Candidate::text) == 0;
    if (is_new && std::ssize(candidates) < options.n_best)
      candidates.push_back({text, output.log_probability, output.score, output.ended});
  }
  return {candidates.front().text, candidates, source.cut};
}

std::vector<Translation> Seq2SeqModel::translate(const std::vector<Source>& batch, Index first,
                                                 const DecodeOptions& options) const {
  const kernels::IndependentRows same_bits_in_any_batch;
  SearchOptions searching = search_options(options);
  searching.first_source += first;
  const auto found = search(*network, packed(batch), searching);
  std::vector<Translation> all(batch.size());
  for (Index i = 0; i < std::ssize(batch); ++i) {
    all[i] = translation(batch[i], found[i], options);
    const std::vector<Source>& later = batch[i].later;
    if (later.empty()) continue;
    for (const Translation& next : translate_all(
             std::ssize(later), [&](Index at) { return later[at]; },
             for_later_passages(options, first + i)))
      append(all[i], next);
  }
  return all;
}

std::vector<Translation> Seq2SeqModel::translate_all(Index count,
                                                     const std::function<Source(Index)>& source_at,
                                                     const DecodeOptions& options) const {
  std::vector<Translation> all;
  for_each_batch(0, count, source_at, search_options(options).beam,
                 [&](Index first, const std::vector<Source>& batch) {
                   std::ranges::move(translate(batch, first, options), std::back_inserter(all));
                 });
  return all;
}

Alignment Seq2SeqModel::align(const Source& source, const DecodeOptions& options) const {
  const Tape inference({.record = false});
  const kernels::IndependentRows same_bits_in_any_batch;
  const std::vector<Hypothesis> found =
      search(*network, packed({source}), search_options(options)).front();
  const Hypothesis best = source.is_blank ? Hypothesis{.tokens = {}, .ended = true} : found.front();
  Alignment alignment{translation(source, found, options), {}, {}, {}, {}};
  for (const Index id : best.tokens) alignment.output_tokens.push_back(codecs.target.token(id));
  if (best.ended) alignment.output_tokens.push_back(codecs.target.token(Codec::end_id));

  const Index positions = source.values.size(0);
  alignment.weights = spread_over_positions(slice(network->alignment(source.values, best.tokens), 0,
                                                  0, std::ssize(alignment.output_tokens)),
                                            positions, architecture().positions_per_key());
  if (!codecs.source) return alignment;

  alignment.source_tokens = codecs.source->split(codecs.source->conformed(source.passage.text));
  alignment.source_tokens.resize(positions - 1);
  alignment.source_tokens.push_back(codecs.source->token(Codec::end_id));
  for (std::vector<std::string>* tokens : {&alignment.source_tokens, &alignment.output_tokens})
    std::ranges::transform(*tokens, tokens->begin(), datasets::Lexicon::with_visible_tags);
  DecodeOptions rest = for_later_passages(options, 0);
  for (const Source& next : source.later) {
    append(alignment, align(next, rest));
    ++rest.first_source;
  }
  return alignment;
}

TestScores<TranslationEvaluation> Seq2SeqModel::evaluate(
    const datasets::PairDataset& data, const TranslationEvaluationOptions& options,
    const datasets::RowRecord* record) const {
  validate(data);
  const SearchOptions searching = search_options(options.decoding);
  const RankShare own =
      scoring_share(*this, data, data.size(), options.across_ranks,
                    {{"the search", fmt::format("a beam of {} with a length penalty of {}",
                                                searching.beam, searching.length_penalty)}});
  check_takes(data.is_speech());
  if (record != nullptr) check_direction(data, codecs);
  const Tape inference({.record = false});
  const auto source_at = [&](Index i) {
    return data.is_speech() ? read(data.recordings[i]) : read(data.sources[i]);
  };
  const std::optional<datasets::PairDataset> tagged = tagged_pairs(data, codecs.lexicon);
  const datasets::PairDataset& taught_pairs = tagged ? *tagged : data;
  std::vector<ScoredPair> made;
  double loss = 0;
  const auto score = [&](Index first, const std::vector<Source>& batch) {
    std::vector<std::vector<Index>> targets(batch.size());
    std::vector<Source> whole = batch;  // The loss is that of the pair as training would have it.
    for (Index i = 0; i < std::ssize(batch); ++i) {
      if (codecs.lexicon) whole[i] = read_passage({taught_pairs.sources[first + i]});
      std::vector<Index>& ids = targets[i] = codecs.target.encode(taught_pairs.targets[first + i]);
      ids.resize(std::min(std::ssize(ids), *architecture().max_output_length));
    }
    const Seq2SeqLoss taught =
        network->loss(packed(whole), sequences(targets), {.penalty_weight = 0});
    const Tensor by_token = cross_entropy(taught.logits.values(), taught.expected.values(),
                                          {.reduction = Reduction::none});
    const auto losses = sum(taught.expected.with_values(by_token)).to_vector<double>();
    loss += taught.loss.item<double>();
    // A search over scores that are not finite would throw.
    const auto outputs = std::isfinite(loss) ? translate(batch, first, options.decoding)
                                             : std::vector<Translation>(batch.size());
    for (Index i = 0; i < std::ssize(batch); ++i)
      made.push_back(
          {outputs[i].text, losses[i], taught.expected.lengths()[i], outputs[i].tokens_cut > 0});
    own.report(options.on_progress, std::ssize(made));
  };
  const std::vector<ScoredPair> pairs = own.gather<ScoredPair>([&] {
    for_each_batch(own.first(), own.size(), source_at, searching.beam, score);
    return std::move(made);
  });
  return scores_with_overlap(
      data, record, [&](const std::vector<Index>& rows) { return totals_of(pairs, data, rows); });
}

}  // namespace heed::models
