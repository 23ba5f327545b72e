// Llama (Touvron et al. 2023), and SmolLM with it: rotary positions, RMSNorm, SwiGLU and
// grouped-query attention. Mistral adds a sliding window, Qwen2 biases, and Qwen3 norms on the
// queries and keys.
#include <numbers>

#include "models/src/published/decoder_family.h"

namespace heed::models {
namespace {

void read_rope(const detail::PublishedJson& config, GptOptions& options) {
  const auto rope = config[config["rope_scaling"].is_set() ? "rope_scaling" : "rope_parameters"];
  for (const std::string& key : rope.keys()) {
    if (rope[key].json().is_object()) rope[key].allow_none();  // For one kind of layer.
  }
  const auto either = [&](const char* key) { return rope[key] ? rope[key] : config[key]; };
  either("partial_rotary_factor").allow_only(1);
  options.rope_theta = positive_number(either("rope_theta"), 10'000);
  const detail::PublishedJson type = rope[rope["rope_type"] ? "rope_type" : "type"];
  options.rope_type = type.text_or("default");
  if (options.rope_type == "default") return;
  if (options.rope_type != "linear" && options.rope_type != "llama3")
    type.refuse("default, linear or llama3");
  options.rope_factor = positive_number(rope["factor"]);
  if (options.rope_type == "linear") return;
  options.rope_low_factor = positive_number(rope["low_freq_factor"]);
  options.rope_high_factor = positive_number(rope["high_freq_factor"]);
  if (options.rope_high_factor <= options.rope_low_factor)
    rope["high_freq_factor"].refuse("more than low_freq_factor");
  constexpr const char* key = "original_max_position_embeddings";
  const detail::PublishedJson original = config[key] ? config[key] : rope[key];
  options.rope_positions = original ? original.whole(1) : options.max_positions;
}

GptOptions read_llama_config(const detail::PublishedJson& config) {
  const std::string family = config["model_type"].text();
  if (config["hidden_act"].json() != "swish") config["hidden_act"].allow_only("silu");
  config["use_sliding_window"].allow_none();
  for (const auto& kind : config["layer_types"].list()) kind.allow_only("full_attention");
  const auto size_or = [&](const char* key, Index otherwise) {
    return config[key] ? config[key].whole(1) : otherwise;
  };
  const Index width = config["hidden_size"].whole(1),
              heads = config["num_attention_heads"].whole(1);
  GptOptions options{
      .family = family,
      .vocabulary_size = config["vocab_size"].whole(1),
      .embedding = width,
      .layers = config["num_hidden_layers"].whole(1),
      .heads = heads,
      .kv_heads = size_or("num_key_value_heads", heads),
      .head_width = size_or("head_dim", family == "qwen3" ? 128 : width / heads),
      .feed_forward = config["intermediate_size"].whole(1),
      .max_positions = config["max_position_embeddings"].whole(1),
      .norm_eps = positive_number(config["rms_norm_eps"], 1e-6),
      .ties_output = config["tie_word_embeddings"].flag_or(false),
      .attention_bias = family != "mistral" && config["attention_bias"].flag_or(false),
      .mlp_bias = family == "llama" && config["mlp_bias"].flag_or(false)};
  if (heads % options.kv_heads != 0)
    config["num_key_value_heads"].refuse("a divisor of num_attention_heads");
  if (options.head_width % 2 != 0 || options.head_width == 0)
    config["head_dim"].refuse("an even number");
  if (family == "mistral")  // Only null turns it off.
    options.sliding_window =
        size_or("sliding_window", config.json().contains("sliding_window") ? 0 : 4096);
  read_rope(config, options);
  return options;
}

// With the keys for rotary positions that transformers 4 and 5 both read.
nlohmann::ordered_json write_llama_config(const GptOptions& options) {
  nlohmann::ordered_json config{{"hidden_size", options.embedding},
                                {"num_hidden_layers", options.layers},
                                {"num_attention_heads", options.heads},
                                {"num_key_value_heads", options.kv_heads},
                                {"head_dim", options.head_width},
                                {"intermediate_size", options.feed_forward},
                                {"max_position_embeddings", options.max_positions},
                                {"hidden_act", "silu"},
                                {"rms_norm_eps", options.norm_eps},
                                {"attention_bias", options.attention_bias},
                                {"mlp_bias", options.mlp_bias},
                                {"rope_theta", options.rope_theta}};
  if (options.family == "mistral") config["sliding_window"] = nullptr;
  if (options.sliding_window > 0) config["sliding_window"] = options.sliding_window;
  if (options.rope_type == "default") return config;
  config["rope_scaling"] = {{"rope_type", options.rope_type}, {"factor", options.rope_factor}};
  if (options.rope_type == "linear") return config;
  config["rope_scaling"].update({{"low_freq_factor", options.rope_low_factor},
                                 {"high_freq_factor", options.rope_high_factor},
                                 {"original_max_position_embeddings", options.rope_positions}});
  return config;
}

// Scaling slows each pair's rotation by the factor. Llama 3 spares those that turn often within
// the length that it first trained on.
std::vector<double> rope_frequencies(const GptOptions& options) {
  std::vector<double> all;
  for (Index i = 0; i < options.head_width; i += 2) {
    const double plain = std::pow(options.rope_theta, -static_cast<double>(i) / options.head_width);
    const double turns = plain * options.rope_positions / (2 * std::numbers::pi);
    const double spared = std::clamp(
        (turns - options.rope_low_factor) / (options.rope_high_factor - options.rope_low_factor),
        0.0, 1.0);
    all.push_back(std::lerp(plain / options.rope_factor, plain, spared));
  }
  return all;
}

nn::CausalTransformerOptions llama_layer(const GptOptions& options) {
  const bool is_qwen2 = options.family == "qwen2";
  return {.window =
              options.sliding_window > 0 ? std::optional(options.sliding_window - 1) : std::nullopt,
          .rotary = RotaryOptions{.frequencies = rope_frequencies(options)},
          .attention_bias = options.attention_bias || is_qwen2,
          .output_bias = options.attention_bias && !is_qwen2,
          .mlp_bias = options.mlp_bias,
          .qk_norm = options.family == "qwen3"};
}

// Our names are theirs.
std::vector<DecoderWeight> llama_weights(const GptOptions& options) {
  std::vector<DecoderWeight> all;
  const auto add = [&](const std::string& module, bool has_bias = false) {
    all.push_back({module + ".weight", {"model." + module + ".weight"}});
    if (has_bias) all.push_back({module + ".bias", {"model." + module + ".bias"}});
  };
  add("embed_tokens");
  add("norm");
  const nn::CausalTransformerOptions parts = llama_layer(options);
  for (Index i = 0; i < options.layers; ++i) {
    const auto in_layer = [&](std::initializer_list<const char*> modules, bool has_bias = false) {
      for (const char* module : modules) add(fmt::format("layers.{}.{}", i, module), has_bias);
    };
    in_layer({"input_layernorm", "post_attention_layernorm"});
    in_layer({"self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"}, parts.attention_bias);
    in_layer({"self_attn.o_proj"}, *parts.output_bias);
    in_layer({"mlp.gate_proj", "mlp.up_proj", "mlp.down_proj"}, parts.mlp_bias);
    if (parts.qk_norm) in_layer({"self_attn.q_norm", "self_attn.k_norm"});
  }
  return all;
}

}  // namespace

std::vector<DecoderFamily> llama_families() {
  const auto like_llama = [](const char* type, const char* class_name) {
    return DecoderFamily{type,        class_name,   "model.", read_llama_config, write_llama_config,
                         llama_layer, llama_weights};
  };
  return {like_llama("llama", "LlamaForCausalLM"), like_llama("mistral", "MistralForCausalLM"),
          like_llama("qwen2", "Qwen2ForCausalLM"), like_llama("qwen3", "Qwen3ForCausalLM")};
}

}  // namespace heed::models
