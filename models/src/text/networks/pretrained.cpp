// The `pretrained` architecture, and how it takes its sizes and first weights from a published
// model.
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>
#include <heed/models/bert_classifier.h>

#include "models/src/pipeline/statistics.h"
#include "models/src/pipeline/training.h"
#include "models/src/published/encoder_settings.h"
#include "models/src/published/published_model.h"
#include "models/src/published/standard_head.h"
#include "models/src/text/held_out.h"
#include "models/src/text/networks/parts.h"
#include "models/src/text/text_model.h"

namespace heed::models {
namespace {

// Release 1.0 knew only the pieces, and a run that it began goes on with those.
void drop_added_tokens(PublishedBert& published, Index piece_count) {
  if (!published.vocabulary.has_word_pieces()) return;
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
  SentenceModules own{.pool = published.sentence ? published.sentence->pool : Pool::first,
                      .dense = published.dense,
                      .weights = published.head_weights};
  for (const char* part : {output_weight, output_bias}) own.weights.erase(part);
  return own;
}

// A published regressor's scores may be on any scale, as a reranker's logits are. If they are
// further from the values than a constant is, its output layer gets their least-squares scale and
// shift.
void fit_output_scale(TextModel& model, const datasets::TextDataset& train,
                      const TrainOptions& options) {
  constexpr Index rows_to_fit_a_line = 256;
  const datasets::TextDataset rows = sample(train, rows_to_fit_a_line, options.seed);
  const auto scores = outputs_for(model, rows, options).to_vector<double>();
  const LinearTargets targets = model.head->linear_targets(rows);
  const auto values =
      mapped(first_positions(rows.size()), [&](Index i) { return targets.at(i, 0).value; });
  const double spread = covariance_of(scores, scores), shared = covariance_of(scores, values);
  if (spread + std::pow(mean_of(scores) - mean_of(values), 2) <= 2 * shared) return;
  const double slope = spread > 0 ? shared / spread : 1;
  const Tape unrecorded({.record = false});
  Tensor weight = model.parameters.at(output_weight), bias = model.parameters.at(output_bias);
  weight.assign(weight * slope);
  bias.assign((bias - mean_of(scores)) * slope + mean_of(values));
  model.report.plan.summary.emplace_back("Its scores are first brought to the scale of the values");
}

// A pair comes as a document of two sentences.
struct PairNetwork final : TextNetwork {
  explicit PairNetwork(BertClassifier given) : own(std::move(given)) {}
  Sequences embed(const Sequences& tokens) const override { return own.embed(tokens); }
  ClassScores classify(const datasets::Documents& words, Attention attention) const override {
    return words.sentences.size() == 2 * words.size()
               ? own.classify_pairs(words.sentences, attention)
               : own.classify(words.joined(), attention);
  }

  BertClassifier own;
};

struct PretrainedArchitecture : Pretrained<TextArchitecture> {
  PretrainedArchitecture() {
    max_length = 510;
    dropout = 0.1;
    word_dropout = 0;
    lr = 1e-4;
    embedding_lr_scale = 1;
    attention_lr_scale = 10;
    epoch_scale = 0.8;
  }

  void declare(SettingList& list) override {
    using enum BertDense;
    encoder.declare(list);
    list.add_shape("inputs", inputs,
                   one_of<InputForm>({{"texts", InputForm::texts},
                                      {"pairs", InputForm::pairs},
                                      {"both", InputForm::both}}),
                   "what it takes; what its training data has")
        .was("texts");
    list.add_shape("token_types", token_types, off_or_on(),
                   "a vector that marks a pair's second text; on if the model has one")
        .was("off");
    list.add_shape("dense", dense,
                   one_of<BertDense>({{"none", none}, {"tanh", tanh}, {"relu", relu}}),
                   "any layer before the output; the model's own");
    list.add("output_lr_scale", output_lr_scale, positive_numbers(),
             "the last layers' learning rate, over lr");
    declare_pooling(list, pool, hops);
    TextArchitecture::declare(list);
  }

  void check() const override {
    encoder.check(max_length);
    if (inputs && inputs != InputForm::texts && (augment.shuffles || augment.reverses))
      throw SettingError("augment cannot shuffle or reverse the sentences of a model for pairs");
  }
  InputForm input_form() const override { return inputs.value_or(InputForm::both); }

  void check_with(const TrainOptions& options) const override {
    check();
    encoder.check_with(options);
  }

  void use_demo_sizes() override {
    Pretrained::use_demo_sizes();
    max_length = 250;
    output_lr_scale = 1;
  }

