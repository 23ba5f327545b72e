// Quantised parameters, and their integer products against exact arithmetic.
#include <thread>

#include "core/internal/element_source.h"
#include "nn/src/int8/int8_matrix.h"
#include "nn/src/kernels/int8_products.h"
#include "tests/support/numbers.h"

namespace {

Tensor quantized_weight(const Tensor& values) {
  nn::Parameters parameters;
  Tensor weight = parameters.root().parameter("weight", values.shape(), nn::copy_of(values));
  parameters.quantize();
  return weight;
}

bool has_no_floats(const Tensor& weight) { return detail::storage(weight).is_deferred(); }

// `x` and the result are f32; the arithmetic is in f64.
Tensor exact_linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {}) {
  const Tensor y = linear(cast(x, DType::f64), cast(weight, DType::f64));
  return cast(bias.defined() ? y + cast(bias, DType::f64) : y, DType::f32);
}

}  // namespace

TEST_CASE("Integer products are exact for rows that need no rounding, at any size", "[int8]") {
  Generator random(1);
  for (int trial = 0; trial < 40; ++trial) {
    const Index rows = 1 + random.below(trial % 8 == 0 ? 420 : 20);
    const Index outputs = 16 + random.below(150), depth = 32 + random.below(70);
    const Index first = trial % 2 == 0 ? 0 : random.below(outputs);
    const Index end = trial % 2 == 0 ? outputs : first + 1 + random.below(outputs - first);
    CAPTURE(rows, outputs, depth, first, end);
    // Whole numbers, whose extremes make every scale 1.
    const auto whole = [&](const Shape& shape, double low, double high) {
      Tensor x = round(rand(shape, DType::f32, random) * (high - low) + low);
      slice(x, 1, 0, 1).assign(full({shape[0], 1}, low));
      slice(x, 1, depth - 1, depth).assign(full({shape[0], 1}, high));
      return x;
    };
    const double low = -static_cast<double>(random.below(254));
    const Tensor x = whole({rows, depth}, low, low + 253);
    const Tensor floats = whole({outputs, depth}, -127, 127), weight = quantized_weight(floats);
    const Tensor bias = trial % 3 == 0 ? Tensor() : arange(0, end - first, 1, DType::f32);
    CHECK(difference(linear(x, slice(weight, 0, first, end), bias),
                     exact_linear(x, slice(floats, 0, first, end), bias)) == 0);
    CHECK(has_no_floats(weight));
  }
}

TEST_CASE("Integer products are exact where neighbours share a row's extremes", "[int8]") {
  Generator random(6);
  const Tensor floats =
      127 * cat({ones({8, 67}), -ones({8, 67}), sign(randn({16, 67}, DType::f32, random))});
  const Tensor weight = quantized_weight(floats);
  for (const double low : {0, -1, -64, -126, -127, -190, -253}) {
    const Tensor x = low + 253 * round(rand({9, 67}, DType::f32, random));
    CHECK(difference(linear(x, weight), exact_linear(x, floats)) == 0);
  }
}

TEST_CASE("The largest sums do not saturate, with or without a dot instruction", "[int8]") {
  const Index depth = kernels::int8_most_depth;
  const Tensor signs = tensor<float>({{1}, {-1}}), x = contiguous(expand(signs, {2, depth}));
  const detail::Int8Matrix matrix(contiguous(expand(cat(std::vector(8, signs)), {16, depth})));
  std::vector<std::int32_t> sums(16);
  kernels::sum_int8_weights(sums.data(), matrix.steps().bytes.get(), 1, depth);
  for (const bool uses_dot : {false, kernels::has_int8_dot()}) {
    const Tensor y = zeros({2, 16});
    kernels::multiply_int8(
        detail::matrix<float>(y), detail::matrix<float>(x),
        {matrix.steps().bytes.get(), matrix.scales().data(), sums.data(), nullptr}, uses_dot);
    CHECK(difference(y, depth * matmul(signs, transpose(cat(std::vector(8, signs))))) < 1e-6);
  }
}

