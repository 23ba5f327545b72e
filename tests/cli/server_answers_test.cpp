// `heed serve` gives the answers of the other commands, for every task.
#ifdef HEED_HAS_SERVER

#include <fmt/ranges.h>

#include <set>

#include "cli/server/base64.h"
#include "tests/cli/client.h"
#include "tests/support/at_once.h"

namespace {

models::Lines texts_to_serve() {
  models::Lines texts{"great film", "abc", "", "two\nlines", "Zoë saw <b>Rome</b>", "cab"};
  for (const std::string& review : datasets::generate_reviews(20, 1).train.texts)
    texts.push_back(review.substr(0, 300));
  texts.resize(14, "bca");
  return texts;
}

// Clients ask at once for the first so many texts, and each must get the bytes that predict prints.
// `fields` are what `flags` say.
void check_serves_as_predict(const Workplace& place, const std::string& model,
                             const std::string& flags = {}, const nlohmann::json& fields = {},
                             const std::string& environment = {}) {
  CAPTURE(model, flags, environment);
  const models::Lines texts = texts_to_serve();
  std::string rows;
  for (const std::string& text : texts) {
    nlohmann::ordered_json row{{"text", text}};
    if (fields.contains("pairs")) row["second"] = fields["pairs"];
    rows += row.dump() + "\n";
  }
  place.write("in.jsonl", rows);
  const Outcome printed = place.shell(
      fmt::format("{} \"$heed\" predict {} --input in.jsonl --text-column text --json {}",
                  environment, model, flags));
  INFO(printed.err);
  const models::Lines lines = lines_of(printed.out);
  REQUIRE(lines.size() == texts.size());

  RunningServer server(model, environment);
  const std::vector<Index> counts{1, 1, 3, 5, std::ssize(texts)};
  const auto first = [&](const models::Lines& all, int i) {
    return models::Lines(all.begin(), all.begin() + counts[i]);
  };
  const auto replies = at_once(std::ssize(counts), [&](int i) {
    nlohmann::json body = fields;
    body["texts"] = first(texts, i);
    return server.post("/predict", body).body;
  });
  for (int i = 0; i < std::ssize(counts); ++i) {
    const std::string expected =
        fmt::format(R"({{"predictions":[{}])", fmt::join(first(lines, i), ","));
    CHECK(replies[i].substr(0, expected.size()) == expected);
  }
  server.check_clean_exit();
}

std::string tone_as_wav() {
  std::string bytes;
  const auto add = [&](std::string_view tag, std::initializer_list<std::uint32_t> words) {
    bytes += tag;
    for (const std::uint32_t word : words) bytes.append(reinterpret_cast<const char*>(&word), 4);
  };
  constexpr std::uint32_t frames = 800;
  add("RIFF", {36 + frames});
  add("WAVEfmt ", {16, 0x10001, 8000, 8000, 0x80001});  // Mono, in 8 bits.
  add("data", {frames});
  for (std::uint32_t t = 0; t < frames; ++t)
    bytes += static_cast<char>(static_cast<int>(128 + 100 * std::sin(1.4 * t)));
  return bytes;
}

}  // namespace

TEST_CASE("The server answers as predict does, for every task", "[server][threads]") {
  const Workplace place;
  const auto check = [&](const std::string& sample, const std::string& flags = {},
                         const nlohmann::json& fields = {}) {
    check_serves_as_predict(place, sample_model(sample), flags, fields);
  };
  check("model-v2/auto", "--top 2 --min-probability 0.4", {{"top", 2}, {"min_probability", 0.4}});
  check("model-v1/transformer --int8");
  check("model-v2/cnn-regress");
  check("model-v2/pretrained-pairs", "--pair-column second", {{"pairs", "It was awful."}});
  check("model-v2/bilstm-crf");
  check("model-v2/pretrained-embed", "--prefix 'query: '", {{"prefix", "query: "}});
  check("model-v2/bahdanau", "--beam 3 --n-best 2 --length-penalty 2",
        {{"beam", 3}, {"n_best", 2}, {"length_penalty", 2}});
  check("model-v1/luong", "--temperature 2 --top-k 3 --seed 7",
        {{"temperature", 2}, {"top_k", 3}, {"seed", 7}});
  check("model-v2/gpt", "--max-tokens 9 --top-p 0.9 --seed 7 --stop e --stop t",
        {{"max_tokens", 9}, {"top_p", 0.9}, {"seed", 7}, {"stop", models::Lines{"e", "t"}}});
}

