// A program written against release 1.0's data sets and models. It must go on compiling and
// passing, for as long as it does only what that release's docs show.
#include <heed/heed.h>
#include <unistd.h>

#include <fstream>
#include <iostream>

using namespace heed;
using namespace heed::datasets;
using namespace heed::models;
using Ids = std::vector<Index>;
using Texts = std::vector<std::string>;

namespace {

int failures = 0;

void expect(bool holds, int line) {
  if (!holds) fmt::print("line {} does not hold\n", line);
  failures += holds ? 0 : 1;
}
#define EXPECT(...) expect((__VA_ARGS__), __LINE__)

template <class Failure, class Action>
bool fails_with(const Action& action) {
  try {
    action();
  } catch (const Failure&) {
    return true;
  }
  return false;
}

void labelled_texts() {
  std::ofstream("a.csv") << "say,mark\ngreat film,pos\n,pos\nawful film,neg\n";
  const TextSplits splits = read_texts("a.csv", {.text_column = "say",
                                                 .label_column = "2",
                                                 .encoding = "utf-8",
                                                 .multi_label = false,
                                                 .on_download = {}});
  const TextDataset& train = splits.train;
  validate(train);
  EXPECT(train.size() == 2 && train.classes == Texts{"neg", "pos"} && train.labels_of(0)[0] == 1 &&
         splits.test.empty() && splits.read_reports.at(0).skipped.at(0).count == 1);
  EXPECT(class_counts(train) == Ids{1, 1} && !train.is_multi_label() &&
         read_unlabelled("a.csv", {.text_column = "say"}).size() == 2);
  LineReader lines("a.csv", {.encoding = "utf-8"});
  EXPECT(lines.next().at(0) == "say,mark" && lines.name() == "a.csv");
  TextSplits reviews = prepare_splits(generate_reviews(50, 0), {.seed = 1, .limit = 20});
  EXPECT(hold_out(reviews.train, 0.5, 0).size() == 10 && sample(reviews.test, 4, 0).size() == 4);
  EXPECT(text_dataset_names().at(0) == "imdb" &&
         fails_with<Error>([] { load_text_splits("absent"); }) &&
         fails_with<Error>([] { load_imdb("absent"); }));
  EXPECT(fails_with<Error>([] { locate("absent", {.on_download = {}}); }) &&
         locate_model_file(".", "a.csv") && !cache_folder().empty());
  static_assert(std::derived_from<DataUnavailable, Error>);

  const auto [text, begin, end] = Tokenizer(TokenUnit::words)("So GOOD!").at(1);
  EXPECT(text == "good" && begin == 3 && end == 7);
  Vocabulary::build(train, {.max_size = 9, .min_count = 1, .unit = TokenUnit::words})
      .extended(Vocabulary::build(Texts{"new"}))
      .save("words");
  const Vocabulary words = Vocabulary::load("words");
  EXPECT(words.size() == 6 && words.token(2) == "film" && words.id("new") == 5 &&
         words.encode("Film x") == Ids{2, words.unknown_id()});
  EXPECT(words.encode_sentences("Great. Film").size() == 2 && words.tokenize("a b").size() == 2);
  EXPECT(Vocabulary::of_word_pieces(
             {"[UNK]", "a"}, {.lower_case = true, .strip_accents = true, .split_ideographs = true})
             .has_word_pieces());
  std::ofstream("vectors") << "film 1 2\n";
  const WordVectors vectors = read_word_vectors("vectors", words, {.encoding = {}});
  EXPECT(vectors.found[2] && vectors.vectors.at<int>({2, 1}) == 2);

  const Augmentation none{.delete_words = 0,
                          .swap_words = 0,
                          .replace_words = 0,
                          .shuffle_sentences = 0,
                          .reverse_sentences = 0,
                          .crop = 0,
                          .replacement = {}};
  Generator random;
  EXPECT(token_count(augmented(truncated(Document{{2, 3}, {4}}, 2, Keep::end), none, random)) ==
             2 &&
         truncated(Ids{1, 2, 3}, 1, Keep::start) == Ids{1});
  TextLoader loader(train, words,
                    {.batch_size = 1,
                     .shuffle = false,
                     .seed = 0,
                     .max_length = 9,
                     .keep = Keep::both,
                     .word_dropout = 0,
                     .sentences = true,
                     .augmentation = none});
  loader.seek(3, 1);
  loader.shard(0, 1);
  for (const TextBatch& batch : loader)
    EXPECT(batch.examples == Ids{1} &&
           batch.documents.joined().lengths() == batch.tokens.lengths());
  EXPECT(loader.size() == 2 && loader.examples() == 2 && loader.next_epoch() == 4 &&
         loader.statistics().tokens == 4);
  for (const auto& [x, y] :
       TensorLoader({.batch_size = 2, .shuffle = true, .seed = 1}, ones({2}), ones({2, 3})))
    EXPECT(y.numel() == 6);
  for (const Sequences& batch : ExampleLoader({}, std::vector<Ids>{{1}, {}},
                                              [](const auto& some) { return sequences(some); }))
    EXPECT(batch.size() == 2);
}

void pairs() {
  std::ofstream("a.de") << "ein Hund\n";
  std::ofstream("a.en") << "a dog\n";
  std::ofstream("a.tsv") << "de\ten\nein Hund\ta dog\n";
  const PairDataset train =
      read_pairs(
          "a.tsv",
          {.source = "de", .target = "en", .reverse = false, .speech = false, .encoding = {}})
          .train;
  validate(train);
  EXPECT(train.targets == read_aligned("a.de", "a.en").train.targets &&
         train.sources == load_pair_splits("a.de,a.en").train.sources);
  PairSplits dates = prepare_splits(generate_dates(20, 1));
  EXPECT(sample(dates.train, 3, 0).size() == 3 && !hold_out(dates.train, 0.5, 0).empty() &&
         !pair_dataset_names().empty());

  const Codec codec =
      Codec::build(train.sources, {.max_size = 9, .min_count = 1, .unit = CodecUnit::words})
          .extended(train.targets);
  Codecs{.source = codec, .target = codec}.save("codecs");
  EXPECT(codec.decode(codec.encode("a Hund")) == "a Hund" && codec.split("a b").size() == 2 &&
         codec.conformed("a") == "a");
  EXPECT(codec.size() == 7 && codec.unit() == CodecUnit::words &&
         codec.token(Codec::go_id) == "<go>" && codec.encode("x") == Ids{Codec::unknown_id});
  PairLoader loader(train, Codecs::load("codecs"),
                    {.batch_size = 2,
                     .shuffle = true,
                     .seed = 0,
                     .max_source_length = 9,
                     .max_target_length = 9,
                     .sample_rate = 0,
                     .masks = {}});
  for (const PairBatch& batch : loader) EXPECT(batch.sources[0].at<Index>({-1}) == Codec::end_id);
  EXPECT(loader.source_statistics().tokens == loader.target_statistics().tokens);
  const References right{{"a b c d"}};
  EXPECT(bleu({"a b c d"}, right) > 99.9 && word_error_rate({"a b c"}, right) == 0.25 &&
         character_error_rate({""}, right) == 1 && exact_match({"a"}, right) == 0);

  fmt::print("downloads: {}, subwords: {}, audio: {}\n", can_download(), can_learn_subwords(),
             can_read_audio());
  if (!can_read_audio()) return;
  const PairDataset tones = generate_tones(4).train;
  const auto [samples, sample_rate] = resampled(tones.recordings.at(0), 4000);
  Generator random;
  EXPECT(tones.is_speech() &&
         log_mel({samples, sample_rate}, {.bands = 8, .window_seconds = 0.03, .hop_seconds = 0.01})
                 .size(1) == 8);
  EXPECT(
      masked(speech_features({samples, sample_rate}, 8000),
             {.time_masks = 1, .time_share = 0.1, .frequency_masks = 1, .widest_frequency_mask = 2},
             random)
          .size(1) == speech_log_mel.bands);
  EXPECT(fails_with<Error>([] { read_audio("a.de"); }));
  const auto listener =
      Translator::train(tones, {}, {"las", {{"embedding", "4"}, {"hidden", "4"}, {"epochs", "1"}}});
  EXPECT(listener.takes_speech() &&
         listener.transcribe(tones.recordings[0]).text ==
             listener.explain(tones.recordings[0]).translation.text &&
         listener.transcribe_all(tones.recordings).size() == 4);
}

void networks() {
  nn::Parameters parameters;
  auto next = [&, count = 0]() mutable { return parameters.root() / count++; };
  const Sequences x = sequences<Index>({{3, 4, 5}, {6}});
  const auto fits = [](const ClassScores& scores) {
    const auto& [logits, attention, penalty] = scores;
    for (const auto& [name, weights, tokens_per_place] : attention) EXPECT(weights.size() == 2);
    return logits.shape() == Shape{2, 3};
  };
  const PoolingOptions pooling{.kind = Pool::multi_hop, .hops = 2, .hop_penalty = 0.1};
  const BiGRUAttention gru(next(), 9, 3,
                           {.embedding = 4,
                            .hidden = 2,
                            .layers = 1,
                            .dropout = 0,
                            .cell = Cell::lstm,
                            .pooling = pooling});
  const auto [summary, weights, penalty] = Pooling(next(), 4, pooling)(gru.embed(x));
  EXPECT(fits(gru.classify(gru.embed(x), Attention::keep)) && summary.size(1) == 8);
  EXPECT(fits(
      CNN(next(), 9, 3,
          {.embedding = 4, .filters = 4, .filter_width = 2, .dropout = 0, .heads = 2, .window = 1})(
          x)));
  EXPECT(fits(HAN(next(), 9, 3, {.embedding = 4, .hidden = 2, .dropout = 0})(
      documents({{{3}, {4}}, {{5}}}), Attention::keep)));
  EXPECT(fits(StructuredAttention(
      next(), 9, 3,
      {.embedding = 4, .filters = {4, 2}, .window = 1, .dropout = 0, .multi_label = false})(
      x, Attention::skip)));
  EXPECT(fits(TransformerClassifier(next(), 9, 3,
                                    {.embedding = 4,
                                     .heads = 2,
                                     .layers = 1,
                                     .encoder = {.feed_forward = 4},
                                     .learned_positions = 9,
                                     .pooling = {},
                                     .dropout = 0})(x)));
  const BertOptions bert{.vocabulary_size = 9,
                         .embedding = 4,
                         .heads = 2,
                         .layers = 1,
                         .feed_forward = 4,
                         .max_positions = 9,
                         .norm_eps = 1e-9,
                         .dropout = 0,
                         .head_width = 0};
  EXPECT(fits(BertClassifier(next(), 3,
                             {.encoder = bert,
                              .start_id = 1,
                              .end_id = 2,
                              .pooling = {},
                              .dense = BertDense::tanh,
                              .dropout = 0})(x)));
  EXPECT(Bert(next(), bert)(x).outputs.size() == 2 &&
         fails_with<Error>([] { return read_bert(".").encode(""); }));

  const RecurrentDecoderOptions recurrent{
      .embedding = 4,
      .hidden = 4,
      .layers = 1,
      .dropout = 0,
      .attention = {},
      .tying = {.embedding = {}, .output = true, .encoder = {}}};
  const SelfAttentionOptions transformer{
      .width = 4, .heads = 2, .layers = 1, .feed_forward = 4, .dropout = 0, .norm_first = true};
  const MemoryShape memory{.width = 4, .bidirectional = true};
  const auto check = [&](auto encoder, auto decoder) {
    const Seq2Seq model(TokenVectors(next(), 9, 4),
                        std::make_unique<decltype(encoder)>(std::move(encoder)),
                        std::make_unique<decltype(decoder)>(std::move(decoder)));
    const auto [loss, logits, expected] =
        model.loss(x, x, {.label_smoothing = 0.1, .scheduled_sampling = 0, .penalty_weight = 1});
    const auto [forced, forced_penalty] =
        model.decoder().teacher_force(model.encode(x), x, {.scheduled_sampling = 0});
    const auto [tokens, log_probability, score, ended] = search(model, x,
                                                                {.max_output_length = 3,
                                                                 .beam = 2,
                                                                 .length_penalty = 1,
                                                                 .temperature = 1,
                                                                 .top_k = 4,
                                                                 .seed = 1,
                                                                 .first_source = 0,
                                                                 .prefix = {7},
                                                                 .banned = {8},
                                                                 .go_id = 0,
                                                                 .end_id = 1})
                                                             .at(1)
                                                             .at(0);
    EXPECT(expected.lengths() == Ids{4, 2} && tokens.at(0) == 7 &&
           model.alignment(x[0], {3}).size(0) == 2);
  };
  check(RecurrentEncoder(
            next(), 4,
            {.cell = Cell::gru, .width = 4, .layers = 1, .bidirectional = true, .dropout = 0}),
        BahdanauDecoder(next(), 9, memory,
                        {.recurrent = recurrent, .first_state = FirstState::zeros}));
  check(Listener(next(), 4, {.width = 4, .layers = 2, .dropout = 0}),
        Speller(next(), 9, memory, {.recurrent = recurrent}));
  check(SelfAttentionEncoder(next(), 4, transformer),
        SelfAttentionDecoder(next(), 9, memory, {.transformer = transformer, .tying = {}}));
  struct Unchanged : Encoder {
    MemoryShape shape() const override { return {4, false}; }
    Encoding operator()(const Sequences& source) const override {
      return {.memory = source, .hidden = {}, .cell = {}};
    }
  };
  check(Unchanged(),
        LuongDecoder(next(), 9, memory, {.recurrent = recurrent, .input_feeding = false}));
  struct Stutterer : Decoder {
    nn::DecoderState start(const Encoding& encoding) const override {
      return nn::DecoderState(encoding.memory.size());
    }
    DecoderStep step(const Tensor& previous, nn::DecoderState&) const override {
      return {.features = one_hot(previous, 9),
              .weights = {ones({previous.numel(), 1}), Ids(previous.numel(), 1)},
              .penalty = {}};
    }
    Tensor logits(const Tensor& features) const override { return features; }
  };
  check(Unchanged(), Stutterer());
  const NextLogits always_end = [](const Tensor& previous, nn::DecoderState&) {
    return one_hot(ones_like(previous), 3);
  };
  EXPECT(search(always_end, nn::DecoderState(1)).at(0).at(0).ended);
}

void pipelines() {
  const ModelInfo info = model_info("ngram-attention");
  const std::string& model = info.name;
  EXPECT(!info.description.empty() && !info.settings.at(0).default_value.empty());
  EXPECT(info.task == text_task && model_info("luong").task == seq2seq_task &&
         model_info("las").task == speech_task && bundled_models().size() >= 12);
  EXPECT(complete_settings("cnn", {}).contains("lr") &&
         fails_with<SettingError>([] { model_info("absent"); }));

  const TextDataset data{.texts = {"great", "awful", "so great", "so awful"},
                         .labels = {1, 0, 1, 0},
                         .classes = {"neg", "pos"},
                         .label_sets = {}};
  const TrainOptions options{
      .model = model,
      .settings = {{"embedding", "4"}, {"hidden", "2"}, {"epochs", "20"}, {"lr", "0.05"}},
      .seed = 1,
      .run = {.folder = "run", .resume = false, .overwrite = true, .checkpoint_seconds = 9},
      .init = {},
      .vectors = {},
      .freeze = false,
      .balance = true,
      .unlabelled = {},
      .on_start = [](const TrainingPlan&) {},
      .on_resume = [](Index) {},
      .on_step = [](const optim::StepReport&) {},
      .on_epoch = [](const optim::EpochReport&) {},
      .should_interrupt = [] { return false; },
      .on_download = [](Index, Index) {},
      .on_labelling = [](Index, Index) {}};
  check_training(options);
  const TrainingReport report = TextClassifier::train(data, data, options).training_report();
  EXPECT(report.history.epochs.size() == 20 && report.plan.vocabulary_size == 5 &&
         has_checkpoint("run") && saved_model("run").name == model);
  check_model_folder("run", {.overwrite = true});
  const TextClassifier classifier = TextClassifier::load("run");
  EXPECT(classifier.model() == model && classifier.labels() == data.classes &&
         classifier.seed() == 1 && classifier.settings() == report.plan.settings);
  EXPECT(!classifier.is_multi_label() && classifier.vocabulary().size() == 5 &&
         classifier.parameters().count() > 0);
  const Prediction prediction = classifier.predict("great");
  EXPECT(prediction.label == "pos" && prediction.chosen == Ids{1} &&
         classifier.predict_all(data.texts).at(1).top(2) == Ids{0, 1});
  const Explanation why = classifier.explain("so great");
  EXPECT(why.tokens.at(1).begin == 3 && why.tokens.at(1).known &&
         why.heads.at(0).weights.size() == 2 && why.sentences.empty() &&
         why.ngrams.at(0).weight > 0);
  const Evaluation evaluation = classifier.evaluate(
      data, {.on_progress = [](Index, Index) {}, .mistakes = 1, .across_ranks = false});
  EXPECT(evaluation.accuracy == 1 && evaluation.classes.at(0).f1 == 1 &&
         evaluation.confusion.at(0).count == 2 && evaluation.mistakes.empty());
  log_test_metrics("run", evaluation.metrics());
  classifier
      .pruned(0.5, data, data,
              {.settings = {{"epochs", "1"}},
               .seed = 0,
               .on_start = {},
               .on_step = {},
               .on_epoch = {},
               .should_interrupt = {}})
      .quantized()
      .save("small", {.overwrite = false});
  EXPECT(TextClassifier::load("small").is_quantized());

  const PairDataset words{
      .sources = {"a", "b"}, .targets = {"x", "y"}, .recordings = {}, .alternatives = {}};
  Translator::train(
      words, words,
      {"bahdanau", {{"embedding", "8"}, {"hidden", "8"}, {"epochs", "40"}, {"lr", "0.05"}}})
      .save("words-model");
  const Translator translator = Translator::load("words-model");
  const DecodeOptions decoding{.beam = 2,
                               .length_penalty = 1,
                               .n_best = 2,
                               .temperature = 0,
                               .top_k = 0,
                               .seed = 0,
                               .first_source = 0,
                               .prefix = {}};
  const Translation found = translator.predict("a", decoding);
  EXPECT(found.text == "x" && found.candidates.at(0).ended &&
         translator.explain("b").translation.text == "y" &&
         translator.predict_all(words.sources).size() == 2);
  const TranslationEvaluation scores =
      translator.evaluate(words, {.decoding = decoding, .on_progress = {}, .across_ranks = false});
  EXPECT(scores.accuracy == 1 && scores.outputs == words.targets &&
         translator.model() == "bahdanau" && !translator.is_reversed() && translator.seed() == 0);
  EXPECT(translator.codecs().source && translator.parameters().count() > 0 &&
         translator.settings().contains("beam") && translator.training_report().tokens == 0);
}

}  // namespace

int main() try {
  const auto folder =
      std::filesystem::temp_directory_path() / fmt::format("heed-frozen-{}", getpid());
  create_directory(folder);
  current_path(folder);
  for (const auto part : {labelled_texts, pairs, networks, pipelines}) part();
  remove_all(folder);
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
