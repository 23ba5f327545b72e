// The `pretrained` architecture, and how it takes its sizes and first weights from a published
// model.
#include <heed/autograd/shaping.h>
#include <heed/models/bert_classifier.h>

#include "core/internal/stored_state.h"
#include "models/src/pipeline/training.h"
#include "models/src/text/networks/parts.h"
#include "models/src/text/text_model.h"

namespace heed::models {
namespace {

constexpr Index markers_round_a_text = 2;
constexpr const char* random_weights = "none";

// Release 1.0 knew only the pieces, and a run that it began goes on with those.
void drop_added_tokens(PublishedBert& published, Index piece_count) {
  datasets::WordPieceOptions options = published.vocabulary.word_piece_options();
  if (piece_count >= published.vocabulary.size() || options.added_tokens.empty()) return;
  options.added_tokens.clear();
  std::vector<std::string> pieces(piece_count);
  for (Index id = 0; id < piece_count; ++id) pieces[id] = published.vocabulary.token(id);
  published.vocabulary = datasets::Vocabulary::of_word_pieces(std::move(pieces), options);
  published.options.vocabulary_size = piece_count;
  Tensor& table = published.weights[embedding_weight];
  table = slice(table, 0, 0, piece_count);
}

// What a published model does between its encoder and any output layer.
SentenceModules own_pooling(const PublishedBert& published) {
  if (published.labels.empty()) return published.sentence.value_or(SentenceModules());
  SentenceModules own{
      .pool = Pool::first, .dense = published.dense, .weights = published.head_weights};
  for (const char* part : {output_weight, output_bias}) own.weights.erase(part);
  return own;
}

struct PretrainedArchitecture : TextArchitecture {
  PretrainedArchitecture() {
    max_length = 510;
    dropout = 0.1;
    word_dropout = 0;
    optimizer = OptimizerKind::adamw;
    lr = 1e-4;
    weight_decay = 0.01;
    embedding_lr_scale = 1;
    attention_lr_scale = 10;
    epoch_scale = 0.8;
    fewest_epochs = 0;
  }

