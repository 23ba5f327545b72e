// What must hold for every bundled text classifier.
#include <numeric>
#include <set>

#include "tests/models/internals.h"
#include "tests/models/variants.h"

TEST_CASE("Every network passes a gradient check, and treats a text alone as in a batch") {
  const std::vector<datasets::Document> texts{
      {{5, 1}, {0, 2, 3, 4, 5, 1}}, {}, {{2}}, {{3, 5}, {4}}};
  for (const Variant& variant : variants) {
    for (const Index classes : {2, 3}) {
      CAPTURE(variant.model, variant.heads, classes);
      nn::Parameters parameters({.dtype = DType::f64});
      const auto network =
          architecture_with<models::TextArchitecture>(variant.model, options_for(variant).settings)
              ->build(parameters.root(), four_words(), *head_of_classes(classes));
      // The n-gram branch is no part of `classify`, and has tests of its own.
      if (variant.model == "ngram-attention") parameters.freeze("ngrams");
      Generator random;
      for (const auto& [name, weights] : parameters.all())
        Tensor(weights).assign(randn(weights.shape(), DType::f64, random) / 2);
      const auto scores = [&](const std::vector<datasets::Document>& some) {
        const datasets::Documents ids = datasets::documents(some);
        return network->classify(ids.with_values(network->embed(ids.sentences).values()),
                                 models::Attention::skip);
      };
      CHECK_GRADIENTS(
          [&] {
            const models::ClassScores all = scores(texts);
            const Tensor loss = cross_entropy(all.logits, tensor<Index>({0, classes - 1, 1, 1}));
            return all.penalty.defined() ? loss + 100 * all.penalty : loss;
          },
          parameters.all());
      const auto leaves = tensors_of(parameters.all());
      for (const Index i : {0, 1, 3}) {
        check_agree(result_and_gradients([&] { return scores(texts).logits[i]; }, leaves),
                    result_and_gradients([&] { return scores({texts[i]}).logits[0]; }, leaves),
                    1e-10);
      }
    }
  }
}

TEST_CASE("Every classifier learns, resumes, reloads, explains and grows") {
  for (const Variant& variant : variants) {
    CAPTURE(variant.model, variant.heads);
    const ScratchFolder folder;
    const auto options =
        options_for(variant, {{"augment", "swap,shuffle,noise"}, {"augment_rate", "0.02"}});
    const auto whole = models::TextClassifier::train(verdicts(), {}, options);
    const ScopedThreads three(3);
    auto broken = options;
    broken.run = {.folder = folder.path(), .resume = true};
    broken.should_interrupt = [polls = 0]() mutable { return ++polls == 7; };
    CHECK_THROWS_AS(models::TextClassifier::train(verdicts(), {}, broken), optim::Interrupted);
    broken.should_interrupt = {};
    models::TextClassifier::train(verdicts(), {}, broken);

    const auto classifier = models::TextClassifier::load(folder.path());
    CHECK(classifier.predict("so great").probabilities == whole.predict("so great").probabilities);
    CHECK(classifier.predict("great").label == "pos");
    CHECK(classifier.predict("awful").label == "neg");
    for (const char* text : {"", "zzqx", "zzqx qxzz"}) {
      CHECK(classifier.explain(text).prediction.probability ==
            Approx(classifier.predict(text).probability));
    }

    const models::Explanation explanation = classifier.explain("I saw ÉT. It was GREAT.");
    REQUIRE(explanation.tokens.size() == 8);
    CHECK(Ids{explanation.tokens[6].begin, explanation.tokens[6].end} == Ids{18, 23});
    CHECK_FALSE(explanation.tokens[2].known);
    CHECK(explanation.heads.size() == variant.heads);
    CHECK(explanation.sentences.size() == (variant.model == "han" ? 2 : 0));
    for (const models::AttentionHead& head : explanation.heads)
      CHECK(std::reduce(head.weights.begin(), head.weights.end()) == Approx(1));

    models::Settings idle{{"lr", "1e-30"}, {"epochs", "1"}};
    if (variant.model == "ngram-attention") idle["ngram_cost"] = "1e-30";
    const auto grown = models::TextClassifier::train(
        {{"Great!", "fine", "Awful!"}, {0, 1, 2}, {"pos", "meh", "neg"}}, {},
        {.model = variant.model, .settings = idle, .init = folder.path()});
    const Values before = classifier.predict("so great").probabilities,
                 after = grown.predict("so great").probabilities;
    CHECK(std::log(after[1] / after[0]) == Approx(std::log(before[1] / before[0])).epsilon(1e-4));
  }
}

