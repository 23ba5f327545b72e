#include "tests/datasets/sounds.h"
#include "tests/support/numbers.h"

namespace {

// Three words, in voices of differing pitch and speed.
datasets::PairDataset spoken_words(int count) {
  datasets::PairDataset data;
  for (int i = 0; i < count; ++i) {
    const auto [from, to] =
        std::array<std::pair<int, int>, 3>{{{500, 2500}, {2500, 500}, {500, 1200}}}[i % 3];
    data.sources.push_back(std::to_string(i));
    data.targets.emplace_back(std::array{"a", "b", "c"}[i % 3]);
    data.recordings.push_back({syllable(from, to, 110 + 2 * i, 2000 + 20 * i), 8000});
  }
  return data;
}

models::TrainOptions tiny_listener(models::Settings settings) {
  settings.insert({{"embedding", "8"},
                   {"hidden", "24"},
                   {"layers", "1"},
                   {"encoder_layers", "2"},
                   {"lr", "0.02"},
                   {"batch_size", "10"}});
  return {"las", settings};
}

}  // namespace

TEST_CASE("Silence, noise, level and channels do not change a transcript") {
  if (!has_audio()) return;
  const datasets::PairDataset data = spoken_words(30);
  const ScratchFolder folder;
  auto options = tiny_listener({{"epochs", "30"}});
  options.run.folder = folder / "model";
  models::Translator::train(data, {}, options);
  const auto listener = models::Translator::load(folder / "model");
  CHECK(listener.settings().at("silence") == "trim");
  const auto heard = [&](const std::vector<Samples>& channels) {
    return listener
        .transcribe(datasets::read_audio(folder.write("a.wav", wav_of_channels(channels))))
        .text;
  };

  for (const Index word : {12, 13, 14}) {
    const Samples said = in_turn({Samples(4000), data.recordings[word].samples, Samples(4000)});
    const Samples none(said.size()), room = hiss(said.size(), 0.01F);
    const std::map<std::string, std::vector<Samples>> recordings{
        {"clean", {data.recordings[word].samples}},
        {"digital silence", {said}},
        {"longer than max_length", {in_turn({Samples(300'000), said})}},
        {"noise", {mixed(said, room)}},
        {"hum", {mixed(said, hum(said.size(), 0.03F))}},
        {"faint", {mixed(none, said, 0.001F)}},
        {"offset", {mixed(said, Samples(said.size(), 0.3F))}},
        {"a silent channel", {none, said}},
        {"opposite phase", {said, mixed(none, said, -1)}},
        {"many channels", {none, room, none, none, said, none}}};
    for (const auto& recording : recordings) {
      INFO(recording.first);
      CHECK(heard(recording.second) == data.targets[word]);
    }
  }
  for (const Samples& nothing : {Samples(8000), hiss(8000, 0.1F), hum(8000, 0.1F)}) {
    CHECK(heard({nothing}).empty());
    CHECK(listener.explain(datasets::Audio{nothing, 8000}).translation.text.empty());
    CHECK(listener.evaluate({{"1"}, {"a"}, {{nothing, 8000}}}).wer == 1);
  }
}

TEST_CASE("Training leaves out a few silent recordings, but keeps sounds that are all steady") {
  if (!has_audio()) return;
  datasets::PairDataset data = spoken_words(12);
  const auto train = [&](models::Settings settings) {
    settings["epochs"] = "1";
    return models::Translator::train(data, {}, tiny_listener(settings));
  };
  data.recordings[0].samples = hum(4000, 0.1F);
  CHECK(train({}).training_report().plan.summary.back() ==
        "Left out of training: 1 recording with no speech");
  for (datasets::Audio& audio : data.recordings) audio.samples = hum(4000, 0.1F);
  CHECK(train({}).settings().at("silence") == "keep");
  CHECK_ERROR(train({{"silence", "trim"}}), "no training recording holds speech");
  CHECK_ERROR(train({{"silence", "keep"}, {"noise", "0.5"}}), "needs silence=trim");
}

TEST_CASE("A run that began without trimming resumes without it") {
  if (!has_audio()) return;
  const datasets::PairDataset data = spoken_words(12);
  const ScratchFolder folder;
  auto options = tiny_listener({{"epochs", "4"}, {"silence", "keep"}});
  const auto whole = models::Translator::train(data, {}, options);
  options.run = {.folder = folder.path(), .resume = true};
  options.should_interrupt = [polls = 0]() mutable { return ++polls == 4; };
  CHECK_THROWS_AS(models::Translator::train(data, {}, options), optim::Interrupted);
  options.should_interrupt = {};
  options.settings.erase("silence");
  CHECK(models::Translator::train(data, {}, options).evaluate(data).loss ==
        whole.evaluate(data).loss);
}

TEST_CASE("The automatic sample rate is at most 16 kHz") {
  if (!has_audio()) return;
  datasets::PairDataset data = spoken_words(3);
  const auto rate = [&] {
    return models::Translator::train(data, {}, tiny_listener({{"epochs", "1"}}))
        .settings()
        .at("sample_rate");
  };
  CHECK(rate() == "8000");
  for (datasets::Audio& audio : data.recordings) audio = datasets::resampled(audio, 48'000);
  CHECK(rate() == "16000");
}
