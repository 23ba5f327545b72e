// Classifiers and regressors of pairs of texts.
#include <heed/core/detail/files.h>
#include <heed/models/text_regressor.h>

#include "tests/models/tiny_bert.h"

namespace {

// "so" in the second text alone makes a pair "yes", so its side must be told from the first.
datasets::TextDataset sided_pairs() {
  datasets::TextDataset data{.classes = {"no", "yes"}};
  for (int i = 0; i < 16; ++i) {
    const std::string word = i % 4 < 2 ? "great" : "awful";
    data.texts.push_back(i % 2 == 0 ? "so " + word : word);
    data.pairs.push_back(i % 2 == 0 ? word : "so " + word);
    data.labels.push_back(i % 2);
  }
  return data;
}

}  // namespace

TEST_CASE("A published classifier computes its own equations on pairs") {
  TinyBert tiny(GENERATE("bert", "distilbert", "roberta", "mpnet"));
  const auto model = models::TextClassifier::load(tiny.path());
  const auto check = [&](const models::Prediction& ours, const Ids& tokens, Index second_from) {
    CHECK(difference(softmax(tiny.logits(tokens, second_from), 0), ours.probabilities) < 1e-4);
  };
  const auto batch = model.predict_all({"so great", "great", ""}, {"awful", "", "so"});
  check(batch[0], {3, 1, 5, 4, 6, 7, 4}, 4);
  check(batch[1], {3, 5, 4, 4}, 3);
  check(batch[2], {3, 4, 1, 4}, 2);
  const auto cut = model.predict("great so so so so so so so awful", "awful great");
  check(cut, {3, 5, 1, 1, 1, 1, 1, 4, 6, 7, 5, 4}, 8);
  CHECK(cut.tokens_cut == 4);
  CHECK(model.input_kind() == datasets::RowContent::texts);
  CHECK_ERROR(model.predict_all({"a", "b"}, {"c"}), "1 second texts");

  // With two separators, as RoBERTa's tokeniser has.
  models::PublishedBert published = models::read_bert(tiny.path());
  published.use_token_types();
  nn::Parameters parameters;
  const models::BertClassifier network(
      parameters.root(), 2,
      {published.options, 3, 4, {models::Pool::first}, published.dense, 0, {4, 4}});
  published.weights.merge(published.head_weights);
  parameters.load_state(published.weights);
  CHECK(difference(network.classify_pairs(network.embed(sequences<Index>({{1, 5}, {6}}))).logits[0],
                   tiny.logits({3, 1, 5, 4, 4, 6, 4}, 5)) < 1e-4);
}

TEST_CASE("A reranker does not score a lone text without a word") {
  TinyBert tiny(false);
  for (const char* part : {"classifier.weight", "classifier.bias"})
    tiny.weights[part] = slice(tiny.weights[part], 0, 0, 1);
  tiny.config["id2label"] = {{"0", "LABEL_0"}};
  const auto with = [&](const nlohmann::json& fields) {
    nlohmann::json config = tiny.config;
    config.update(fields);
    tiny.save();
    tiny.write("config.json", config.dump());
    return models::Model::load(tiny.path());
  };
  const models::Model unmarked = with(nlohmann::json::object());
  CHECK_THAT(unmarked.answer({"so"})[0].caveats.at(0).of_one, mentions("reranker"));
  const models::Answer score = unmarked.answer_pairs({"so"}, {"great"})[0];
  CHECK(score.caveats.empty());
  CHECK(with({{"problem_type", "regression"}}).answer({"so"})[0].caveats.empty());
  for (const char* mark : {R"({"sbert_ce_default_activation_function": "torch.nn.Identity"})",
                           R"({"sentence_transformers": {"activation_fn": "torch.nn.Sigmoid"}})"}) {
    const models::Model marked = with(nlohmann::json::parse(mark));
    CHECK(marked.input_kind() == datasets::RowContent::text_pairs);
    CHECK_ERROR(marked.answer({"so"}), "takes pairs of texts");
    CHECK(marked.answer_pairs({"so"}, {"great"})[0].json == score.json);
  }
}

