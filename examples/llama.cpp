// A Llama-style character model: RMSNorm, rotary positions, grouped-query attention and SwiGLU.
// It trains on random windows of a text, and then writes by sampling, with a key-value cache.
//   llama [TEXT_FILE [STEPS]]
#include <fmt/format.h>
#include <heed/heed.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

using namespace heed;

struct Llama {
  nn::Embedding embed;
  nn::CausalTransformer layers;
  nn::Linear head;

  Llama(const nn::Scope& scope, Index width, Index depth, Index context)
      : embed(scope / "model" / "embed_tokens", 256, width, {.weight_init = nn::normal(0, 0.05)}),
        layers(scope / "model", width, 4, depth, {.kv_heads = 2, .window = context - 1}),
        head((scope / "lm_head").tie("weight", embed.weight()), width, 256, {.bias = false}) {}

  // Each byte of `windows` [batch, time + 1] from those before it.
  Tensor loss(const Tensor& windows) const {
    return cross_entropy(head(layers(embed(slice(windows, 1, 0, -1))).outputs),
                         slice(windows, 1, 1));
  }
};

Tensor bytes_of(const std::string& text) {
  std::vector<Index> bytes;
  for (const char byte : text) bytes.push_back(static_cast<unsigned char>(byte));
  return tensor(bytes);
}

std::string sample(const Llama& model, std::string text, Index count, double temperature) {
  nn::KeyValueCache cache;
  Tensor unread = unsqueeze(bytes_of(text), 0);  // The whole prompt, and then a byte at a time.
  for (Index i = 0; i < count; ++i) {
    const Tensor state = select(model.layers(model.embed(unread), cache).outputs, 1, -1);
    unread = multinomial(softmax(model.head(state) / temperature, -1));  // [1, 1]
    text += unread.item<char>();
  }
  return text;
}

bool has_right_gradients() {
  nn::Parameters parameters({.dtype = DType::f64});
  const Llama tiny(parameters.root(), 8, 1, 4);
  const Tensor windows = randint(0, 256, {2, 6});
  return gradcheck([&] { return tiny.loss(windows); }, parameters.all(), {.max_elements = 8})
      .passed;
}

int main(int argc, char** argv) {
  const bool demo = argc < 2;
  const Index context = demo ? 24 : 128, steps = argc > 2 ? std::atoi(argv[2]) : demo ? 120 : 1000;
  std::string text;
  if (std::ifstream file; !demo) {
    file.open(argv[1]);
    text.assign(std::istreambuf_iterator<char>(file), {});
  }
  while (demo && text.size() < 500)
    text += "a tape records the ops, and backward walks it in reverse. ";
  if (std::ssize(text) <= context || steps < 1) {
    fmt::print(stderr, "llama needs a text of over {} bytes, and at least one step\n", context);
    return 2;
  }
  const Tensor windows = unfold(bytes_of(text), 0, context + 1);  // A view: [starts, context + 1].

  nn::Parameters parameters;
  const Llama model(parameters.root(), demo ? 32 : 128, demo ? 2 : 4, context);
  optim::AdamW adam(parameters.all(), {.lr = demo ? 0.01 : 0.003});
  adam.set_schedule(optim::cosine_decay(steps));
  double loss = 0;
  for (Index step = 1; step <= steps; ++step) {
    std::vector<Tensor> batch(demo ? 4 : 16);
    for (Tensor& row : batch) row = windows[default_generator().below(windows.size(0))];
    Tape tape;
    const Tensor batch_loss = model.loss(stack(batch));
    tape.backward(batch_loss);
    adam.clip_grad_norm(1);
    adam.step();
    loss = batch_loss.item<double>();
    if (step % 40 == 0) fmt::print("step {}: {:.3f} nats per byte\n", step, loss);
  }

  const std::string written = sample(model, text.substr(0, 6), demo ? 100 : 400, demo ? 0.3 : 0.8);
  fmt::print("{}\n", written);
  const bool learnt = !demo || written.find("backward walks it") != std::string::npos;
  return learnt && has_right_gradients() ? 0 : 1;
}
