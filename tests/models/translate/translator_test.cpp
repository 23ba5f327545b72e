#include <thread>

#include "tests/datasets/sounds.h"
#include "tests/support/numbers.h"

namespace {

using models::Translator;

// Every word of one to three of the letters a to c, to its capitals backwards.
datasets::PairDataset mirrored_words() {
  datasets::PairDataset data{{"a", "b", "c"}};
  for (std::size_t i = 0; i < 12; ++i) {
    for (const char letter : {'a', 'b', 'c'}) data.sources.push_back(data.sources[i] + letter);
  }
  for (const std::string& word : data.sources) {
    for (char& letter : data.targets.emplace_back(word.rbegin(), word.rend())) letter -= 'a' - 'A';
  }
  return data;
}

models::TrainOptions tiny_translator(const std::string& model, models::Settings settings = {}) {
  settings.insert({{"embedding", "16"},
                   {model == "transformer-seq2seq" ? "feed_forward" : "hidden", "24"},
                   {"layers", "1"},
                   {"encoder_layers", "1"},
                   {"lr", "0.02"},
                   {"epochs", "50"},
                   {"batch_size", "13"},
                   {"dropout", "0.01"}});
  return {model, settings};
}

}  // namespace

TEST_CASE("Every translator of text learns, resumes, reloads and explains") {
  const datasets::PairDataset data = mirrored_words();
  for (const char* model : {"bahdanau", "luong", "transformer-seq2seq"}) {
    CAPTURE(model);
    const ScratchFolder folder;
    auto options = tiny_translator(
        model, {{"average", "3"}, {"scheduled_sampling", model[0] == 'l' ? "0.1" : "0"}});
    const Translator whole = Translator::train(data, {}, options);
    const ScopedThreads three(3);
    options.run = {.folder = folder.path(), .resume = true};
    options.should_interrupt = [polls = 0]() mutable { return ++polls == 146; };
    CHECK_THROWS_AS(Translator::train(data, {}, options), optim::Interrupted);
    options.should_interrupt = {};
    Translator::train(data, {}, options);

    const Translator translator = Translator::load(folder.path());
    CHECK(translator.predict("abc").candidates[0].score ==
          whole.predict("abc").candidates[0].score);
    const models::TranslationEvaluation scores = translator.evaluate(data);
    CHECK(scores.accuracy > 0.9);
    for (const Index i : {0, 7, 30})
      CHECK(translator.predict(data.sources[i]).text == scores.outputs[i]);

    const models::Alignment alignment = translator.explain("Abz");
    CHECK(alignment.source_tokens == std::vector<std::string>{"a", "b", "z", "<end>"});
    CHECK(alignment.output_tokens.back() == "<end>");
    CHECK(difference(sum(alignment.weights, 1), Values(alignment.output_tokens.size(), 1)) < 1e-5);
    CHECK(translator.explain(" ").weights.shape() == Shape{1, 1});

    const auto answers = translator.predict_all({"", std::string(20'000, 'a'), "z", "ab"},
                                                {.n_best = 7, .prefix = "c"});
    CHECK(answers[0].text.empty());
    CHECK(answers[1].tokens_cut == 19'800);
    CHECK(answers[3].candidates.size() == 7);
    CHECK(answers[3].text.starts_with("C"));
    std::string from_thread;
    std::jthread([&] { from_thread = translator.predict(data.sources[7]).text; }).join();
    CHECK(from_thread == scores.outputs[7]);
  }
}

TEST_CASE("A translator trains on in either direction, with new tokens") {
  const ScratchFolder folder;
  const datasets::PairDataset data = mirrored_words();
  const Translator first = Translator::train(
      data, data, tiny_translator("bahdanau", {{"reverse", "on"}, {"epochs", "20"}}));
  CHECK(first.is_reversed());
  CHECK(first.predict("AB").text == "ba");
  CHECK(first.training_report().chosen_by == "accuracy");
  CHECK(first.evaluate(data).accuracy > 0.9);
  first.save(folder.path());

  const Translator second =
      Translator::train({{"d", "ad"}, {"D", "DA"}}, {},
                        {"bahdanau", {{"epochs", "1"}, {"lr", "1e-9"}}, 0, {}, folder.path()});
  CHECK(second.training_report().plan.new_tokens == 2);
  CHECK(second.codecs().target.encode("abc") == first.codecs().target.encode("abc"));
  CHECK(second.predict("AB").text == "ba");
  CHECK(second.settings().at("max_output_length") == first.settings().at("max_output_length"));
}

TEST_CASE("An answer is right if it is any of its alternatives") {
  const Translator saved = Translator::load(HEED_SOURCE_DIR "/tests/samples/model-v1/bahdanau");
  const models::TranslationEvaluation scores =
      saved.evaluate({{"ab", "ab", "c"}, {"X", "X", "C"}, {}, {{"BA"}, {"Y"}, {}}});
  CHECK(scores.outputs == std::vector<std::string>{"BA", "BA", "C"});
  CHECK(scores.accuracy == Approx(2. / 3));
}

TEST_CASE("A listener hears tones, at any rate") {
  if (!datasets::can_read_audio()) {
    WARN("skipped: built without libsndfile and KISS FFT");
    return;
  }
  datasets::PairDataset data;
  for (int i = 0; i < 24; ++i) {
    datasets::Audio audio{std::vector<float>(500 + 30 * i), 8000};
    for (std::size_t t = 0; t < audio.samples.size(); ++t)
      audio.samples[t] = std::sin(static_cast<float>(t) * (i % 2 == 0 ? 0.3F : 1.5F));
    data.sources.push_back(std::to_string(i));
    data.targets.emplace_back(i % 2 == 0 ? "lo" : "hi");
    data.recordings.push_back(audio);
  }
  const ScratchFolder folder;
  auto options = tiny_translator("las", {{"encoder_layers", "2"}, {"epochs", "12"}});
  const Translator whole = Translator::train(data, data, options);
  options.run = {.folder = folder.path(), .resume = true};
  options.should_interrupt = [polls = 0]() mutable { return ++polls == 20; };
  CHECK_THROWS_AS(Translator::train(data, data, options), optim::Interrupted);
  options.should_interrupt = {};
  Translator::train(data, data, options);
  const Translator listener = Translator::load(folder.path());
  CHECK(listener.evaluate(data).loss == whole.evaluate(data).loss);
  CHECK(listener.evaluate(data).wer == 0);
  std::vector<float> stereo;
  for (const float sample : resampled(data.recordings[1], 16'000).samples)
    stereo.insert(stereo.end(), 2, sample);
  CHECK(
      listener.transcribe(datasets::read_audio(folder.write("stereo.wav", wav(stereo, 16'000, 2))))
          .text == "hi");
  const models::Alignment alignment = listener.explain(data.recordings[0]);
  CHECK(alignment.weights.shape() == Shape{3, alignment.spectrogram.size(0)});
  CHECK(difference(sum(alignment.weights, 1), Values(3, 1)) < 1e-5);
  CHECK_ERROR(listener.predict("lo"), "las takes sound, not text");
  CHECK_ERROR(Translator::train(data, {}, {"luong"}), "luong trains on text, not speech");
}

TEST_CASE("Only prose is judged by BLEU, whatever its tokens") {
  const auto judge = [](const char* form) {
    datasets::PairDataset data;
    for (int i = 0; i < 210; ++i) {
      data.sources.emplace_back("a");
      data.targets.push_back(fmt::format(fmt::runtime(form), i));
    }
    return Translator::train(
               data, {{"a"}, {"b"}},
               tiny_translator("bahdanau", {{"epochs", "1"}, {"tokens", "characters"}}))
        .training_report()
        .chosen_by;
  };
  CHECK(judge("a b c {}") == "bleu");
  CHECK(judge("a {}") == "accuracy");
}

TEST_CASE("Each pipeline names the other's models") {
  CHECK_ERROR(Translator::load(HEED_SOURCE_DIR "/tests/samples/model-v1/cnn"),
              "is for text-classification, so it is no Translator");
  CHECK_ERROR(models::TextClassifier::load(HEED_SOURCE_DIR "/tests/samples/model-v1/bahdanau"),
              "is for sequence-to-sequence, so it is no TextClassifier");
  CHECK_ERROR(Translator::train({{"aaa"}, {"b"}}, {}, {"luong", {{"max_length", "2"}}}),
              "every training pair is longer than max_length=2");
  CHECK_ERROR(
      Translator::train(
          {{std::string(90'000, 'a')}, {std::string(90'000, 'b')}}, {},
          {"bahdanau", {{"max_length", "100000"}, {"score", "gated"}, {"tokens", "characters"}}}),
      "lower batch_size or max_length");
  CHECK_ERROR(Translator::train({}, {}, {"luong"}), "there are none");
}
