// The bundled sequence-to-sequence models: each is a decoder, and defaults for the rest.
#include "models/src/translate/architecture.h"

namespace heed::models {
namespace {

enum class ScoreKind { dot, scaled_dot, general, additive, location, location_aware, mlp, gated };

template <class Kind, class Options>
std::unique_ptr<Decoder> placed(const DecoderPlace& place, const Options& options) {
  return std::make_unique<Kind>(place.scope, place.vocabulary_size, place.memory, options);
}

// A recurrent decoder, with one attention over the memory.
struct RecurrentSeq2Seq : Seq2SeqArchitecture {
  void declare(SettingList& list) override {
    using enum ScoreKind;
    using nn::AttentionDecay, nn::Locality;
    std::vector<std::pair<std::string, ScoreKind>> scores{
        {"dot", dot},           {"scaled-dot", scaled_dot},
        {"general", general},   {"additive", additive},
        {"location", location}, {"location-aware", location_aware},
        {"mlp", mlp},           {"gated", gated}};
    list.add_shape("score", score, one_of(scores), "of the attention");
    scores.pop_back();
    list.add_shape("gated_score", gated_score, one_of(scores), "the score behind score=gated")
        .only_with("score=gated", score == gated);
    list.add_shape("locality", locality,
                   one_of<Locality>({{"global", Locality::global},
                                     {"local-m", Locality::local_m},
                                     {"local-p", Locality::local_p}}),
                   "where a step may attend");
    list.add("window", window, integers(1, 100'000),
             "how many places local attention sees each way")
        .only_with("locality=local-m or local-p", locality != Locality::global);
    list.add_shape("attention_decay", decay,
                   one_of<AttentionDecay>({{"none", AttentionDecay::none},
                                           {"coverage", AttentionDecay::coverage},
                                           {"temporal", AttentionDecay::temporal}}),
                   "of what has been attended to");
    list.add("coverage_weight", coverage_weight, non_negative_numbers(),
             "of attention_decay=coverage's penalty")
        .only_with("attention_decay=coverage", has_coverage());
    list.add("forward", forward, off_or_on(),
             "attention that moves on by at most one place a step");
    Seq2SeqArchitecture::declare(list);
  }

  void check() const override {
    if (ties_output && writes_from_hidden && hidden != embedding)
      throw SettingError("for {}, tie=output needs hidden and embedding to be equal", name);
    if (forward && locality != nn::Locality::global)
      throw SettingError("forward=on needs locality=global, not {}",
                         settings().at(name_of(&locality)));
    Seq2SeqArchitecture::check();
  }

  void use_demo_sizes() override {
    embedding = 32;
    hidden = 128;
    lr = 0.005;
  }

  // Some scores keep a copy of what a row attends to, at every step.
  double values_per_step(double /*steps*/, double keys) const override {
    const int copies = (score == ScoreKind::gated ? 4 : 0) +
                       (score == ScoreKind::location_aware || has_coverage() ? 1 : 0);
    return copies * keys * static_cast<double>(hidden);
  }
  double penalty_weight() const override { return coverage_weight; }
  bool decodes_recurrently() const override { return true; }

  bool has_coverage() const { return decay == nn::AttentionDecay::coverage; }

  // `kind` is one of the two fields.
  nn::ScoreMaker score_maker(const ScoreKind& kind) const {
    using enum ScoreKind;
    if (has_coverage() && kind != gated && kind != additive && kind != location_aware) {
      throw SettingError(
          "attention_decay=coverage needs an additive or location-aware score, not {}",
          settings().at(name_of(&kind)));
    }
    switch (kind) {
      case dot: return nn::make_score<nn::DotScore>();
      case scaled_dot: return nn::make_score<nn::ScaledDotScore>();
      case general: return nn::make_score<nn::GeneralScore>();
      case additive:
        return nn::make_score<nn::AdditiveScore>(
            nn::AdditiveScoreOptions{.coverage = has_coverage()});
      case location:
        return nn::make_score<nn::LocationScore>(max_length + 1);  // And the end token.
      case location_aware:
        return nn::make_score<nn::LocationAwareScore>(
            nn::LocationAwareScoreOptions{.coverage = has_coverage()});
      case mlp: return nn::make_score<nn::MLPScore>();
      case gated: break;
    }
    return nn::make_score<nn::GatedScore>(score_maker(gated_score));
  }

  RecurrentDecoderOptions recurrent(const DecoderPlace& place) const {
    const nn::DecoderAttentionOptions attention{score_maker(score), locality, window, decay,
                                                forward};
    return {embedding, hidden, layers, dropout.value_or(0), attention, place.tying};
  }

  ScoreKind score = ScoreKind::additive, gated_score = ScoreKind::additive;
  nn::Locality locality = nn::Locality::global;
  Index window = 10;
  nn::AttentionDecay decay = nn::AttentionDecay::none;
  double coverage_weight = 1;
  bool forward = false;
  // Whether the output layer reads `hidden` features, rather than `embedding`.
  bool writes_from_hidden = false;
};

struct Bahdanau : RecurrentSeq2Seq {
  void declare(SettingList& list) override {
    list.add_shape("first_state", first_state,
                   one_of<FirstState>({{"backward", FirstState::backward},
                                       {"backward-linear", FirstState::backward_linear},
                                       {"forward", FirstState::forward},
                                       {"zeros", FirstState::zeros}}),
                   "the decoder's, from the encoder");
    RecurrentSeq2Seq::declare(list);
  }

