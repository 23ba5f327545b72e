#include "models/src/translate/architecture.h"

#include <heed/datasets/audio.h>

#include "models/src/pipeline/training.h"

namespace heed::models {
namespace {

const std::vector<std::string> plain_scores{"dot",      "scaled-dot",     "general", "additive",
                                            "location", "location-aware", "mlp"};

nn::ScoreMaker score_named(const std::string& name, const Settings& settings) {
  const bool coverage = settings.at("attention_decay") == "coverage";
  if (name == "gated")
    return nn::make_score<nn::GatedScore>(score_named(settings.at("gated_score"), settings));
  if (name == "additive")
    return nn::make_score<nn::AdditiveScore>(nn::AdditiveScoreOptions{.coverage = coverage});
  if (name == "location-aware")
    return nn::make_score<nn::LocationAwareScore>(
        nn::LocationAwareScoreOptions{.coverage = coverage});
  if (coverage)
    throw SettingError("attention_decay=coverage needs an additive or location-aware score, not {}",
                       name);
  if (name == "dot") return nn::make_score<nn::DotScore>();
  if (name == "scaled-dot") return nn::make_score<nn::ScaledDotScore>();
  if (name == "general") return nn::make_score<nn::GeneralScore>();
  if (name == "mlp") return nn::make_score<nn::MLPScore>();
  // A source also has its end token.
  return nn::make_score<nn::LocationScore>(whole(settings, "max_length") + 1);
}

std::unique_ptr<Encoder> chosen_encoder(const nn::Scope& scope, Index in,
                                        const Settings& settings) {
  const std::string& kind = settings.at("encoder");
  if (kind == "transformer")
    return std::make_unique<SelfAttentionEncoder>(
        scope, in, self_attention_options(settings, "encoder_layers"));
  const Index width = whole(settings, "hidden"), layers = whole(settings, "encoder_layers");
  const double rate = real(settings, "dropout");
  const bool bidirectional = settings.at("directions") == "2";
  if (kind == "listener") {
    if (!bidirectional)
      throw SettingError("encoder=listener reads both ways, so it needs directions=2");
    return std::make_unique<Listener>(scope, in, ListenerOptions{width, layers, rate});
  }
  return std::make_unique<RecurrentEncoder>(
      scope, in,
      RecurrentEncoderOptions{kind == "gru" ? Cell::gru : Cell::lstm, width, layers, bidirectional,
                              rate});
}

bool encodes_recurrently(const Settings& settings) {
  return !is(settings, "encoder", "transformer");
}
bool decodes_recurrently(const Settings& settings) { return settings.contains("score"); }

Setting of_a_transformer(Setting setting) {
  return only_with(
      "encoder=transformer",
      [](const Settings& all) { return !encodes_recurrently(all) || !decodes_recurrently(all); },
      shaping(std::move(setting)));
}

}  // namespace

std::vector<Setting> with_attention_settings(std::vector<Setting> own) {
  std::vector<std::string> scores = plain_scores;
  scores.emplace_back("gated");
  own.insert(
      own.begin(),
      {shaping(choice_setting({"score", "", "of the attention"}, scores)),
       only_with("score", "gated",
                 shaping(choice_setting({"gated_score", "additive", "the score behind score=gated"},
                                        plain_scores))),
       shaping(choice_setting({"locality", "global", "where a step may attend"},
                              {"global", "local-m", "local-p"})),
       only_with(
           "locality=local-m or local-p",
           [](const Settings& all) { return !is(all, "locality", "global"); },
           whole_setting({"window", "10", "how many places local attention sees each way"}, 1,
                         100'000)),
       shaping(choice_setting({"attention_decay", "none", "of what has been attended to"},
                              {"none", "coverage", "temporal"})),
       only_with(
           "attention_decay", "coverage",
           non_negative_setting({"coverage_weight", "1", "of attention_decay=coverage's penalty"})),
       choice_setting({"forward", "off", "attention that moves on by at most one place a step"},
                      {"off", "on"})});
  return own;
}

std::vector<Setting> with_seq2seq_settings(std::vector<Setting> own, const Settings& defaults) {
  const std::vector<std::string> units{automatic, "characters", "words", "subwords"};
  own.insert(
      own.begin(),
      {shaping(whole_setting(
           {"embedding", "128", "the width of token vectors, and of a Transformer"}, 1, 4096)),
       only_with(
           "a recurrent encoder",
           [](const Settings& all) { return encodes_recurrently(all) || decodes_recurrently(all); },
           shaping(whole_setting(
               {"hidden", "256", "the width of recurrent layers, both ways together"}, 1, 4096))),
       shaping(whole_setting({"layers", "", "of the decoder"}, 1, 64)),
       shaping(
           choice_setting({"encoder", "", "its kind"}, {"gru", "lstm", "listener", "transformer"})),
       shaping(whole_setting({"encoder_layers", "", "of the encoder"}, 1, 64)),
       only_with(
           "a recurrent encoder", encodes_recurrently,
           shaping(whole_setting({"directions", "2", "that a recurrent encoder reads in"}, 1, 2))),
       of_a_transformer(whole_setting({"heads", "4", "of a Transformer"}, 1, 4096)),
       of_a_transformer(whole_setting(
           {"feed_forward", "256", "units in a Transformer's feed-forward networks"}, 1, 65'536)),
       of_a_transformer(choice_setting({"norm", "pre", "where a Transformer's layer norms are"},
                                       {"pre", "post"})),
       shaping(list_setting({"tie", "none", "weights to share"},
                            {"embeddings", "output", "recurrent"}))});
  own.insert(
      own.end(),
      {shaping(choice_setting({"tokens", automatic, "what texts are split into"}, units)),
       shaping(choice_setting({"target_tokens", automatic, "the targets', if they differ"}, units)),
       shaping(choice_setting({"reverse", "off", "learns the data's pairs from target to source"},
                              {"off", "on"})),
       whole_setting({"vocabulary_size", "5000", "the most tokens to know on each side"}, 4,
                     1'000'000),
       whole_setting(
           {"max_length", "200", "the most tokens or frames; longer pairs are not trained on"}, 1,
           100'000),
       or_automatic(
           whole_setting({"max_output_length", automatic, "the most tokens to write"}, 1, 200'000)),
       whole_setting({"beam", "5", "outputs kept in the search; 1 is greedy"}, 1, 1000),
       non_negative_setting({"length_penalty", "1", "more favours longer outputs"}),
       or_automatic(
           fraction_setting({"dropout", automatic, "between layers; more for a large vocabulary"})),
       fraction_setting(
           {"label_smoothing", "0.1", "the share of each target spread over all tokens"}),
       fraction_setting(
           {"scheduled_sampling", "0", "the share of training inputs drawn from the model itself"}),
       whole_setting({"average", "1", "the last epochs whose weights are averaged"}, 1, 1'000'000),
       whole_setting({"warm_up", "100", "the most steps over which lr rises"}, 0, 100'000'000)});
  for (Setting& setting : training_settings()) own.push_back(std::move(setting));
  Settings all = defaults;
  all.emplace("lr", "0.002");
  return with_defaults(std::move(own), all);
}

nn::DecoderAttentionOptions attention_options(const Settings& settings) {
  const std::string &locality = settings.at("locality"), &decay = settings.at("attention_decay");
  const bool forward = settings.at("forward") == "on";
  if (forward && locality != "global")
    throw SettingError("forward=on needs locality=global, not {}", locality);
  return {score_named(settings.at("score"), settings),
          locality == "global"    ? nn::Locality::global
          : locality == "local-m" ? nn::Locality::local_m
                                  : nn::Locality::local_p,
          whole(settings, "window"),
          decay == "none"       ? nn::AttentionDecay::none
          : decay == "coverage" ? nn::AttentionDecay::coverage
                                : nn::AttentionDecay::temporal,
          forward};
}

SelfAttentionOptions self_attention_options(const Settings& settings, const std::string& layers) {
  check_heads_divide(settings, "embedding");
  return {whole(settings, "embedding"),    whole(settings, "heads"),  whole(settings, layers),
          whole(settings, "feed_forward"), real(settings, "dropout"), settings.at("norm") == "pre"};
}

Seq2Seq build_network(const Seq2SeqArchitecture& architecture, const nn::Scope& scope,
                      Index source_vocabulary, Index target_vocabulary, const Settings& settings) {
  const Index in =
      architecture.listens() ? datasets::speech_log_mel.bands : whole(settings, "embedding");
  std::optional<TokenVectors> words;
  if (!architecture.listens()) words.emplace(scope / "embed", source_vocabulary, in);
  std::unique_ptr<Encoder> encoder = chosen_encoder(scope / "encoder", in, settings);

  Tying tying{.output = lists(settings, "tie", "output")};
  if (lists(settings, "tie", "recurrent")) tying.encoder = scope / "encoder";
  if (lists(settings, "tie", "embeddings")) {
    if (!words) throw SettingError("speech has no source tokens for tie=embeddings");
    tying.embedding = words->weight();
  }
  auto decoder = architecture.decoder(
      {scope / "decoder", target_vocabulary, encoder->shape(), tying}, settings);
  return {std::move(words), std::move(encoder), std::move(decoder)};
}

void check_architecture(const Seq2SeqArchitecture& architecture, Settings settings) {
  if (!architecture.listens() && lists(settings, "tie", "embeddings") &&
      settings.at("target_tokens") != automatic &&
      settings.at("target_tokens") != settings.at("tokens"))
    throw SettingError("tie=embeddings needs the same tokens on both sides; set only tokens");
  if (lists(settings, "tie", "recurrent") && settings.at("directions") == "2" &&
      decodes_recurrently(settings))
    throw SettingError("tie=recurrent needs directions=1");
  if (lists(settings, "tie", "output") && architecture.writes_from_hidden &&
      settings.at("hidden") != settings.at("embedding"))
    throw SettingError("for {}, tie=output needs hidden and embedding to be equal",
                       architecture.name);
  // The layers know best what they cannot take, and counting allocates nothing.
  settings["dropout"] = "0";
  const Index tokens = whole(settings, "vocabulary_size");
  try {
    nn::count_parameters([&](const nn::Scope& scope) {
      build_network(architecture, scope, tokens, tokens, settings);
    });
  } catch (const Error& error) {
    throw SettingError("{}", error.what());
  }
}

}  // namespace heed::models
