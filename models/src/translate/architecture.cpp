#include "models/src/translate/architecture.h"

#include <heed/datasets/audio.h>

namespace heed::models {

Allowed<datasets::CodecUnit> codec_units() {
  using enum datasets::CodecUnit;
  return one_of<datasets::CodecUnit>(
      {{"characters", characters}, {"words", words}, {"subwords", subwords}});
}

Seq2SeqArchitecture::Seq2SeqArchitecture() {
  lr = 0.002;
  warm_up = 100;
}

void Seq2SeqArchitecture::declare(SettingList& list) {
  using enum EncoderKind;
  const bool recurs = encoder != transformer;
  const bool has_transformer = !recurs || !decodes_recurrently();
  list.add_shape("embedding", embedding, integers(1, 4096),
                 "the width of token vectors, and of a Transformer");
  list.add_shape("hidden", hidden, integers(1, 4096),
                 "the width of recurrent layers, both ways together")
      .only_with("a recurrent encoder", recurs || decodes_recurrently());
  list.add_shape("layers", layers, integers(1, 64), "of the decoder");
  list.add_shape(
      "encoder", encoder,
      one_of<EncoderKind>(
          {{"gru", gru}, {"lstm", lstm}, {"listener", listener}, {"transformer", transformer}}),
      "its kind");
  list.add_shape("encoder_layers", encoder_layers, integers(1, 64), "of the encoder");
  list.add_shape("directions", directions, integers(1, 2), "that a recurrent encoder reads in")
      .only_with("a recurrent encoder", recurs);
  list.add_shape("heads", heads, integers(1, 4096), "of a Transformer")
      .only_with("encoder=transformer", has_transformer);
  list.add_shape("feed_forward", feed_forward, integers(1, 65'536),
                 "units in a Transformer's feed-forward networks")
      .only_with("encoder=transformer", has_transformer);
  list.add_shape("norm", norm_first, one_of<bool>({{"pre", true}, {"post", false}}),
                 "where a Transformer's layer norms are")
      .only_with("encoder=transformer", has_transformer);
  list.add_switches("tie",
                    {{"embeddings", &ties_embeddings},
                     {"output", &ties_output},
                     {"recurrent", &ties_recurrent}},
                    "weights to share")
      .shapes_model();
  list.add_shape("tokens", tokens, codec_units(), "what texts are split into");
  if (listening) {
    listening->declare(list);
  } else {
    list.add_shape("target_tokens", target_tokens, codec_units(), "the targets', if they differ");
    list.add_shape("reverse", reverse, off_or_on(),
                   "learns the data's pairs from target to source");
    list.add_shape("lexicon", has_lexicon, off_or_on(),
                   "copies names and numbers, restores a source's case, and splits its sentences")
        .was("off");
  }
  list.add("vocabulary_size", vocabulary_size, integers(4, 1'000'000),
           "the most tokens to know on each side");
  list.add("max_length", max_length, integers(1, 100'000),
           "the most tokens or frames; longer pairs are not trained on");
  list.add("max_output_length", max_output_length, integers(1, 200'000),
           "the most tokens to write");
  list.add("beam", beam, integers(1, 1000), "outputs kept in the search; 1 is greedy")
      .only_decodes();
  list.add("length_penalty", length_penalty, non_negative_numbers(), "more favours longer outputs")
      .only_decodes();
  list.add("dropout", dropout, fractions(), "between layers; more for a large vocabulary");
  list.add("label_smoothing", label_smoothing, fractions(),
           "the share of each target spread over all tokens");
  list.add("scheduled_sampling", scheduled_sampling, fractions(),
           "the share of training inputs drawn from the model itself");
  list.add("average", average, integers(1, 1'000'000),
           "the last epochs whose weights are averaged");
  list.add("warm_up", warm_up, integers(0, 100'000'000), "the most steps over which lr rises");
  Architecture::declare(list);
}

void Seq2SeqArchitecture::check() const {
  if (listening) listening->check();
  if (ties_embeddings && target_tokens && target_tokens != tokens)
    throw SettingError("tie=embeddings needs the same tokens on both sides; set only tokens");
  if (ties_recurrent && directions == 2 && decodes_recurrently())
    throw SettingError("tie=recurrent needs directions=1");
  try {  // The layers know best what they cannot take, and counting allocates nothing.
    nn::count_parameters(
        [&](const nn::Scope& scope) { build(scope, vocabulary_size, vocabulary_size); });
  } catch (const Error& error) {
    throw SettingError("{}", error.what());
  }
}

SelfAttentionOptions Seq2SeqArchitecture::self_attention(Index depth) const {
  check_heads_divide(heads, "embedding", embedding);
  return {embedding, heads, depth, feed_forward, dropout.value_or(0), norm_first};
}

std::unique_ptr<Encoder> Seq2SeqArchitecture::build_encoder(const nn::Scope& scope,
                                                            Index in) const {
  const double rate = dropout.value_or(0);
  if (encoder == EncoderKind::transformer)
    return std::make_unique<SelfAttentionEncoder>(scope, in, self_attention(encoder_layers));
  if (encoder == EncoderKind::listener) {
    if (directions != 2)
      throw SettingError("encoder=listener reads both ways, so it needs directions=2");
    return std::make_unique<Listener>(scope, in, ListenerOptions{hidden, encoder_layers, rate});
  }
  return std::make_unique<RecurrentEncoder>(
      scope, in,
      RecurrentEncoderOptions{encoder == EncoderKind::gru ? Cell::gru : Cell::lstm, hidden,
                              encoder_layers, directions == 2, rate});
}

Seq2Seq Seq2SeqArchitecture::build(const nn::Scope& scope, Index source_vocabulary,
                                   Index target_vocabulary) const {
  const Index in = listening ? datasets::speech_log_mel.bands : embedding;
  std::optional<TokenVectors> words;
  if (!listening) words.emplace(scope / "embed", source_vocabulary, in);
  std::unique_ptr<Encoder> reader = build_encoder(scope / "encoder", in);

  Tying tying{.output = ties_output};
  if (ties_recurrent) tying.encoder = scope / "encoder";
  if (ties_embeddings) {
    if (!words) throw SettingError("speech has no source tokens for tie=embeddings");
    tying.embedding = words->weight();
  }
  auto writer = decoder({scope / "decoder", target_vocabulary, reader->shape(), tying});
  return {std::move(words), std::move(reader), std::move(writer)};
}

}  // namespace heed::models
