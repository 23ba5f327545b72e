#include <heed/core/detail/files.h>

#include <fstream>

#include "tests/support/numbers.h"

namespace {

struct Crash {};

// Everything that has state: dropout, a shuffle, a schedule, Adam, an average and a plateau.
struct ResumableRun {
  nn::Parameters parameters;
  nn::Linear layer{parameters.root(), 3, 1};
  optim::Adam adam{parameters.all(), {.lr = 0.3}};
  Generator random{1};
  Tensor x = randn({11, 3}, DType::f32, random), y = randn({11, 1}, DType::f32, random);
  datasets::TensorLoader<Tensor, Tensor> train{{.batch_size = 2, .shuffle = true}, x, y};
  datasets::TensorLoader<Tensor, Tensor> validation{{.batch_size = 4, .shuffle = true}, x, y};
  optim::FitOptions options{.epochs = 5,
                            .accumulate = 2,
                            .schedule = optim::linear_decay(40),
                            .plateau = {{.factor = 0.5, .patience = 1, .threshold = 0.5}},
                            .average = {{.decay = 0.5, .every = 2}}};
  Index batches_until_crash = -1;

  explicit ResumableRun(const std::filesystem::path& folder = {}) {
    options.checkpoint = {.folder = folder, .resume = !folder.empty()};
  }

  optim::History fit() {
    const auto loss = [&](const auto& batch) {
      if (batches_until_crash-- == 0) throw Crash();
      const Tensor inputs = dropout(std::get<0>(batch), 0.3);
      return optim::BatchResult{mse_loss(layer(inputs), std::get<1>(batch)),
                                static_cast<double>(inputs.size(0)),
                                {},
                                inputs.numel()};
    };
    return optim::fit(parameters, adam, train, validation, loss, options);
  }

  // Every number that the run ends with, but for times.
  Values finish() {
    const optim::History history = fit();
    Values all{static_cast<double>(history.best_epoch), adam.lr()};
    for (const NamedTensors& state : {parameters.state(), adam.snapshot()}) {
      for (const auto& [name, tensor] : state)
        std::ranges::copy(values(tensor), back_inserter(all));
    }
    for (const optim::EpochReport& epoch : history.epochs) {
      all.insert(all.end(),
                 {epoch.train.at("loss"), epoch.validation.at("loss"),
                  static_cast<double>(epoch.train_tokens), static_cast<double>(epoch.step)});
    }
    for (const optim::StepReport& step : history.curve) all.insert(all.end(), {step.loss, step.lr});
    return all;
  }
};

}  // namespace

TEST_CASE("A run that dies at any batch resumes to the same bits") {
  const Values expected = ResumableRun().finish();
  for (const double every_seconds : {0, 1000}) {
    for (Index batch = 0; batch < 45; batch += 2) {  // Five epochs of six and three.
      CAPTURE(every_seconds, batch);
      const ScratchFolder folder;
      ResumableRun first(folder.path());
      first.options.checkpoint.every_seconds = every_seconds;
      first.batches_until_crash = batch;
      CHECK_THROWS_AS(first.fit(), Crash);
      CHECK(ResumableRun(folder.path()).finish() == expected);
    }
  }
}

TEST_CASE("A run that is interrupted again and again loses no step") {
  const Values expected = ResumableRun().finish();
  const ScratchFolder folder;
  ResumableRun reused(folder.path());
  Index steps = 0, polls = 0, interruptions = 0;
  for (bool finished = false; !finished; ++interruptions) {
    ResumableRun fresh(folder.path());
    ResumableRun& run = interruptions % 2 == 0 ? fresh : reused;
    run.options.on_step = [&](const optim::StepReport& step) { CHECK(step.step == ++steps); };
    run.options.should_interrupt = [&] { return ++polls % 4 == 0; };
    try {
      const Values actual = run.finish();
      CHECK(actual == expected);
      finished = true;
    } catch (const optim::Interrupted&) {
      continue;
    }
  }
  CHECK(steps == 15);
  CHECK(interruptions > 7);
  ResumableRun again(folder.path());
  again.batches_until_crash = 0;
  CHECK(again.finish() == expected);
}

TEST_CASE("A container of batches resumes too, and a stream is refused") {
  const ScratchFolder folder;
  const auto fit = [&](auto&& batches, bool interrupt) {
    nn::Parameters parameters;
    const Tensor w = parameters.root().parameter("w", {}, nn::constant(0));
    optim::SGD sgd(parameters.all(), {.lr = 0.25});
    optim::fit(parameters, sgd, batches, [&](float target) { return mse_loss(w, tensor(target)); },
               {.should_interrupt = [=] { return interrupt; },
                .checkpoint = {.folder = folder.path(), .resume = true}});
    return w.item<double>();
  };
  const std::vector<float> targets{8, 2};
  CHECK_THROWS_AS(fit(targets, true), optim::Interrupted);
  CHECK(fit(targets, false) == 3);

  struct Reshuffled {
    std::vector<float> items{1, 2};
    auto begin() { return items.begin(); }
    auto end() { return items.end(); }
  };
  CHECK_ERROR(fit(Reshuffled(), false), "seek(epoch, batch)");
}

