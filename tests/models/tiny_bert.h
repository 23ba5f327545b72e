// A generated checkpoint in the layout of the transformers library, and its equations on plain ops.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/numbers.h"

namespace heed::testing {

class TinyBert : public ScratchFolder {
 public:
  // Two layers of width 4, with two heads, and a head for the labels POSITIVE and NEGATIVE.
  explicit TinyBert(bool distilled) : distilled_(distilled) {
    config = distilled ? nlohmann::json{{"model_type", "distilbert"},
                                        {"dim", 4},
                                        {"n_heads", 2},
                                        {"n_layers", 2},
                                        {"hidden_dim", 6}}
                       : nlohmann::json{{"model_type", "bert"},
                                        {"hidden_size", 4},
                                        {"num_attention_heads", 2},
                                        {"num_hidden_layers", 2},
                                        {"intermediate_size", 6}};
    config.update({{"max_position_embeddings", 12},
                   {"architectures", {"TinyForSequenceClassification"}},
                   {"id2label", {{"0", "POSITIVE"}, {"1", "NEGATIVE"}}}});
    write("vocab.txt", "[PAD]\r\nso\r\n[UNK]\r\n[CLS]\r\n[SEP]\r\ngreat\r\naw\r\n##ful\r\n");
    logits({3, 4});  // Draws each weight as the equations first ask for it.
    save();
  }

  void save() const {
    write("config.json", config.dump());
    save_safetensors(*this / "model.safetensors", weights);
  }

  Tensor states(const Ids& tokens) {
    const std::string model = distilled_ ? "distilbert." : "bert.";
    const Index length = std::ssize(tokens);
    Tensor x = embedding(tensor(tokens), at(model + "embeddings.word_embeddings.weight", {9, 4})) +
               slice(at(model + "embeddings.position_embeddings.weight", {12, 4}), 0, 0, length);
    if (!distilled_) x = x + at("bert.embeddings.token_type_embeddings.weight", {2, 4})[0];
    x = norm(model + "embeddings.LayerNorm", x);
    for (const int layer : {0, 1}) {
      const auto name = [&](const char* full, const char* distilled) {
        return distilled_ ? fmt::format("distilbert.transformer.layer.{}.{}", layer, distilled)
                          : fmt::format("bert.encoder.layer.{}.{}", layer, full);
      };
      const auto heads = [&](const std::string& projection) {
        return transpose(reshape(dense(projection, x, 4), {length, 2, 2}), 0, 1);
      };
      const Tensor queries = heads(name("attention.self.query", "attention.q_lin"));
      const Tensor keys = heads(name("attention.self.key", "attention.k_lin"));
      const Tensor mixed = matmul(softmax(matmul(queries, transpose(keys)) / std::sqrt(2), -1),
                                  heads(name("attention.self.value", "attention.v_lin")));
      x = norm(name("attention.output.LayerNorm", "sa_layer_norm"),
               x + dense(name("attention.output.dense", "attention.out_lin"),
                         reshape(transpose(mixed, 0, 1), {length, 4}), 4));
      x = norm(name("output.LayerNorm", "output_layer_norm"),
               x + dense(name("output.dense", "ffn.lin2"),
                         gelu(dense(name("intermediate.dense", "ffn.lin1"), x, 6)), 4));
    }
    return x;
  }

  Tensor logits(const Ids& tokens) {
    const Tensor first = slice(states(tokens), 0, 0, 1);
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
  // The first BERT models have the older names.
  Tensor norm(const std::string& name, const Tensor& x) {
    const Tensor centred = x - mean(x, -1, {.keepdim = true});
    const Tensor scaled = centred / sqrt(mean(centred * centred, -1, {.keepdim = true})) *
                          at(name + (distilled_ ? ".weight" : ".gamma"), {4});
    return scaled + at(name + (distilled_ ? ".bias" : ".beta"), {4}, 0.1);
  }

  bool distilled_;
  Generator random_;
};

}  // namespace heed::testing
