#include <numeric>

#include "tests/support/numbers.h"

TEST_CASE("A tensor shares a caller's buffer, with any strides") {
  std::vector<float> buffer(12);
  std::iota(buffer.begin(), buffer.end(), 0);
  Tensor x = from_blob(buffer.data(), {3, 4});
  CHECK(x.data<float>().data() == buffer.data());
  buffer[5] = -1;
  CHECK(x.at<float>({1, 1}) == -1);
  x[0].assign(full({4}, 7));
  CHECK(buffer[3] == 7);
  const Tensor columns = from_blob(std::span(buffer).subspan(1), {2, 3}, {.strides = Shape{2, 4}});
  CHECK(values(columns) == Values{7, -1, 9, 7, 7, 11});
  CHECK(values(from_blob(&buffer[4], {2, 1}, {.strides = Shape{0, -5}})) == Values{4, 4});
  CHECK(from_blob(&buffer[4], {}).item<float>() == 4);
  CHECK(sum(from_blob(static_cast<const double*>(nullptr), {0, 3})).item<double>() == 0);

  // Two tensors over one buffer overlap, though they share no storage.
  std::vector<Index> square{1, 2, 3, 4};
  from_blob(square.data(), {2, 2})
      .assign(from_blob(square.data(), {2, 2}, {.strides = Shape{1, 2}}));
  CHECK(square == Ids{1, 3, 2, 4});
}

TEST_CASE("Ops give the same bits wherever a buffer starts") {
  const Index offset = GENERATE(0, 1, 3, 8);
  const Tensor x = randn({37, 67});
  std::vector<float> buffer(offset);
  buffer.insert(buffer.end(), x.data<float>().begin(), x.data<float>().end());
  const auto run = [](const Tensor& input) {
    const Tensor leaf = input.with_grad();
    return result_and_gradients([&] { return softmax(linear(tanh(leaf) + leaf, leaf), -1); },
                                {leaf});
  };
  check_agree(run(from_blob(std::span<const float>(buffer).subspan(offset), x.shape())), run(x), 0);
}

TEST_CASE("A buffer is released once, when nothing uses it") {
  auto buffer = std::make_shared<std::vector<float>>(4, 2.F);
  const std::weak_ptr<const void> watch = buffer;
  int deletions = 0;
  const Tensor w = ones({2}).with_grad();
  CHECK_ERROR(from_blob(buffer->data(), {-1}, {.deleter = [&] { ++deletions; }}), "from_blob");
  Tape tape;
  const Tensor loss = sum(
      w * from_blob(buffer->data(), {2, 2}, {.owner = buffer, .deleter = [&] { ++deletions; }})[1]);
  buffer.reset();
  CHECK((deletions == 0 && !watch.expired()));
  tape.backward(loss);
  CHECK((deletions == 1 && watch.expired()));
  CHECK(values(w.grad()) == Values{2, 2});
}

TEST_CASE("Nothing writes to a const buffer") {
  static constexpr std::array<double, 2> constants{1, 2};
  Tensor x = from_blob(std::span(constants), {2});
  CHECK((is_read_only(x[0]) && !is_read_only(clone(x))));
  CHECK_ERROR(x.assign(x * 2), "assign: this tensor [2] lies in a read-only buffer");
  CHECK_ERROR(x[0].write<double>([](auto) {}), "read-only");
  const Tensor leaf = x.with_grad();
  CHECK_ERROR(gradcheck([&] { return leaf * leaf; }, {leaf}), "read-only");
  CHECK_ERROR(optim::SGD({{"x", leaf}}), "SGD: this tensor [2] lies in a read-only buffer");
}

TEST_CASE("A buffer is never reused for a gradient or a parameter") {
  std::vector<float> buffer{1, 2};
  const bool stable = GENERATE(false, true);
  const auto borrowed = [&] { return from_blob(buffer.data(), {2}, {.stable = stable}); };
  const Tensor x = ones({2}).with_grad();
  const auto op = [&] {
    return custom_op(
        "borrowed", {x}, [&] { return x * 1; },
        [&](const Tensor&) { return std::vector{borrowed()}; });
  };
  Tape tape;
  tape.backward(sum(op() + op()));
  CHECK(values(x.grad()) == Values{2, 4});
  nn::Parameters parameters;
  parameters.root().parameter("w", {2}, [&](auto&&...) { return borrowed(); }).assign(zeros({2}));
  CHECK(buffer == std::vector<float>{1, 2});
}

TEST_CASE(
    "An owner's writes reach later products, and stop a backward pass that needs the old values") {
  std::vector<float> buffer(6, 1);
  const Tensor w = from_blob(buffer.data(), {2, 3}), x = ones({1, 3}).with_grad();
  CHECK(values(linear(x, w)) == Values{3, 3});
  buffer[0] = 5;
  CHECK(values(linear(x, w)) == Values{7, 3});

  Tape tape;
  const Tensor whole = sum(linear(x, w)), first_row = sum(x * w[0]);
  buffer[5] = 2;
  CHECK(values(tape.gradients(first_row, {x})[0]) == Values{5, 1, 1});
  CHECK_ERROR(tape.backward(whole), "changed after the forward pass");
}

TEST_CASE("from_blob refuses a layout that cannot be right") {
  std::vector<double> buffer(6);
  CHECK_ERROR(from_blob(std::span(buffer), {7}), "needs 7 elements, and the buffer has 6");
  CHECK_ERROR(from_blob(std::span(buffer), {2, 3}, {.strides = Shape{4, 1}}), "needs 7 elements");
  CHECK_ERROR(from_blob(buffer.data(), {2, 3}, {.strides = Shape{1}}), "needs 2 strides, not [1]");
  CHECK_ERROR(from_blob(buffer.data(), {2}, {.strides = Shape{-1}}), "negative in [-1]");
  CHECK_ERROR(from_blob(buffer.data(), {9}, {.strides = Shape{Index{1} << 62}}), "too large");
  CHECK_ERROR(from_blob(static_cast<float*>(nullptr), {1}), "null");
}