TEST_CASE("A model of pairs trains, resumes, explains, shrinks and is exported") {
  const TinyBert tiny(false);
  const ScratchFolder folder;
  const datasets::TextDataset data = sided_pairs();
  models::TrainOptions options{.model = "pretrained",
                               .settings = {{"from", tiny.path()},
                                            {"lr", "0.01"},
                                            {"epochs", "50"},
                                            {"batch_size", "8"},
                                            {"layer_dropout", "0"}},
                               .run = {folder / "run"}};
  const auto trained = models::TextClassifier::train(data, data, options);
  const auto model = models::TextClassifier::load(folder / "run");
  CHECK(model.input_kind() == datasets::RowContent::text_pairs);
  CHECK(model.settings().at("token_types") == "on");
  CHECK(model.evaluate(data).accuracy == 1);
  CHECK(model.test(data).overlap == data.size());
  const std::vector<double> answer = model.predict("great", "so great").probabilities;
  CHECK(answer == trained.predict("great", "so great").probabilities);

  model.export_to(folder / "out");
  CHECK(
      difference(
          tensor<double>(answer),
          models::TextClassifier::load(folder / "out").predict("great", "so great").probabilities) <
      1e-4);
  CHECK(model.quantized().evaluate(data).accuracy == 1);
  CHECK(model.pruned(0.5, data, data, {.settings = {{"epochs", "1"}}}).input_kind() ==
        datasets::RowContent::text_pairs);

  const auto log_odds = [&](const char* text, const char* pair) {
    const std::vector<double> shares = model.predict(text, pair).probabilities;
    return std::log(shares[1] / shares[0]);
  };
  const models::Explanation why = model.explain("great", "so awful");
  REQUIRE(why.prediction.label == "yes");
  REQUIRE(why.tokens.size() == 4);
  CHECK((!why.tokens[0].in_pair && why.tokens[1].in_pair && why.tokens[2].begin == 3));
  const double whole = log_odds("great", "so awful");
  CHECK(why.tokens[0].saliency == Approx(whole - log_odds("", "so awful")).margin(1e-3));
  CHECK(why.tokens[3].saliency == Approx(whole - log_odds("great", "so")).margin(1e-3));

  options.run = {folder / "stopped"};
  int polls = 0;
  options.should_interrupt = [&] { return ++polls == 9; };
  CHECK_THROWS_AS(models::TextClassifier::train(data, data, options), optim::Interrupted);
  options.run.resume = true;
  datasets::TextDataset edited = data;
  edited.pairs[0] = "so so";
  CHECK_ERROR(models::TextClassifier::train(edited, data, options), "the training data");
  CHECK(models::TextClassifier::train(data, data, options)
            .predict("great", "so great")
            .probabilities == answer);
}

TEST_CASE("No text of a pair is dropped, and none is made up") {
  const TinyBert tiny(false);
  const ScratchFolder folder;
  const datasets::TextDataset pairs = sided_pairs(),
                              texts{pairs.texts, pairs.labels, pairs.classes};
  for (const models::ModelInfo& model : models::bundled_models()) {
    if (model.task == models::text_task && model.name != "pretrained")
      CHECK_ERROR(models::TextClassifier::train(pairs, {}, {model.name}),
                  model.name + " model takes single texts");
  }
  const models::TrainOptions options{"pretrained", {{"from", tiny.path()}, {"epochs", "1"}}};
  CHECK_ERROR(models::TextClassifier::train(pairs, texts, options), "both have pairs");
  const auto of_texts = models::TextClassifier::train(texts, {}, options);
  CHECK_ERROR(of_texts.predict("a", "b"), "takes single texts");
  CHECK_ERROR(of_texts.evaluate(pairs), "takes single texts");
  const auto of_pairs = models::TextClassifier::train(pairs, {}, options);
  CHECK_ERROR(of_pairs.predict("a"), "takes pairs");
  CHECK_ERROR(of_pairs.explain_answer("a"), "takes pairs");
  CHECK_ERROR(of_pairs.evaluate(texts), "takes pairs");
  CHECK_ERROR(of_pairs.pruned(0.5, texts, {}), "takes pairs");
  of_pairs.save(folder / "pairs");
  CHECK_ERROR(
      models::TextClassifier::train(texts, {}, {.model = "pretrained", .init = folder / "pairs"}),
      "takes pairs");

  // A published model takes both, until it has trained on either.
  const models::TrainOptions onward{.model = "pretrained",
                                    .settings = {{"epochs", "1"}},
                                    .init = tiny.path(),
                                    .replace_labels = true};
  CHECK(models::TextClassifier::train(pairs, {}, onward).settings().at("inputs") == "pairs");
  CHECK(models::TextClassifier::train(texts, {}, onward).settings().at("inputs") == "texts");

  models::TrainOptions refused = options;
  refused.settings["augment"] = "shuffle";
  CHECK_ERROR(models::TextClassifier::train(pairs, {}, refused), "cannot shuffle");
  refused = options;
  refused.unlabelled = {"so"};
  CHECK_ERROR(models::TextClassifier::train(pairs, {}, refused), "`unlabelled`");
}

TEST_CASE("A reranker's logits are brought to the scale of the judgements that it learns") {
  TinyBert tiny(false);
  tiny.weights["classifier.weight"] = 100 * slice(tiny.weights["classifier.weight"], 0, 0, 1);
  tiny.weights["classifier.bias"] = slice(tiny.weights["classifier.bias"], 0, 0, 1) + 1000;
  tiny.config["id2label"] = {{"0", "LABEL_0"}};
  tiny.save();
  datasets::TextDataset judged = sided_pairs();
  judged.values.assign(judged.labels.begin(), judged.labels.end());
  judged.labels.clear();
  judged.classes.clear();
  const auto model = models::TextRegressor::train(
      judged, {}, {"pretrained", {{"from", tiny.path()}, {"epochs", "1"}, {"lr", "1e-9"}}});
  CHECK(model.evaluate(judged).rmse < 0.501);  // That of a constant.
  const ScratchFolder folder;
  model.export_to(folder / "out");
  CHECK_THAT(detail::read_file(folder / "out/config.json"), mentions("linear.Identity"));
}
