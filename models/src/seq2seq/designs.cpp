// The bundled sequence-to-sequence models: each is a decoder, and defaults for the rest.
#include "models/src/seq2seq/design.h"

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

Seq2SeqDesign bahdanau_design() {
  return {
      "bahdanau",
      seq2seq_task,
      "A GRU decoder that attends from its previous state",
      with_seq2seq_settings(
          with_attention_settings({shaping(
              choice_setting({"first_state", "backward", "the decoder's, from the encoder"},
                             {"backward", "backward-linear", "forward", "zeros"}))}),
          {{"encoder", "gru"}, {"encoder_layers", "1"}, {"layers", "1"}, {"score", "additive"}}),
      {{"embedding", "32"}, {"hidden", "128"}, {"lr", "0.005"}},
      8,
      4.5,
      [](const DecoderPlace& place, const Settings& settings) -> std::unique_ptr<Decoder> {
        const std::string& first = settings.at("first_state");
        return std::make_unique<BahdanauDecoder>(place.scope, place.vocabulary_size, place.memory,
                                                 recurrent_options(place, settings),
                                                 first == "backward"  ? FirstState::backward
                                                 : first == "forward" ? FirstState::forward
                                                 : first == "zeros"   ? FirstState::zeros
                                                                    : FirstState::backward_linear);
      }};
}

Seq2SeqDesign luong_design() {
  return {
      "luong",
      seq2seq_task,
      "An LSTM decoder that attends from its new state",
      with_seq2seq_settings(
          with_attention_settings({shaping(
              choice_setting({"input_feeding", "on", "whether a step reads the last one's output"},
                             {"on", "off"}))}),
          {{"encoder", "lstm"}, {"encoder_layers", "2"}, {"layers", "2"}, {"score", "general"}}),
      {{"embedding", "32"}, {"hidden", "128"}, {"lr", "0.005"}},
      8,
      4.5,
      [](const DecoderPlace& place, const Settings& settings) -> std::unique_ptr<Decoder> {
        return std::make_unique<LuongDecoder>(
            place.scope, place.vocabulary_size, place.memory, recurrent_options(place, settings),
            settings.at("input_feeding") == "on" ? InputFeeding::on : InputFeeding::off);
      },
      true};
}

Seq2SeqDesign las_design() {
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
       {"scheduled_sampling", "0.1"},
       {"lr", "0.002"}});
  return {"las",
          speech_task,
          "Listen, Attend and Spell: from speech to text",
          settings,
          {{"embedding", "32"},
           {"hidden", "96"},
           {"lr", "0.005"},
           {"tokens", "words"},
           {"time_masks", "0"},
           {"frequency_masks", "0"},
           {"epochs", "10"}},
          5,
          5,
          [](const DecoderPlace& place, const Settings& settings) -> std::unique_ptr<Decoder> {
            return std::make_unique<Speller>(place.scope, place.vocabulary_size, place.memory,
                                             recurrent_options(place, settings));
          },
          true};
}

Seq2SeqDesign transformer_design() {
  return {"transformer-seq2seq",
          seq2seq_task,
          "A Transformer's encoder and decoder",
          with_seq2seq_settings({}, {{"encoder", "transformer"},
                                     {"encoder_layers", "4"},
                                     {"layers", "4"},
                                     {"tie", "output"},
                                     {"lr", "0.003"},
                                     {"warm_up", "400"}}),
          {{"embedding", "64"},
           {"encoder_layers", "2"},
           {"layers", "2"},
           {"feed_forward", "128"},
           {"lr", "0.005"}},
          11,
          8.5,
          [](const DecoderPlace& place, const Settings& settings) -> std::unique_ptr<Decoder> {
            return std::make_unique<SelfAttentionDecoder>(
                place.scope, place.vocabulary_size, place.memory,
                self_attention_options(settings, "layers"), place.tying);
          }};
}

}  // namespace

const std::vector<Seq2SeqDesign>& seq2seq_designs() {
  static const std::vector<Seq2SeqDesign> all{bahdanau_design(), luong_design(), las_design(),
                                              transformer_design()};
  return all;
}

}  // namespace heed::models
