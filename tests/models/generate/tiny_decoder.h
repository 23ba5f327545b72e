// A generated language model in the layout of the transformers library, and its equations on plain
// ops.
#pragma once

#include <nlohmann/json.hpp>
#include <numbers>

#include "tests/support/numbers.h"

namespace heed::testing {

class TinyDecoder : public ScratchFolder {
 public:
  // The tokens are 3 special ones, these letters, and the two bytes of é. The weights have 2 rows
  // to spare.
  static constexpr std::string_view letters = "\n abcdefghijklmnopqrstuvwxyz";
  static constexpr Index tokens = 3 + letters.size() + 2, rows = tokens + 2;
  static constexpr Index width = 8, positions = 24;

  // Two layers with two heads. `more` goes into the config.
  explicit TinyDecoder(const std::string& type,
                       const nlohmann::json& more = nlohmann::json::object()) {
    config = type == "gpt2" ? nlohmann::json{{"n_embd", width},
                                             {"n_head", 2},
                                             {"n_layer", 2},
                                             {"n_inner", 12},
                                             {"n_positions", positions}}
                            : nlohmann::json{{"hidden_size", width},
                                             {"num_attention_heads", 2},
                                             {"num_key_value_heads", 1},
                                             {"head_dim", 6},
                                             {"num_hidden_layers", 2},
                                             {"intermediate_size", 12},
                                             {"max_position_embeddings", positions}};
    config.update({{"model_type", type}, {"vocab_size", rows}, {"bos_token_id", 0}});
    config.update(more);
    write_tokenizer();
    logits({3});  // Draws each weight as the equations first ask for it.
    save();
  }

  void save() const {
    write("config.json", config.dump());
    save_safetensors(*this / "model.safetensors", weights);
  }
  models::LanguageModel load() const { return models::LanguageModel::load(path()); }

  Tensor logits(const Ids& ids) {
    const bool is_gpt2 = config["model_type"] == "gpt2";
    const Tensor table =
        at(is_gpt2 ? "transformer.wte.weight" : "model.embed_tokens.weight", {rows, width});
    const Tensor words = embedding(tensor(ids), table);
    return matmul(is_gpt2 ? gpt2(words) : llama(words),
                  transpose(config.value("tie_word_embeddings", is_gpt2)
                                ? table
                                : at("lm_head.weight", {rows, width})));
  }

  nlohmann::json config;
  NamedTensors weights;

 private:
  void write_tokenizer() const {
    nlohmann::json ids, added;
    for (const char* special : {"<s>", "<|im_start|>", "<|im_end|>"}) {
      added.push_back({{"id", ids.size()},
                       {"content", special},
                       {"special", true},
                       {"normalized", false},
                       {"single_word", false},
                       {"lstrip", false},
                       {"rstrip", false}});
      ids.emplace(special, ids.size());
    }
    for (const char letter : letters) ids.emplace(std::string(1, letter), ids.size());
    for (const char* byte : {"<0xC3>", "<0xA9>"}) ids.emplace(byte, ids.size());
    const nlohmann::json model{{"type", "BPE"},
                               {"byte_fallback", true},
                               {"vocab", ids},
                               {"merges", nlohmann::json::array()}};
    write("tokenizer.json",
          nlohmann::json{
              {"added_tokens", added}, {"model", model}, {"decoder", {{"type", "ByteFallback"}}}}
              .dump());
    write("tokenizer_config.json", R"({"tokenizer_class": "PreTrainedTokenizerFast"})");
  }

  Tensor at(const std::string& name, const Shape& shape) {
    Generator random = Generator(7).fork(name);
    return weights.emplace(name, 0.5 * randn(shape, DType::f32, random)).first->second;
  }

  // [time, heads * n] to [heads, time, n]
  static Tensor by_head(const Tensor& x, Index heads) {
    return transpose(reshape(x, {x.size(0), heads, -1}), 0, 1);
  }

  Tensor attend(const Tensor& queries, const Tensor& keys, const Tensor& values) const {
    const Index length = queries.size(1), window = config.value("sliding_window", positions);
    std::vector<float> hidden;
    for (Index i = 0; i < length; ++i) {
      for (Index j = 0; j < length; ++j) hidden.push_back(j > i || j <= i - window ? -inf : 0);
    }
    const Tensor scores = matmul(queries, transpose(keys)) / std::sqrt(queries.size(2));
    const Tensor mixed = matmul(softmax(scores + tensor(hidden, {length, length}), -1), values);
    return reshape(transpose(mixed, 0, 1), {length, -1});
  }

