#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/losses.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>
#include <heed/datasets/codec.h>
#include <heed/models/seq2seq.h>

#include "core/internal/checks.h"

namespace heed::models {
namespace {

// Replaces a share of `tokens` with draws from the decoder's output for those rows.
void sample_some(std::vector<Index>& tokens, double share, const Decoder& decoder,
                 const Tensor& features, const std::vector<Index>& feature_rows) {
  std::vector<Index> chosen, rows;
  for (Index i = 0; i < std::ssize(tokens); ++i) {
    if (default_generator().uniform() >= share) continue;
    chosen.push_back(i);
    rows.push_back(feature_rows[i]);
  }
  if (chosen.empty()) return;
  const Tape unrecorded({.record = false});
  const Tensor odds = softmax(decoder.logits(index_select(features, 0, tensor(rows))), -1);
  if (std::isnan(sum(odds).item<double>())) return;  // The loss will tell.
  const Tensor drawn = multinomial(odds);
  for (std::size_t i = 0; i < chosen.size(); ++i) tokens[chosen[i]] = drawn.data<Index>()[i];
}

Sequences framed(const Sequences& targets, const std::vector<Index>& before,
                 const std::vector<Index>& after) {
  const std::vector<Index> ids = targets.values().to_vector<Index>();
  std::vector<std::vector<Index>> rows(targets.size(), before);
  for (Index i = 0; i < targets.size(); ++i) {
    rows[i].insert(rows[i].end(), ids.begin() + targets.offsets()[i],
                   ids.begin() + targets.offsets()[i + 1]);
    rows[i].insert(rows[i].end(), after.begin(), after.end());
  }
  return sequences(rows);
}

void check_token_ids(const char* op, const Sequences& ids, Index batch) {
  detail::check_dtype(op, "the target tokens", ids.values(), DType::i64);
  detail::check_rank(op, "the target tokens", ids.values(), 1);
  if (ids.size() != batch || batch == 0)
    throw Error("{}: there are {} sources and {} targets", op, batch, ids.size());
}

}  // namespace

ForcedLogits Decoder::teacher_force(const Encoding& encoding, const Sequences& inputs,
                                    const TeacherForcingOptions& options) const {
  check_token_ids("teacher_force", inputs, encoding.memory.size());
  detail::check_fraction("teacher_force", "scheduled_sampling", options.scheduled_sampling);
  detail::check_positive("teacher_force", "the longest input's length", inputs.max_length());
  const std::vector<Index> ids = inputs.values().to_vector<Index>();
  nn::DecoderState state = start(encoding);
  std::vector<Tensor> features, penalties;
  std::vector<Index> places(ids.size());  // Of each token among all steps' rows.
  for (Index place = 0; state.step < inputs.max_length(); ++state.step) {
    std::vector<Index> live, previous;
    for (Index row = 0; row < state.size(); ++row) {
      const Index source = state.sources[row];
      if (state.step >= inputs.lengths()[source]) continue;
      live.push_back(row);
      previous.push_back(ids[inputs.offsets()[source] + state.step]);
      places[inputs.offsets()[source] + state.step] = place++;
    }
    if (options.scheduled_sampling > 0 && is_training() && state.step > 0)
      sample_some(previous, options.scheduled_sampling, *this, features.back(), live);
    state.select(live);
    const DecoderStep made = step(tensor(previous), state);
    features.push_back(made.features);
    if (made.penalty.defined()) penalties.push_back(made.penalty);
  }
  return {inputs.with_values(logits(index_select(cat(features), 0, tensor(places)))),
          penalties.empty() ? Tensor() : sum(cat(penalties))};
}

TokenVectors::TokenVectors(const nn::Scope& scope, Index vocabulary_size, Index width)
    : table_(scope, vocabulary_size, width,
             {.weight_init =
                  nn::normal(0, 1 / std::sqrt(std::max(1.0, static_cast<double>(width))))}) {}

Tensor TokenVectors::operator()(const Tensor& ids) const {
  return table_(ids) * std::sqrt(static_cast<double>(weight().size(1)));
}

Seq2Seq::Seq2Seq(std::optional<TokenVectors> words, std::unique_ptr<Encoder> encoder,
                 std::unique_ptr<Decoder> decoder)
    : words_(std::move(words)), encoder_(std::move(encoder)), decoder_(std::move(decoder)) {
  if (!encoder_ || !decoder_) throw Error("Seq2Seq: needs both an encoder and a decoder");
}

Encoding Seq2Seq::encode(const Sequences& sources) const {
  if (!encoder_) throw Error("Seq2Seq: this model has been moved from");
  return (*encoder_)(words_ ? sources.with_values((*words_)(sources.values())) : sources);
}

Seq2SeqLoss Seq2Seq::loss(const Sequences& sources, const Sequences& targets,
                          const Seq2SeqLossOptions& options) const {
  check_token_ids("Seq2Seq", targets, sources.size());
  const Encoding encoding = encode(sources);
  const Sequences expected = framed(targets, {}, {datasets::Codec::end_id});
  const auto [logits, penalty] = decoder_->teacher_force(
      encoding, framed(targets, {datasets::Codec::go_id}, {}), {options.scheduled_sampling});
  Tensor loss = cross_entropy(logits, expected, {.label_smoothing = options.label_smoothing});
  if (penalty.defined())
    loss += penalty * (options.penalty_weight / static_cast<double>(expected.values().numel()));
  return {loss, logits, expected};
}

Tensor Seq2Seq::alignment(const Tensor& source, const std::vector<Index>& target) const {
  const Encoding encoding = encode(pack({source}));
  nn::DecoderState state = decoder_->start(encoding);
  state.wants_weights = true;
  std::vector<Tensor> rows;
  for (; state.step <= std::ssize(target); ++state.step) {
    const Index previous = state.step == 0 ? datasets::Codec::go_id : target[state.step - 1];
    const Tensor weights = decoder_->step(tensor<Index>({previous}), state).weights.values();
    if (!weights.defined()) throw Error("alignment: this decoder gives no attention weights");
    rows.push_back(reshape(weights, {weights.numel()}));
  }
  return stack(rows);
}

}  // namespace heed::models
