// Sentence vectors: as published, in any batch, and fine-tuned.
#include <heed/core/detail/files.h>
#include <heed/models/jobs.h>

#include "tests/models/tiny_bert.h"

namespace {

using models::Embedder;

// A bare encoder with sentence-transformers' modules, and `dense` as the config of a Dense one.
struct TinyEmbedder : TinyBert {
  explicit TinyEmbedder(const char* pooling, const std::string& dense = {}) : TinyBert(false) {
    config["architectures"] = {"BertModel"};
    save();
    nlohmann::json modules;
    for (const std::string kind : {"Transformer", "Pooling", "Dense"}) {
      if (kind == "Dense" && dense.empty()) continue;
      modules.push_back({{"type", "sentence_transformers.models." + kind},
                         {"path", kind == "Transformer" ? "" : kind}});
    }
    write("modules.json", modules.dump());
    write("Pooling/config.json", pooling);
    write("Dense/config.json", dense);
    save_safetensors(*this / "Dense/model.safetensors",
                     {{"linear.weight", weight}, {"linear.bias", bias}});
  }

  Generator random{7};
  Tensor weight = randn({3, 4}, DType::f32, random), bias = abs(randn({3}, DType::f32, random)) + 2;
};

void check_direction(const models::TextVector& actual, const Tensor& expected) {
  CHECK(difference(tensor(actual.vector), expected / sqrt(sum(expected * expected))) < 1e-5);
}

// Saved or exported, it must give the same vectors.
void check_copies(const Embedder& model, const char* text) {
  const ScratchFolder folder;
  model.save(folder / "saved");
  CHECK(Embedder::load(folder / "saved").embed(text).vector == model.embed(text).vector);
  model.export_to(folder / "exported");
  check_direction(Embedder::load(folder / "exported").embed(text),
                  tensor(model.embed(text).vector));
}

std::string numbered_words(char letter, const Ids& numbers) {
  std::string text;
  for (const Index number : numbers) text += fmt::format("{}{} ", letter, number);
  return text;
}

// "a3 a7" goes with "b3 b7". With scores, the second text has 0, 1 or 2 of the first's numbers.
datasets::TextDataset coded_pairs(Index count, std::uint64_t seed, bool has_scores = false) {
  Generator random(seed);
  datasets::TextDataset data;
  for (Index i = 0; i < count; ++i) {
    Ids numbers{random.below(6), 6 + random.below(6)};
    data.texts.push_back(numbered_words('a', numbers));
    for (Index k = 0; has_scores && k < i % 3; ++k)
      numbers[k] = 6 * k + (numbers[k] + 1 + random.below(5)) % 6;
    data.pairs.push_back(numbered_words('b', numbers));
    if (has_scores) data.values.push_back(static_cast<double>(100 - 40 * (i % 3)));
  }
  if (!has_scores) std::tie(data.labels, data.classes) = std::pair(Ids(count), models::Lines{""});
  return data;
}

models::TrainOptions small_embedder(models::Settings settings = {}) {
  settings.insert({{"from", "none"},
                   {"embedding", "16"},
                   {"heads", "2"},
                   {"layers", "1"},
                   {"feed_forward", "16"},
                   {"max_positions", "128"},
                   {"layer_dropout", "0"},
                   {"lr", "0.01"},
                   {"epochs", "6"}});
  return {"pretrained", settings};
}

}  // namespace

