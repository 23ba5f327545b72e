// These hold for any number of ranks. ctest also runs them under mpirun, with 2 and with 3.
#include <heed/autograd/detail/leaf.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/numbers.h"

namespace {

struct Words {
  Sequences tokens;
  Tensor labels;
};

// Batches of 5, 5 and 1 examples, so that shares are uneven or empty. A share is every count-th.
class WordBatches {
 public:
  WordBatches() { shard(0, 1); }

  void shard(Index rank, Index count) {
    batches_.clear();
    for (Index first = 0; first < 11; first += 5) {
      std::vector<std::vector<Index>> tokens;
      std::vector<Index> labels;
      for (Index i = first + rank; i < std::min<Index>(11, first + 5); i += count) {
        tokens.push_back({i, 2 * i % 7, 20});
        tokens.back().resize(1 + i % 3);
        labels.push_back(i % 2);
      }
      batches_.push_back({sequences(tokens), tensor(labels)});
    }
  }
  auto begin() const { return batches_.begin(); }
  auto end() const { return batches_.end(); }

 private:
  std::vector<Words> batches_;
};

struct WordModel {
  explicit WordModel(std::uint64_t seed) : parameters({.seed = seed}) {}

  optim::BatchResult operator()(const Words& batch) const {
    if (batch.tokens.size() == 0) return {zeros({}), 0};
    return {cross_entropy(out(mean(gru(embed(batch.tokens)).outputs)), batch.labels),
            static_cast<double>(batch.tokens.size()),
            {{"ones", mean(cast(batch.labels, DType::f64)).item<double>()}},
            batch.tokens.values().numel()};
  }

  nn::Parameters parameters;
  nn::Embedding embed{parameters.root() / "embed", 30, 4};
  nn::GRU gru{parameters.root() / "gru", 4, 3};
  nn::Linear out{parameters.root() / "out", 3, 2};
};

// Fits a line to `rows` examples, and gives the weights.
Values fitted_line(optim::FitOptions options, Index rows = 7) {
  nn::Parameters parameters;
  const nn::Linear line(parameters.root(), 1, 1);
  optim::Adam adam(parameters.all(), {.lr = 0.1});
  const Tensor x = reshape(cast(arange(rows), DType::f32), {rows, 1});
  datasets::TensorLoader loader({.batch_size = 3, .shuffle = true}, x);
  options.epochs = 3;
  optim::fit(
      parameters, adam, loader, loader,
      [&](const auto& batch) { return mse_loss(line(dropout(get<0>(batch), 0.3)), get<0>(batch)); },
      options);
  return values(joined(tensors_of(parameters.all())));
}

bool is_last_rank() { return optim::this_rank() == optim::rank_count() - 1; }

bool same_on_all_ranks(const Values& own) {
  std::string text;
  for (const double value : own) text += fmt::format("{} ", value);
  return std::ranges::count(optim::gather_from_ranks(text), text) == optim::rank_count();
}

}  // namespace

TEST_CASE("The ranks that mpirun started find each other", "[ranks]") {
  const char* expected = std::getenv("HEED_TEST_RANKS");
  CHECK(optim::rank_count() == (expected != nullptr ? std::atoi(expected) : 1));
  const auto all = optim::gather_from_ranks(std::string(optim::this_rank(), '\0'));
  REQUIRE(std::ssize(all) == optim::rank_count());
  for (std::size_t rank = 0; rank < all.size(); ++rank) CHECK(all[rank] == std::string(rank, '\0'));
}

TEST_CASE("Ranks take the steps that one process takes on whole batches", "[ranks]") {
  const Index accumulate = GENERATE(1, 2);
  const WordModel alone(0);
  optim::SGD plain(alone.parameters.all(), {.lr = 0.5});
  const WordBatches whole;
  for (auto batch = whole.begin(); batch != whole.end();) {
    Tape tape;
    Tensor total = zeros({});
    double count = 0;
    for (Index i = 0; i < accumulate && batch != whole.end(); ++i) {
      const optim::BatchResult result = alone(*batch++);
      total = total + result.loss * *result.count;
      count += *result.count;
    }
    tape.backward(total / count);
    plain.step();
  }

  WordModel shared(optim::this_rank());  // All start from rank 0's weights.
  optim::SGD sgd(shared.parameters.all(), {.lr = 0.5});
  WordBatches batches;
  const auto history =
      optim::fit(shared.parameters, sgd, batches, batches, shared, {.accumulate = accumulate});
  check_agree(tensors_of(shared.parameters.all()), tensors_of(alone.parameters.all()), 1e-6);
  CHECK(same_on_all_ranks(values(joined(tensors_of(shared.parameters.all())))));
  CHECK(history.epochs[0].train_tokens == 21);
  CHECK(history.epochs[0].train.at("ones") == Approx(5. / 11));
  CHECK(history.epochs[0].validation.at("ones") == Approx(5. / 11));
  CHECK(batches.begin()->tokens.size() == 5);
}

