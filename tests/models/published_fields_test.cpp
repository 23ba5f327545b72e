// The fields of a published model's files that change its answer.
#include <heed/core/detail/files.h>

#include "tests/datasets/fetch/mock_hub.h"
#include "tests/models/tiny_bert.h"
#include "tests/models/variants.h"

namespace {

models::TextClassifier tiny_as_published(const TinyBert& tiny,
                                         const std::vector<std::string>& labels = {"0", "1"}) {
  return models::TextClassifier::train({{"a", "b"}, {0, 1}, labels}, {},
                                       {"pretrained", {{"from", tiny.path()}, {"epochs", "0"}}});
}

models::TextClassifier tiny_frozen(const TinyBert& tiny, models::Settings settings = {}) {
  settings.insert({{"from", tiny.path()}, {"epochs", "1"}, {"lr", "1e-9"}});
  return models::TextClassifier::train(
      verdicts(), {}, {.model = "pretrained", .settings = settings, .freeze = true});
}

void check_answer(const models::TextClassifier& model, const char* text, TinyBert& tiny,
                  const Ids& tokens) {
  CHECK(difference(softmax(tiny.logits(tokens), 0), model.predict(text).probabilities) < 1e-5);
}

// Makes a sentence-transformers model of it, with a pooling module and then `later` ones.
void add_sentence_modules(TinyBert& tiny, const char* pooling,
                          std::vector<std::string> later = {}) {
  tiny.config["architectures"] = {"BertModel"};
  tiny.save();
  nlohmann::json modules = nlohmann::json::array();
  later.insert(later.begin(), {"Transformer", "Pooling"});
  for (const std::string& kind : later) {
    modules.push_back({{"type", "sentence_transformers.models." + kind},
                       {"path", kind == "Transformer" ? "" : kind}});
  }
  tiny.write("modules.json", modules.dump());
  tiny.write("Pooling/config.json", pooling);
}

}  // namespace

TEST_CASE("A saved classifier keeps the added tokens and markers of its source", "[published]") {
  TinyBert tiny(false);
  tiny.write("added_tokens.json", R"({"meh": 8})");
  tiny.write("special_tokens_map.json", R"({"cls_token": "[PAD]"})");
  const ScratchFolder folder;
  tiny_as_published(tiny).save(folder / "model");
  check_answer(models::TextClassifier::load(folder / "model"), "so MEH", tiny, {0, 1, 8, 4});
}

TEST_CASE("A model taken as it is cuts a text as its tokeniser does", "[published]") {
  TinyBert tiny(false);
  tiny.write("tokenizer_config.json", R"({"model_max_length": 5})");
  check_answer(tiny_as_published(tiny), "great so so so awful", tiny, {3, 5, 1, 1, 4});
  CHECK(tiny_frozen(tiny).settings().at("max_length") == "3");
  CHECK(tiny_frozen(tiny).settings().at("keep") == "both");

  tiny.write("tokenizer_config.json", R"({"model_max_length": 5, "truncation_side": "left"})");
  check_answer(tiny_as_published(tiny), "great so so so awful", tiny, {3, 1, 6, 7, 4});
  CHECK(tiny_frozen(tiny).settings().at("keep") == "end");
  CHECK(tiny_frozen(tiny, {{"keep", "start"}}).settings().at("keep") == "start");
  const models::PublishedBert published = models::read_bert(tiny.path());
  CHECK(published.encode("great so so so awful", published.max_length) == Ids{3, 1, 6, 7, 4});
}

TEST_CASE("problem_type decides what a head's outputs mean", "[published]") {
  TinyBert tiny(true);
  tiny.config["problem_type"] = "regression";
  tiny.save();
  CHECK_ERROR(tiny_as_published(tiny), "is regression");
  CHECK(tiny_frozen(tiny).training_report().plan.published_labels.empty());

  tiny.config["problem_type"] = "multi_label_classification";
  tiny.save();
  CHECK_ERROR(tiny_as_published(tiny), "multi_label_classification");
  const auto model = models::TextClassifier::train(
      {.texts = {"a", "b"}, .classes = {"0", "1"}, .label_sets = {{0}, {0, 1}}}, {},
      {"pretrained", {{"from", tiny.path()}, {"epochs", "0"}}});
  CHECK(difference(sigmoid(tiny.logits({3, 5, 4})), model.predict("great").probabilities) < 1e-5);
}