TEST_CASE("A published encoder embeds as its modules say", "[embed]") {
  const Ids tokens{3, 1, 6, 7, 4};
  const char* const text = "So awful";
  SECTION("Without modules, or without its head, it takes the mean") {
    TinyBert tiny(GENERATE(false, true));
    check_direction(Embedder::load(tiny.path()).embed(text), mean(tiny.states(tokens), 0));
    CHECK_ERROR(Embedder(models::Model::load(tiny.path())), "so it is no Embedder");
    tiny.config["architectures"] = {"BertForMaskedLM"};
    tiny.save();
    const Embedder model(models::Model::load(tiny.path()));
    CHECK(model.task() == models::embedding_task);
    check_direction(model.embed(""), mean(tiny.states({3, 4}), 0));
    check_copies(model, text);
  }
  SECTION("It cuts at max_seq_length") {
    TinyEmbedder tiny(R"({"pooling_mode": "cls"})");
    tiny.write("sentence_bert_config.json", R"({"max_seq_length": 4})");
    const Embedder model = Embedder::load(tiny.path());
    check_direction(model.embed(text), tiny.states({3, 1, 6, 4})[0]);
    CHECK(model.embed(text).tokens_cut == 1);
    CHECK_THAT(model.answer({text})[0].caveats.at(0).of_one, mentions("max_length of 2 tokens"));
    check_copies(model, text);
  }
  SECTION("A Dense module may change the width") {
    const std::string activation = GENERATE("Identity", "Tanh", "ReLU");
    TinyEmbedder tiny(
        R"({"pooling_mode": "max"})",
        fmt::format(R"({{"out_features": 3, "activation_function": "torch.nn.{}"}})", activation));
    const Tensor y = linear(max(tiny.states(tokens), 0), tiny.weight, tiny.bias);
    const Embedder model = Embedder::load(tiny.path());
    CHECK(model.dimensions() == 3);
    check_direction(model.embed(text), activation == "Tanh"   ? tanh(y)
                                       : activation == "ReLU" ? relu(y)
                                                              : y);
    check_copies(model, text);
  }
  SECTION("Its default prompt goes first, and truncate_dim keeps the first numbers") {
    TinyEmbedder tiny("{}");
    tiny.write("config_sentence_transformers.json",
               R"({"default_prompt_name": "q", "prompts": {"q": "great "}, "truncate_dim": 2})");
    const Embedder model = Embedder::load(tiny.path());
    check_direction(model.embed("so"), slice(mean(tiny.states({3, 5, 1, 4}), 0), 0, 0, 2));
    check_direction(model.embed("so", {""}), slice(mean(tiny.states({3, 1, 4}), 0), 0, 0, 2));
    check_copies(model, text);
    const auto reasons = nlohmann::json::parse(model.explain_answer(text).json)["tokens"];
    REQUIRE(reasons.size() == 3);
    CHECK(reasons[2]["text"] == "ful");
    CHECK(reasons[2]["saliency"] ==
          Approx(1 - cosine(model.embed(text), model.embed("So"))).margin(1e-6));
    tiny.write("Pooling/config.json", R"({"include_prompt": false})");
    CHECK_ERROR(Embedder::load(tiny.path()), "include_prompt");
  }
  SECTION("What heed lacks is refused by name") {
    const TinyEmbedder tiny(R"({"pooling_mode": "lasttoken"})");
    CHECK_ERROR(Embedder::load(tiny.path()), "pooling_mode is lasttoken");
    CHECK_ERROR(
        Embedder::load(TinyEmbedder("{}", R"({"activation_function": "torch.nn.GELU"})").path()),
        "torch.nn.GELU");
    models::TrainOptions options{"pretrained", {{"from", tiny.path()}, {"epochs", "0"}}};
    CHECK_ERROR(Embedder::train(coded_pairs(4, 0), {}, options), "set pool and dense");
    options.settings.insert({{"pool", "mean"}, {"dense", "none"}});
    CHECK(Embedder::train(coded_pairs(4, 0), {}, options).dimensions() == 4);
  }
}

TEST_CASE("A classifier of heed's own lends its encoder, if it has one", "[embed]") {
  TinyBert tiny(false);
  const ScratchFolder folder;
  models::Model::load(tiny.path()).save(folder / "own");
  check_direction(Embedder::load(folder / "own").embed("great"), tiny.states({3, 5, 4})[0]);
  CHECK_ERROR(Embedder::load(HEED_SOURCE_DIR "/tests/samples/model-v1/cnn"),
              "gives no sentence vectors");
}

