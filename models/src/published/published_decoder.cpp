#include "models/src/published/published_decoder.h"

#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>
#include <heed/core/safetensors.h>
#include <heed/datasets/published_tokenizer.h>

#include "models/src/pipeline/model_state.h"
#include "models/src/published/decoder_family.h"
#include "models/src/published/published_weights.h"
#include "models/src/store/model_files.h"

namespace heed::models {
namespace {

constexpr Index most_decoder_layers = 256;
constexpr const char* lm_head_name = "lm_head.weight";
constexpr const char* generation_file = "generation_config.json";
constexpr const char* tokenizer_config_file = "tokenizer_config.json";
constexpr const char* chat_template_file = "chat_template.jinja";

// One id or a list. Some configs keep a default that their vocabulary lacks.
std::vector<Index> token_ids_in(const detail::PublishedJson& field, Index rows) {
  std::vector<Index> ids;
  for (const auto& id : field.json().is_number() ? std::vector{field} : field.list()) {
    if (id.json() >= 0 && id.whole(0) < rows) ids.push_back(id.whole(0));
  }
  return ids;
}

std::string chat_template_of(datasets::ModelFiles& files) {
  if (const auto path = files.find_optional(chat_template_file)) return detail::read_file(*path);
  const auto given = detail::PublishedJson(files.find_optional(tokenizer_config_file),
                                           tokenizer_config_file)["chat_template"];
  if (!given.json().is_array()) return given.text_or("");
  for (const detail::PublishedJson& named : given.list()) {
    if (named["name"].json() == "default") return named["template"].text();
  }
  return {};
}

NamedTensors weights_for_gpt(const PublishedWeights& stored, const GptOptions& options) {
  NamedTensors all;
  for (const DecoderWeight& weight : decoder_family(options.family).weights(options)) {
    const Tensor whole =
        weight.is_transposed ? transpose(stored.matrix(weight.theirs)) : stored.at(weight.theirs);
    const Index parts = std::ssize(weight.ours);
    if (whole.rank() == 0 || whole.size(0) % parts != 0)
      throw Error("its weight {} cannot have the shape {}", weight.theirs, whole.shape());
    const Index rows = whole.size(0) / parts;
    for (Index i = 0; i < parts; ++i)
      all[weight.ours[i]] = slice(whole, 0, i * rows, (i + 1) * rows);
  }
  if (!options.ties_output) all[lm_head_name] = stored.at(lm_head_name);
  return all;
}

// A tokenizer.json alone does not say which of its special tokens ends a text.
void name_end_token(const datasets::Vocabulary& vocabulary, Index end,
                    const std::filesystem::path& folder) {
  if (end >= vocabulary.size() || !vocabulary.special_id(vocabulary.token(end))) return;
  Json config = Json::parse(detail::read_file(folder / tokenizer_config_file));
  config.emplace("eos_token", vocabulary.token(end));
  write_json(folder / tokenizer_config_file, config);
}

}  // namespace

const std::vector<DecoderFamily>& decoder_families() {
  static const std::vector<DecoderFamily> all = [] {
    std::vector<DecoderFamily> families = llama_families();
    families.insert(families.begin(), gpt2_family());
    return families;
  }();
  return all;
}

const DecoderFamily& decoder_family(const std::string& type) {
  const auto found = std::ranges::find(decoder_families(), type, &DecoderFamily::type);
  if (found == decoder_families().end()) throw Error("heed has no family '{}'", type);
  return *found;
}

bool is_decoder(const PublishedModel& model) {
  return std::ranges::count(decoder_families(), model.type(), &DecoderFamily::type) > 0;
}

TextMarkers text_markers_of(PublishedModel& model, const datasets::Vocabulary& vocabulary,
                            Index rows) {
  const detail::PublishedJson generation(model.files.find_optional(generation_file),
                                         generation_file);
  const auto ids = [&](const char* key) {
    return token_ids_in(generation[key] ? generation[key] : model.config[key], rows);
  };
  std::vector<Index> ends = ids("eos_token_id");
  if (const auto end = vocabulary.special_ids().end; end && ends.empty()) ends = {*end};
  for (const auto& starts : {vocabulary.token_template().prefix, ids("bos_token_id"), ends}) {
    if (!starts.empty()) return {starts[0], ends, chat_template_of(model.files)};
  }
  model.config["eos_token_id"].refuse("a token's id, or else bos_token_id");
}

PublishedDecoder read_decoder(PublishedModel& model) {
  const Tape unrecorded({.record = false});
  const detail::PublishedJson& config = model.config;
  if (!is_decoder(model)) {
    config["model_type"].refuse("a language model: one of " +
                                detail::listed(mapped(decoder_families(), &DecoderFamily::type)));
  }
  const DecoderFamily& family = decoder_family(model.type());
  for (const detail::PublishedJson& kind : config["architectures"].list())
    kind.allow_only(family.class_name);
  config["is_causal"].allow_only(true);
  model.refuse_extras();
  GptOptions options = family.read(config);
  if (options.layers > most_decoder_layers || options.head_width > 4096)
    throw Error("it has over {} layers, or heads wider than 4096", most_decoder_layers);
  check_fits_memory(count_gpt_parameters(options), bytes_in_int8, "choose a smaller model");

  const datasets::Vocabulary vocabulary = datasets::read_tokenizer(model.files).vocabulary;
  check_has_vectors(options.vocabulary_size, vocabulary.size());
  const TextMarkers markers = text_markers_of(model, vocabulary, options.vocabulary_size);

  // The weights come last, so a cache that has them has all that the answer depends on.
  const PublishedWeights stored(model.files, config["transformers_weights"].text_or(weights_file),
                                family.scope);
  NamedTensors weights = weights_for_gpt(stored, options);
  // Whatever the config says, transformers does not tie a head that has values of its own.
  if (options.ties_output && stored.has(lm_head_name) &&
      !std::ranges::equal(stored.at(lm_head_name).data<float>(),
                          weights.at("model.embed_tokens.weight").data<float>())) {
    options.ties_output = false;
    weights[lm_head_name] = stored.at(lm_head_name);
  }
  return {{options, vocabulary, markers}, std::move(weights)};
}

void write_decoder(const PublishedDecoder& decoder, const std::filesystem::path& folder) {
  const Tape unrecorded({.record = false});
  const GptOptions& options = decoder.parts.options;
  const TextMarkers& markers = decoder.parts.markers;
  const DecoderFamily& family = decoder_family(options.family);
  NamedTensors theirs;
  for (const DecoderWeight& weight : family.weights(options)) {
    const auto parts =
        mapped(weight.ours, [&](const auto& ours) { return decoder.weights.at(ours); });
    const Tensor whole = parts.size() == 1 ? parts[0] : cat(parts);
    theirs[family.scope + weight.theirs] = weight.is_transposed ? transpose(whole) : whole;
  }
  if (!options.ties_output) theirs[lm_head_name] = decoder.weights.at(lm_head_name);
  save_safetensors(folder / weights_file, theirs, {{"format", "pt"}});

  datasets::write_tokenizer({decoder.parts.vocabulary, options.max_positions}, folder);
  if (!markers.ends.empty()) name_end_token(decoder.parts.vocabulary, markers.ends[0], folder);
  if (!markers.chat_template.empty())
    detail::write_file(folder / chat_template_file, markers.chat_template);
  Json ids{{"bos_token_id", markers.start}, {"eos_token_id", nullptr}};
  if (!markers.ends.empty())
    ids["eos_token_id"] = markers.ends.size() == 1 ? Json(markers.ends[0]) : Json(markers.ends);
  write_json(folder / generation_file, ids);

  Json config{{"architectures", {family.class_name}},
              {"model_type", family.type},
              {"dtype", "float32"},
              {"vocab_size", options.vocabulary_size},
              {"tie_word_embeddings", options.ties_output}};
  config.update(ids);
  config.update(family.write(options));
  write_json(folder / config_file, config);
}

}  // namespace heed::models