  void declare(SettingList& list) override {
    using enum BertDense;
    list.add_shape("from", from, names_of("a folder or a model's name"),
                   "a folder or a huggingface.co name; none for random weights");
    list.add_shape("embedding", embedding, integers(1, 4096), "the width of the word vectors");
    list.add_shape("vocabulary_size", vocabulary_size, integers(3, 100'000'000),
                   "the most frequent tokens to know");
    list.add_shape("layers", layers, integers(1, 256), "encoder layers; fewer keeps the first");
    list.add_shape("heads", heads, integers(1, 4096), "of self-attention");
    list.add_shape("head_width", head_width, integers(0, 4096),
                   "0 for the embedding over the heads");
    list.add_shape("feed_forward", feed_forward, integers(1, 65'536),
                   "units in each feed-forward network");
    list.add_shape("max_positions", max_positions, integers(3, 1'000'000), "that have a vector");
    list.add_shape("norm_eps", norm_eps, positive_numbers(), "added to each layer norm's variance");
    list.add_shape("dense", dense,
                   one_of<BertDense>({{"none", none}, {"tanh", tanh}, {"relu", relu}}),
                   "any layer before the output; the model's own");
    list.add("layer_dropout", layer_dropout, fractions(),
             "dropout within the encoder; 0.1, or 0 if frozen");
    list.add("output_lr_scale", output_lr_scale, positive_numbers(),
             "the last layers' learning rate, over lr");
    declare_pooling(list, pool, hops);
    TextArchitecture::declare(list);
  }

  void check() const override {
    if (heads && embedding && head_width == 0) check_heads_divide(*heads, "embedding", *embedding);
    if (!max_positions) return;
    if (const Index most = *max_positions - markers_round_a_text;
        max_length < 1 || max_length > most)
      throw SettingError("max_length must be from 1 to {}, which is all that it has room for",
                         most);
  }

  void check_with(const TrainOptions& options) const override {
    check();
    if (!options.vectors.empty())
      throw SettingError("{} has word vectors of its own, so it takes no `vectors`", name);
    if (options.freeze && options.init.empty() && from == random_weights)
      throw SettingError("freeze needs word vectors to keep: name a model in from, or give `init`");
  }

  void use_demo_sizes() override {
    from = random_weights;
    vocabulary_size = 10'000;
    embedding = 32;
    heads = 2;
    layers = 1;
    feed_forward = 64;
    max_length = 250;
    lr = 0.003;
    output_lr_scale = 1;
    epochs = 2;
  }
  // A published model has sizes of its own.
  bool takes_demo_sizes() const override { return !is_chosen(from) || from == random_weights; }

  void adapt(const datasets::TextDataset& train, const TrainOptions& options) override {
    TextArchitecture::adapt(train, options);
    if (!layer_dropout) layer_dropout = options.freeze ? 0 : 0.1;
  }

  void prepare(Preparation& preparation) override {
    const TrainOptions& options = preparation.options;
    std::shared_ptr<PublishedBert> published;
    if (preparation.earlier == nullptr && from != random_weights)
      published = std::make_shared<PublishedBert>(read_bert(from, {options.on_download}));
    const bool resumes = published && options.run.resume && resume(*published, options.run.folder);
    adopt_sizes(published.get());
    adopt_pooling(published.get());
    if (!resumes) adopt_truncation(published.get());
    choose(settings());  // So the published sizes are checked like typed ones.
    check();

    const TextModel* const earlier = preparation.earlier;
    preparation.vocabulary =
        published ? published->vocabulary
        : earlier != nullptr && earlier->vocabulary.has_word_pieces()
            ? earlier->vocabulary
            : learnt_vocabulary(preparation, *vocabulary_size, datasets::TokenUnit::words);
    if (published)
      preparation.identity[identity_keys::pretrained] = checksum_of(published->weights);
    preparation.adopt_weights.emplace_back([this, published](TextModel& model) {
      if (from == random_weights) {
        model.report.plan.summary.emplace_back(
            "With from=none, the encoder is not pretrained: it starts from random weights. Name "
            "one with `settings` from=NAME");
      }
      if (!(published && copy_weights(model, *published)) && epochs == 0)
        refuse_no_training(published.get());
    });
  }

  std::unique_ptr<TextNetwork> build(const nn::Scope& scope, const datasets::Vocabulary& vocabulary,
                                     const TextHead& head) const override {
    const bool has_markers = vocabulary.has_word_pieces();
    return as_network(BertClassifier(
        scope, head.outputs(),
        {.encoder = {vocabulary.size(), *embedding, *heads, *layers, *feed_forward, *max_positions,
                     *norm_eps, *layer_dropout, head_width},
         .start_id = has_markers ? vocabulary.id(vocabulary.word_piece_options().start) : 0,
         .end_id = has_markers ? vocabulary.id(vocabulary.word_piece_options().end) : 0,
         .pooling = pooling(),
         .dense = *dense,
         .dropout = dropout}));
  }

  std::vector<ParameterGroup> parameter_groups() const override {
    std::vector<ParameterGroup> groups = TextArchitecture::parameter_groups();
    for (const char* scope : {"dense", "out"}) groups.push_back({scope, output_lr_scale});
    return groups;
  }
  // Here the vectors are those that the whole encoder gives a word in its context.
  Lines word_vector_scopes() const override { return {"embed", "positions", "norm", "encoder"}; }
  double largest_penalty() const override { return largest_penalty_of(pooling()); }
  // Most of what it knows came from elsewhere.
  bool can_relearn(const TextArchitecture&, const TrainOptions&) const override { return false; }
  void prune(PruningPlan& plan) override {
    plan.add_encoder_units(*embedding, *layers, *heads, head_width, *feed_forward);
  }

  std::string from = "sentence-transformers/all-MiniLM-L6-v2";
  Auto<Index> embedding, vocabulary_size, layers, heads, feed_forward, max_positions;
  Index head_width = 0;
  Auto<double> norm_eps, layer_dropout;
  Auto<BertDense> dense;
  Auto<Pool> pool;
  PoolingOptions hops;
  double output_lr_scale = 10;

 private:
  PoolingOptions pooling() const { return {*pool, hops.hops, hops.hop_penalty}; }

  // A run keeps what it first took from the published model, even if that would differ today.
  bool resume(PublishedBert& published, const std::filesystem::path& folder) {
    const auto then = as<PretrainedArchitecture>(clone());
    if (!then->take_known(checkpoint_identity(folder)) || then->from != from) return false;
    drop_added_tokens(published, then->vocabulary_size.value_or(published.vocabulary.size()));
    published.options.norm_eps = then->norm_eps.value_or(published.options.norm_eps);
    if (!pool) pool = then->pool;
    if (!dense) dense = then->dense;
    if (!is_chosen(max_length)) max_length = then->max_length;
    if (!is_chosen(keep)) keep = then->keep;
    return true;
  }

  void adopt_sizes(const PublishedBert* published) {
    const BertOptions sizes = published != nullptr ? published->options : BertOptions();
    const auto adopt = [&](auto& field, auto size) {
      if (!field) field = size;
      if (published != nullptr && field != size)
        throw SettingError("{} is {} in {}, not {}", name_of(&field), size, from, *field);
    };
    adopt(embedding, sizes.embedding);
    adopt(feed_forward, sizes.feed_forward);
    adopt(heads, sizes.heads);
    if (!layers || layers > sizes.layers) adopt(layers, sizes.layers);
    adopt(max_positions, sizes.max_positions);
    adopt(norm_eps, sizes.norm_eps);
    adopt(vocabulary_size, sizes.vocabulary_size);
    if (published != nullptr && head_width != 0)
      throw SettingError("head_width must stay 0 for {}", from);
  }

  void adopt_pooling(const PublishedBert* published) {
    const SentenceModules own = published != nullptr ? own_pooling(*published) : SentenceModules();
    if (!pool && published != nullptr && published->sentence &&
        !published->sentence->unsupported.empty()) {
      throw SettingError(
          "{} cannot be pooled as it was published: {}. To use its encoder alone, set pool, such "
          "as pool=mean",
          from, published->sentence->unsupported);
    }
    if (!pool) pool = own.pool;
    if (!dense) dense = pool == own.pool ? own.dense : BertDense::none;
  }

  // A model that is taken as it is cuts a text as transformers does. One that is trained keeps both
  // ends, as every text model does, unless its makers asked for the end.
  void adopt_truncation(const PublishedBert* published) {
    const bool is_as_published = published != nullptr && epochs == 0;
    const Index most =
        (published != nullptr ? published->max_length : *max_positions) - markers_round_a_text;
    if (!is_chosen(max_length)) max_length = is_as_published ? most : std::min(max_length, most);
    if (published == nullptr || is_chosen(keep)) return;
    if (is_as_published || published->keep == datasets::Keep::end) keep = published->keep;
  }

  // Returns whether it could also copy the output layer.
  bool copy_weights(TextModel& model, const PublishedBert& published) const {
    NamedTensors given = published.weights, output;
    if (SentenceModules own = own_pooling(published);
        pool == own.pool && dense == own.dense && layers == published.options.layers) {
      given.merge(own.weights);
      output = model.head->published_output(published, model.report.plan);
      given.insert(output.begin(), output.end());
    }
    NamedTensors weights = model.parameters.state();
    for (auto& [part, first] : weights) {
      if (given.contains(part)) first = given.at(part);
    }
    detail::restore(model.parameters.state(), weights, from);
    return !output.empty();
  }

  [[noreturn]] void refuse_no_training(const PublishedBert* published) const {
    if (published == nullptr || published->labels.empty())
      throw SettingError("0 epochs need a published model with a head of its own for these labels");
    throw SettingError(
        "0 epochs need {} as it is, with {}", from,
        published->regression ? "one number a text: its problem_type is regression (see `task`)"
        : published->multi_label
            ? "sets (its problem_type is multi_label_classification) of its labels: " +
                  detail::listed(published->labels)
            : "one a text of its labels: " + detail::listed(published->labels));
  }
};

}  // namespace

BundledModel pretrained_model() {
  return {"pretrained", "A published BERT or DistilBERT encoder, fine-tuned or frozen, and pooling",
          defaults_of<PretrainedArchitecture>};
}

}  // namespace heed::models
