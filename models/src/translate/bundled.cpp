// The bundled sequence-to-sequence models: each is a decoder, and defaults for the rest.
#include "models/src/translate/architecture.h"

namespace heed::models {
namespace {

RecurrentDecoderOptions recurrent_options(const DecoderPlace& place, const Settings& settings) {
  return {.embedding = whole(settings, "embedding"),
          .hidden = whole(settings, "hidden"),
          .layers = whole(settings, "layers"),
          .dropout = real(settings, "dropout"),
          .attention = attention_options(settings),
          .tying = place.tying};
}

template <class Kind, class Options>
std::unique_ptr<Decoder> placed(const DecoderPlace& place, const Options& options) {
  return std::make_unique<Kind>(place.scope, place.vocabulary_size, place.memory, options);
}

FirstState first_state_named(const std::string& name) {
  return name == "backward"  ? FirstState::backward
         : name == "forward" ? FirstState::forward
         : name == "zeros"   ? FirstState::zeros
                             : FirstState::backward_linear;
}

Seq2SeqArchitecture bahdanau_architecture() {
  return {
      .name = "bahdanau",
      .task = seq2seq_task,
      .description = "A GRU decoder that attends from its previous state",
      .settings = with_seq2seq_settings(
          with_attention_settings({shaping(
              choice_setting({"first_state", "backward", "the decoder's, from the encoder"},
                             {"backward", "backward-linear", "forward", "zeros"}))}),
          {{"encoder", "gru"}, {"encoder_layers", "1"}, {"layers", "1"}, {"score", "additive"}}),
      .demo_settings = {{"embedding", "32"}, {"hidden", "128"}, {"lr", "0.005"}},
      .epoch_scale = 8,
      .prose_epoch_scale = 4.5,
      .decoder = [](const DecoderPlace& place, const Settings& settings) {
        return placed<BahdanauDecoder>(
            place, BahdanauDecoderOptions{recurrent_options(place, settings),
                                          first_state_named(settings.at("first_state"))});
      }};
}

Seq2SeqArchitecture luong_architecture() {
  return {
      .name = "luong",
      .task = seq2seq_task,
      .description = "An LSTM decoder that attends from its new state",
      .settings = with_seq2seq_settings(
          with_attention_settings({shaping(
              choice_setting({"input_feeding", "on", "whether a step reads the last one's output"},
                             {"on", "off"}))}),
          {{"encoder", "lstm"}, {"encoder_layers", "2"}, {"layers", "2"}, {"score", "general"}}),
      .demo_settings = {{"embedding", "32"}, {"hidden", "128"}, {"lr", "0.005"}},
      .epoch_scale = 8,
      .prose_epoch_scale = 4.5,
      .decoder =
          [](const DecoderPlace& place, const Settings& settings) {
            return placed<LuongDecoder>(place,
                                        LuongDecoderOptions{recurrent_options(place, settings),
                                                            is(settings, "input_feeding", "on")});
          },
      .writes_from_hidden = true};
}

Seq2SeqArchitecture las_architecture() {
  std::vector<Setting> settings = with_seq2seq_settings(
      with_attention_settings(
          {or_automatic(shaping(whole_setting(
               {"sample_rate", automatic, "that recordings are brought to; the commonest"}, 4'000,
               192'000))),
           whole_setting({"time_masks", "1", "runs of frames hidden in each training recording"}, 0,
                         100),
           whole_setting({"frequency_masks", "1", "runs of bands, likewise"}, 0, 100)}),
      {{"encoder", "listener"},
       {"encoder_layers", "3"},
       {"layers", "2"},
       {"score", "mlp"},
       {"tokens", "characters"},
       {"target_tokens", ""},
       {"reverse", ""},
       {"max_length", "3000"},
       {"scheduled_sampling", "0.1"}});
  return {.name = "las",
          .task = speech_task,
          .description = "Listen, Attend and Spell: from speech to text",
          .settings = settings,
          .demo_settings = {{"embedding", "32"},
                            {"hidden", "96"},
                            {"lr", "0.005"},
                            {"tokens", "words"},
                            {"time_masks", "0"},
                            {"frequency_masks", "0"},
                            {"epochs", "10"}},
          .epoch_scale = 5,
          .prose_epoch_scale = 5,
          .decoder =
              [](const DecoderPlace& place, const Settings& settings) {
                return placed<Speller>(place, SpellerOptions{recurrent_options(place, settings)});
              },
          .writes_from_hidden = true};
}

Seq2SeqArchitecture transformer_seq2seq_architecture() {
  return {.name = "transformer-seq2seq",
          .task = seq2seq_task,
          .description = "A Transformer's encoder and decoder",
          .settings = with_seq2seq_settings({}, {{"encoder", "transformer"},
                                                 {"encoder_layers", "4"},
                                                 {"layers", "4"},
                                                 {"tie", "output"},
                                                 {"lr", "0.003"},
                                                 {"warm_up", "400"}}),
          .demo_settings = {{"embedding", "64"},
                            {"encoder_layers", "2"},
                            {"layers", "2"},
                            {"feed_forward", "128"},
                            {"lr", "0.005"}},
          .epoch_scale = 11,
          .prose_epoch_scale = 8.5,
          .decoder = [](const DecoderPlace& place, const Settings& settings) {
            return placed<SelfAttentionDecoder>(
                place, SelfAttentionDecoderOptions{self_attention_options(settings, "layers"),
                                                   place.tying});
          }};
}

}  // namespace

const std::vector<Seq2SeqArchitecture>& seq2seq_architectures() {
  static const std::vector<Seq2SeqArchitecture> all{bahdanau_architecture(), luong_architecture(),
                                                    las_architecture(),
                                                    transformer_seq2seq_architecture()};
  return all;
}

}  // namespace heed::models
