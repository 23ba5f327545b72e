#include <heed/core/detail/files.h>

#include "models/src/tag/tag_model.h"
#include "tests/models/tiny_bert.h"

namespace {

using datasets::TaggedDataset;
using models::Lines;
using models::Tagger;

models::TrainOptions small_tagger_options(models::Settings settings = {}) {
  settings.merge(models::Settings{{"embedding", "12"},
                                  {"filters", "12"},
                                  {"hidden", "12"},
                                  {"characters", "128"},
                                  {"character_embedding", "6"},
                                  {"dropout", "0.1"},
                                  {"lr", "0.03"},
                                  {"epochs", "4"}});
  return {"bilstm-crf", settings};
}

const Tagger& entity_tagger() {
  static const Tagger tagger =
      Tagger::train(datasets::generate_entities(300).train, {}, small_tagger_options());
  return tagger;
}

Lines labelled_texts(const std::vector<models::Span>& spans) {
  return models::mapped(spans,
                        [](const models::Span& span) { return span.label + " " + span.text; });
}

// Its vocabulary has so, great, aw and ##ful.
struct TinyTagger : TinyBert {
  explicit TinyTagger(const char* family) : TinyBert(family) {
    Generator random(5);
    config["architectures"] = {"TinyForTokenClassification"};
    config["id2label"] = {{"0", "I-X"}, {"1", "O"}, {"2", "B-X"}};
    weights["classifier.weight"] = randn({3, 4}, DType::f32, random);
    weights["classifier.bias"] = tensor({1.0F, -1.0F, 0.0F});
    save();
  }

  Tensor tag_logits(const Ids& tokens, const Ids& firsts) {
    return linear(index_select(states(tokens), 0, tensor(firsts)), weights["classifier.weight"],
                  weights["classifier.bias"]);
  }
};

Tensor emissions_for(const Tagger& tagger, const std::string& text) {
  const models::TagNetwork& network = *models::TagModel::of(tagger).network;
  return network.emissions(std::vector{network.read({text, datasets::split_words(text)})}).values();
}

TaggedDataset one_tagged(const Lines& tokens, const Lines& tags, int copies = 1) {
  TaggedDataset data;
  for (int i = 0; i < copies; ++i) data.add(tokens, tags);
  return data;
}

}  // namespace

TEST_CASE("A span counts only with its label and both its ends") {
  TaggedDataset data = one_tagged({"a", "b", "c", "d", "e"}, {"I-A", "I-A", "O", "I-B", "B-B"});
  data.add({"f"}, {"I-A"});
  const auto scores = models::tag_scores(data, {{"B-A", "E-A", "S-C", "B-B", "I-B"}, {"O"}});
  CHECK(scores.precision == Approx(1 / 3.0));
  CHECK(scores.recall == Approx(1 / 4.0));
  CHECK(scores.f1 == Approx(2 / 7.0));
  CHECK(scores.accuracy == Approx(3 / 6.0));
  CHECK(models::mapped(scores.labels, &models::ClassMetrics::recall) == Values{0.5, 0, 0});

  const auto plain =
      models::tag_scores(one_tagged({"a", "b", "c"}, {"NN", "NN", "VB"}), {{"NN", "VB", "VB"}});
  CHECK(plain.f1 == Approx(2 / 3.0));
  CHECK(plain.accuracy == Approx(2 / 3.0));
  CHECK_ERROR(models::tag_scores(data, {{"O"}, {"O"}}), "one predicted tag for each token");
}

TEST_CASE("Decoding gives a valid sequence of tags, whatever the scores") {
  Generator random(1);
  for (const char* prefixes : {"BI", "BIES"}) {
    const auto tags = models::TagSet::of_labels({"A", "B"}, prefixes);
    nn::Parameters parameters;
    const nn::CRF crf(parameters.root(), tags.size(), tags.constraints());
    for (Index length = 1; length < 40; ++length) {
      const Ids best =
          ids(crf.decode(Sequences(10 * randn({length, tags.size()}, DType::f32, random), {length}))
                  .values());
      REQUIRE(tags.encode(tags.decode(best), 0, length) == best);
    }
  }
}