TEST_CASE("A text has the same bits in any batch, at any thread count", "[embed]") {
  // Over 48 tokens are two blocks of queries, and the batches' products pass each limit of rows.
  const Embedder model = Embedder::train(coded_pairs(40, 0), {},
                                         small_embedder({{"epochs", "0"},
                                                         {"embedding", "72"},
                                                         {"feed_forward", "400"},
                                                         {"relative_buckets", GENERATE("0", "32")},
                                                         {"dense", "tanh"},
                                                         {"dense_width", "21"}}));
  Generator random(1);
  models::Lines texts;
  for (const Index length : {0, 1, 1, 2, 5, 9, 17, 47, 70, 200}) {
    Ids numbers(length);
    for (Index& number : numbers) number = random.below(12);
    texts.push_back(numbered_words('a', numbers));
  }
  std::map<std::string, std::vector<float>> alone;
  for (const std::string& text : texts) alone[text] = model.embed(text).vector;
  const int usual_threads = threads();
  for (const Index size : {2, 3, 7, 80}) {
    set_threads(1 + static_cast<int>(size % 3));
    models::Lines batch(size);
    for (std::string& text : batch) text = texts[random.below(std::ssize(texts))];
    const Tape training;
    const std::vector<models::TextVector> vectors = model.embed_all(batch);
    for (Index i = 0; i < size; ++i) CHECK(vectors[i].vector == alone[batch[i]]);
  }
  set_threads(usual_threads);
}

TEST_CASE("An embedder's losses and metrics follow their formulas", "[embed]") {
  const std::string loss = GENERATE("in-batch", "cosent", "mse");
  const bool has_scores = loss != "in-batch";
  datasets::TextDataset data = coded_pairs(24, 3, has_scores);
  data.texts[1] = data.texts[0];  // It has two matches,
  data.pairs[3] = data.pairs[2];  // these share one,
  data.pairs[5] = data.texts[4];  // and this text is also a candidate.
  const Embedder first = Embedder::train(data, {}, small_embedder({{"epochs", "0"}}));
  const auto a = first.embed_all(data.texts), b = first.embed_all(data.pairs);
  const auto is_match = [&](const std::string& x, const std::string& y) {
    for (Index i = 0; i < data.size(); ++i) {
      if (std::minmax(x, y) == std::minmax(data.texts[i], data.pairs[i])) return true;
    }
    return x == y;
  };
  double total = 0, reciprocals = 0;
  for (Index i = 0; i < data.size(); ++i) {
    const double own = cosine(a[i], b[i]);
    double others = 0;
    std::set<std::string> nearer;
    for (Index j = 0; j < data.size(); ++j) {
      if (loss == "cosent" && data.values[i] < data.values[j])
        total += std::exp(20 * (own - cosine(a[j], b[j])));
      if (is_match(data.texts[i], data.pairs[j])) continue;
      others += std::exp(20 * (cosine(a[i], b[j]) - own));
      if (cosine(a[i], b[j]) >= own) nearer.insert(data.pairs[j]);
    }
    if (loss == "in-batch") total += std::log1p(others) / 24;
    if (loss == "mse") total += std::pow(own - (data.values[i] - 20) / 80, 2) / 24;
    reciprocals += 1.0 / static_cast<double>(1 + nearer.size());
  }
  const Embedder stepped = Embedder::train(
      data, {}, small_embedder({{"epochs", "1"}, {"batch_size", "24"}, {"loss", loss}}));
  CHECK(stepped.training_report().history.epochs.at(0).train.at("loss") ==
        Approx(loss == "cosent" ? std::log1p(total) : total).epsilon(1e-4));
  const models::EmbeddingEvaluation scores = first.evaluate(data);
  CHECK(scores.cosines.at(7) == Approx(cosine(a[7], b[7])).margin(1e-6));
  if (!has_scores) CHECK(scores.mrr == Approx(reciprocals / 24));
}