// The samples are too narrow for OpenBLAS to be given their products.
TEST_CASE("A text gets the same bits alone and in a large batch, with any kernels",
          "[server][threads]") {
  const Workplace place;
  std::string pairs = "source\ttarget\n";
  for (int i = 0; i < 30; ++i) pairs += fmt::format("abc {0}\t{0}\n", 7919 * i);
  place.write("pairs.tsv", pairs);
  const std::string reviews = " --data data --limit 20 --set max_length=60 ";
  for (const std::string& model :
       {"cnn" + reviews + "embedding=64 filters=64",
        "transformer" + reviews + "embedding=64 layers=1",
        std::string("luong --data pairs.tsv --set embedding=64 hidden=64 max_output_length=4")}) {
    const Outcome trained = place.heed("train " + model + " --epochs 1 --out wide --overwrite");
    INFO(model << trained.err);
    REQUIRE(trained.code == 0);
    for (const char* kernels : {"", "HEED_GEMM=openblas HEED_ISA=portable"})
      check_serves_as_predict(place, place / "wide", {}, {}, kernels);
  }
}

TEST_CASE("Callers that share a batch keep their own draws", "[server][threads]") {
  for (const char* sample : {"model-v2/gpt", "model-v1/luong"}) {
    const auto model = models::Model::load(sample_model(sample));
    models::AnswerOptions options{.temperature = 3};
    if (model.model() == "gpt") options.max_tokens = 12;
    const std::vector<models::Draws> draws{{0, 0}, {0, 1}, {0, 0}, {5, 1}, {5, 2}, {5, 9}};
    const auto together = answer_together(model, models::Lines(6, "abc"), draws, options);
    REQUIRE(together.size() == draws.size());
    std::set<std::string> distinct;
    for (std::size_t i = 0; i < draws.size(); ++i) {
      options.seed = draws[i].seed;
      options.first = draws[i].position;
      CHECK(together[i].json == model.answer({"abc"}, options)[0].json);
      distinct.insert(together[i].json);
    }
    CHECK(distinct.size() > 2);
    CHECK_ERROR(answer_together(model, {"a"}, {}), "1 inputs, but 0 draws");
  }
}

TEST_CASE("The server gives embeddings in OpenAI's form, with warnings", "[server][threads]") {
  const std::string folder = sample_model("model-v2/pretrained-embed");
  const auto model = models::Embedder::load(folder);
  RunningServer server(folder);
  const models::Lines texts{"great film", std::string(40, '!')};
  const auto floats =
      server.post("/v1/embeddings", {{"input", texts}, {"model", "any"}, {"dimensions", 4}}).json();
  const auto packed =
      server.post("/v1/embeddings", {{"input", texts}, {"encoding_format", "base64"}}).json();
  Index tokens = 0;
  for (int i = 0; i < 2; ++i) {
    const models::TextVector one = model.embed(texts[i]);
    CHECK(floats["data"][i]["index"] == i);
    CHECK(floats["data"][i]["embedding"].get<std::vector<float>>() == one.vector);
    CHECK(server::from_base64(packed["data"][i]["embedding"].get<std::string>()) ==
          std::string(reinterpret_cast<const char*>(one.vector.data()), 16));
    tokens += one.tokens;
  }
  CHECK(model.embed("").tokens == 2);
  CHECK(floats["usage"] == nlohmann::json{{"prompt_tokens", tokens}, {"total_tokens", tokens}});
  CHECK(floats["model"] == "pretrained-embed");
  CHECK(floats["warnings"][0]["index"] == 1);
  CHECK_THAT(floats["warnings"][0]["message"], mentions("is cut to the model's max_length"));
  CHECK(server.post("/predict", {{"texts", texts}}).json()["warnings"] == floats["warnings"]);
  CHECK(
      server.post("/v1/embeddings", {{"input", "film"}, {"prefix", "great "}}).json()["data"][0] ==
      floats["data"][0]);
  CHECK(server.ask(http_request("GET /v1/models")).json()["data"][0]["id"] == "pretrained-embed");
  for (const auto& [body, cause] : {std::pair{R"({"input": [1, 2]})", "token ids"},
                                    {R"({"input": [[1, 2]]})", "token ids"},
                                    {R"({"input": "a", "dimensions": 2})", "this model's 4"},
                                    {R"({"input": "a", "encoding_format": "hex"})", "base64"}})
    server.check_refusal(http_request("POST /v1/embeddings", body), 400, cause);

  const auto ranked =
      server.post("/predict", {{"texts", "great film"}, {"pairs", {"awful", "great film"}}});
  CHECK(ranked.json()["predictions"][1]["cosine"].get<double>() == Approx(1));
  for (const char* none : {R"({"texts": "a", "pairs": []})", R"({"texts": [], "pairs": "a"})"})
    CHECK(server.ask(http_request("POST /predict", none)).body == R"({"predictions":[]})");
  CHECK_THAT(server.post("/predict", {{"texts", texts}, {"pairs", {"a", "b", "c"}}}).message(),
             mentions("2 texts and 3 second texts"));
  server.check_clean_exit();
}