  std::unique_ptr<Decoder> decoder(const DecoderPlace& place) const override {
    return placed<BahdanauDecoder>(place, BahdanauDecoderOptions{recurrent(place), first_state});
  }

  FirstState first_state = FirstState::backward;
};

struct Luong : RecurrentSeq2Seq {
  Luong() {
    encoder = EncoderKind::lstm;
    encoder_layers = layers = 2;
    score = ScoreKind::general;
    writes_from_hidden = true;
  }

  void declare(SettingList& list) override {
    list.add_shape("input_feeding", input_feeding, one_of<bool>({{"on", true}, {"off", false}}),
                   "whether a step reads the last one's output");
    RecurrentSeq2Seq::declare(list);
  }

  std::unique_ptr<Decoder> decoder(const DecoderPlace& place) const override {
    return placed<LuongDecoder>(place, LuongDecoderOptions{recurrent(place), input_feeding});
  }

  bool input_feeding = true;
};

struct ListenAttendSpell : RecurrentSeq2Seq {
  ListenAttendSpell() {
    listening.emplace();
    encoder = EncoderKind::listener;
    encoder_layers = 3;
    layers = 2;
    score = ScoreKind::mlp;
    tokens = datasets::CodecUnit::characters;
    max_length = 3000;
    scheduled_sampling = 0.1;
    epoch_scale = prose_epoch_scale = 5;
    writes_from_hidden = true;
  }

  void use_demo_sizes() override {
    RecurrentSeq2Seq::use_demo_sizes();
    hidden = 96;
    tokens = datasets::CodecUnit::words;
    listening->masks.time_masks = listening->masks.frequency_masks = 0;
    epochs = 10;
  }

  std::unique_ptr<Decoder> decoder(const DecoderPlace& place) const override {
    return placed<Speller>(place, SpellerOptions{recurrent(place)});
  }
};

struct TransformerSeq2Seq : Seq2SeqArchitecture {
  TransformerSeq2Seq() {
    encoder = EncoderKind::transformer;
    encoder_layers = layers = 4;
    ties_output = true;
    lr = 0.003;
    warm_up = 400;
    epoch_scale = 11;
    prose_epoch_scale = 8.5;
  }

  void use_demo_sizes() override {
    embedding = 64;
    encoder_layers = layers = 2;
    feed_forward = 128;
    lr = 0.005;
  }

  // To sample, it goes a step at a time, and each step keeps the keys of all before it.
  double values_per_step(double steps, double /*keys*/) const override {
    return scheduled_sampling > 0 ? steps * static_cast<double>(layers * embedding) : 0;
  }
  bool decodes_recurrently() const override { return false; }

  std::unique_ptr<Decoder> decoder(const DecoderPlace& place) const override {
    return placed<SelfAttentionDecoder>(
        place, SelfAttentionDecoderOptions{self_attention(layers), place.tying});
  }
};

}  // namespace

std::vector<BundledModel> translation_architectures() {
  return {{"bahdanau", "A GRU decoder that attends from its previous state", defaults_of<Bahdanau>},
          {"luong", "An LSTM decoder that attends from its new state", defaults_of<Luong>},
          {"transformer-seq2seq", "A Transformer's encoder and decoder",
           defaults_of<TransformerSeq2Seq>}};
}

std::vector<BundledModel> speech_architectures() {
  return {{"las", "Listen, Attend and Spell: from speech to text", defaults_of<ListenAttendSpell>}};
}

}  // namespace heed::models
