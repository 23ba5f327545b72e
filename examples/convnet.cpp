// A convolutional network for Fashion-MNIST. With no folder, it learns a few generated images.
//   convnet /usr/share/datasets/fashion-mnist        from Debian's dataset-fashion-mnist
#include <fmt/format.h>
#include <heed/heed.h>

#include <cstdio>
#include <numeric>

using namespace heed;

struct Stage {
  Stage(const nn::Scope& scope, Index in, Index out)
      : conv(scope / "conv", in, out, 3, {.padding = Padding::same, .bias = false}),
        norm(scope / "norm", out) {}
  Tensor operator()(const Tensor& x) const { return relu(norm(conv(x))); }

  nn::Conv2D conv;
  nn::BatchNorm norm;
};

struct ConvNet {
  ConvNet(const nn::Scope& scope, Index width)
      : a(scope / "a", 1, width),
        b(scope / "b", width, 2 * width),
        c(scope / "c", 2 * width, 2 * width),
        d(scope / "d", 2 * width, 4 * width),
        out(scope / "out", 4 * width * 4 * 4, 10) {}

  // [batch, 28, 28, 1] gives [batch, 10]. The images shrink to 14, 7 and then 4 pixels a side.
  Tensor operator()(const Tensor& images) const {
    const auto halve = [](const Tensor& x) { return max_pool2d(x, 2, {.ceil_mode = true}); };
    const Tensor features = halve(d(halve(c(b(halve(a(images)))))));
    return out(dropout(reshape(features, {images.size(0), -1}), 0.25));
  }

  Stage a, b, c, d;
  nn::Linear out;
};

struct Examples {
  Tensor images, labels;
};

// The bytes after the header of an IDX file, which gzip unpacks if need be.
Tensor read_idx(const std::string& name, int header) {
  FILE* pipe = popen(fmt::format("gzip -dcf < $(ls {}* | head -1)", name).c_str(), "r");
  std::vector<float> bytes;
  for (int byte = 0; pipe != nullptr && (byte = getc(pipe)) != EOF;) bytes.push_back(byte);
  if (pipe == nullptr || pclose(pipe) != 0) throw Error("cannot read {}", name);
  return slice(tensor(bytes), 0, header);
}

Examples read_examples(const std::string& part) {
  return {reshape(read_idx(part + "-images-idx3-ubyte", 16), {-1, 28, 28, 1}) / 255,
          cast(read_idx(part + "-labels-idx1-ubyte", 8), DType::i64)};
}

// Each class is a pattern of blocks, under noise.
Examples generate_examples(Index count) {
  static const Tensor patterns = upsample_nearest2d(rand({10, 7, 7, 1}), 4);
  const Tensor labels = randint(0, 10, {count});
  return {index_select(patterns, 0, labels) + 0.2 * randn({count, 28, 28, 1}), labels};
}

double accuracy(const ConvNet& model, const Tensor& images, const Tensor& labels) {
  std::vector<Tensor> answers;
  for (const Tensor& batch : split(images, 100)) answers.push_back(argmax(model(batch), 1));
  return mean(cast(eq(cat(answers), labels), DType::f64)).item<double>();
}

int main(int argc, char** argv) try {
  nn::Parameters exact({.dtype = DType::f64});
  const ConvNet tiny(exact.root(), 1);
  const Tensor two = rand({2, 28, 28, 1}, DType::f64);
  if (!gradcheck([&] { return tiny(two); }, exact.all(), {.max_elements = 2}).passed) return 1;

  const bool is_real = argc > 1;
  if (is_real) std::filesystem::current_path(argv[1]);
  const Examples all = is_real ? read_examples("train") : generate_examples(600);
  const Index trained = all.labels.numel() * 11 / 12;  // The rest are for validation.
  const Index epochs = is_real ? 6 : 3, batch = is_real ? 64 : 16, steps = epochs * trained / batch;

  nn::Parameters parameters;
  const ConvNet model(parameters.root(), is_real ? 32 : 4);
  optim::AdamW adam(parameters.all(), {.lr = 3e-3, .weight_decay = 0.05});
  adam.set_schedule(optim::warm_up(steps / 10, optim::linear_decay(steps - steps / 10)));
  std::vector<Index> order(trained);
  std::iota(order.begin(), order.end(), 0);
  for (Index epoch = 1; epoch <= epochs; ++epoch) {
    default_generator().shuffle(order);
    for (const Tensor& rows : split(tensor(order), batch)) {
      Tape tape;
      tape.backward(cross_entropy(model(index_select(all.images, 0, rows)),
                                  index_select(all.labels, 0, rows), {.label_smoothing = 0.1}));
      adam.step();
    }
    fmt::print("epoch {}: validation accuracy {:.4f}\n", epoch,
               accuracy(model, slice(all.images, 0, trained), slice(all.labels, 0, trained)));
  }

  const Examples test = is_real ? read_examples("t10k") : generate_examples(200);
  const double score = accuracy(model, test.images, test.labels);
  fmt::print("test accuracy {:.4f}\n", score);
  return score >= 0.92 ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