TEST_CASE("bilstm-crf equals its equations, one word at a time") {
  const Tagger& tagger = entity_tagger();
  const auto at = [&](const char* name) { return tagger.parameters().at(name); };
  const datasets::Vocabulary& vocabulary = models::TagModel::of(tagger).vocabulary;
  // The kinds are 0 for lower case, 1 for upper case and 3 for digits.
  const auto word = [&](const std::string& folded, const Ids& kinds, Index shape) {
    const Tensor letters =
        embedding(tensor(Ids(folded.begin(), folded.end())), at("characters.weight")) +
        embedding(tensor(kinds), at("kinds.weight"));
    const Tensor padded = cat({zeros({1, 6}), letters, zeros({1, 6})});
    Tensor best = full({12}, -1e9);
    for (Index i = 0; i < std::ssize(kinds); ++i) {
      best = maximum(best, at("convolution.bias") +
                               matmul(reshape(at("convolution.weight"), {12, 18}),
                                      reshape(transpose(slice(padded, 0, i, i + 3)), {18})));
    }
    return cat({at("embed.weight")[vocabulary.id(folded)], best, at("shapes.weight")[shape]});
  };
  const Tensor words =
      stack({word("on", {1, 0}, 13), word("00", {3, 3}, 4), word("zz", {0, 0}, 1)});
  nn::Parameters own;
  const nn::LSTM lstm(own.root(), 30, 12, {.bidirectional = true});
  own.load_state(tagger.parameters().state(), {.from = "lstm"});
  const Tensor states = lstm(Sequences(words, {3})).outputs.values();
  CHECK(difference(emissions_for(tagger, "On 12 zz"),
                   linear(states, at("out.weight"), at("out.bias"))) < 1e-5);
}

TEST_CASE("A tagger finds the spans of raw text, of any length") {
  const Tagger& tagger = entity_tagger();
  CHECK(tagger.labels() == Lines{"DATE", "LOC", "ORG", "PER"});
  CHECK(tagger.evaluate(datasets::generate_entities(200, 7).test).f1 > 0.9);
  const std::string text = "Anna Zoëson's train reached Port Kiton on 3 May. ";
  const Lines found{"PER Anna Zoëson", "LOC Port Kiton", "DATE 3 May"};
  const std::vector<models::Span> spans = tagger.predict(text);
  REQUIRE(labelled_texts(spans) == found);
  CHECK(Ids{spans[1].begin, spans[1].end} == Ids{29, 39});
  CHECK((spans[1].probability > 0.5 && spans[1].probability <= 1));
  CHECK(tagger.tag({"It", "rained", "in", "New", "Daville", "until", "2", "June"}) ==
        Lines{"O", "O", "O", "B-LOC", "I-LOC", "O", "B-DATE", "I-DATE"});

  std::string book;
  for (int i = 0; i < 200; ++i) book += text;
  const auto all = tagger.predict_all({"", book, " \n"});
  CHECK(all[0].size() + all[2].size() == 0);
  REQUIRE(all[1].size() == 600);
  CHECK(all[1][598].begin == 199 * std::ssize(text) + 29);
  CHECK(all[1][598].probability == spans[1].probability);
  CHECK_ERROR(tagger.predict_all({"a", "\xff"}), "text 2: invalid UTF-8");
  CHECK_ERROR(tagger.tag({"a", ""}), "is empty");
  CHECK_ERROR(tagger.evaluate(one_tagged({"a"}, {"B-GENE"})), "none of the model's labels");
}

TEST_CASE("A span that ends within a word is scored as predict would give it") {
  const Tagger& tagger = entity_tagger();
  const std::string text = "It rained in New Daville until 2 June";
  REQUIRE(labelled_texts(tagger.predict(text)) == Lines{"LOC New Daville", "DATE 2 June"});
  TaggedDataset data{{text},
                     {datasets::split_words(text)},
                     {{"O", "O", "O", "B-LOC", "I-LOC", "O", "O", "B-DATE", "I-DATE"}}};
  data.tokens[0][4].end -= 1;  // "Davill", and "e".
  data.tokens[0].insert(data.tokens[0].begin() + 5, {23, 24});
  const models::TagEvaluation scores = tagger.evaluate(data);
  CHECK(scores.f1 == 0.5);
  CHECK(scores.predictions[0] == models::TokenSpans{{"LOC", 3, 6}, {"DATE", 7, 9}});
  CHECK(models::TagModel::of(tagger).spans_within_words(data) == 1);
}

