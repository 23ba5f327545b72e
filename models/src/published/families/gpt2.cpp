// GPT-2 (Radford et al. 2019): learned positions, LayerNorm and biases everywhere.
#include "models/src/published/decoder_family.h"

namespace heed::models {
namespace {

const std::map<std::string, nn::Activation> gpt2_activations{
    {"gelu_new", nn::Activation::gelu_tanh},
    {"gelu_pytorch_tanh", nn::Activation::gelu_tanh},
    {"gelu_fast", nn::Activation::gelu_tanh},
    {"gelu", nn::Activation::gelu},
    {"relu", nn::Activation::relu}};

GptOptions read_gpt2_config(const detail::PublishedJson& config) {
  config["scale_attn_weights"].allow_only(true);
  config["scale_attn_by_inverse_layer_idx"].allow_none();
  // It also answers to Llama's names, and they win.
  const auto size = [&](const char* key, const char* llamas) {
    return config[config[llamas] ? llamas : key].whole(1);
  };
  const Index width = size("n_embd", "hidden_size"), heads = size("n_head", "num_attention_heads");
  if (width % heads != 0) config["n_head"].refuse("a divisor of n_embd");
  const std::string activation = config["activation_function"].text_or("gelu_new");
  if (!gpt2_activations.contains(activation))
    config["activation_function"].refuse("gelu_new, gelu or relu");
  return {.family = "gpt2",
          .vocabulary_size = config["vocab_size"].whole(1),
          .embedding = width,
          .layers = size("n_layer", "num_hidden_layers"),
          .heads = heads,
          .kv_heads = heads,
          .head_width = width / heads,
          .feed_forward = config["n_inner"] ? config["n_inner"].whole(1) : 4 * width,
          .max_positions = size("n_positions", "max_position_embeddings"),
          .activation = activation,
          .norm_eps = positive_number(config["layer_norm_epsilon"], 1e-5),
          .ties_output = config["tie_word_embeddings"].flag_or(true)};
}

nlohmann::ordered_json write_gpt2_config(const GptOptions& options) {
  return {{"n_embd", options.embedding},
          {"n_layer", options.layers},
          {"n_head", options.heads},
          {"n_inner", options.feed_forward},
          {"n_positions", options.max_positions},
          {"activation_function", options.activation},
          {"layer_norm_epsilon", options.norm_eps}};
}

nn::CausalTransformerOptions gpt2_layer(const GptOptions& options) {
  if (!gpt2_activations.contains(options.activation))
    throw Error("GPT-2 has no activation '{}'", options.activation);
  return {.activation = gpt2_activations.at(options.activation),
          .norm = nn::Norm::layer,
          .rotary = std::nullopt,
          .attention_bias = true,
          .mlp_bias = true};
}

// Its Conv1D is a Linear with the weight [in, out].
std::vector<DecoderWeight> gpt2_weights(const GptOptions& options) {
  std::vector<DecoderWeight> all{{"wte.weight", {"model.embed_tokens.weight"}},
                                 {"wpe.weight", {"model.embed_positions.weight"}},
                                 {"ln_f.weight", {"model.norm.weight"}},
                                 {"ln_f.bias", {"model.norm.bias"}}};
  const std::vector<DecoderWeight> modules{
      {"ln_1", {"input_layernorm"}},
      {"attn.c_attn", {"self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"}, true},
      {"attn.c_proj", {"self_attn.o_proj"}, true},
      {"ln_2", {"post_attention_layernorm"}},
      {"mlp.c_fc", {"mlp.up_proj"}, true},
      {"mlp.c_proj", {"mlp.down_proj"}, true}};
  for (Index i = 0; i < options.layers; ++i) {
    for (const DecoderWeight& module : modules) {
      for (const std::string_view part : {"weight", "bias"}) {
        all.push_back({fmt::format("h.{}.{}.{}", i, module.theirs, part),
                       {},
                       module.is_transposed && part == "weight"});
        for (const std::string& ours : module.ours)
          all.back().ours.push_back(fmt::format("model.layers.{}.{}.{}", i, ours, part));
      }
    }
  }
  return all;
}

}  // namespace

DecoderFamily gpt2_family() {
  return {"gpt2",     "GPT2LMHeadModel", "transformer.", read_gpt2_config, write_gpt2_config,
          gpt2_layer, gpt2_weights};
}

}  // namespace heed::models
