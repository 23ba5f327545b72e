#include "models/src/generate/gpt_model.h"

#include "models/src/pipeline/task.h"

namespace heed::models {
namespace {

// Calls `visit(key, field)` for each field that config.json has under "network".
template <class Parts, class Visit>
void for_each_stored_field(Parts& options, const Visit& visit) {
  visit("family", options.family);
  visit("vocabulary_size", options.vocabulary_size);
  visit("head_width", options.head_width);
  visit("max_positions", options.max_positions);
  visit("sliding_window", options.sliding_window);
  visit("activation", options.activation);
  visit("norm_eps", options.norm_eps);
  visit("ties_output", options.ties_output);
  visit("attention_bias", options.attention_bias);
  visit("mlp_bias", options.mlp_bias);
  visit("rope_type", options.rope_type);
  visit("rope_theta", options.rope_theta);
  visit("rope_factor", options.rope_factor);
  visit("rope_low_factor", options.rope_low_factor);
  visit("rope_high_factor", options.rope_high_factor);
  visit("rope_positions", options.rope_positions);
}

void check_stored_parts(const GptParts& parts) {
  const GptOptions& options = parts.options;
  const auto is_id = [&](Index id) { return id >= 0 && id < options.vocabulary_size; };
  if (!is_id(parts.markers.start) || !std::ranges::all_of(parts.markers.ends, is_id) ||
      parts.vocabulary.size() > options.vocabulary_size)
    throw Error("it has tokens beyond its network's {}", options.vocabulary_size);
  if (options.max_positions < 1 || options.head_width < 1 || options.head_width > 65'536)
    throw Error("its max_positions or head_width is out of range");
  check_fits_memory(count_gpt_parameters(options), bytes_in_int8, "use a larger machine");
}

}  // namespace

GptModel::GptModel(ModelConfig its_config,
                   const std::shared_ptr<const GptArchitecture>& its_architecture, GptParts parts,
                   const WeightSource& weights)
    : ModelState(std::move(its_config), its_architecture), GptParts(std::move(parts)) {
  parameters = build_weights(weights, [&](const nn::Scope& scope) {
    network.emplace(scope, options, *architecture().dropout,
                    std::holds_alternative<std::uint64_t>(weights));
  });
}

std::shared_ptr<GptModel> GptModel::load(const StoredModel& stored) {
  const std::shared_ptr settings = as<GptArchitecture>(stored_architecture(stored));
  GptParts parts{{.embedding = *settings->embedding,
                  .layers = *settings->layers,
                  .heads = *settings->heads,
                  .kv_heads = *settings->kv_heads,
                  .feed_forward = *settings->feed_forward},
                 stored.vocabulary(),
                 {}};
  stored.check_config([&] {
    const Json& json = stored.json();
    for_each_stored_field(parts.options, [&](const char* key, auto& field) {
      json.at("network").at(key).get_to(field);
    });
    json.at("start_id").get_to(parts.markers.start);
    json.at("end_ids").get_to(parts.markers.ends);
    json.at("chat_template").get_to(parts.markers.chat_template);
    check_stored_parts(parts);
  });
  return std::make_shared<GptModel>(stored.config(), settings, std::move(parts),
                                    &stored.file(weights_file));
}

std::shared_ptr<GptModel> GptModel::adopt(PublishedModel& published) {
  PublishedDecoder decoder = read_decoder(published);
  const std::shared_ptr settings = as<GptArchitecture>(bundled_model("gpt").make());
  settings->from = published.name;
  settings->epochs = 0;
  settings->adopt_sizes(decoder.parts.options, decoder.parts.vocabulary.size());
  settings->choose_recipe(*settings->context, 1, nullptr);
  return std::make_shared<GptModel>(ModelConfig{.task = generation_task_id}, settings,
                                    std::move(decoder.parts), std::move(decoder.weights));
}

Json GptModel::save_parts(const std::filesystem::path& staging) const {
  vocabulary.save(staging / vocabulary_file);
  Json sizes;
  for_each_stored_field(options, [&](const char* key, const auto& field) { sizes[key] = field; });
  return {{"network", sizes},
          {"start_id", markers.start},
          {"end_ids", markers.ends},
          {"chat_template", markers.chat_template}};
}

Lines GptModel::export_files(const std::filesystem::path& out) const {
  write_decoder({*this, parameters.state()}, out);
  Lines notes{"Open it with AutoModelForCausalLM and AutoTokenizer"};
  if (architecture().is_from_scratch()) {
    notes.push_back(fmt::format(
        "The model has learnt {} positions. Beyond those heed moves a window along, and "
        "transformers does not",
        options.max_positions));
  }
  return notes;
}

}  // namespace heed::models