TEST_CASE("Windows lose no span, and join those that cross their seams") {
  Generator random(4);
  const auto runs = [&](Index examples) {
    TaggedDataset data;
    while (data.size() < examples) {
      Lines tokens, tags;
      for (Index left = 60; left > 0; --left) {
        const bool was_in = !tags.empty() && tags.back() == "X";
        const bool is_in = random.below(was_in ? 5 : 12) == 0 ? !was_in : was_in;
        tokens.emplace_back(is_in ? "in" : "out");
        tags.emplace_back(is_in ? "X" : "O");
      }
      data.add(tokens, tags);
    }
    return data;
  };
  const Tagger tagger = Tagger::train(
      runs(20), {},
      small_tagger_options({{"max_length", "8"}, {"epochs", "6"}, {"batch_size", "8"}}));
  CHECK(tagger.training_report().tokens == 6 * 20 * 60);
  CHECK(tagger.evaluate(runs(20)).f1 == 1);
}

TEST_CASE("A tagger is saved whole, and goes on to new labels and words") {
  const ScratchFolder folder;
  const Tagger& first = entity_tagger();
  first.save(folder / "first");
  const std::string text = "Is Omar Luski still the mayor of Boburg?";
  CHECK(Tagger::load(folder / "first").predict(text)[0].probability ==
        first.predict(text)[0].probability);
  CHECK(labelled_texts(first.quantized().predict(text)) == labelled_texts(first.predict(text)));
  CHECK_ERROR(first.export_to(folder / "out"), "cannot be exported");

  TaggedDataset more = datasets::generate_entities(20, 3).train;
  more.add({"aspirin"}, {"B-DRUG"});
  models::TrainOptions options{"bilstm-crf", {{"epochs", "1"}, {"lr", "1e-9"}}};
  options.init = folder / "first";
  const Tagger second = Tagger::train(more, {}, options);
  CHECK(second.training_report().plan.new_labels == Lines{"DRUG"});
  CHECK(second.training_report().plan.new_tokens > 0);
  // DRUG's four tags come between those of DATE and LOC.
  const Tensor old_tags = cat({arange(5), arange(9, 21)});
  CHECK(difference(index_select(emissions_for(second, "the mayor"), 1, old_tags),
                   emissions_for(first, "the mayor")) < 1e-5);
  const Tensor transitions = second.parameters().at("crf.transitions");
  CHECK(difference(index_select(index_select(transitions, 0, old_tags), 1, old_tags),
                   first.parameters().at("crf.transitions")) < 1e-5);

  const TaggedDataset drugs = one_tagged({"aspirin"}, {"B-DRUG"});
  CHECK_ERROR(Tagger::train(drugs, {}, options), "`replace_labels`");
  options.replace_labels = true;
  CHECK(Tagger::train(drugs, {}, options).labels() == Lines{"DRUG"});
}

TEST_CASE("A tagger's training gives the same bits on any threads, and after a resume") {
  const ScratchFolder folder;
  const datasets::TaggedSplits data = datasets::generate_entities(50);
  models::TrainOptions options = small_tagger_options({{"epochs", "2"}});
  const NamedTensors whole = Tagger::train(data.train, data.test, options).parameters().state();
  const ScopedThreads three(3);
  Index steps = 0;
  options.run.folder = folder.path();
  options.on_step = [&](const optim::StepReport&) { ++steps; };
  options.should_interrupt = [&] { return steps == 5; };
  CHECK_THROWS_AS(Tagger::train(data.train, data.test, options), optim::Interrupted);
  options.should_interrupt = {};
  options.run.resume = true;
  CHECK_ERROR(Tagger::train(data.test, data.test, options), "the training data");
  const Tagger resumed = Tagger::train(data.train, data.test, options);
  CHECK(steps == 8);
  for (const auto& [name, weights] : whole)
    CHECK(values(resumed.parameters().at(name)) == values(weights));
}

TEST_CASE("A tagger learns plain tags, from word vectors that it can keep") {
  const ScratchFolder folder;
  models::TrainOptions options{
      "bilstm-crf", {{"hidden", "4"}, {"filters", "4"}, {"lr", "0.05"}, {"epochs", "20"}}};
  options.vectors = folder.write("vectors.txt", "big 1 2\ndogs 3 4\n");
  options.freeze = true;
  const Lines tokens{"big", "red", "dogs"}, tags{"ADJ", "ADJ", "NOUN"};
  const Tagger tagger = Tagger::train(one_tagged(tokens, tags, 8), {}, options);
  CHECK(tagger.tag(tokens) == tags);
  CHECK(labelled_texts(tagger.predict("big red dogs")) == Lines{"ADJ big", "ADJ red", "NOUN dogs"});
  const Index dogs = models::TagModel::of(tagger).vocabulary.id("dogs");
  CHECK(values(tagger.parameters().at("embed.weight")[dogs]) == Values{3, 4});
  CHECK_ERROR(Tagger::train(one_tagged({"a"}, {"O"}), {}), "no spans");
}

