// The settings and the answers of `auto`.
#include "models/src/text/auto/auto.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>

#include <numeric>

#include "core/kernels/parallel.h"
#include "models/src/text/held_out.h"

namespace heed::models {
namespace {

constexpr const char *linear_weight = "linear.weight", *linear_bias = "linear.bias",
                     *network_share = "network_share";
// The sparse weights are stored as rows of so many, each of which gets its own int8 scale.
constexpr Index weights_per_row = 64;
// To forget a rarer n-gram hardly changes the norm of a text.
constexpr std::int32_t texts_of_a_common_ngram = 5;

Shape padded_shape(Index weights) { return {1 + weights / weights_per_row, weights_per_row}; }

struct AutoNetwork : TextNetwork {
  AutoNetwork(const nn::Scope& scope, const AutoArchitecture& architecture, const TextHead& head,
              std::unique_ptr<TextNetwork> its_network)
      : layout(architecture.layout),
        is_binary(shares_one_unit(head)),
        weight((scope / "linear")
                   .parameter("weight", padded_shape(layout->starts.back()), nn::constant(0))),
        bias((scope / "linear")
                 .parameter("bias", {is_binary ? 1 : head.outputs()}, nn::constant(0))),
        network(std::move(its_network)),
        network_length(architecture.network_length),
        keep(architecture.keep) {
    if (!layout->units.empty() && std::ranges::max(layout->units) >= bias.size(0))
      throw Error("{} is damaged: it has more outputs than the model", features_file);
    if (architecture.encoder) encoder.emplace(scope / encoder_scope, architecture.encoder);
    if (network) share = scope.parameter(network_share, {1}, nn::constant(0));
  }

  // Only the network learns by gradient, and it does so as a model of its own.
  Sequences embed(const Sequences& tokens) const override { return network->embed(tokens); }
  ClassScores classify(const datasets::Documents& words, Attention attention) const override {
    return network->classify(words, attention);
  }

  ClassScores predict(const std::vector<TextInput>& inputs, Attention attention) const override {
    const Tensor logits =
        is_binary ? pad(linear_outputs(inputs), -1, 1, 0) : linear_outputs(inputs);
    if (!network) return {logits};
    std::vector<TextInput> shorter;
    for (const TextInput& input : inputs) {
      shorter.push_back({truncated(input.ids, network_length, keep)});
      if (shorter.back().ids != input.ids) attention = Attention::skip;  // It would miss tokens.
    }
    ClassScores scores = network->predict(shorter, attention);
    scores.logits = logits + share * scores.logits;
    return scores;
  }

  Index values_per_token() const override { return network ? network->values_per_token() : 1; }

  // [texts, units]
  Tensor linear_outputs(const std::vector<TextInput>& inputs) const {
    const std::vector<float> vectors =
        encoder ? (*encoder)(mapped(inputs, spelt_out)) : std::vector<float>();
    const Index width = encoder ? encoder->width() : 0, units = bias.size(0);
    const std::span<const float> weights = weight.data<float>(), biases = bias.data<float>();
    Tensor outputs = zeros({inputs.size(), units});
    outputs.write<float>([&](std::span<float> all) {
      kernels::parallel_for(std::ssize(inputs), [&](Index i) {
        float* const sums = &all[i * units];
        std::ranges::copy(biases, sums);
        for (const sparse::Entry entry : layout->vectorizer.row(
                 inputs[i].tokens, std::span(vectors).subspan(i * width, width))) {
          for (Index k = layout->starts[entry.index]; k < layout->starts[entry.index + 1]; ++k)
            sums[layout->units[k]] += weights[k] * entry.value;
        }
      });
    });
    return outputs;
  }