  static Tensor over_its_root_mean_square(const Tensor& x, double eps) {
    return x / sqrt(unsqueeze(mean(x * x, -1), -1) + eps);
  }

  Tensor gpt2(Tensor x) {
    const auto norm = [&](const std::string& name, const Tensor& y) {
      return over_its_root_mean_square(y - unsqueeze(mean(y, -1), -1), 1e-5) *
                 at(name + ".weight", {width}) +
             at(name + ".bias", {width});
    };
    const auto dense = [&](const std::string& name, const Tensor& y, Index out) {
      return matmul(y, at(name + ".weight", {y.size(1), out})) + at(name + ".bias", {out});
    };
    x = x + slice(at("transformer.wpe.weight", {positions, width}), 0, 0, x.size(0));
    for (const std::string layer : {"transformer.h.0.", "transformer.h.1."}) {
      const auto parts =
          chunk(dense(layer + "attn.c_attn", norm(layer + "ln_1", x), 3 * width), 3, 1);
      x = x + dense(layer + "attn.c_proj",
                    attend(by_head(parts[0], 2), by_head(parts[1], 2), by_head(parts[2], 2)),
                    width);
      const Tensor u = dense(layer + "mlp.c_fc", norm(layer + "ln_2", x), 12);
      const Tensor bent = tanh(std::sqrt(2 / std::numbers::pi) * (u + 0.044715 * u * u * u));
      x = x + dense(layer + "mlp.c_proj", 0.5 * u * (1 + bent), width);
    }
    return norm("transformer.ln_f", x);
  }

  // [heads, time, 6]
  Tensor turned(const Tensor& x) const {
    const nlohmann::json rope =
        config.value("rope_parameters", config.value("rope_scaling", nlohmann::json::object()));
    std::vector<float> frequencies;
    for (const double pair : {0, 1, 2}) {
      const double plain =
          std::pow(rope.value("rope_theta", config.value("rope_theta", 1e4)), -pair / 3);
      const double slow = plain / rope.value("factor", 1.0);
      const double turns =
          rope.value("original_max_position_embeddings", 0) * plain / (2 * std::numbers::pi);
      frequencies.push_back(turns < 1   ? slow
                            : turns > 4 ? plain
                                        : slow + (plain - slow) * (turns - 1) / 3);
    }
    const Tensor angles = unsqueeze(arange(x.size(1), DType::f32), 1) * tensor(frequencies);
    const auto halves = chunk(x, 2, -1);
    return cat({halves[0] * cos(angles) - halves[1] * sin(angles),
                halves[1] * cos(angles) + halves[0] * sin(angles)},
               -1);
  }

  Tensor llama(Tensor x) {
    const auto norm = [&](const std::string& name, const Tensor& y) {
      return over_its_root_mean_square(y, 1e-6) * at(name + ".weight", {y.size(-1)});
    };
    const auto dense = [&](const std::string& name, const Tensor& y, Index out, bool has_bias) {
      const Tensor z = matmul(y, transpose(at(name + ".weight", {out, y.size(1)})));
      return has_bias ? z + at(name + ".bias", {out}) : z;
    };
    const bool bias = config.value("attention_bias", false),
               mlp_bias = config.value("mlp_bias", false);
    for (const std::string layer : {"model.layers.0.", "model.layers.1."}) {
      const auto heads = [&](const std::string& part, Index count) {
        const std::string name = fmt::format("{}self_attn.{}", layer, part);
        const Tensor y = by_head(dense(name + "_proj", norm(layer + "input_layernorm", x),
                                       6 * count, bias || config["model_type"] == "qwen2"),
                                 count);
        return config["model_type"] == "qwen3" && part != "v" ? norm(name + "_norm", y) : y;
      };
      x = x + dense(layer + "self_attn.o_proj",
                    attend(turned(heads("q", 2)), turned(heads("k", 1)), heads("v", 1)), width,
                    bias);
      const Tensor y = norm(layer + "post_attention_layernorm", x);
      const Tensor gate = dense(layer + "mlp.gate_proj", y, 12, mlp_bias);
      x = x + dense(layer + "mlp.down_proj",
                    gate * sigmoid(gate) * dense(layer + "mlp.up_proj", y, 12, mlp_bias), width,
                    mlp_bias);
    }
    return norm("model.norm", x);
  }
};

}  // namespace heed::testing
