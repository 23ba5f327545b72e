#include "tests/models/tiny_bert.h"
#include "tests/models/variants.h"

TEST_CASE("A published encoder and its head compute their own equations") {
  TinyBert tiny(GENERATE("bert", "distilbert", "roberta", "xlm-roberta", "mpnet"));
  const models::PublishedBert published = models::read_bert(tiny.path());
  const Ids tokens = published.encode("So AWFUL?");
  CHECK(tokens == Ids{3, 1, 6, 7, 2, 4});
  nn::Parameters parameters;
  const models::Bert bert(parameters.root(), published.options);
  parameters.load_state(published.weights);
  CHECK(difference(bert(sequences<Index>({{3, 4}, tokens})).outputs[1], tiny.states(tokens)) <
        1e-4);

  const Tensor theirs = softmax(tiny.logits(tokens), 0);
  const auto imported = [&](const std::vector<std::string>& labels) {
    return models::TextClassifier::train({{"a", "b"}, {0, 1}, labels}, {},
                                         {"pretrained", {{"from", tiny.path()}, {"epochs", "0"}}});
  };
  CHECK(difference(theirs, imported({"0", "1"}).predict("So AWFUL?").probabilities) < 1e-4);
  CHECK(difference(flip(theirs, {0}), imported({"neg", "pos"}).predict("So AWFUL?").probabilities) <
        1e-4);
  const auto as_it_is = models::TextClassifier::load(tiny.path());
  CHECK(as_it_is.labels() == std::vector<std::string>{"POSITIVE", "NEGATIVE"});
  CHECK(difference(softmax(tiny.logits({3, 5, 1, 1, 1, 1, 1, 1, 1, 6, 7, 4}), 0),
                   as_it_is.predict("great so so so so so so so awful so").probabilities) < 1e-4);
  CHECK_ERROR(imported({"spam", "ham"}), "its labels: POSITIVE, NEGATIVE");
}

TEST_CASE("A pretrained model is tuned or frozen, and then needs its source no more") {
  const ScratchFolder folder;
  const bool freeze = GENERATE(false, true);
  {
    const TinyBert tiny(false);
    const auto tuned = models::TextClassifier::train(
        verdicts(), {},
        {.model = "pretrained",
         .settings = {{"from", tiny.path()}, {"layers", "1"}, {"pool", "context"}, {"lr", "0.01"}},
         .run = {folder.path()},
         .freeze = freeze});
    CHECK(freeze ==
          (difference(tuned.parameters().at("encoder.layers.0.linear1.weight"),
                      tiny.weights.at("bert.encoder.layer.0.intermediate.dense.weight")) == 0));
    const auto& epochs = tuned.training_report().history.epochs;
    CHECK(epochs.back().train.at("loss") < 0.8 * epochs.front().train.at("loss"));
  }
  const auto grown = models::TextClassifier::train(
      {{"new words", "so great", "so awful"}, {0, 1, 2}, {"meh", "pos", "neg"}}, {},
      {.model = "pretrained", .settings = {{"epochs", "1"}}, .init = folder.path()});
  CHECK(grown.vocabulary().size() == 8);
  CHECK(grown.labels().size() == 3);
  const models::Explanation explanation = grown.explain("so so so so so so so so so so awful");
  CHECK(explanation.prediction.tokens_cut == 2);
  CHECK(explanation.heads.size() == 2);
  CHECK(grown.predict("").probability > 0);
}

TEST_CASE("A published model that names heed's format is still published, and not saved over") {
  TinyBert tiny(false);
  tiny.config["_name_or_path"] = "heed-model";
  tiny.save();
  const auto model = models::Model::load(tiny.path());
  CHECK_ERROR(model.save(tiny.path(), {.overwrite = true}), "is not heed's");
}

TEST_CASE("What heed cannot run is refused by its cause") {
  TinyBert tiny(false);
  const auto train = [&](models::Settings settings) {
    settings["from"] = tiny.path();
    models::TextClassifier::train(verdicts(), {}, {"pretrained", settings});
  };
  CHECK_ERROR(train({{"embedding", "8"}}), "embedding is 4 in");
  CHECK_ERROR(train({{"max_length", "11"}}), "max_length must be from 1 to 10");
  const auto with = [&](const char* key, const nlohmann::json& value) {
    nlohmann::json config = tiny.config;
    config[key] = value;
    tiny.write("config.json", config.dump());
    train({});
  };
  CHECK_ERROR(with("model_type", "t5"), "model_type in its config.json is \"t5\"");
  CHECK_ERROR(with("model_type", 3), "model_type in its config.json is 3");
  CHECK_ERROR(with("hidden_act", "swish"),
              "hidden_act in its config.json is \"swish\", where heed needs \"gelu\"");
  CHECK_ERROR(with("hidden_size", -4), "hidden_size in its config.json is -4");
  for (const char* field : {"position_embedding_type", "is_decoder", "is_causal", "pruned_heads",
                            "quantization_config", "auto_map", "problem_type", "id2label"})
    CHECK_ERROR(with(field, {{"0", "other"}}), field);
  CHECK_ERROR(with("num_hidden_layers", 3), "lacks encoder.layer.2.");
  CHECK_ERROR(with("intermediate_size", 7), "linear1");
  tiny.save();
  tiny.write("added_tokens.json", R"({"one": 8, "two": 9})");
  CHECK_ERROR(train({}), "has 10 tokens, but its weights have vectors for 9");
  rename(tiny / "added_tokens.json", tiny / "adapter_config.json");
  CHECK_ERROR(train({}), "adapter_config.json");
  remove(tiny / "adapter_config.json");
  rename(tiny / "model.safetensors", tiny / "pytorch_model.bin");
  CHECK_ERROR(train({}), "heed reads no pickle");
}
