// Loaders of users' own data, alone and under fit.
#include "tests/support/numbers.h"

TEST_CASE("TensorLoader keeps its columns in step, and shuffles by seed and epoch") {
  Tensor numbers = arange(5);
  const Sequences repeats = sequences<Index>({{}, {1}, {2, 2}, {3, 3, 3}, {4, 4, 4, 4}});
  datasets::TensorLoader loader({.batch_size = 2, .shuffle = true, .seed = 3}, numbers, repeats);
  auto twin = loader;
  numbers.assign(zeros_like(numbers));
  const auto epoch = [](auto& from) {
    Ids order;
    for (const auto& [number, repeated] : from) {
      CHECK(ids(number) == repeated.lengths());
      CHECK(ids(sum(repeated)) == ids(number * number));
      for (const Index value : ids(number)) order.push_back(value);
    }
    return order;
  };
  CHECK(loader.size() == 3);
  Ids order = epoch(loader);
  CHECK(epoch(twin) == order);
  CHECK(epoch(loader) != order);
  std::sort(order.begin(), order.end());
  CHECK(order == Ids{0, 1, 2, 3, 4});

  CHECK_ERROR(datasets::TensorLoader({}, arange(5), arange(4)),
              "one tensor has 5 examples and another 4");
  CHECK_ERROR(datasets::TensorLoader({.batch_size = 0}, arange(5)), "batch_size");
}

TEST_CASE("fit weights a loader's batches by their examples, whatever their type") {
  struct Mean {
    explicit Mean(const Values& some) : value(mean(tensor(some))) {}
    Tensor value;
  };
  datasets::ExampleLoader loader({.batch_size = 2}, Values{1, 1, 4},
                                 [](const Values& some) { return Mean(some); });
  nn::Parameters parameters({.dtype = DType::f64});
  const Tensor w = parameters.root().parameter("w", {}, nn::constant(1));
  optim::SGD still(parameters.all(), {.lr = 0});
  const auto history =
      optim::fit(parameters, still, loader, [&](const Mean& batch) { return w * batch.value; });
  CHECK(history.epochs[0].train.at("loss") == Approx(2));
}
