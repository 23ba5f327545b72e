// Writes a published encoder's last states for some texts, for encoders.py to compare.
//   bert_dump MODEL OUT.safetensors TEXT...
#include <heed/core/creation.h>
#include <heed/core/safetensors.h>
#include <heed/models/bert.h>

using namespace heed;

int main(int argc, char** argv) try {
  if (argc < 4) throw Error("usage: bert_dump MODEL OUT.safetensors TEXT...");
  const models::PublishedBert published = models::read_bert(argv[1]);
  nn::Parameters parameters;
  const models::Bert bert(parameters.root(), published.options);
  parameters.load_state(published.weights);

  NamedTensors out;
  for (int i = 0; i < argc - 3; ++i) {
    const std::vector<Index> ids = published.encode(argv[i + 3], published.max_length);
    out[fmt::format("states {}", i)] = bert(sequences<Index>({ids})).outputs.values();
  }
  save_safetensors(argv[2], out);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
