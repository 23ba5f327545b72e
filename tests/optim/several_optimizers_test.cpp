// Those tagged [ranks] hold for any number of ranks.
#include "tests/support/numbers.h"
#include "tests/support/update_rules.h"

namespace {

// Four batches of points [6, 3], of which a rank's share is some rows.
class PointBatches {
 public:
  PointBatches() { shard(0, 1); }

  void shard(Index rank, Index count) {
    Generator random(5);
    batches_.clear();
    for (int i = 0; i < 4; ++i)
      batches_.push_back(
          slice(randn({6, 3}, DType::f32, random), 0, 6 * rank / count, 6 * (rank + 1) / count));
  }
  const std::vector<Tensor>& all() const { return batches_; }
  auto begin() const { return batches_.begin(); }
  auto end() const { return batches_.end(); }

 private:
  std::vector<Tensor> batches_;
};

struct PointModel {
  explicit PointModel(std::uint64_t seed = 0) : parameters({.seed = seed}) {}

  Tensor operator()(const Tensor& x) const { return mse_loss(out(tanh(hidden(x))), sin(x)); }
  Tensor weights() const { return joined(tensors_of(parameters.snapshot())); }

  nn::Parameters parameters;
  nn::Linear hidden{parameters.root() / "hidden", 3, 4};
  nn::Linear out{parameters.root() / "out", 4, 3};
};

struct TwoOptimizers : PointModel {
  using PointModel::PointModel;

  optim::MuonSplit parts = optim::split_for_muon(parameters, {"out"});
  optim::Muon muon{parts.matrices, {.lr = 0.05}};
  optim::Optimizer mine{parts.rest, factored_rule(), {.lr = 0.05}};
};

// Whether the run got to its end.
bool fit_unless_interrupted(PointModel& model, const optim::OptimizerList& optimizers,
                            optim::FitOptions options, const std::filesystem::path& folder,
                            Index polls) {
  const PointBatches batches;
  options.checkpoint.folder = folder;
  options.checkpoint.resume = true;
  options.should_interrupt = [&] { return --polls == 0; };
  try {
    optim::fit(model.parameters, optimizers, batches.all(), batches.all(), model, options);
  } catch (const optim::Interrupted&) {
    return false;
  }
  return true;
}

}  // namespace

TEST_CASE("Several optimisers in fit take the steps of a loop by hand", "[ranks]") {
  const auto schedule = [](Index step) { return 1. / static_cast<double>(1 + step); };
  PointBatches batches;
  TwoOptimizers by_hand;
  CHECK(by_hand.parts.matrices.size() == 1);
  by_hand.muon.set_schedule(schedule);
  by_hand.mine.set_schedule(schedule);
  Values norms;
  for (const Tensor& batch : batches) {
    Tape tape;
    tape.backward(by_hand(batch));
    norms.push_back(std::hypot(by_hand.muon.clip_grad_norm(inf), by_hand.mine.clip_grad_norm(inf)));
    for (optim::Optimizer& optimizer : optim::OptimizerList{by_hand.muon, by_hand.mine}) {
      optimizer.scale_gradients(std::min(1., 0.1 / norms.back()));
      optimizer.step();
    }
  }

  TwoOptimizers model(optim::this_rank());
  Values reported;
  optim::fit(model.parameters, {model.muon, model.mine}, batches, model,
             {.clip_norm = 0.1, .schedule = schedule, .on_step = [&](const auto& step) {
                reported.push_back(step.grad_norm);
              }});
  CHECK(difference(tensor(reported), norms) < 1e-4);
  CHECK(difference(model.weights(), by_hand.weights()) < 1e-4);
  CHECK_FALSE(model.mine.schedule());
}

TEST_CASE("Each optimiser's schedule starts with the run, and a plateau lowers every rate") {
  PointModel model;
  std::vector<optim::Optimizer> all;
  all.push_back(optim::SGD(model.parameters.all("hidden"), {.lr = 1, .allow_unused = true}));
  all.push_back(optim::SGD(model.parameters.all("out"), {.lr = 2, .allow_unused = true}));
  all[1].step();
  Values rates;
  optim::fit(model.parameters, all, std::vector{ones({1, 3})}, model,
             {.epochs = 3,
              .schedule = [](Index step) { return std::pow(0.5, step); },
              .plateau = optim::PlateauOptions{.factor = 0.25, .patience = 0},
              .evaluate =
                  [] {
                    return optim::Metrics{{"loss", 1}};
                  },
              .on_epoch =
                  [&](const auto&) {
                    rates.insert(rates.end(), {all[0].lr(), all[1].lr()});
                  }});
  CHECK(rates == Values{0.5, 1, 1. / 16, 1. / 8, 1. / 128, 1. / 64});
}

TEST_CASE("Several optimisers all step, or none does") {
  TwoOptimizers model;
  const optim::OptimizerList both{model.muon, model.mine};
  const Values before = values(model.weights());
  const auto backward = [](const std::function<Tensor()>& loss) {
    Tape tape;
    tape.backward(loss());
  };
  backward([&] { return model(ones({1, 3})) + sum(model.out.bias()) * inf; });
  CHECK(std::isinf(both.clip_grad_norm(1)));
  CHECK_FALSE(both.step());
  backward([&] { return sum(model.hidden.weight()); });
  CHECK_ERROR(both.step(), "Factored: 'hidden.bias' got no gradient");
  CHECK(values(model.weights()) == before);

  both.discard();
  model.parameters.freeze("hidden");
  backward([&] { return model(ones({1, 3})); });
  CHECK(both.step());
  model.parameters.freeze();
  CHECK_ERROR(both.step(), "every parameter is frozen");
}

