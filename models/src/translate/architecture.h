// What every sequence-to-sequence architecture has: an encoder, the tokens and the search. Each
// adds its own decoder.
#pragma once

#include <heed/datasets/codec.h>
#include <heed/datasets/pair_dataset.h>
#include <heed/datasets/pair_loader.h>
#include <heed/models/decoders.h>

#include "models/src/pipeline/architecture.h"
#include "models/src/pipeline/run.h"
#include "models/src/translate/listening.h"

namespace heed::models {

enum class EncoderKind { gru, lstm, listener, transformer };

struct DecoderPlace {
  nn::Scope scope;
  Index vocabulary_size;
  MemoryShape memory;
  Tying tying;
};

class Seq2SeqArchitecture : public Architecture {
 public:
  Seq2SeqArchitecture();
  void declare(SettingList& list) override;
  void check() const override;

  // The scopes are "embed", "encoder" and "decoder". Speech has no source vocabulary.
  Seq2Seq build(const nn::Scope& scope, Index source_vocabulary, Index target_vocabulary) const;
  // How many of a source's positions one token of the encoder's memory stands for.
  Index positions_per_key() const {
    return encoder == EncoderKind::listener ? Index{1} << std::min<Index>(encoder_layers - 1, 32)
                                            : 1;
  }

  // The numbers that training keeps for each step of each row, where they dwarf the weights.
  virtual double values_per_step(double steps, double keys) const = 0;
  // Of the decoder's penalty in the loss.
  virtual double penalty_weight() const { return 0; }

  Index embedding = 128;
  Index hidden = 256;
  Index layers = 1;
  EncoderKind encoder = EncoderKind::gru;
  Index encoder_layers = 1;
  Index directions = 2;
  Index heads = 4;
  Index feed_forward = 256;
  bool norm_first = true;
  bool ties_embeddings = false, ties_output = false, ties_recurrent = false;
  Auto<datasets::CodecUnit> tokens, target_tokens;
  bool reverse = false;
  bool has_lexicon = true;
  std::optional<Listening> listening;
  Index vocabulary_size = 5000;
  Index max_length = 200;
  Auto<Index> max_output_length;
  Index beam = 5;
  double length_penalty = 1;
  Auto<double> dropout;
  double label_smoothing = 0.1;
  double scheduled_sampling = 0;
  Index average = 1;

  // These multiply the automatic number of epochs. Each step on prose costs more, and overfits
  // sooner.
  double epoch_scale = 8, prose_epoch_scale = 4.5;

 protected:
  virtual std::unique_ptr<Decoder> decoder(const DecoderPlace& place) const = 0;
  virtual bool decodes_recurrently() const = 0;
  SelfAttentionOptions self_attention(Index depth) const;

 private:
  std::unique_ptr<Encoder> build_encoder(const nn::Scope& scope, Index in) const;
};

// Whether these are sentences in a large vocabulary, and not words, dates or phonemes. Few outputs
// are then exactly right, and models overfit.
bool is_prose(const std::vector<std::string>& texts, const Run& run);

// Replaces "auto" in `tokens` and `target_tokens`. Any `earlier` codecs are extended. A run that
// began in release 1.0 gets the codecs that it got then.
datasets::Codecs choose_codecs(const datasets::PairDataset& train,
                               Seq2SeqArchitecture& architecture, const datasets::Codecs* earlier,
                               const Run& run);

// The pairs as the network learns them, if the codecs tag them.
std::optional<datasets::PairDataset> tagged_pairs(const datasets::PairDataset& data,
                                                  const std::optional<datasets::Lexicon>& lexicon);

// Refuses data whose sources are plainly in the targets' tokens, and its targets in the sources'.
void check_direction(const datasets::PairDataset& data, const datasets::Codecs& codecs);

// The names of the setting `tokens`.
Allowed<datasets::CodecUnit> codec_units();

std::vector<BundledModel> translation_architectures();
std::vector<BundledModel> speech_architectures();

}  // namespace heed::models
