// From the files and names of the transformers library to ours.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/shaping.h>
#include <heed/datasets/published_tokenizer.h>
#include <heed/models/bert.h>

#include <algorithm>
#include <array>

#include "core/internal/published_json.h"
#include "models/src/published/published_weights.h"
#include "models/src/store/model_files.h"

namespace heed::models {
namespace {

using detail::PublishedJson;

// What one kind of model calls its sizes and its layers.
struct BertDialect {
  const char *type, *embedding, *heads, *layers, *feed_forward, *activation;
  const char* stack;
  std::array<const char*, 3> projections;  // Of queries, keys and values.
  const char *out_proj, *norm1, *linear1, *linear2, *norm2;
  const char* dense;
  BertDense dense_activation;
};

constexpr std::array bert_dialects{
    BertDialect{"bert",
                "hidden_size",
                "num_attention_heads",
                "num_hidden_layers",
                "intermediate_size",
                "hidden_act",
                "encoder",
                {"attention.self.query", "attention.self.key", "attention.self.value"},
                "attention.output.dense",
                "attention.output.LayerNorm",
                "intermediate.dense",
                "output.dense",
                "output.LayerNorm",
                "pooler.dense",
                BertDense::tanh},
    BertDialect{"distilbert",
                "dim",
                "n_heads",
                "n_layers",
                "hidden_dim",
                "activation",
                "transformer",
                {"attention.q_lin", "attention.k_lin", "attention.v_lin"},
                "attention.out_lin",
                "sa_layer_norm",
                "ffn.lin1",
                "ffn.lin2",
                "output_layer_norm",
                "pre_classifier",
                BertDense::relu}};

const BertDialect& dialect_of(const PublishedJson& config) {
  if (config["format"].json() == config_format)
    throw Error("it is one of heed's own models; go on from it with `init`");
  const std::string type = config["model_type"].text_or("");
  const auto* const dialect = std::ranges::find(bert_dialects, type, &BertDialect::type);
  if (dialect == bert_dialects.end()) config["model_type"].refuse("bert or distilbert");
  return *dialect;
}

void refuse_other_networks(const PublishedJson& config, const BertDialect& dialect) {
  if (const PublishedJson activation = config[dialect.activation];
      activation.json() != "gelu_python")
    activation.allow_only("gelu");
  config["position_embedding_type"].allow_only("absolute");
  for (const char* key : {"is_decoder", "is_causal", "add_cross_attention", "pruned_heads",
                          "per_layer_config", "quantization_config", "auto_map"})
    config[key].allow_none();
}

BertOptions sizes_in(const PublishedJson& config, const BertDialect& dialect) {
  const BertDialect& bert = bert_dialects[0];
  // DistilBERT also answers to BERT's names for these three, and they win.
  const auto size = [&](const char* BertDialect::*name) {
    return config[config[bert.*name] ? bert.*name : dialect.*name].whole(1);
  };
  BertOptions options{.embedding = size(&BertDialect::embedding),
                      .heads = size(&BertDialect::heads),
                      .layers = size(&BertDialect::layers),
                      .feed_forward = config[dialect.feed_forward].whole(1),
                      .max_positions = config["max_position_embeddings"].whole(3)};
  // DistilBERT's is fixed, whatever its config says.
  if (const PublishedJson eps = config["layer_norm_eps"]; eps && &dialect == &bert) {
    if (!eps.json().is_number() || eps.json() <= 0) eps.refuse("a number above 0");
    options.norm_eps = eps.json();
  }
  return options;
}

NamedTensors encoder_weights(const PublishedWeights& stored, const BertDialect& dialect,
                             const BertOptions& options) {
  const Tensor& words = stored.at("embeddings.word_embeddings.weight");
  if (words.size(0) < options.vocabulary_size) {
    throw Error(
        "its tokeniser has {} tokens, but its weights have vectors for {}; after adding "
        "tokens, call resize_token_embeddings and save the model again",
        options.vocabulary_size, words.size(0));
  }
  NamedTensors weights{{"embed.weight", slice(words, 0, 0, options.vocabulary_size)},
                       {"positions.weight", stored.at("embeddings.position_embeddings.weight")}};
  if (const std::string types = "embeddings.token_type_embeddings.weight"; stored.has(types))
    weights["positions.weight"] = weights["positions.weight"] + stored.at(types)[0];
  stored.copy_layer("embeddings.LayerNorm", weights, "norm");
  for (Index layer = 0; layer < options.layers; ++layer) {
    const std::string theirs = fmt::format("{}.layer.{}.", dialect.stack, layer);
    const std::string ours = fmt::format("encoder.layers.{}.", layer);
    for (const char* part : {"weight", "bias"}) {
      const auto projection = [&](int i) {
        return stored.at(fmt::format("{}{}.{}", theirs, dialect.projections[i], part));
      };
      weights[ours + "self_attn.in_proj_" + part] =
          cat({projection(0), projection(1), projection(2)});
    }
    stored.copy_layer(theirs + dialect.out_proj, weights, ours + "self_attn.out_proj");
    stored.copy_layer(theirs + dialect.norm1, weights, ours + "norm1");
    stored.copy_layer(theirs + dialect.linear1, weights, ours + "linear1");
    stored.copy_layer(theirs + dialect.linear2, weights, ours + "linear2");
    stored.copy_layer(theirs + dialect.norm2, weights, ours + "norm2");
  }
  return weights;
}

bool classifies_texts(const PublishedJson& config) {
  return std::ranges::any_of(config["architectures"].list(), [](const PublishedJson& name) {
    return name.text().ends_with("ForSequenceClassification");
  });
}

std::vector<std::string> label_names(const PublishedJson& id2label, Index count) {
  if (id2label.is_set() && std::ssize(id2label.keys()) != count)
    id2label.refuse(fmt::format("{} labels, one for each output of its classifier", count));
  std::vector<std::string> names;
  for (Index i = 0; i < count; ++i) {
    const PublishedJson name = id2label[std::to_string(i)];
    names.push_back(!id2label.is_set()                                    ? std::to_string(i)
                    : name.json().is_number() || name.json().is_boolean() ? name.json().dump()
                                                                          : name.text());
  }
  return names;
}

void add_head(PublishedBert& published, const PublishedWeights& stored, const PublishedJson& config,
              const BertDialect& dialect) {
  published.dense = dialect.dense_activation;
  stored.copy_layer(dialect.dense, published.head_weights, "dense");
  stored.copy_layer("classifier", published.head_weights, "out");
  published.labels = label_names(config["id2label"], stored.at("classifier.bias").numel());
  constexpr const char* single_label = "single_label_classification";
  const std::string problem =
      config["problem_type"].text_or(published.labels.size() == 1 ? "regression" : single_label);
  published.multi_label = problem == "multi_label_classification";
  published.regression = problem == "regression";
  if (!published.multi_label && !published.regression)
    config["problem_type"].allow_only(single_label);
}

PublishedBert published_model(datasets::ModelFiles& files, const PublishedJson& config) {
  const BertDialect& dialect = dialect_of(config);
  refuse_other_networks(config, dialect);
  if (files.find_optional("adapter_config.json"))
    throw Error("it has an adapter_config.json; merge the adapter into the weights first");
  BertOptions sizes = sizes_in(config, dialect);
  datasets::PublishedTokenizer tokenizer = datasets::read_tokenizer(files);
  const bool has_head = classifies_texts(config);
  std::optional<SentenceModules> sentence;
  if (!has_head) sentence = read_sentence_modules(files, sizes.embedding, tokenizer);
  const auto within_positions = [&](Index length) {
    return length == 0 ? sizes.max_positions : std::min(length, sizes.max_positions);
  };
  if (sentence) sentence->max_length = within_positions(sentence->max_length);
  const auto vocabulary =
      datasets::Vocabulary::of_word_pieces(std::move(tokenizer.pieces), tokenizer.options);
  sizes.vocabulary_size = vocabulary.size();

  // The weights come last, so a cache that has them has all that the answer depends on.
  const PublishedWeights stored(files, config["transformers_weights"].text_or("model.safetensors"),
                                std::string(dialect.type) + ".");
  PublishedBert published{.options = sizes,
                          .vocabulary = vocabulary,
                          .weights = encoder_weights(stored, dialect, sizes),
                          .max_length = within_positions(tokenizer.max_length),
                          .keep = tokenizer.keep,
                          .sentence = std::move(sentence)};
  if (has_head) add_head(published, stored, config, dialect);
  return published;
}

std::vector<Index> with_markers(std::vector<Index> ids, const datasets::Vocabulary& vocabulary) {
  ids.insert(ids.begin(), vocabulary.id(vocabulary.word_piece_options().start));
  ids.push_back(vocabulary.id(vocabulary.word_piece_options().end));
  return ids;
}

}  // namespace

std::vector<Index> PublishedBert::encode(std::string_view text) const {
  return with_markers(vocabulary.encode(text), vocabulary);
}

std::vector<Index> PublishedBert::encode(std::string_view text, Index length) const {
  if (length < 3) throw Error("PublishedBert: length must be at least 3, not {}", length);
  return with_markers(datasets::truncated(vocabulary.encode(text), length - 2, keep), vocabulary);
}

PublishedBert read_bert(const std::string& model, const datasets::LocateOptions& options) {
  datasets::ModelFiles files(model, options);
  const auto config = files.find("config.json");
  if (!config) throw Error("{} is not a pretrained model: it has no config.json", model);
  try {
    return published_model(files, {config, "config.json"});
  } catch (const Error& error) {
    if (typeid(error) != typeid(Error)) throw;  // A download's, or a callback's.
    throw Error("{} cannot be used: {}", model, error.what());
  }
}

}  // namespace heed::models
