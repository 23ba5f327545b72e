// Writes a published model's token ids, last states and outputs, for agree_bert.py to compare.
//   bert_dump MODEL TEXTS COUNT OUT.safetensors    (only ids after the first COUNT lines of TEXTS)
#include <heed/autograd/arithmetic.h>
#include <heed/autograd/math.h>
#include <heed/autograd/products.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/core/creation.h>
#include <heed/core/safetensors.h>
#include <heed/datasets/line_reader.h>
#include <heed/models/bert.h>

using namespace heed;

namespace {

Tensor through_dense(const Tensor& x, models::BertDense dense, const NamedTensors& weights) {
  if (dense == models::BertDense::none) return x;
  const Tensor y = linear(x, weights.at("dense.weight"), weights.at("dense.bias"));
  return dense == models::BertDense::tanh ? tanh(y) : relu(y);
}

Tensor logits(const models::PublishedBert& published, const Sequences& states) {
  const NamedTensors& head = published.head_weights;
  return linear(through_dense(first(states), published.dense, head), head.at("out.weight"),
                head.at("out.bias"));
}

Tensor sentence_vector(const models::SentenceModules& modules, const Sequences& states) {
  if (!modules.unsupported.empty()) throw Error(modules.unsupported);
  nn::Parameters none;
  const models::Pooling pool(none.root(), states.values().size(1), {.kind = modules.pool});
  const Tensor x = through_dense(pool(states).summary, modules.dense, modules.weights);
  return modules.normalize ? x / sqrt(sum(x * x)) : x;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw Error("usage: bert_dump MODEL TEXTS COUNT OUT.safetensors");
  const models::PublishedBert published = models::read_bert(argv[1]);
  nn::Parameters parameters;
  const models::Bert bert(parameters.root(), published.options);
  parameters.load_state(published.weights);

  NamedTensors out;
  datasets::LineReader reader(argv[2]);
  Index number = 0;
  for (auto lines = reader.next(); !lines.empty(); lines = reader.next()) {
    for (const std::string& line : lines) {
      const auto entry = [&](const char* kind) -> Tensor& {
        return out[fmt::format("{} {}", kind, number)];
      };
      const auto states_within = [&](Index length) {
        return bert(sequences<Index>({published.encode(line, length)})).outputs;
      };
      entry("ids") = tensor(published.encode(line));
      if (number < std::stoll(argv[3])) {
        const Sequences states = states_within(published.max_length);
        entry("states") = states.values();
        if (!published.labels.empty()) entry("logits") = logits(published, states);
        if (const auto& modules = published.sentence)
          entry("sentence") = sentence_vector(*modules, states_within(modules->max_length));
      }
      ++number;
    }
  }
  save_safetensors(argv[4], out);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