TEST_CASE("A long text keeps its start, its end or both, or all of it") {
  const auto first_and_last = [](const models::Settings& settings) {
    const auto classifier =
        models::TextClassifier::train(verdicts(), {}, options_for(variant_of("cnn"), settings));
    const models::Explanation explanation = classifier.explain("a b c d e");
    return Ids{explanation.tokens.front().begin, explanation.tokens.back().begin,
               explanation.prediction.tokens_cut};
  };
  CHECK(first_and_last({{"max_length", "2"}, {"keep", "start"}}) == Ids{0, 2, 3});
  CHECK(first_and_last({{"max_length", "2"}, {"keep", "end"}}) == Ids{6, 8, 3});
  CHECK(first_and_last({{"max_length", "2"}}) == Ids{0, 8, 3});
  CHECK(first_and_last({{"max_length", "0"}}) == Ids{0, 8, 0});

  std::string long_text;
  for (int i = 0; i < 20'000; ++i) long_text += "It was so great. ";
  for (const Variant& variant :
       {variant_of("bigru-attention"), variant_of("han"), variant_of("structured-attention"),
        variant_of("transformer", {{"positions", "sinusoidal"}})}) {
    const auto classifier = models::TextClassifier::train(
        verdicts(), {}, options_for(variant, {{"max_length", "0"}, {"epochs", "1"}}));
    CHECK(classifier.explain(long_text).tokens.size() == 100'000);
  }
}

TEST_CASE("The bundled sizes are the stated ones, and impossible ones are refused by name") {
  const auto shape = [](const std::string& model, const char* name) {
    return models::TextClassifier::train({{"a", "b"}, {0, 1}, {"x", "y"}}, {},
                                         {model, {{"epochs", "1"}}})
        .parameters()
        .at(name)
        .shape();
  };
  CHECK(shape("han", "word_rnn.weight_ih_l0") == Shape{150, 200});
  CHECK(shape("structured-attention", "out.weight") == Shape{1, 3 * (128 + 96 + 64)});
  CHECK(shape("cnn-attention", "conv.weight") == Shape{128, 128, 3});
  CHECK(shape("transformer", "encoder.layers.2.linear1.weight") == Shape{512, 128});
  for (const auto& [name, value] : models::complete_settings("cnn", {}))
    CHECK(models::complete_settings("cnn-attention", {}).at(name) == value);
  for (const models::ModelInfo& model : models::bundled_models())
    CHECK_NOTHROW(models::complete_settings(model.name, model.demo_settings));

  CHECK_ERROR(models::check_training({"transformer", {{"heads", "5"}}}),
              "heads=5 does not divide embedding=128");
  CHECK_ERROR(models::check_training({"cnn-attention", {{"heads", "3"}}}),
              "heads=3 does not divide filters=128");
  CHECK_ERROR(models::check_training({"transformer", {{"max_length", "0"}}}),
              "positions=learned needs a max_length");
  CHECK_ERROR(models::check_training({"han", {{"augment", "delete,flip"}}}),
              "augment must be none, or a list");
}

TEST_CASE("With vectors, a word's stand-ins are its nearest neighbours") {
  const Tensor angles = unsqueeze(cast(arange(12), DType::f32), 1) / 10;
  std::vector<bool> found(12, true);
  found[0] = found[3] = false;
  const auto replace =
      models::Augment{.replaces = true, .rate = 0.1}
          .of_tokens(datasets::WordVectors{cat({cos(angles), sin(angles)}, 1), found, 10})
          .replacement;
  Generator random;
  std::set<Index> drawn;
  for (int i = 0; i < 100; ++i) drawn.insert(replace(1, random));
  CHECK(drawn == std::set<Index>{2, 4, 5, 6, 7});
  CHECK(replace(3, random) == 3);
}