TEST_CASE("A dot instruction does not change a product's bits", "[int8]") {
  Generator random(2);
  const detail::Int8Matrix matrix(randn({112, 75}, DType::f32, random));
  std::vector<std::int32_t> sums(112);
  kernels::sum_int8_weights(sums.data(), matrix.steps().bytes.get(), 7, 75);
  for (Index rows = 1; rows <= 13; ++rows) {
    const Tensor x = pow(randn({rows, 75}, DType::f32, random), 7);
    const auto product = [&](bool uses_dot) {
      const Tensor y = zeros({rows, 112});
      kernels::multiply_int8(
          detail::matrix<float>(y), detail::matrix<float>(x),
          {matrix.steps().bytes.get(), matrix.scales().data(), sums.data(), nullptr}, uses_dot);
      return values(y);
    };
    CHECK(product(false) == product(kernels::has_int8_dot()));
  }
}

TEST_CASE("An outlier leaves the rest of its row their precision", "[int8]") {
  Generator random(3);
  const Tensor floats = randn({48, 256}, DType::f32, random);
  slice(floats, 1, 0, 1).assign(zeros({48, 1}));
  const Tensor weight = quantized_weight(floats), x = randn({9, 256}, DType::f32, random);
  CHECK(difference(linear(x, weight), exact_linear(x, weight)) < 0.01);
  slice(x, 1, 0, 1).assign(full({9, 1}, 1000.0));
  CHECK(difference(linear(x, weight), exact_linear(x, weight)) < 0.01);
}

TEST_CASE("A row of an integer product depends on nothing beside it", "[int8]") {
  Generator random(4);
  const Tensor weight = quantized_weight(randn({200, 130}, DType::f32, random));
  const Tensor bias = randn({200}, DType::f32, random);
  const Tensor x = pow(randn({400, 130}, DType::f32, random), 5);
  x[1].assign(zeros({130}));
  x[2].assign(full({130}, 1e-38));
  x[3][129].assign(tensor(not_a_number));
  x[4][0].assign(tensor(-inf));
  slice(x, 0, 6, 106).assign(full({100, 130}, not_a_number));
  const int usual = threads();
  set_threads(3);
  const Tensor all = linear(x, weight, bias);
  set_threads(usual);
  for (const Index row : {0, 5, 133, 134, 399})
    CHECK(values(all[row]) == values(linear(x[row], weight, bias)));
  for (const Index row : {1, 2}) CHECK(values(all[row]) == values(bias));
  for (const Index row : {3, 4, 6, 105})
    CHECK(std::ranges::all_of(values(all[row]), [](double y) { return std::isnan(y); }));
  CHECK(linear(zeros({0, 130}), weight).shape() == Shape{0, 200});
}

TEST_CASE("Quantised Transformers need no floats, and give a text the same bits in any batch",
          "[int8]") {
  nn::Parameters parameters;
  const nn::Embedding embed(parameters.root() / "embed", 50, 40);
  const nn::TransformerEncoder encoder(
      parameters.root() / "encoder", 40, 2, 2,
      {.feed_forward = 72, .activation = GENERATE(nn::Activation::relu, nn::Activation::swiglu)});
  const auto run = [&](const std::vector<Ids>& texts) {
    const Sequences states = encoder(embed(sequences(texts))).outputs;
    return linear(states, embed.weight())[0];
  };
  const Ids text{3, 49, 0, 3};
  const Tensor before = run({text});
  parameters.quantize();
  CHECK(difference(run({text}), before) < 0.05);
  std::vector<Ids> batch(40, Ids(20, 7));
  batch[0] = text;
  CHECK(values(run(batch)) == values(run({text})));
  for (const auto& [name, weight] : parameters.state())
    CHECK(has_no_floats(weight) == (weight.rank() == 2));
}

