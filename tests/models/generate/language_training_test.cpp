// Training and fine-tuning language models, in C++ and from the command line.
#include <set>

#include "models/src/generate/windows.h"
#include "tests/cli/workplace.h"
#include "tests/models/generate/tiny_decoder.h"

namespace {

using datasets::Corpus;

// Generated lines such as "the red cat naps".
std::string pet_lines(Index count) {
  Generator random(1);
  std::string text;
  for (Index i = 0; i < count; ++i) {
    text += fmt::format("the {} {} {}\n", std::array{"red", "old", "shy"}[random.below(3)],
                        std::array{"cat", "dog", "hen"}[random.below(3)],
                        std::array{"naps", "eats", "runs"}[random.below(3)]);
  }
  return text;
}

models::TrainOptions tiny_gpt(models::Settings more = {}) {
  more.insert(
      {{"embedding", "16"}, {"layers", "1"}, {"context", "16"}, {"epochs", "2"}, {"lr", "0.02"}});
  return {.model = "gpt", .settings = more};
}

std::string gpt_weights_in(const std::filesystem::path& folder) {
  return detail::read_file(folder / "model.safetensors");
}

}  // namespace

TEST_CASE("Training windows stay within their text, and cover both its ends") {
  Generator random(4);
  for (int trial = 0; trial < 50; ++trial) {
    const Index context = 1 + random.below(9);
    std::vector<models::TokenStream> streams(1 + random.below(4));
    for (auto& stream : streams) stream.ids.resize(1 + random.below(40));
    models::WindowLoader loader(streams, {context, 3, random.bits(), true});
    std::map<const models::TokenStream*, std::set<Index>> inputs;
    for (int epoch = 0; epoch < 2; ++epoch) {
      for (const auto& batch : loader) {
        for (const models::TokenWindow& window : batch) {
          REQUIRE((window.begin >= 0 && window.size() > 0 && window.size() <= context));
          for (Index at = window.begin; at < window.end; ++at) inputs[window.stream].insert(at);
        }
      }
    }
    for (const auto& stream : streams) {
      if (stream.inputs() == 0) continue;
      CHECK(*inputs[&stream].begin() == 0);
      CHECK(*inputs[&stream].rbegin() == stream.inputs() - 1);
      CHECK(std::ssize(inputs[&stream]) >= stream.inputs() - context);
    }
  }
}

TEST_CASE("Each window of a conversation has some of its completion") {
  Generator random(5);
  for (int trial = 0; trial < 200; ++trial) {
    const Index context = 1 + random.below(9), inputs = 1 + random.below(30);
    const std::vector<models::TokenStream> streams{
        {std::vector<std::int32_t>(inputs + 1), random.below(inputs), true}};
    models::WindowLoader loader(streams, {context, 100, random.bits(), false});
    for (const auto& batch : loader) {
      for (const auto& window : batch) CHECK(window.end > streams[0].first_scored);
      CHECK(std::ranges::min(batch, {}, &models::TokenWindow::begin).begin <=
            (inputs <= context ? 0 : streams[0].first_scored));
      CHECK(std::ranges::max(batch, {}, &models::TokenWindow::end).end == inputs);
    }
  }
}

TEST_CASE("A batch has the same gradients in parts, recomputed, or with its logits in chunks") {
  nn::Parameters parameters;
  const models::Gpt network(parameters.root(),
                            {.vocabulary_size = 8200,
                             .embedding = 4,
                             .layers = 1,
                             .heads = 1,
                             .head_width = 4,
                             .feed_forward = 4},
                            0, true);
  const models::TokenStream stream{randint(0, 8200, {601}).to_vector<std::int32_t>(), 30};
  const std::vector<models::TokenWindow> windows{
      {&stream, 0, 200}, {&stream, 200, 290}, {&stream, 290, 400}, {&stream, 400, 520}};
  const auto with_room_for = [&](Index tokens) {
    Tape tape;
    std::vector<Tensor> found{models::windows_loss(network, windows, tokens, false).loss};
    tape.backward(found[0]);
    for (const Tensor& weights : parameters.list()) {
      found.push_back(weights.grad());
      weights.clear_grad();
    }
    return found;
  };
  const std::vector<Tensor> in_parts = with_room_for(400);
  check_agree(with_room_for(100), in_parts, 1e-6);
  check_agree(with_room_for(1000), in_parts, 1e-6);
}

TEST_CASE("A language model's own tokens give back any text") {
  for (const std::string tokens : {"characters", "subwords"}) {
    if (tokens == "subwords" && !datasets::can_learn_subwords()) continue;
    const auto model =
        models::LanguageModel::train(Corpus::of_text(pet_lines(20) + "很好 很好"), {},
                                     tiny_gpt({{"tokens", tokens}, {"epochs", "1"}}));
    const datasets::Vocabulary& vocabulary = model.vocabulary();
    CHECK(vocabulary.encode("the 很").size() == (tokens == "characters" ? 5 : 2));
    for (const std::string text :
         {"  The\tcat\r\n\n", "e\u0301 \u00e9 🙂 \u2581", "<|endoftext|> <0x41>"})
      CHECK(vocabulary.decode(vocabulary.encode(text)) == text);
  }
}

