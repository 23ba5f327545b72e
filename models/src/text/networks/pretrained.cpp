#include "models/src/text/networks/pretrained.h"

#include <heed/autograd/indexing.h>
#include <heed/autograd/shaping.h>
#include <heed/core/creation.h>
#include <heed/models/bert_classifier.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/internal/stored_state.h"
#include "models/src/pipeline/run.h"

namespace heed::models {
namespace {

constexpr Index markers_round_a_text = 2;
// In the order of BertDense.
constexpr std::array dense_names{"none", "tanh", "relu"};

Settings sizes_as_settings(const BertOptions& sizes) {
  return {{"vocabulary_size", std::to_string(sizes.vocabulary_size)},
          {"embedding", std::to_string(sizes.embedding)},
          {"heads", std::to_string(sizes.heads)},
          {"layers", std::to_string(sizes.layers)},
          {"feed_forward", std::to_string(sizes.feed_forward)},
          {"max_positions", std::to_string(sizes.max_positions)},
          {"norm_eps", fmt::format("{}", sizes.norm_eps)}};
}

void check_pretrained(const Settings& settings) {
  if (!is(settings, "heads", automatic) && !is(settings, "embedding", automatic))
    check_encoder_heads(settings);
  if (is(settings, "max_positions", automatic)) return;
  const Index room = whole(settings, "max_positions") - markers_round_a_text;
  if (whole(settings, "max_length") < 1 || whole(settings, "max_length") > room)
    throw SettingError("max_length must be from 1 to {}, which is all that it has room for", room);
}

TextNetwork build_pretrained(const nn::Scope& scope, const TextSizes& sizes,
                             const Settings& settings) {
  const auto dense = std::ranges::find(dense_names, settings.at("dense")) - dense_names.begin();
  if (dense == std::ssize(dense_names) || is(settings, "pool", automatic))
    throw Error("dense and pool must have been chosen by now");
  return as_network(BertClassifier(scope, sizes.classes,
                                   {.encoder = {.vocabulary_size = sizes.vocabulary,
                                                .embedding = whole(settings, "embedding"),
                                                .heads = whole(settings, "heads"),
                                                .layers = whole(settings, "layers"),
                                                .feed_forward = whole(settings, "feed_forward"),
                                                .max_positions = whole(settings, "max_positions"),
                                                .norm_eps = real(settings, "norm_eps"),
                                                .dropout = real(settings, "layer_dropout"),
                                                .head_width = whole(settings, "head_width")},
                                    .start_id = sizes.start_id,
                                    .end_id = sizes.end_id,
                                    .pooling = pooling_options(settings),
                                    .dense = static_cast<BertDense>(dense),
                                    .dropout = real(settings, "dropout")}));
}

// For each of `ours`, its position among `theirs`; or nothing, unless they pair off. A label
// matches by its name in any case, by the start of that name, or by the position's number,
// alone or as transformers spells it.
std::vector<Index> paired_labels(const std::vector<std::string>& ours,
                                 const std::vector<std::string>& theirs) {
  const auto lower = [](std::string text) {
    for (char& letter : text) letter = static_cast<char>(std::tolower(letter & 0xff));
    return text;
  };
  using Test = std::function<bool(const std::string&, Index)>;
  for (const Test& matches : std::vector<Test>{
           [&](const std::string&label, Index i) { return lower(theirs[i]) == label; },
           [&](const std::string&label, Index i) { return lower(theirs[i]).starts_with(label); },
           [](const std::string&label, Index i) {
             return std::to_string(i) == label || fmt::format("label_{}", i) == label;
           }}) {
    std::vector<Index> positions;
    for (const std::string& label : ours) {
      std::vector<Index> found;
      for (Index i = 0; i < std::ssize(theirs); ++i) {
        if (matches(lower(label), i)) found.push_back(i);
      }
      if (found.size() == 1) positions.push_back(found[0]);
    }
    const std::size_t paired = std::set(positions.begin(), positions.end()).size();
    if (paired == ours.size() && paired == theirs.size()) return positions;
  }
  return {};
}

// Release 1.0 knew only the pieces, and a run that it began goes on with those.
void drop_added_tokens(PublishedBert& published, Index piece_count) {
  datasets::WordPieceOptions options = published.vocabulary.word_piece_options();
  if (piece_count >= published.vocabulary.size() || options.added_tokens.empty()) return;
  options.added_tokens.clear();
  std::vector<std::string> pieces(piece_count);
  for (Index id = 0; id < piece_count; ++id) pieces[id] = published.vocabulary.token(id);
  published.vocabulary = datasets::Vocabulary::of_word_pieces(std::move(pieces), options);
  published.options.vocabulary_size = piece_count;
  published.weights["embed.weight"] = slice(published.weights["embed.weight"], 0, 0, piece_count);
}

void adopt_sizes(Settings& settings, const std::optional<PublishedBert>& published) {
  const BertOptions sizes = published ? published->options : BertOptions();
  for (const auto& [name, size] : sizes_as_settings(sizes)) {
    if (is(settings, name, automatic)) settings[name] = size;
    const bool is_shallower = name == "layers" && whole(settings, name) < sizes.layers;
    if (published && settings[name] != size && !is_shallower)
      throw SettingError("{} is {} in {}, not {}", name, size, settings["from"], settings[name]);
  }
  if (published && whole(settings, "head_width") != 0)
    throw SettingError("head_width must stay 0 for {}", settings["from"]);
}

// What a published model does between its encoder and any output layer.
struct OwnPooling {
  std::string pool = "mean";
  std::string dense = "none";
  NamedTensors weights = {};
};

OwnPooling own_pooling(const PublishedBert& published) {
  const auto name = [](BertDense dense) { return dense_names[static_cast<int>(dense)]; };
  if (!published.labels.empty()) return {"first", name(published.dense), published.head_weights};
  if (!published.sentence) return {};
  const SentenceModules& modules = *published.sentence;
  return {modules.pool == Pool::first ? "first"
          : modules.pool == Pool::max ? "max"
                                      : "mean",
          name(modules.dense), modules.weights};
}

void adopt_pooling(Settings& settings, const std::optional<PublishedBert>& published) {
  const OwnPooling own = published ? own_pooling(*published) : OwnPooling();
  if (is(settings, "pool", automatic)) {
    if (published && published->sentence && !published->sentence->unsupported.empty()) {
      throw SettingError(
          "{} cannot be pooled as it was published: {}. To use its encoder alone, set "
          "pool, such as pool=mean",
          settings["from"], published->sentence->unsupported);
    }
    settings["pool"] = own.pool;
  }
  if (is(settings, "dense", automatic))
    settings["dense"] = is(settings, "pool", own.pool) ? own.dense : "none";
}

// A model that is taken as it is cuts a text as transformers does. One that is trained keeps both
// ends, as every classifier does, unless its makers asked for the end.
void adopt_truncation(Settings& settings, const std::optional<PublishedBert>& published,
                      const Settings& chosen) {
  const bool is_as_published = published && is(settings, "epochs", "0");
  if (!chosen.contains("max_length")) {
    const Index room = (published ? published->max_length : whole(settings, "max_positions")) -
                       markers_round_a_text;
    settings["max_length"] =
        std::to_string(is_as_published ? room : std::min(whole(settings, "max_length"), room));
  }
  if (!published || chosen.contains("keep")) return;
  if (is_as_published) settings["keep"] = "start";
  if (published->keep == datasets::Keep::end) settings["keep"] = "end";
}

}  // namespace

TextArchitecture pretrained_architecture() {
  std::vector<Setting> settings = with_text_settings(
      with_pooling_settings(
          {shaping({{"from", "sentence-transformers/all-MiniLM-L6-v2",
                     "a folder or a huggingface.co name; none for random weights"},
                    "a folder or a model's name",
                    [](const std::string& text) {
                      return text.empty() ? std::nullopt : std::optional(text);
                    }}),
           whole_setting({"layers", automatic, "encoder layers; fewer keeps the first"}, 1, 256),
           whole_setting({"heads", automatic, "of self-attention"}, 1, 4096), head_width_setting(),
           whole_setting({"feed_forward", automatic, "units in each feed-forward network"}, 1,
                         65'536),
           whole_setting({"max_positions", automatic, "that have a vector"}, 3, 1'000'000),
           positive_setting({"norm_eps", automatic, "added to each layer norm's variance"}),
           choice_setting({"dense", automatic, "any layer before the output; the model's own"},
                          {dense_names.begin(), dense_names.end()}),
           or_automatic(fraction_setting(
               {"layer_dropout", automatic, "dropout within the encoder; 0.1, or 0 if frozen"})),
           positive_setting({"output_lr_scale", "10", "the last layers' learning rate, over lr"})},
          automatic),
      {{"embedding", automatic},
       {"vocabulary_size", automatic},
       {"embedding_init", ""},
       {"tokens", ""},
       {"max_length", "510"},
       {"dropout", "0.1"},
       {"word_dropout", "0"},
       {"optimizer", "adamw"},
       {"lr", "0.0001"},
       {"weight_decay", "0.01"},
       {"embedding_lr_scale", "1"},
       {"attention_lr_scale", "10"}});
  const Settings sizes = sizes_as_settings({});
  for (Setting& setting : settings) {
    const std::string name = setting.info.name;
    if (sizes.contains(name) || name == "pool" || name == "dense")
      setting = shaping(or_automatic(setting));
    if (name == "epochs") setting = or_automatic(whole_setting(setting.info, 0, 1'000'000));
  }
  return {
      .name = "pretrained",
      .description = "A published BERT or DistilBERT encoder, fine-tuned or frozen, and pooling",
      .settings = settings,
      .demo_settings = {{"from", "none"},
                        {"vocabulary_size", "10000"},
                        {"embedding", "32"},
                        {"heads", "2"},
                        {"layers", "1"},
                        {"feed_forward", "64"},
                        {"max_length", "250"},
                        {"lr", "0.003"},
                        {"output_lr_scale", "1"},
                        {"epochs", "2"}},
      .is_pretrained = true,
      .epoch_scale = 0.8,
      .check = check_pretrained,
      .build = build_pretrained,
      .prune = prune_encoder};
}

bool has_published_model(const Settings& settings) {
  return settings.contains("from") && settings.at("from") != "none";
}

std::optional<PublishedBert> adopt_published_model(Settings& settings,
                                                   const TrainOptions& options) {
  std::optional<PublishedBert> published;
  if (options.init.empty() && has_published_model(settings))
    published = read_bert(settings.at("from"), {options.on_download});
  // A run keeps what it first took from the published model, even if that would differ today.
  Settings chosen = options.settings;
  const Settings resumed =
      options.run.resume ? checkpoint_identity(options.run.folder) : Settings();
  if (published && is(resumed, "from", settings.at("from"))) {
    drop_added_tokens(*published, whole(resumed, "vocabulary_size"));
    published->options.norm_eps = real(resumed, "norm_eps");
    for (const char* name : {"pool", "dense", "max_length", "keep"}) {
      if (chosen.emplace(name, resumed.at(name)).second || is(settings, name, automatic))
        settings[name] = resumed.at(name);
    }
  }
  adopt_sizes(settings, published);
  adopt_pooling(settings, published);
  adopt_truncation(settings, published, chosen);
  if (is(settings, "layer_dropout", automatic))
    settings["layer_dropout"] = options.freeze ? "0" : "0.1";
  settings = complete_settings(options.model, settings);
  return published;
}

void copy_published_weights(TextClassifier::State& state, const PublishedBert& published) {
  const Settings& settings = state.config.settings;
  NamedTensors given = published.weights;
  const std::vector<std::string>& labels = state.config.labels;
  const OwnPooling own = own_pooling(published);
  if (is(settings, "pool", own.pool) && is(settings, "dense", own.dense) &&
      whole(settings, "layers") == published.options.layers) {
    const bool has_our_task =
        !published.regression && published.multi_label == state.config.multi_label;
    const std::vector<Index> positions =
        has_our_task ? paired_labels(labels, published.labels) : std::vector<Index>();
    for (const auto& [name, weights] : own.weights) {
      if (name.starts_with("dense.")) {
        given[name] = weights;
      } else if (!positions.empty()) {
        given[name] = index_select(weights, 0, tensor(positions));
      }
    }
    for (std::size_t i = 0; i < positions.size(); ++i)
      state.report.plan.published_labels[labels[i]] = published.labels[positions[i]];
  }
  if (is(settings, "epochs", "0") && published.regression) {
    throw SettingError("0 epochs need a classifier, but the problem_type of {} is regression",
                       settings.at("from"));
  }
  if (is(settings, "epochs", "0") && !published.labels.empty() &&
      state.report.plan.published_labels.empty()) {
    throw SettingError("0 epochs need {} as it is, with {} of its labels: {}", settings.at("from"),
                       published.multi_label
                           ? "sets (its problem_type is multi_label_classification)"
                           : "one a text",
                       comma_separated(published.labels));
  }
  NamedTensors weights = state.parameters.state();
  for (auto& [name, first] : weights) {
    if (given.contains(name)) first = given.at(name);
  }
  detail::restore(state.parameters.state(), weights, settings.at("from"));
}

}  // namespace heed::models