TEST_CASE("A checkpoint refuses another run, and says what differs") {
  const ScratchFolder folder;
  const auto attempt = [&](const std::function<void(optim::FitOptions&)>& change) {
    ResumableRun run(folder.path());
    run.options.checkpoint.identity = {{"data", "a"}};
    change(run.options);
    return error_of([&] { run.fit(); });
  };
  const auto leftover = folder.write("state.safetensors.77-0.part", "half");
  CHECK_THAT(attempt([&](auto& options) {
               options.on_epoch = [&](auto&) {
                 CHECK_ERROR(ResumableRun(folder.path()).fit(), "in use by another run");
               };
             }),
             mentions("no heed::Error"));
  CHECK_FALSE(exists(leftover));
  CHECK_THAT(attempt([](auto& options) { options.epochs = 6; }),
             mentions("epochs was 5 and is now 6"));
  CHECK_THAT(attempt([](auto& options) { options.average = {}; }), mentions("is now not set"));
  CHECK_THAT(attempt([](auto& options) {
               options.checkpoint.identity = {{"data", "b"}, {"lr", "1"}};
             }),
             mentions("data was a and is now b; lr was not set and is now 1"));
  CHECK_THAT(attempt([](auto& options) { options.checkpoint.resume = false; }),
             mentions("already holds a checkpoint"));
  CHECK_THAT(attempt([](auto& options) { options.checkpoint.folder.clear(); }),
             mentions("needs a checkpoint folder"));

  const auto file = folder / optim::checkpoint_file;
  Metadata metadata = load_safetensors_metadata(file);
  metadata["best_epoch"] = "9";
  save_safetensors(file, load_safetensors(file), metadata);
  CHECK_THAT(attempt([](auto&) {}), mentions("state.safetensors is damaged"));
  CHECK_THAT(attempt([](auto& options) {
               options.checkpoint = {.folder = options.checkpoint.folder, .overwrite = true};
             }),
             mentions("no heed::Error"));
}

TEST_CASE("A checkpoint with one bit changed does not resume") {
  const ScratchFolder folder;
  ResumableRun(folder.path()).fit();
  std::fstream file(folder / optim::checkpoint_file);
  const int byte = file.seekg(-4, std::ios::end).get();
  file.seekp(-4, std::ios::end).put(static_cast<char>(byte ^ 1)).flush();
  CHECK_ERROR(ResumableRun(folder.path()).fit(), "do not match their checksum");
}

TEST_CASE("A checkpoint refuses a loader that makes as many batches of other rows") {
  const ScratchFolder folder;
  const auto fit_with = [&](const datasets::LoaderOptions& options, Index rows) {
    ResumableRun run(folder.path());
    run.train = datasets::TensorLoader(options, slice(run.x, 0, 0, rows), slice(run.y, 0, 0, rows));
    run.fit();
  };
  fit_with({.batch_size = 4, .shuffle = true}, 11);
  CHECK_NOTHROW(fit_with({.batch_size = 4, .shuffle = true}, 11));
  CHECK_ERROR(fit_with({.batch_size = 5, .shuffle = true}, 11), "batch_size was 4 and is now 5");
  CHECK_ERROR(fit_with({.batch_size = 4, .shuffle = true}, 10), "examples was 11 and is now 10");
  CHECK_ERROR(fit_with({.batch_size = 4, .shuffle = true, .seed = 1}, 11),
              "seed was 0 and is now 1");
  CHECK_ERROR(fit_with({.batch_size = 4}, 11), "seed was 0 and is now not set");
}

TEST_CASE("The saved sample of each version of a checkpoint still resumes") {
  const char* sample = GENERATE("checkpoint-v1", "checkpoint-v2", "checkpoint-v2-checked");
  const ScratchFolder folder;
  copy(std::filesystem::path(HEED_SOURCE_DIR "/tests/samples") / sample, folder.path());
  ResumableRun run(folder.path());
  Index resumed_after = 0;
  run.options.checkpoint.on_resume = [&](Index step) { resumed_after = step; };
  CHECK(difference(tensor(run.finish()), ResumableRun().finish()) < 1e-5);
  CHECK(resumed_after == 8);
}

TEST_CASE("A checkpoint refuses another optimiser's options, or another schedule") {
  const ScratchFolder folder;
  ResumableRun first(folder.path()), faster(folder.path()), longer(folder.path());
  first.batches_until_crash = 12;
  CHECK_THROWS_AS(first.fit(), Crash);
  faster.adam = optim::Adam(faster.parameters.all(), {.lr = 0.5});
  CHECK_ERROR(faster.fit(), "lr was 0.3 and is now 0.5");
  longer.options.schedule = optim::linear_decay(80);
  CHECK_ERROR(longer.fit(), "give it the same schedule");
}

TEST_CASE("A loader seeks to any batch of any epoch") {
  ResumableRun run;
  std::vector<Values> seen;
  for (int epoch = 0; epoch < 2; ++epoch) {
    for (const auto& [x, y] : run.train) seen.push_back(values(y));
  }
  CHECK(run.train.next_epoch() == 2);
  run.train.seek(1, 4);
  CHECK(values(std::get<1>(*run.train.begin())) == seen[6 + 4]);
  run.train.seek(0, 6);
  CHECK((run.train.begin() == run.train.end()));
  CHECK(values(std::get<1>(*run.train.begin())) == seen[6]);
  CHECK_ERROR(run.train.seek(0, 7), "no batch 7");
}

TEST_CASE("Resuming a finished run leaves its loaders where it had left them") {
  const ScratchFolder folder;
  ResumableRun(folder.path()).fit();
  ResumableRun again(folder.path());
  again.fit();
  CHECK(again.train.next_epoch() == 5);
  CHECK(again.validation.next_epoch() == 5);
}
