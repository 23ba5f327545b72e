// These hold for any number of ranks.
#include "tests/support/numbers.h"

namespace {

// Batches of 7, 7 and 2 rows of two pixels, so that shares are uneven, unlike each other or empty.
class PixelBatches {
 public:
  PixelBatches() { shard(0, 1); }

  void shard(Index rank, Index count) {
    batches_.clear();
    const Tensor rows =
        reshape(sin(arange(96, DType::f32)) + arange(96, DType::f32) / 9, {16, 2, 3});
    for (const Tensor& batch : split(rows, 7))
      batches_.push_back(slice(batch, 0, rank, to_end, count));
  }
  auto begin() const { return batches_.begin(); }
  auto end() const { return batches_.end(); }

 private:
  std::vector<Tensor> batches_;
};

struct NormalizingModel {
  optim::BatchResult operator()(const Tensor& x) const {
    if (x.size(0) == 0) return {zeros({}), 0};
    return {mean(pow(last(out(norm(x) * norm(2 * x))) - 1, 2)), static_cast<double>(x.size(0))};
  }

  void fit(const optim::FitOptions& options) {
    optim::Adam adam(parameters.all(), {.lr = 0.05});
    PixelBatches batches;
    optim::fit(parameters, adam, batches, batches, *this, options);
  }

  // Of the first layer, whose inputs do not depend on how batches are shared.
  Tensor statistics() const { return cat({norm.running_mean(), norm.running_var()}); }
  Index updates() const { return parameters.at("norm.num_batches_tracked").item<Index>(); }

  std::string state() const {
    std::string text;
    for (const auto& [name, tensor] : parameters.state()) {
      for (const double value : values(tensor)) text += fmt::format("{} ", value);
    }
    return text;
  }

  nn::Parameters parameters;
  nn::BatchNorm norm{parameters.root() / "norm", 3};
  nn::Linear out{parameters.root() / "out", 3, 2};
  nn::BatchNorm last{parameters.root() / "last", 2};
};

// The statistics after each of `epochs` passes over whole batches, with no `fit`.
std::vector<Tensor> statistics_by_step(Index epochs) {
  const NormalizingModel alone;
  const Tape training;
  std::vector<Tensor> steps;
  for (Index epoch = 0; epoch < epochs; ++epoch) {
    for (const Tensor& batch : PixelBatches()) {
      alone(batch);
      steps.push_back(alone.statistics());
    }
  }
  return steps;
}

}  // namespace

TEST_CASE("All ranks hold the running statistics of the whole batches", "[ranks]") {
  NormalizingModel model;
  model.fit({.epochs = 2, .accumulate = GENERATE(1, 2), .keep_best = false});
  CHECK(difference(model.statistics(), statistics_by_step(2).back()) < 1e-6);
  CHECK(model.updates() == 12);
  CHECK(std::ranges::count(optim::gather_from_ranks(model.state()), model.state()) ==
        optim::rank_count());
}

TEST_CASE("Running statistics are averaged with the weights, and resume to the same bits",
          "[ranks]") {
  optim::FitOptions options{
      .epochs = 2, .average = optim::WeightAverageOptions{.decay = 1}, .keep_best = false};
  NormalizingModel straight, stopped, resumed;
  straight.fit(options);
  CHECK(difference(straight.statistics(), mean(stack(statistics_by_step(2)), 0)) < 1e-6);

  const ScratchFolder folder;
  options.checkpoint = {.folder = folder.path(), .resume = true};
  options.should_interrupt = [left = GENERATE(2, 4, 7)]() mutable { return --left == 0; };
  CHECK_THROWS_AS(stopped.fit(options), optim::Interrupted);
  options.should_interrupt = {};
  resumed.fit(options);
  CHECK(resumed.state() == straight.state());
}

TEST_CASE("A checkpoint whose average has no running statistics resumes without them") {
  const ScratchFolder folder;
  optim::FitOptions options{
      .epochs = 2, .average = optim::WeightAverageOptions{.decay = 1}, .keep_best = false};
  NormalizingModel straight, stopped, resumed;
  straight.fit(options);
  options.checkpoint = {.folder = folder.path(), .resume = true};
  options.should_interrupt = [left = 4]() mutable { return --left == 0; };
  CHECK_THROWS_AS(stopped.fit(options), optim::Interrupted);

  const auto path = folder / "state.safetensors";
  NamedTensors state = load_safetensors(path);
  REQUIRE(std::erase_if(state, [](const auto& entry) {
            return entry.first.starts_with("average/") &&
                   entry.first.find("running_") != std::string::npos;
          }) == 4);
  Metadata metadata = load_safetensors_metadata(path);
  metadata.erase("checksum");  // Release 1.0 stored none.
  save_safetensors(path, state, metadata);
  options.should_interrupt = {};
  resumed.fit(options);
  CHECK(values(resumed.out.weight()) == values(straight.out.weight()));
  CHECK(difference(resumed.statistics(), statistics_by_step(2).back()) < 1e-6);
}

TEST_CASE("The best epoch comes back with its running statistics", "[ranks]") {
  NormalizingModel model;
  const auto ever_worse = [cost = 0.0]() mutable { return optim::Metrics{{"cost", ++cost}}; };
  model.fit({.epochs = 3, .minimize = "cost", .evaluate = ever_worse});
  CHECK(difference(model.statistics(), statistics_by_step(1).back()) < 1e-6);
  CHECK(model.updates() == 6);
}

TEST_CASE("A step that is skipped leaves the running statistics alone", "[ranks]") {
  NormalizingModel model;
  optim::SGD sgd(model.parameters.all(), {.lr = 0.1, .allow_unused = true});
  const auto infinite_slope = [&](const Tensor& x) -> optim::BatchResult {
    if (x.size(0) == 0) return {zeros({}), 0};
    return {mean(model.norm(x) * 0 + sqrt(model.norm.bias())), static_cast<double>(x.size(0))};
  };
  PixelBatches batches;
  CHECK(optim::fit(model.parameters, sgd, batches, infinite_slope).epochs[0].skipped_steps == 3);
  CHECK(model.state() == NormalizingModel().state());

  const Tape after_fit;
  model.norm(*batches.begin());
  CHECK(model.updates() == 1);
}
