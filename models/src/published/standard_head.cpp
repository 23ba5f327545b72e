#include "models/src/published/standard_head.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>
#include <heed/models/catalog.h>

#include <cmath>

#include "models/src/published/encoder_family.h"

namespace heed::models {
namespace {

// Its square is below the precision of f32, so tanh(small x) = small x, and a layer norm of
// small sqrt(eps) x only divides by sqrt(eps).
constexpr double small_gain = 1e-4;

std::string layer_scope(Index layer) { return fmt::format("encoder.layers.{}.", layer); }

// Adds a layer whose every state is the mean of the states before. With zero queries and keys,
// attention is that mean. The last norm is scaled down until the residual no longer counts, and its
// weight and bias move to the end.
void add_averaging_layer(PublishedBert& model) {
  NamedTensors& weights = model.weights;
  const Index width = model.options.embedding, units = model.options.feed_forward;
  const std::string last = layer_scope(model.options.layers - 1);
  const std::string added = layer_scope(model.options.layers++);
  const double floor = std::sqrt(model.options.norm_eps), lead = 1 / (small_gain * small_gain);
  const NamedTensors layer{
      {"self_attn.in_proj_weight", cat({zeros({2 * width, width}), eye(width) * lead})},
      {"self_attn.in_proj_bias", zeros({3 * width})},
      {"self_attn.out_proj.weight", eye(width)},
      {"self_attn.out_proj.bias", zeros({width})},
      {"norm1.weight", ones({width}) * floor},
      {"norm1.bias", zeros({width})},
      {"linear1.weight", zeros({units, width})},
      {"linear1.bias", zeros({units})},
      {"linear2.weight", zeros({width, units})},
      {"linear2.bias", zeros({width})},
      {"norm2.weight", weights.at(last + "norm2.weight") / small_gain},
      {"norm2.bias", weights.at(last + "norm2.bias")}};
  for (const auto& [name, tensor] : layer) weights[added + name] = tensor;
  weights[last + "norm2.weight"] = ones({width}) * (small_gain * floor / lead);
  weights[last + "norm2.bias"] = zeros({width});
}

// Adds a dense layer that stays where its activation is linear, and undoes it in the output layer.
void add_linear_dense(PublishedBert& model, BertDense activation) {
  NamedTensors& head = model.head_weights;
  const Index width = model.options.embedding;
  const std::string norm = layer_scope(model.options.layers - 1) + "norm2.";
  // No state is larger, since a normalised vector's length is sqrt(width).
  const Tensor bound = abs(model.weights.at(norm + "weight")) * std::sqrt(width) +
                       abs(model.weights.at(norm + "bias"));
  const bool is_tanh = activation == BertDense::tanh;
  const double gain = is_tanh ? small_gain : 1;
  head["dense.weight"] = eye(width) * gain;
  head["dense.bias"] = is_tanh ? zeros({width}) : bound;
  head["out.bias"] = head.at("out.bias") - sum(head.at("out.weight") * head.at("dense.bias"), -1);
  head["out.weight"] = head.at("out.weight") / gain;
  model.dense = activation;
}

bool is_zeros(const Tensor& x) { return std::ranges::count(x.to_vector<double>(), 0) == x.numel(); }

// g if `x` is g times the identity, and otherwise 0.
double identity_gain(const Tensor& x) {
  if (x.rank() != 2 || x.size(0) != x.size(1) || x.numel() == 0) return 0;
  const auto gain = x[0][0].item<double>();
  return is_zeros(x - eye(x.size(0), x.dtype()) * gain) ? gain : 0;
}

void remove_averaging_layer(PublishedBert& model) {
  NamedTensors& weights = model.weights;
  if (model.options.layers < 2) return;
  const std::string last = layer_scope(model.options.layers - 2);
  const std::string added = layer_scope(model.options.layers - 1);
  // Any training would have changed these.
  if (!is_zeros(weights.at(last + "norm2.bias")) ||
      !is_zeros(weights.at(added + "linear2.weight")) ||
      identity_gain(weights.at(added + "self_attn.out_proj.weight")) != 1)
    return;
  weights[last + "norm2.weight"] = weights.at(added + "norm2.weight") * small_gain;
  weights[last + "norm2.bias"] = weights.at(added + "norm2.bias");
  std::erase_if(weights, [&](const auto& named) { return named.first.starts_with(added); });
  --model.options.layers;
  model.sentence = SentenceModules{.pool = Pool::mean, .max_length = model.max_length};
}

void remove_linear_dense(PublishedBert& model) {
  NamedTensors& head = model.head_weights;
  const double gain = identity_gain(head.at("dense.weight"));
  // A copy in half precision has rounded the gain.
  const bool is_linear = model.dense == BertDense::tanh
                             ? gain > 0 && gain < 2 * small_gain && is_zeros(head.at("dense.bias"))
                             : gain == 1 && min(head.at("dense.bias")).item<double>() > 0;
  if (!is_linear) return;
  head["out.bias"] = head.at("out.bias") + sum(head.at("out.weight") * head.at("dense.bias"), -1);
  head["out.weight"] = head.at("out.weight") * gain;
  std::erase_if(head, [](const auto& named) { return named.first.starts_with("dense."); });
  model.dense = BertDense::none;
}

// BERT and DistilBERT compute alike, so each can stand in for the other's activation.
void choose_family(PublishedBert& model) {
  const BertOptions& options = model.options;
  if (model.dense == BertDense::none ||
      model.dense == find_encoder_family(model.family)->head.activation)
    return;
  if (model.dense == BertDense::relu && (options.token_types || options.relative_buckets > 0 ||
                                         options.norm_eps != BertOptions().norm_eps)) {
    throw SettingError(
        "transformers has no {} with dense=relu; to export it, train with dense=tanh",
        model.family);
  }
  model.family = model.dense == BertDense::relu ? "distilbert" : "bert";
}

}  // namespace

bool use_standard_head(PublishedBert& classifier, Pool pool) {
  // Relative biases would weight the mean.
  const bool can_average = classifier.options.relative_buckets == 0;
  if (pool != Pool::first && !(pool == Pool::mean && can_average)) {
    throw SettingError("transformers has no {} with this pooling; to export it, train with {}",
                       classifier.family, can_average ? "pool=mean or pool=first" : "pool=first");
  }
  choose_family(classifier);
  if (classifier.dense == BertDense::none)
    add_linear_dense(classifier, find_encoder_family(classifier.family)->head.activation);
  if (pool == Pool::mean) add_averaging_layer(classifier);
  return pool == Pool::mean;
}

void undo_standard_head(PublishedBert& classifier) {
  remove_averaging_layer(classifier);
  remove_linear_dense(classifier);
}

}  // namespace heed::models