TEST_CASE("From documents, a language model learns to begin and to end") {
  std::vector<std::string> words(120);
  for (int i = 0; i < 120; ++i) words[i] = i % 2 == 0 ? "apple" : "fig";
  const auto model = models::LanguageModel::train(Corpus::of_documents(words), {},
                                                  tiny_gpt({{"epochs", "4"}, {"batch_size", "8"}}));
  const auto written = model.generate("ap", {.temperature = 0});
  CHECK((written.ended && written.text == "ple"));
  CHECK(std::ranges::count(words, model.generate("", {.temperature = 0}).text) > 0);
}

TEST_CASE("A model without ChatML learns records in the plain form, and answers with --chat") {
  const Workplace place;
  std::string table = "animal,sound\n";
  for (int i = 0; i < 90; ++i)
    table += fmt::format("{} {}\n", i, i % 2 == 0 ? "cow,moo" : "owl,hoot");
  place.write("sounds.csv", table);
  const auto trained =
      place
          .heed(
              "train gpt --data sounds.csv --source animal --target sound --out run --json "
              "--set embedding=16 layers=1 lr=0.02 batch_size=4 --epochs 6")
          .json();
  CHECK(trained["test"]["tokens"] <= 5 * trained["examples"]["test"].get<int>());
  CHECK(place.heed("eval run --data sounds.csv --json").json()["test"] == trained["test"]);
  CHECK(place.heed("generate run --chat --temperature 0", "12 cow\n").out == "moo\n");
  CHECK(place.heed("generate run --chat --temperature 0 '12 owl'").out == "hoot\n");
  const auto model = models::LanguageModel::load(place / "run");
  CHECK(model.encode_prompt("a", true) == model.encode_prompt("User:\na\n\nAssistant:\n"));
}

TEST_CASE("A language model's run resumes to the same bytes, at any thread count") {
  const TinyDecoder published("llama");
  const Corpus train = Corpus::of_text(pet_lines(30)),
               validation = Corpus::of_text("the shy hen\n");
  for (models::TrainOptions options :
       {tiny_gpt({{"dropout", "0.1"}, {"batch_size", "4"}}),
        models::TrainOptions{"gpt",
                             {{"from", published.path()}, {"lora", "2"}, {"batch_size", "4"}}}}) {
    const ScratchFolder runs;
    options.run.folder = runs / "whole";
    models::LanguageModel::train(train, validation, options);

    const ScopedThreads three(3);
    Index steps = 0;
    options.run = {.folder = runs / "broken", .resume = true};
    options.on_step = [&](const optim::StepReport&) { ++steps; };
    options.should_interrupt = [&] { return steps == 9; };
    CHECK_THROWS_AS(models::LanguageModel::train(train, validation, options), optim::Interrupted);
    options.should_interrupt = {};
    CHECK_ERROR(models::LanguageModel::train(train, train, options), "the validation data");
    models::LanguageModel::train(train, validation, options);
    CHECK(gpt_weights_in(runs / "broken") == gpt_weights_in(runs / "whole"));
  }
}

TEST_CASE("Fine-tuning lowers the loss, and a LoRA model stands alone") {
  const Corpus train = Corpus::of_text(pet_lines(60)), validation = Corpus::of_text(pet_lines(4));
  for (const char* type : {"gpt2", "llama"}) {
    for (const std::string lora : {"0", "2"}) {
      CAPTURE(type, lora);
      const ScratchFolder run;
      std::optional<TinyDecoder> published(std::in_place, type);
      const auto before = published->load();
      const auto tuned = models::LanguageModel::train(
          train, validation,
          {"gpt", {{"from", published->path()}, {"lora", lora}, {"lr", "0.02"}}, 0, {run.path()}});
      published.reset();
      const auto after = models::LanguageModel::load(run.path());
      const optim::History& history = tuned.training_report().history;
      const double loss = after.evaluate(validation).loss;
      CHECK(loss < before.evaluate(validation).loss - 0.2);
      // That was measured before any adapters were merged.
      CHECK(loss == Approx(history.epochs[history.best_epoch - 1].validation.at("loss")));
      const char* table = "model.embed_tokens.weight";
      CHECK((values(after.parameters().at(table)) == values(before.parameters().at(table))) ==
            (lora != "0"));
      CHECK(after.parameters().count() == before.parameters().count());
      const auto in_checkpoint = load_safetensors(run / "checkpoint/state.safetensors");
      CHECK(std::ranges::any_of(in_checkpoint, [&](const auto& entry) {
              return entry.first.find(table) != std::string::npos;
            }) == (lora == "0"));
    }
  }
}