  std::shared_ptr<const sparse::LinearModel> layout;
  bool is_binary;
  Tensor weight, bias, share;
  std::optional<SentenceEncoder> encoder;
  std::unique_ptr<TextNetwork> network;
  Index network_length;
  datasets::Keep keep;
};

// Drops the n-grams' weights that move the scores least, and the rare n-grams that then have none.
sparse::LinearModel without_weakest(const sparse::LinearModel& model, double fraction) {
  const sparse::Vectorizer::State& state = model.vectorizer.state();
  const Index dense = model.vectorizer.first_ngram(), first = model.starts[dense];
  std::vector<float> strengths;
  for (Index key = 0; key < std::ssize(state.keys); ++key) {
    for (Index k = model.starts[dense + key]; k < model.starts[dense + key + 1]; ++k)
      strengths.push_back(model.weights[k] * model.weights[k] *
                          static_cast<float>(state.document_counts[key]));
  }
  if (strengths.empty()) return model;
  std::vector<float> ranked = strengths;
  const auto cut = ranked.end() - PruningPlan{fraction}.fewer(std::ssize(ranked));
  std::ranges::nth_element(ranked, cut);

  sparse::Vectorizer::State kept{state.options, state.texts};
  std::vector<Index> starts(model.starts.begin(), model.starts.begin() + dense + 1);
  std::vector<std::int32_t> units(model.units.begin(), model.units.begin() + first);
  std::vector<float> weights(model.weights.begin(), model.weights.begin() + first);
  for (Index key = 0; key < std::ssize(state.keys); ++key) {
    for (Index k = model.starts[dense + key]; k < model.starts[dense + key + 1]; ++k) {
      if (strengths[k - first] < *cut) continue;
      units.push_back(model.units[k]);
      weights.push_back(model.weights[k]);
    }
    if (std::ssize(units) == starts.back() && state.document_counts[key] < texts_of_a_common_ngram)
      continue;
    starts.push_back(std::ssize(units));
    kept.keys.push_back(state.keys[key]);
    kept.document_counts.push_back(state.document_counts[key]);
  }
  return {sparse::Vectorizer(std::move(kept)), starts, units, weights, model.bias};
}

}  // namespace

std::string spelt_out(const TextInput& input) {
  std::string text;
  Index end = 0;
  for (const datasets::Token& token : input.tokens) {
    if (token.begin > end && !text.empty()) text += ' ';
    const Index begin =
        std::max(token.begin, std::exchange(end, token.end));  // Two may share a ligature.
    text += input.text.substr(begin, std::max<Index>(0, end - begin));
  }
  return text;
}

bool AutoArchitecture::is_for_network(const Setting& setting) const {
  const std::array<const void*, 7> own{&from, &network, &cost,           &max_length,
                                       &keep, &tokens,  &vocabulary_size};
  return std::ranges::count(own, setting.field) == 0;
}

void AutoArchitecture::declare(SettingList& list) {
  list.add_shape("from", from, names_of("a folder or a model's name"),
                 "a published encoder whose sentence vectors it also reads");
  list.add("cost", cost, positive_numbers(), "the linear model's C; chosen by cross-validation")
      .prepares_model();
  list.add("network", network, off_or_on(),
           "whether it blends in a network; on for much text and few classes, or with any of its "
           "settings")
      .prepares_model();
  list.add("network_length", network_length, integers(1, 100'000'000),
           "tokens that the network reads")
      .prepares_model();
  NgramArchitecture::declare(list);
  for (Setting& setting : list)
    setting.only_with("network=on", network != false || !is_for_network(setting));
}

bool AutoArchitecture::has_network_settings() const {
  return std::ranges::any_of(list(), [&](const Setting& setting) {
    return is_for_network(setting) && chosen().contains(setting.name);
  });
}

void AutoArchitecture::check_with(const TrainOptions& options) const {
  if (options.freeze && options.vectors.empty())
    throw SettingError("freeze needs `vectors`; auto never changes a published encoder");
  if (network == false && !options.vectors.empty())
    throw SettingError("`vectors` needs network=on");
  NgramArchitecture::check_with(options);
}

std::unique_ptr<TextArchitecture> AutoArchitecture::network_architecture() const {
  auto own = as<NgramArchitecture>(defaults_of<NgramArchitecture>());
  *own = static_cast<const NgramArchitecture&>(*this);
  own->max_length = max_length > 0 ? std::min(max_length, network_length) : network_length;
  return own;
}

std::unique_ptr<TextNetwork> AutoArchitecture::build(const nn::Scope& scope,
                                                     const datasets::Vocabulary& vocabulary,
                                                     const TextHead& head) const {
  return std::make_unique<AutoNetwork>(
      scope, *this, head, *network ? NgramArchitecture::build(scope, vocabulary, head) : nullptr);
}

Lines AutoArchitecture::solved_parameters() const {
  Lines names{linear_weight, linear_bias};
  if (*network)
    std::ranges::move(NgramArchitecture::solved_parameters(), std::back_inserter(names));
  return names;
}

std::shared_ptr<TextModel> AutoArchitecture::assembled(AutoParts parts, ModelConfig config,
                                                       std::shared_ptr<const TextHead> head,
                                                       datasets::Vocabulary vocabulary) const {
  const std::shared_ptr whole = as<AutoArchitecture>(clone());
  NamedTensors weights;
  if (parts.network) {
    static_cast<NgramArchitecture&>(*whole) =
        static_cast<const NgramArchitecture&>(parts.network->architecture());
    whole->max_length = max_length;
    weights = parts.network->parameters.state();
    weights[network_share] = tensor<float>({parts.network_share});
  }
  for (const auto& [part, values] : parts.encoder_weights)
    weights[fmt::format("{}.{}", encoder_scope, part)] = values;
  std::vector<float> values = std::exchange(parts.linear.weights, {});
  const Shape shape = padded_shape(std::ssize(values));
  values.resize(shape[0] * shape[1]);
  weights[linear_weight] = reshape(tensor(values), shape);
  weights[linear_bias] = tensor(std::exchange(parts.linear.bias, {}));
  whole->layout = std::make_shared<sparse::LinearModel>(std::move(parts.linear));
  whole->encoder = parts.encoder;
  auto model = std::make_shared<TextModel>(std::move(config), whole, std::move(head),
                                           std::move(vocabulary), weights);
  if (parts.network) model->report = parts.network->report;
  model->has_vectors = parts.network && parts.network->has_vectors;
  return model;
}

AutoParts AutoArchitecture::parts_of(const TextModel& model) const {
  AutoParts parts{*layout, encoder, {}, nullptr, 0};
  NamedTensors rest = model.parameters.state();
  parts.linear.weights = rest.extract(linear_weight).mapped().to_vector<float>();
  parts.linear.weights.resize(layout->starts.back());
  parts.linear.bias = rest.extract(linear_bias).mapped().to_vector<float>();
  const std::string prefix = fmt::format("{}.", encoder_scope);
  for (const auto& [part, values] : model.parameters.state()) {
    if (part.starts_with(prefix))
      parts.encoder_weights[part.substr(prefix.size())] = rest.extract(part).mapped();
  }
  if (!*network) return parts;
  parts.network_share = rest.extract(network_share).mapped().to_vector<float>()[0];
  parts.network = model.rebuilt(network_architecture(), rest);
  return parts;
}

// The linear model is convex and has been fitted to the end, so it needs no fine-tuning. The
// calibration stays, since no row is left that the model has not trained on.
std::shared_ptr<TextModel> AutoArchitecture::pruned(const TextModel& model,
                                                    const Pruning& pruning) const {
  AutoParts parts = parts_of(model);
  parts.linear = without_weakest(parts.linear, pruning.fraction);
  ModelConfig config = model.config;
  if (pruning.options.record) config.record = ready(*pruning.options.record);
  if (parts.network) {
    parts.network = parts.network->architecture().pruned(*parts.network, pruning);
    config.record = parts.network->config.record;
  } else if (!pruning.options.settings.empty()) {
    throw SettingError("this model has no network, so pruning has no fine-tuning to set");
  }
  return assembled(std::move(parts), config, model.head, model.vocabulary);
}

void AutoArchitecture::save_files(const std::filesystem::path& folder) const {
  save_features(folder / features_file, *layout, encoder.get());
  if (encoder) encoder->vocabulary.save(folder / pieces_file);
  if (*network) NgramArchitecture::save_files(folder);
}

void AutoArchitecture::load_files(const StoredModel& stored) {
  Json sizes;
  layout = std::make_shared<sparse::LinearModel>(load_features(stored.file(features_file), sizes));
  if (*network) NgramArchitecture::load_files(stored);
  if (from == no_encoder) return;
  datasets::Vocabulary pieces = stored.vocabulary(pieces_file);
  blaming_config(stored.file(features_file).path(), [&] {
    encoder = std::make_shared<PublishedBert>(sentence_model_from(sizes, std::move(pieces)));
  });
}

BundledModel auto_model() {
  return {
      "auto",
      "The default: a cross-validated linear model of word and character n-grams, with a network "
      "where the data is large",
      defaults_of<AutoArchitecture>,
      {features_file, pieces_file, ngrams_file}};
}

}  // namespace heed::models