TEST_CASE("The server explains, and limits what a language model writes", "[server][threads]") {
  const Workplace place;
  const std::string folder = sample_model("model-v2/gpt"), text = "<img src=x onerror=f()>";
  RunningServer server(folder + " --max-tokens 3");
  const auto explained = server.post("/explain", {{"text", text}, {"html", true}}).json();
  CHECK(explained["explanation"] == place.heed("explain " + folder + " --json", text).json());
  CHECK_THAT(explained["html"], mentions("&#60;") && !mentions("<img"));
  CHECK(server.post("/explain", {{"text", std::string(4001, 'a')}}).status == 413);
  CHECK(server.post("/explain", {{"text", {"a", "b"}}}).status == 400);

  CHECK(server.post("/predict", {{"texts", "gre"}}).json()["predictions"][0] ==
        place.heed("generate " + folder + " gre --max-tokens 3 --json").json());
  CHECK_THAT(server.post("/predict", {{"texts", "a"}, {"max_tokens", 4}}).message(),
             mentions("from 0 to 3"));
  CHECK(server.info()["options"] ==
        models::Lines{"max_tokens", "temperature", "top_k", "top_p", "seed", "stop"});
  server.check_clean_exit();
}

TEST_CASE("A speech model takes the sound itself, and never a path", "[server][threads]") {
  if (!datasets::can_read_audio()) return;
  const Workplace place;
  const std::string folder = sample_model("model-v1/las"),
                    path = place.write("a.wav", tone_as_wav());
  const std::string sound = server::to_base64(tone_as_wav());
  RunningServer server(folder);
  CHECK(server.post("/predict", {{"audio", {sound, sound}}}).json()["predictions"][1] ==
        place.heed("predict " + folder + " a.wav --json").json());
  CHECK(server.post("/explain", {{"audio", sound}}).json()["explanation"] ==
        place.heed("explain " + folder + " a.wav --json").json());
  CHECK_THAT(server.post("/predict", {{"texts", path}}).message(), mentions("no texts or paths"));
  CHECK_THAT(server.post("/explain", {{"text", path}}).message(), mentions("no texts or paths"));
  CHECK_THAT(server.post("/predict", {{"audio", path}}).message(), mentions("is not base64"));
  CHECK_THAT(server.post("/predict", {{"audio", {sound, server::to_base64(path)}}}).message(),
             mentions("`audio`[1]: the recording: cannot read it as sound"));
  server.check_clean_exit();
}

TEST_CASE("base64 follows RFC 4648", "[server][threads]") {
  for (const auto& [bytes, text] : {std::pair{"", ""},
                                    {"f", "Zg=="},
                                    {"fo", "Zm8="},
                                    {"foo", "Zm9v"},
                                    {"\xfb\xff\xbf!", "+/+/IQ=="}}) {
    CHECK(server::to_base64(bytes) == text);
    CHECK(server::from_base64(text) == bytes);
  }
  CHECK(server::from_base64("Zm9v\r\nZg\n") == "foof");
  for (const char* bad : {"Z", "Zg==Zg==", "Z g"}) CHECK_FALSE(server::from_base64(bad));
}

#endif