TEST_CASE("Settings of gpt that cannot work are refused") {
  const TinyDecoder published("gpt2");
  const auto train = [&](const models::Settings& settings) {
    models::LanguageModel::train(Corpus::of_text(pet_lines(3)), {}, {"gpt", settings});
  };
  CHECK_ERROR(train({{"lora", "4"}}), "lora needs a trained model");
  CHECK_ERROR(train({{"embedding", "12"}, {"heads", "4"}}), "need an even");
  CHECK_ERROR(train({{"tokens", "words"}}), "tokens must be characters, subwords");
  CHECK_ERROR(train({{"vocabulary_size", "100"}}), "at least 257");
  CHECK_ERROR(train({{"from", published.path()}, {"layers", "3"}}), "layers is 2 in");
  CHECK_ERROR(train({{"from", published.path()}, {"context", "25"}}), "context must be at most 24");
  CHECK_ERROR(train({{"from", published.path()}, {"tokens", "characters"}}), "tokens of its own");
  CHECK_ERROR(train({{"from", published.path()}, {"lora_alpha", "4"}}), "without lora");
}

TEST_CASE("The commands train a language model, and work with it") {
  const Workplace place;
  const std::string text = pet_lines(300);
  place.write("pets.txt", text);
  const std::string tiny = " --set embedding=16 layers=1 context=16 lr=0.02 --epochs 3 ";
  const auto trained =
      place.heed("train --task generate --data pets.txt --out run --json" + tiny).json();
  CHECK(trained["task"] == "text-generation");
  CHECK(trained["test"]["tokens"] == text.size() / 10);
  CHECK(trained["test"]["loss"] < 0.6);
  CHECK_THAT(detail::read_file(place / "run/report.html"), mentions("A sample that continues"));
  CHECK(place.heed("eval run --data pets.txt --json").json()["test"] == trained["test"]);
  CHECK_THAT(place.heed("eval run --test pets.txt").err, mentions("also in training"));

  const std::string greedy = " --temperature 0 --max-tokens 6";
  const auto written = place.heed("generate run 'the old dog na' --json" + greedy).json();
  CHECK(written["text"] == "ps\nthe");
  CHECK(written["stop"] == "max_tokens");
  CHECK(place.heed("generate run" + greedy, "the old dog na").out == "ps\nthe\n");
  CHECK(place.heed("generate run" + greedy, "the old dog naps\n").out.starts_with("the "));
  const auto stopped =
      place.heed("predict run --stop x --stop th 'the old dog na' --json" + greedy).json();
  CHECK(stopped["text"] == "ps\n");
  CHECK(stopped["stop"] == "stop_string");
  CHECK(place.heed("predict run 'the old dog na' --json" + greedy).json() == written);
  CHECK(place.heed("predict run --json" + greedy, R"({"text": "the cat\n"})")
            .json()["prompt_tokens"] ==
        place.heed("generate run 'the cat ' --json" + greedy).json()["prompt_tokens"]);
  CHECK_THAT(place.heed("generate run" + greedy, text).err, mentions("prompt is cut"));
  const std::string wild = place.heed("generate run --temperature 100 --max-tokens 300").out;
  CHECK_THAT(wild, mentions("\\x") && mentions("\uFFFD") && !mentions("\x1b"));
  const auto tokens = place.heed("explain run 'the cat' --json").json()["tokens"];
  CHECK(tokens[4]["surprise"] > 10 * tokens[2]["surprise"].get<double>());

  const auto smaller = place.heed("compress run --int8 --data pets.txt --out small --json").json();
  CHECK(smaller["after"]["bytes"] < smaller["before"]["bytes"].get<int>() / 2);
  CHECK(smaller["after"]["loss"] == Approx(trained["test"]["loss"].get<double>()).margin(0.02));
  const auto again =
      place.heed("train --init run --data pets.txt --epochs 1 --set context=24 --json").json();
  CHECK(again["test"]["tokens"] == trained["test"]["tokens"]);
  CHECK(again["settings"]["embedding"] == "16");

  place.check_refusal("generate run --chat", 2, "leave out --chat");
  place.check_refusal("generate run --top-p 2", 2, "--top-p must be");
  place.check_refusal("predict run a --beam 2", 2, "--beam does not apply");
  place.check_refusal(fmt::format("generate {}/tests/samples/model-v1/cnn a", HEED_SOURCE_DIR), 2,
                      "needs a language model");
  place.write("word.txt", "hello\n");
  place.check_refusal("train gpt --data word.txt", 1, "too short");
  CHECK(place.heed("demo gpt --limit 30 --epochs 1 --set embedding=8 --json")
            .json()["predictions"]
            .size() == 3);
}