TEST_CASE("Numbers in id2label, null fields and sharded weights load", "[published]") {
  TinyBert tiny(true);
  tiny.config.update({{"id2label", {{"0", 5}, {"1", 1}}},
                      {"problem_type", nullptr},
                      {"layer_norm_eps", 0.5}});  // Which DistilBERT does not read.
  tiny.save();
  remove(tiny / "model.safetensors");
  std::map<std::string, NamedTensors> shards;
  nlohmann::json index;
  for (const auto& [name, weights] : tiny.weights) {
    const std::string shard = fmt::format("model-{}.safetensors", name.size() % 3);
    shards[shard][name] = weights;
    index["weight_map"][name] = shard;
  }
  for (const auto& [shard, weights] : shards) save_safetensors(tiny / shard, weights);
  tiny.write("model.safetensors.index.json", index.dump());
  check_answer(tiny_as_published(tiny, {"5", "1"}), "great", tiny, {3, 5, 4});

  remove(tiny / "model-1.safetensors");
  CHECK_ERROR(tiny_as_published(tiny), "no model-1.safetensors");
  tiny.write("model.safetensors.index.json", R"({"weight_map": {"a": "../model.safetensors"}})");
  CHECK_ERROR(tiny_as_published(tiny), "not a plain file name");
}

TEST_CASE("A sentence-transformers model pools as its modules say", "[published]") {
  TinyBert tiny(false);
  add_sentence_modules(tiny,
                       R"({"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false})");
  CHECK(tiny_frozen(tiny).settings().at("pool") == "first");

  add_sentence_modules(tiny, R"({"pooling_mode": "max"})", {"Dense", "Normalize"});
  tiny.write("Dense/config.json", R"({"in_features": 4, "out_features": 4, "bias": false})");
  const Tensor weight = tiny.weights.at("bert.pooler.dense.weight");
  save_safetensors(tiny / "Dense/model.safetensors", {{"linear.weight", weight}});
  tiny.write("tokenizer_config.json", R"({"do_lower_case": false})");
  tiny.write("sentence_bert_config.json", R"({"max_seq_length": 6, "do_lower_case": true})");
  const auto model = tiny_frozen(tiny);
  CHECK(model.settings().at("pool") == "max");
  CHECK(model.settings().at("dense") == "tanh");
  CHECK(difference(model.parameters().at("dense.weight"), weight) < 1e-5);
  CHECK(model.vocabulary().encode("SO") == Ids{1});
  const auto modules = models::read_bert(tiny.path()).sentence.value();
  CHECK((modules.normalize && modules.max_length == 6));

  tiny.write("Dense/config.json", R"({"in_features": 4, "out_features": 3})");
  CHECK_ERROR(tiny_frozen(tiny), "out_features in its Dense/config.json is 3");
  add_sentence_modules(tiny, "{}", {"LayerNorm"});
  CHECK_ERROR(tiny_frozen(tiny), "models.LayerNorm");
  add_sentence_modules(tiny, "{}");
  tiny.write("config_sentence_transformers.json",
             R"({"default_prompt_name": "query", "prompts": {"query": "query: "}})");
  CHECK_ERROR(tiny_frozen(tiny), "default_prompt_name");
  add_sentence_modules(tiny, R"({"pooling_mode": ["mean", "max"]})");
  CHECK_ERROR(tiny_frozen(tiny), "pooling_mode is mean and max");
  CHECK(tiny_frozen(tiny, {{"pool", "mean"}}).settings().at("dense") == "none");
}

TEST_CASE("A run that began without reading these fields resumes without them", "[published]") {
  TinyBert tiny(false);
  add_sentence_modules(tiny, R"({"pooling_mode": "cls"})");
  rename(tiny / "modules.json", tiny / "unread");
  const ScratchFolder folder;
  models::TrainOptions options{"pretrained", {{"from", tiny.path()}, {"epochs", "2"}}};
  const auto whole = models::TextClassifier::train(verdicts(), {}, options);
  options.run = {.folder = folder.path(), .resume = true};
  options.should_interrupt = [polls = 0]() mutable { return ++polls == 3; };
  CHECK_THROWS_AS(models::TextClassifier::train(verdicts(), {}, options), optim::Interrupted);

  rename(tiny / "unread", tiny / "modules.json");
  tiny.write("added_tokens.json", R"({"film": 8})");
  tiny.write("tokenizer_config.json", R"({"model_max_length": 5, "truncation_side": "left"})");
  options.should_interrupt = {};
  const auto resumed = models::TextClassifier::train(verdicts(), {}, options);
  CHECK(resumed.settings() == whole.settings());
  CHECK(resumed.predict("great film").probabilities == whole.predict("great film").probabilities);
}

TEST_CASE("One bare 404 does not lower-case a cased model", "[published]") {
  if (!has_downloads()) return;
  const TinyBert tiny(false);
  tiny.write("tokenizer_config.json", R"({"do_lower_case": false})");
  MockHub hub;
  for (const auto& file : std::filesystem::directory_iterator(tiny.path()))
    hub.add(file.path().filename(), {heed::detail::read_file(file.path())});
  hub.fail_once("tokenizer_config.json", {"404 Not Found"});
  CHECK_THROWS_AS(models::read_bert("us/tiny"), datasets::DataUnavailable);
  for (const char* offline : {"0", "1"}) {
    hub.set("HEED_OFFLINE", offline);
    CHECK(models::read_bert("us/tiny").encode("so So") == Ids{3, 1, 2, 4});
  }
}