TEST_CASE("Any other use of a quantised weight sees its floats, and a write ends it", "[int8]") {
  Generator random(5);
  const Tensor floats = randn({20, 33}, DType::f32, random), x = randn({2, 33}, DType::f32, random);
  Tensor weight = quantized_weight(floats);
  const Tensor rows = embedding(arange(20), weight), product = linear(x, weight);
  CHECK(difference(rows, floats) < 0.501 / 127);
  Values seen;
  std::thread other([&] { seen = values(weight); });
  CHECK(values(weight) == values(rows));
  other.join();
  CHECK(seen == values(rows));
  CHECK(values(linear(x, weight)) == values(product));
  CHECK(difference(linear(slice(x, 1, 0, 11), reshape(weight.detach(), {60, 11})),
                   exact_linear(slice(x, 1, 0, 11), reshape(rows, {60, 11}))) < 1e-5);

  const Tensor input = x.with_grad();
  const auto found = result_and_gradients([&] { return linear(input, weight); }, {input});
  CHECK(values(found[0]) == values(product));
  CHECK(difference(found[1],
                   result_and_gradients([&] { return linear(input, rows); }, {input})[1]) < 1e-6);

  weight = quantized_weight(floats);
  weight[0].detach().assign(ones({33}));
  CHECK(values(weight[1]) == values(rows[1]));
  CHECK(difference(linear(x, weight), exact_linear(x, weight)) < 1e-5);
}

TEST_CASE("Quantised weights are saved as they are, and mapped again", "[int8]") {
  const ScratchFolder folder;
  const auto build = [](const nn::Scope& scope) {
    const nn::Linear layer(scope / "wide", 34, 17), head(scope / "head", 17, 2);
    scope.buffer("counts", tensor<Index>({1, 300}));
  };
  nn::Parameters parameters;
  build(parameters.root());
  parameters.quantize();
  parameters.save(folder / "small", {.int8 = true});
  CHECK(load_safetensors_metadata(folder / "small").at("heed_format_version") == "2");
  const nn::Parameters mapped = nn::load_parameters(folder / "small", build);
  parameters.save(folder / "small");  // The mapped file is replaced, and not changed.
  const Tensor x = randn({3, 34}), weight = mapped.at("wide.weight");
  CHECK(values(linear(x, weight)) == values(linear(x, parameters.at("wide.weight"))));
  CHECK(has_no_floats(weight));
  for (const auto& [name, saved] : load_safetensors(folder / "small"))
    CHECK(difference(mapped.at(name), saved) < 1e-7);

  mapped.save(folder / "small", {.int8 = true});
  const Metadata metadata = load_safetensors_metadata(folder / "small");
  const NamedTensors stored = load_safetensors(folder / "small");
  for (const Tensor& scales : {ones({16}), ones({33}), full({17}, inf), ones({17}, DType::f64)}) {
    NamedTensors damaged = stored;
    damaged.at("wide.weight:scale") = scales;
    save_safetensors(folder / "damaged", damaged, metadata, {.narrow_integers = true});
    CHECK_ERROR(parameters.load(folder / "damaged"), "'wide.weight' and its int8 scales");
  }

  const nn::Parameters in_use = nn::load_parameters(folder / "small", build);
  std::filesystem::copy_file(folder / "small", folder / "kept");
  std::filesystem::resize_file(folder / "small", 0);
  CHECK_ERROR(linear(x, in_use.at("wide.weight")), "was written over");

  parameters.load(folder / "kept");
  CHECK(detail::quantized_source(parameters.at("wide.weight")) == nullptr);
  parameters.at("head.weight").assign(full({2, 17}, not_a_number));
  CHECK_ERROR(parameters.quantize(), "'head.weight' is not finite");
  CHECK(detail::quantized_source(parameters.at("wide.weight")) == nullptr);
}

TEST_CASE("Products see what is written to a quantised weight that was lent out", "[int8]") {
  const Tensor weight = quantized_weight(ones({16, 32}));
  *static_cast<float*>(detail::lend("test", weight.detach(), false).data) = 9;
  CHECK(difference(linear(ones({32}), weight)[0], Values{40}) < 1e-6);
}