  void prepare(Preparation& preparation) override {
    const TrainOptions& options = preparation.options;
    if (preparation.earlier != nullptr && epochs == 0)
      throw SettingError(
          "`init` needs at least 1 epoch; to keep a published model as it is, name it in from");
    std::shared_ptr<PublishedBert> published;
    if (preparation.earlier == nullptr && !encoder.is_random())
      published = std::make_shared<PublishedBert>(read_bert(encoder.from, {options.on_download}));
    const bool resumes = published && options.run.resume && resume(*published, options.run.folder);
    if (input_form() == InputForm::both)
      inputs = preparation.train.has_pairs() ? InputForm::pairs : InputForm::texts;
    adopt_token_types(published.get());
    encoder.adopt(published.get(), options.freeze);
    adopt_pooling(published.get());
    if (!resumes) adopt_truncation(published.get());
    if (published && !resumes && !options.freeze && !is_chosen(lr)) lr *= encoder.lr_scale();
    settle();

    const TextModel* const earlier = preparation.earlier;
    preparation.vocabulary =
        published ? published->vocabulary
        : earlier != nullptr && earlier->vocabulary.is_published()
            ? earlier->vocabulary
            : learnt_vocabulary(preparation, *encoder.vocabulary_size, datasets::TokenUnit::words);
    if (published)
      preparation.identity[identity_keys::pretrained] = checksum_of(published->weights);
    preparation.adopt_weights.emplace_back([this, published, &preparation](TextModel& model) {
      if (encoder.is_random()) model.report.plan.summary.emplace_back(random_encoder_note);
      const bool keeps_output = published && copy_weights(model, *published);
      if (!keeps_output && epochs == 0) refuse_no_training(published.get());
      if (keeps_output && epochs != 0 && preparation.train.has_values())
        fit_output_scale(model, preparation.train, preparation.options);
    });
  }

  std::unique_ptr<TextNetwork> build(const nn::Scope& scope, const datasets::Vocabulary& vocabulary,
                                     const TextHead& head) const override {
    const datasets::TokenTemplate markers = markers_of(vocabulary);
    BertClassifierOptions options{.encoder = encoder.options(vocabulary),
                                  .start_id = markers.prefix.at(0),
                                  .end_id = markers.suffix.at(0),
                                  .pooling = pooling(),
                                  .dense = *dense,
                                  .dropout = dropout,
                                  .separator_ids = markers.separator};
    options.encoder.token_types = *token_types;
    BertClassifier network(scope, head.outputs(), options);
    if (inputs == InputForm::texts) return as_network(std::move(network));
    return std::make_unique<PairNetwork>(std::move(network));
  }

  std::vector<ParameterGroup> parameter_groups() const override {
    std::vector<ParameterGroup> groups = TextArchitecture::parameter_groups();
    for (const char* scope : {"dense", "out"}) groups.push_back({scope, output_lr_scale});
    return groups;
  }
  // Here the vectors are those that the whole encoder gives a word in its context.
  Lines word_vector_scopes() const override { return encoder_scopes(*token_types); }
  double largest_penalty() const override { return largest_penalty_of(pooling()); }
  // Most of what it knows came from elsewhere.
  bool can_relearn(const TextArchitecture&, const TrainOptions&) const override { return false; }
  void prune(PruningPlan& plan) override {
    plan.add_encoder_units(*encoder.embedding, *encoder.layers, *encoder.heads, encoder.head_width,
                           *encoder.feed_forward);
  }

  bool can_export() const override { return true; }
  Lines export_files(const TextModel& model, const std::filesystem::path& folder) const override {
    const Tape unrecorded({.record = false});
    PublishedBert published = encoder.as_published(model.parameters, model.vocabulary, max_length);
    published.head_weights = model.parameters.state();
    published.dense = *dense;
    if (keep == datasets::Keep::end) published.keep = keep;
    Lines notes = model.head->publish_output(published);
    published.scores_pairs = published.regression && inputs == InputForm::pairs;
    if (use_standard_head(published, *pool)) {
      notes.emplace_back(
          "Its mean pooling is one more encoder layer there. Keep that layer in float32, and do "
          "not train it there");
    }
    if (keep == datasets::Keep::both) {
      notes.push_back(fmt::format(
          "Of a text over {} tokens, transformers reads the start, and heed both ends; a model "
          "trained with keep=start agrees there too",
          max_length));
    }
    write_encoder(published, folder);
    return notes;
  }

  // Settles every setting for a model that will not be trained.
  void take_as_it_is(const PublishedModel& source, PublishedBert& published) {
    skip_training(source.name);
    inputs = source.is_cross_encoder() ? InputForm::pairs : InputForm::both;
    adopt_token_types(&published);
    encoder.adopt(&published);
    adopt_pooling(&published);
    adopt_truncation(&published);
    settle();
  }