TEST_CASE("Fine-tuning improves an embedder, or else leaves it as it was", "[embed]") {
  const bool has_scores = GENERATE(false, true);
  const auto train = coded_pairs(240, 1, has_scores), held_out = coded_pairs(45, 2, has_scores);
  const char* const key = has_scores ? "spearman" : "mrr";
  const ScratchFolder folder;
  models::TrainOptions options = small_embedder({{"layer_dropout", "0.05"}});
  const Embedder whole = Embedder::train(train, held_out, options);
  CHECK(whole.evaluate(held_out).metrics().at(key) > 0.8);
  CHECK(whole.training_report().chosen_by == key);
  CHECK(whole.test(train).overlap == train.size());
  CHECK(cosine(whole.quantized().embed("a1 a7"), whole.embed("a1 a7")) > 0.99);

  options.run = {.folder = folder / "run", .resume = true};
  options.should_interrupt = [polls = 0]() mutable { return ++polls == 90; };
  CHECK_THROWS_AS(Embedder::train(train, held_out, options), optim::Interrupted);
  REQUIRE(models::has_checkpoint(folder / "run"));
  options.should_interrupt = {};
  Embedder::train(train, held_out, options);
  CHECK(Embedder::load(folder / "run").embed("a1 a7").vector == whole.embed("a1 a7").vector);

  datasets::TextDataset misleading = train;
  Generator(0).shuffle(misleading.pairs);
  const Embedder kept = Embedder::train(
      misleading, held_out,
      {.model = "pretrained", .settings = {{"epochs", "1"}}, .init = folder / "run"});
  CHECK(kept.training_report().history.best_epoch == 0);
  CHECK(kept.embed("a1 a7").vector == whole.embed("a1 a7").vector);
}

TEST_CASE("An embedder refuses data that its loss would misread", "[embed]") {
  const auto train = [](const datasets::TextDataset& data, const models::Settings& settings = {}) {
    return Embedder::train(data, {}, small_embedder(settings));
  };
  const datasets::TextDataset matches = coded_pairs(6, 0), scored = coded_pairs(6, 0, true);
  CHECK_ERROR(train(scored, {{"loss", "in-batch"}}), "these have scores");
  CHECK_ERROR(train(matches, {{"loss", "cosent"}}), "needs scores");
  CHECK_ERROR(train(matches, {{"batch_size", "1"}}), "at least 2");
  CHECK_ERROR(train(matches, {{"dimensions", "17"}}), "at most 16");
  CHECK_ERROR(train(matches, {{"dense_width", "8"}}), "needs a dense layer");
  CHECK_ERROR(train({.texts = {"a", "b"}, .values = {1, 1}, .pairs = {"c", "d"}}), "all 2 scores");
  CHECK_ERROR(train({.texts = {"a", "b"}, .values = {1, 2}}), "needs pairs");
  CHECK_ERROR(train({{"a", "b"}, {0, 1}, {"no", "yes"}, {}, {}, {"c", "d"}}), "not classes");
  CHECK_ERROR(Embedder::train(matches, scored, small_embedder()), "both have scores, or neither");
}

TEST_CASE(
    "An embedder's one prompt serves queries and documents, and it names those that it drops") {
  const TinyEmbedder tiny(R"({"pooling_mode": "mean"})");
  tiny.write("config_sentence_transformers.json", R"({"prompts": {"query": "so ", "other": ""}})");
  const Embedder model = Embedder::train(
      coded_pairs(4, 1), {},
      {"pretrained", {{"from", tiny.path()}, {"prompt", "great "}, {"epochs", "0"}}});
  CHECK_THAT(model.training_report().plan.summary.back(), mentions("prompts 'query' are not used"));
  model.export_to(tiny / "out");
  const auto config =
      nlohmann::json::parse(detail::read_file(tiny / "out/config_sentence_transformers.json"));
  for (const char* name : {"query", "document"}) CHECK(config["prompts"][name] == "great ");
}

TEST_CASE("Held-out questions are ranked among all the answers of a FAQ", "[embed]") {
  std::string table = "question,answer\n";
  for (int i = 0; i < 120; ++i) table += fmt::format("a{} c{},b{}\n", i % 30, i, i % 30);
  const ScratchFolder folder;
  models::TrainOptions options = small_embedder({{"epochs", "1"}});
  options.task = "embed";
  const models::JobResult result = models::train_on_files(
      {.data = folder.write("faq.csv", table), .text_column = "question", .pair_column = "answer"},
      options);
  CHECK(nlohmann::json::parse(result.json)["test"]["candidates"] == 30);
  CHECK_THAT(result.model.training_report().plan.summary.back(), mentions("among 30 candidates"));
}