TEST_CASE("A parameter in two optimisers, or in none, is refused") {
  TwoOptimizers model;
  const PointBatches batches;
  optim::Adam everything(model.parameters.all()), last(model.parameters.all("out"));
  CHECK_ERROR(optim::fit(model.parameters, {model.muon, everything}, batches.all(), model),
              "'hidden.weight' is in both Muon and Adam");
  CHECK_ERROR(optim::fit(model.parameters, {model.muon, last}, batches.all(), model),
              "'hidden.bias' is trainable, but no optimiser has it");
  CHECK_ERROR((optim::OptimizerList{last, last}), "is in both");
  std::vector<optim::Optimizer> none;
  CHECK_ERROR(optim::OptimizerList{none}, "no optimisers");
  const optim::OptimizerList both{model.muon, last};
  last.add_group(model.parts.matrices);
  CHECK_ERROR(both.step(), "is in both");
  CHECK_ERROR(both[2], "outside a list of 2");
}

TEST_CASE("Several optimisers resume to the same bits") {
  const ScratchFolder folder;
  const optim::FitOptions options{
      .epochs = 3,
      .clip_norm = 0.5,
      .schedule = optim::cosine_decay(12),
      .plateau = optim::PlateauOptions{.patience = 0, .threshold = 0.9}};
  TwoOptimizers straight;
  fit_unless_interrupted(straight, {straight.muon, straight.mine}, options, folder / "straight", 0);
  for (std::uint64_t run = 0;; ++run) {
    TwoOptimizers model(run);
    if (!fit_unless_interrupted(model, {model.muon, model.mine}, options, folder / "broken", 5))
      continue;
    CHECK(run > 2);
    CHECK(values(model.weights()) == values(straight.weights()));
    break;
  }
  TwoOptimizers swapped;
  CHECK_ERROR(
      fit_unless_interrupted(swapped, {swapped.mine, swapped.muon}, options, folder / "broken", 0),
      "cannot resume");
  optim::Adam adam(swapped.parameters.all());
  CHECK_ERROR(fit_unless_interrupted(swapped, adam, options, folder / "broken", 0),
              "optimizers was 2");
}

TEST_CASE("A LoRA run's checkpoints hold only what changes, and resume over the same base") {
  const ScratchFolder folder;
  const bool base_changes = GENERATE(false, true);
  const auto run = [&](const char* name, Index polls, std::uint64_t seed = 0, double alpha = 2) {
    PointModel model(seed);
    model.parameters.root().buffer("count", zeros({}));
    nn::add_lora(model.parameters,
                 {.targets = {"hidden"}, .rank = 2, .alpha = alpha, .dropout = 0.1});
    optim::Adam adam(model.parameters.all(), {.lr = 0.05});
    const auto spoil =
        [&](const optim::StepReport& report) {  // So that the first epoch is the best.
          if (base_changes && report.step == 7)
            model.parameters.at("out.bias").assign(full({3}, 9));
        };
    const bool ended =
        fit_unless_interrupted(model, adam, {.epochs = 3, .on_step = spoil}, folder / name, polls);
    return ended ? values(model.weights()) : Values();
  };
  const Values straight = run("straight", 0);
  CHECK(std::ranges::count(straight, 9) == 0);
  CHECK(run("broken", 5).empty());
  CHECK_ERROR(run("broken", 5, 1), "the frozen 'hidden.bias' had other values");
  CHECK_ERROR(run("broken", 5, 0, 4), "lora_scale:hidden.lora_B.weight was 1 and is now 2");
  Values resumed;
  while (resumed.empty()) resumed = run("broken", 5);
  CHECK(resumed == straight);
  CHECK(run("broken", 0) == straight);

  const NamedTensors stored = load_safetensors(folder / "broken" / optim::checkpoint_file);
  CHECK((stored.contains("weights/hidden.lora_A.weight") && stored.contains("weights/count")));
  CHECK_FALSE(stored.contains("weights/hidden.weight"));
  CHECK(stored.contains("weights/out.bias") == base_changes);
}

TEST_CASE("Ranks share a LoRA run's checkpoint, and must have the same base", "[ranks]") {
  const ScratchFolder folder;  // Only rank 0's is used.
  PointBatches batches;
  const auto run = [&](std::uint64_t seed) {
    PointModel model(seed);
    nn::add_lora(model.parameters, {.rank = 2});
    optim::Optimizer mine(model.parameters.all(), factored_rule());
    optim::fit(model.parameters, mine, batches, model,
               {.checkpoint = {.folder = folder.path(), .resume = true}});
    return values(model.weights());
  };
  const Values trained = run(0);
  CHECK(run(0) == trained);
  CHECK_ERROR(run(optim::this_rank() == optim::rank_count() - 1 ? 1 : 0), "had other values");
}

TEST_CASE("A checkpoint leaves frozen tensors out when asked, and by default only with LoRA") {
  const ScratchFolder folder;
  const bool has_lora = GENERATE(false, true), asks_otherwise = GENERATE(false, true);
  PointModel model;
  model.parameters.freeze("hidden");
  if (has_lora) nn::add_lora(model.parameters);
  optim::SGD sgd(model.parameters.all());
  optim::FitOptions options;
  if (asks_otherwise) options.checkpoint.trainable_only = !has_lora;
  fit_unless_interrupted(model, sgd, options, folder.path(), 0);
  CHECK(load_safetensors(folder / optim::checkpoint_file).contains("weights/hidden.weight") ==
        (has_lora == asks_otherwise));
}
