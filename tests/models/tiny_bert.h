// A generated checkpoint in the layout of the transformers library, and its equations on plain ops.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/numbers.h"

namespace heed::testing {

class TinyBert : public ScratchFolder {
 public:
  // Two layers of width 4, with two heads, and a head for the labels POSITIVE and NEGATIVE.
  explicit TinyBert(bool distilled) : TinyBert(distilled ? "distilbert" : "bert") {}
  // `family` is a model_type.
  explicit TinyBert(const char* family) : family_(family) {
    config = distilled_ ? nlohmann::json{{"model_type", "distilbert"},
                                         {"dim", 4},
                                         {"n_heads", 2},
                                         {"n_layers", 2},
                                         {"hidden_dim", 6}}
                        : nlohmann::json{{"model_type", family},
                                         {"hidden_size", 4},
                                         {"num_attention_heads", 2},
                                         {"num_hidden_layers", 2},
                                         {"intermediate_size", 6}};
    config.update({{"max_position_embeddings", 12 + skipped_},
                   {"architectures", {"TinyForSequenceClassification"}},
                   {"id2label", {{"0", "POSITIVE"}, {"1", "NEGATIVE"}}}});
    write("vocab.txt", "[PAD]\r\nso\r\n[UNK]\r\n[CLS]\r\n[SEP]\r\ngreat\r\naw\r\n##ful\r\n");
    if (skipped_ > 0) write("tokenizer_config.json", R"({"tokenizer_class": "BertTokenizer"})");
    logits({3, 4});  // Draws each weight as the equations first ask for it.
    save();
  }

  void save() const {
    write("config.json", config.dump());
    save_safetensors(*this / "model.safetensors", weights);
  }

  // The tokens from `second_from` on, if that is above 0, are those of a pair's second text.
  Tensor states(const Ids& tokens, Index second_from = 0) {
    const std::string model = (family_ == "xlm-roberta" ? "roberta" : family_) + ".";
    const Index length = std::ssize(tokens);
    Tensor x = embedding(tensor(tokens), at(model + "embeddings.word_embeddings.weight", {9, 4}));
    x = x + slice(at(model + "embeddings.position_embeddings.weight", {12 + skipped_, 4}), 0,
                  skipped_, skipped_ + length);
    Ids types(length);
    if (second_from > 0 && skipped_ == 0) std::fill(types.begin() + second_from, types.end(), 1);
    if (!distilled_ && !is_mpnet_) {
      x = x + embedding(tensor(types), at(model + "embeddings.token_type_embeddings.weight",
                                          {skipped_ > 0 ? 1 : 2, 4}));
    }
    x = norm(model + "embeddings.LayerNorm", x);
    for (const int layer : {0, 1}) {
      const auto name = [&](const char* full, const char* distilled, const char* mpnet = nullptr) {
        return distilled_ ? fmt::format("distilbert.transformer.layer.{}.{}", layer, distilled)
                          : fmt::format("{}encoder.layer.{}.{}", model, layer,
                                        is_mpnet_ && mpnet ? mpnet : full);
      };
      const auto heads = [&](const std::string& projection) {
        return transpose(reshape(dense(projection, x, 4), {length, 2, 2}), 0, 1);
      };
      const Tensor queries =
          heads(name("attention.self.query", "attention.q_lin", "attention.attn.q"));
      const Tensor keys = heads(name("attention.self.key", "attention.k_lin", "attention.attn.k"));
      const Tensor mixed = matmul(
          softmax(matmul(queries, transpose(keys)) / std::sqrt(2) + position_bias(length), -1),
          heads(name("attention.self.value", "attention.v_lin", "attention.attn.v")));
      x = norm(name("attention.output.LayerNorm", "sa_layer_norm", "attention.LayerNorm"),
               x + dense(name("attention.output.dense", "attention.out_lin", "attention.attn.o"),
                         reshape(transpose(mixed, 0, 1), {length, 4}), 4));
      x = norm(name("output.LayerNorm", "output_layer_norm"),
               x + dense(name("output.dense", "ffn.lin2"),
                         gelu(dense(name("intermediate.dense", "ffn.lin1"), x, 6)), 4));
    }
    return x;
  }

  Tensor logits(const Ids& tokens, Index second_from = 0) {
    const Tensor first = slice(states(tokens, second_from), 0, 0, 1);
    if (skipped_ > 0)
      return dense("classifier.out_proj", tanh(dense("classifier.dense", first, 4)), 2)[0];
    return dense("classifier",
                 distilled_ ? relu(dense("pre_classifier", first, 4))
                            : tanh(dense("bert.pooler.dense", first, 4)),
                 2)[0];
  }

  nlohmann::json config;
  NamedTensors weights;

 private:
  Tensor at(const std::string& name, const Shape& shape, double size = 1) {
    return weights.emplace(name, size * randn(shape, DType::f32, random_)).first->second;
  }
  Tensor dense(const std::string& name, const Tensor& x, Index width) {
    const Tensor weight = at(name + ".weight", {width, x.size(1)}, 0.4);
    return linear(x, weight, at(name + ".bias", {width}, 0.1));
  }
  // [heads, queries, keys]. Distances up to 11 have a bucket each below 8, and then share one.
  Tensor position_bias(Index length) {
    if (!is_mpnet_) return zeros({1});
    Ids buckets;
    for (Index query = 0; query < length; ++query) {
      for (Index key = 0; key < length; ++key)
        buckets.push_back((key > query ? 16 : 0) + std::min<Index>(std::abs(key - query), 8));
    }
    const Tensor table = at("mpnet.encoder.relative_attention_bias.weight", {32, 2});
    return reshape(transpose(embedding(tensor(buckets), table)), {2, length, length});
  }
  // The first BERT models have the older names.
  Tensor norm(const std::string& name, const Tensor& x) {
    const Tensor centred = x - mean(x, -1, {.keepdim = true});
    const Tensor scaled = centred / sqrt(mean(centred * centred, -1, {.keepdim = true})) *
                          at(name + (distilled_ ? ".weight" : ".gamma"), {4});
    return scaled + at(name + (distilled_ ? ".bias" : ".beta"), {4}, 0.1);
  }

  std::string family_;
  bool distilled_ = family_ == "distilbert", is_mpnet_ = family_ == "mpnet";
  Index skipped_ = distilled_ || family_ == "bert" ? 0 : 2;  // Positions.
  Generator random_;
};

}  // namespace heed::testing
