// Writes a language model's ids, logits, greedy tokens and their seconds for some prompts, and
// prints the texts, for language.py and bench/pytorch/generate.py.
//   language_dump MODEL OUT.safetensors MAX_TOKENS PROMPT...    ("chat:" before a prompt wraps it)
#include <heed/core/creation.h>
#include <heed/core/safetensors.h>
#include <heed/models/language_model.h>

#include <chrono>

using namespace heed;

int main(int argc, char** argv) try {
  if (argc < 5) throw Error("usage: language_dump MODEL OUT.safetensors MAX_TOKENS PROMPT...");
  const auto model = models::LanguageModel::load(argv[1]);
  NamedTensors out;
  for (int i = 0; i < argc - 4; ++i) {
    std::string_view prompt = argv[i + 4];
    const bool chat = prompt.starts_with("chat:");
    if (chat) prompt.remove_prefix(5);
    const auto entry = [&](const char* kind) -> Tensor& {
      return out[fmt::format("{} {}", kind, i)];
    };
    const std::vector<Index> ids = model.encode_prompt(prompt, chat);
    entry("ids") = tensor(ids);
    entry("logits") = model.logits(ids);
    const auto start = std::chrono::steady_clock::now();
    const models::Generation written =
        model.generate(prompt, {.max_tokens = std::stoll(argv[3]), .temperature = 0, .chat = chat});
    entry("seconds") =
        tensor(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    entry("greedy") = tensor(written.tokens);
    fmt::print("{}\n", written.json());
  }
  save_safetensors(argv[2], out);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