TEST_CASE("A published tagger tags each word by its first subword, as it is and once exported") {
  TinyTagger published(GENERATE("bert", "distilbert", "roberta", "mpnet"));
  const Tagger tagger = Tagger::load(published.path());
  const Tensor logits = published.tag_logits({3, 1, 6, 7, 2, 5, 4}, {1, 2, 4, 5});
  CHECK(difference(emissions_for(tagger, "So awful, great"), logits) < 1e-4);
  const Lines names{"I-X", "O", "B-X"};
  const Lines likeliest =
      models::mapped(ids(argmax(logits, -1)), [&](Index tag) { return names[tag]; });
  CHECK(tagger.tag({"So", "awful", ",", "great"}) ==
        datasets::iob2_tags(datasets::spans_of(likeliest), 4));

  const TaggedDataset data =
      one_tagged({"so", "awful", "great", "so"}, {"O", "B-X", "I-X", "O"}, 4);
  models::TrainOptions options{"pretrained",
                               {{"from", published.path()}, {"lr", "1e-9"}, {"epochs", "1"}}};
  CHECK(difference(emissions_for(Tagger::train(data, {}, options), "So awful, great"), logits) <
        1e-4);
  options.settings["lr"] = "0.01";
  options.settings["epochs"] = "300";
  options.settings["layer_dropout"] = options.settings["dropout"] = "0";
  const Tagger tuned = Tagger::train(data, {}, options);
  CHECK(labelled_texts(tuned.predict("so awful great so")) == Lines{"X awful great"});
  const ScratchFolder folder;
  tuned.export_to(folder / "out");
  CHECK_THAT(detail::read_file(folder / "out/config.json"), mentions("ForTokenClassification"));
  CHECK(difference(emissions_for(Tagger::load(folder / "out"), "So awful"),
                   emissions_for(tuned, "So awful")) < 1e-5);

  // It has 12 positions.
  Lines many(50, "awful");
  many[20] = "\u200b";
  CHECK(tuned.tag(many).size() == 50);
}

TEST_CASE("A pretrained tagger also tags the parts into which WordPiece splits a word") {
  const TinyTagger published("bert");
  TaggedDataset data;
  for (int copy = 0; copy < 2; ++copy) {
    data.add({"so-great", "awful"}, {"B-X", "O"});
    data.add({"awful", "great-so"}, {"B-X", "O"});
  }
  const Tagger tuned = Tagger::train(data, {},
                                     {"pretrained",
                                      {{"from", published.path()},
                                       {"lr", "0.01"},
                                       {"epochs", "200"},
                                       {"dropout", "0"},
                                       {"layer_dropout", "0"},
                                       {"decoding", "argmax"}}});
  // These give the same ids, and are the words that the pipeline of transformers finds.
  CHECK(tuned.tag({"so", "-", "great", "awful"}) == Lines{"B-X", "I-X", "I-X", "O"});
  CHECK(tuned.tag({"awful", "great", "-", "so"}) == Lines{"B-X", "O", "O", "O"});
}

TEST_CASE("bilstm-crf does without its CRF for very many labels, and still gives valid spans") {
  CHECK(entity_tagger().settings().at("crf") == "on");
  TaggedDataset data;
  for (int i = 0; i < 101; ++i) data.add({"a", "b"}, {"O", fmt::format("B-T{}", i)});
  const Tagger many = Tagger::train(data, {}, small_tagger_options({{"epochs", "1"}}));
  CHECK(many.settings().at("crf") == "off");
  CHECK(many.parameters().at("out.bias").numel() == 1 + 2 * 101);

  const datasets::TaggedSplits names = datasets::generate_entities(300);
  const ScratchFolder folder;
  Tagger::train(names.train, {}, small_tagger_options({{"crf", "off"}})).save(folder.path());
  const Tagger plain = Tagger::load(folder.path());
  CHECK_FALSE(plain.parameters().state().contains("crf.transitions"));
  CHECK(plain.evaluate(names.test).f1 > 0.8);
}