  Auto<InputForm> inputs;
  Auto<bool> token_types;
  Auto<BertDense> dense;
  Auto<Pool> pool;
  PoolingOptions hops;
  double output_lr_scale = 10;

 private:
  PoolingOptions pooling() const { return {*pool, hops.hops, hops.hop_penalty}; }

  // A run keeps what it first took from the published model, even if that would differ today.
  bool resume(PublishedBert& published, const std::filesystem::path& folder) {
    const auto then = as<PretrainedArchitecture>(clone());
    if (!then->take_known(checkpoint_identity(folder)) || then->encoder.from != encoder.from)
      return false;
    drop_added_tokens(published,
                      then->encoder.vocabulary_size.value_or(published.vocabulary.size()));
    published.options.norm_eps = then->encoder.norm_eps.value_or(published.options.norm_eps);
    if (!pool) pool = then->pool;
    if (!dense) dense = then->dense;
    if (!is_chosen(max_length)) max_length = then->max_length;
    if (!is_chosen(keep)) keep = then->keep;
    if (!is_chosen(lr)) lr = then->lr;
    return true;
  }

  void adopt_token_types(PublishedBert* published) {
    const bool has_types = published == nullptr || published->second_text.defined();
    if (!token_types) token_types = has_types && inputs != InputForm::texts;
    if (*token_types && !has_types)
      throw SettingError("{} has no token types, so token_types must be off", encoder.from);
    if (*token_types && published != nullptr) published->use_token_types();
  }

  void adopt_pooling(const PublishedBert* published) {
    const SentenceModules own = published != nullptr ? own_pooling(*published) : SentenceModules();
    if (!pool && published != nullptr && published->sentence &&
        !published->sentence->unsupported.empty()) {
      throw SettingError(
          "{} cannot be pooled as it was published: {}. To use its encoder alone, set pool, such "
          "as pool=mean",
          encoder.from, published->sentence->unsupported);
    }
    if (!pool) pool = own.pool;
    if (!dense) dense = pool == own.pool ? own.dense : BertDense::none;
  }

  // A model that is taken as it is cuts a text as transformers does, and so does any model of
  // pairs. Another keeps both ends, as every text model does, unless its makers asked for the end.
  void adopt_truncation(const PublishedBert* published) {
    const bool is_as_published = published != nullptr && epochs == 0;
    const Index most = encoder.longest_text(published);
    if (!is_chosen(max_length)) max_length = is_as_published ? most : std::min(max_length, most);
    if (published == nullptr || is_chosen(keep)) return;
    if (is_as_published || inputs == InputForm::pairs || published->keep == datasets::Keep::end)
      keep = published->keep;
  }

  // Returns whether it could also copy the output layer.
  bool copy_weights(TextModel& model, const PublishedBert& published) const {
    NamedTensors given = published.weights, output;
    if (SentenceModules own = own_pooling(published);
        pool == own.pool && dense == own.dense && encoder.layers == published.options.layers) {
      given.merge(own.weights);
      output = model.head->published_output(published, model.report.plan);
      given.insert(output.begin(), output.end());
    }
    copy_published(given, model.parameters, encoder.from);
    return !output.empty();
  }

  [[noreturn]] void refuse_no_training(const PublishedBert* published) const {
    if (published == nullptr || published->labels.empty())
      throw SettingError("0 epochs need a published model with a head of its own for these labels");
    throw SettingError(
        "0 epochs need {} as it is, with {}", encoder.from,
        published->regression ? "one number a text: its problem_type is regression (see `task`)"
        : published->multi_label
            ? "sets (its problem_type is multi_label_classification) of its labels: " +
                  detail::listed(published->labels)
            : "one a text of its labels: " + detail::listed(published->labels));
  }
};

}  // namespace

std::shared_ptr<TextModel> published_text_model(const std::string& task_id,
                                                const PublishedModel& source,
                                                PublishedBert published,
                                                std::shared_ptr<const TextHead> head) {
  const std::shared_ptr architecture = as<PretrainedArchitecture>(pretrained_model().make());
  architecture->take_as_it_is(source, published);
  NamedTensors weights = published.weights;
  weights.insert(published.head_weights.begin(), published.head_weights.end());
  auto model = std::make_shared<TextModel>(ModelConfig{.task = task_id}, architecture,
                                           std::move(head), published.vocabulary, weights);
  // transformers notes the problem_type of a regressor that it trains.
  model->may_be_reranker = published.regression && !source.config["problem_type"];
  return model;
}

BundledModel pretrained_model() {
  return {"pretrained", "A published encoder such as BERT, fine-tuned or frozen, and pooling",
          defaults_of<PretrainedArchitecture>};
}

}  // namespace heed::models