TEST_CASE("Summed gradients stay row-sparse, and a rank may have none", "[ranks]") {
  const int rank = optim::this_rank(), count = optim::rank_count();
  const Tensor table = ones({10, 2}).with_grad(), mixed = ones({4, 1}, DType::f64).with_grad();
  const Tensor rare = ones({3}).with_grad(), unused = ones({3}).with_grad();
  Tape tape;
  Tensor loss = sum(embedding(tensor<Index>({9, rank}), table));
  loss = loss + cast(sum(rank == 0 ? mixed : embedding(tensor<Index>({3}), mixed)), DType::f32);
  tape.backward(is_last_rank() ? loss + sum(rare) : loss);
  optim::sum_gradients(
      {{"table", table}, {"tied", table}, {"mixed", mixed}, {"rare", rare}, {"unused", unused}});

  REQUIRE(detail::leaf_of(table)->gradient().is_sparse());
  CHECK(std::ssize(detail::leaf_of(table)->gradient().sparse().rows) == count + 1);
  CHECK(table.grad().at<double>({9, 1}) == count);
  CHECK(table.grad().at<double>({count - 1, 0}) == 1);
  CHECK(values(mixed.grad()) == Values{1, 1, 1, 1. * count});
  CHECK(values(rare.grad()) == Values{1, 1, 1});
  CHECK_FALSE(unused.has_grad());
}

TEST_CASE("What stops one rank stops all, and they can go on afterwards", "[ranks]") {
  const auto fail_on_last = [](const optim::StepReport& report) {
    if (is_last_rank() && report.step == 2) throw Error("out of tea");
  };
  CHECK_ERROR(fitted_line({.on_step = fail_on_last}), "out of tea");
  CHECK_THROWS_AS(fitted_line({.max_loss = is_last_rank() ? 1e-9 : 1e9}), optim::Diverged);
  Values drawn;
  fitted_line({.on_step = [&](const auto&) { drawn.push_back(default_generator().uniform()); },
               .should_stop = is_last_rank});
  CHECK(drawn.size() == 1);
  CHECK(same_on_all_ranks(drawn));
  if (optim::rank_count() == 1) return;

  CHECK_ERROR(fitted_line({}, is_last_rank() ? 30 : 7), "batches was 3 and is now 10");
  CHECK_ERROR(optim::sum_gradients({{"w", ones({optim::this_rank()}).with_grad()}}),
              "different parameters");
  CHECK_ERROR(optim::work_alone(), "already joined");
  WordModel model(0);
  optim::SGD sgd(model.parameters.all(), {.lr = 1});
  CHECK_ERROR(optim::fit(model.parameters, sgd, std::vector<Words>(), model), "shard(rank, count)");
}

TEST_CASE("Ranks resume to the same bits from a checkpoint that only rank 0 has", "[ranks]") {
  const Index questions = GENERATE(2, 4, 8);  // The fourth is asked during a validation.
  const ScratchFolder folder;
  Index asked = 0;
  CHECK_THROWS_AS(
      fitted_line({.should_interrupt = [&] { return is_last_rank() && ++asked == questions; },
                   .checkpoint = {.folder = folder.path()}}),
      optim::Interrupted);
  CHECK(is_empty(folder.path()) == (optim::this_rank() != 0));
  Index resumed_at = 0;
  const Values resumed = fitted_line(
      {.checkpoint = {.folder = folder.path(), .resume = true, .on_resume = [&](Index step) {
                        resumed_at = step;
                      }}});
  CHECK(resumed_at > 0);
  CHECK(resumed == fitted_line({}));
  CHECK(same_on_all_ranks(resumed));
}

TEST_CASE("A rank's child works alone", "[ranks]") {
  const int count = optim::rank_count();
  const pid_t child = fork();
  if (child == 0)
    _exit(optim::rank_count() == 1 && optim::gather_from_ranks("").size() == 1 ? 0 : 1);
  int status = 1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(std::ssize(optim::gather_from_ranks("")) == count);
}
