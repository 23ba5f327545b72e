// Language models: training one on text, or opening a published one, and generating with it.
#pragma once

#include <heed/datasets/corpus.h>
#include <heed/datasets/vocabulary.h>
#include <heed/models/model.h>

namespace heed::models {

/// How to choose each next token: by `temperature`, then `top_k`, then `top_p`.
struct GenerateOptions {
  Index max_tokens = 256;    ///< The most that it writes.
  double temperature = 0.8;  ///< Divides the logits. 0 is greedy: always the likeliest token.
  Index top_k = 0;           ///< Draws only from this many likeliest tokens; 0 for all.
  double top_p = 1;          ///< Draws only from the fewest likeliest that add up to this.
  std::uint64_t seed = 0;
  /// Takes the prompt for a user's message, and wraps it as the model's chat template does. A
  /// template other than ChatML, or the one that heed gives in training, is an error.
  bool chat = false;
  /// Gets the text as it is written, in pieces of whole UTF-8 characters. An exception from it ends
  /// the generation and reaches the caller.
  std::function<void(std::string_view)> on_text = {};
  /// The text ends before the first of these that the model writes.
  std::vector<std::string> stop = {};
};

/// Those that `Model::answer` generates with.
GenerateOptions generate_options(const AnswerOptions& given);

/// What a model wrote.
struct Generation {
  /// One object, as in `Answer::json`.
  std::string json() const;

  std::string text;           ///< The continuation alone. Bytes that are not UTF-8 are U+FFFD.
  std::vector<Index> tokens;  ///< Its ids, without any end token.
  bool ended = false;         ///< The model wrote an end token, and did not reach `max_tokens`.
  Index prompt_tokens = 0;    ///< With any special ones.
  Index tokens_cut = 0;       ///< From the start of a prompt that was longer than `max_positions`.
  /// The text outgrew `max_positions`, so the model went on from its last part.
  bool windowed = false;
  bool stopped = false;  ///< It wrote a `stop` string, which is in `tokens` but not in `text`.
};

/// How well a model predicts some text. Every token counts once, and so does a document's end.
/// The prompt of a completion does not count.
struct LanguageScores {
  /// "loss", "perplexity" and "bits_per_byte".
  optim::Metrics metrics() const;

  double loss = 0;           ///< The mean cross-entropy, in nats a token.
  double perplexity = 0;     ///< exp(loss)
  double bits_per_byte = 0;  ///< Unlike those, it compares models that have different tokens.
  Index tokens = 0;
};

/// A token of a text, as the bytes [begin, end), and minus the log of its probability there.
struct TokenSurprise {
  Index id = 0;
  Index begin = 0;
  Index end = 0;
  double nats = 0;
};

/// A decoder-only Transformer that continues text. It ignores any live tape.
///
///     const auto model = LanguageModel::load("HuggingFaceTB/SmolLM2-135M-Instruct");
///     model.generate("What is a tensor?", {.temperature = 0, .chat = true}).text;
class LanguageModel : public Model {
 public:
  /// Trains the model "gpt". It keeps the epoch that validates best; with no validation text, the
  /// last. With a run folder, it also saves the model there.
  static LanguageModel train(const datasets::Corpus& train, const datasets::Corpus& validation,
                             const TrainOptions& options = {.model = "gpt"});
  /// A model of another task is an error.
  explicit LanguageModel(Model model);
  /// Opens a folder that `save` or a run wrote, or a published model.
  static LanguageModel load(const std::filesystem::path& folder, const LoadOptions& options = {}) {
    return LanguageModel(Model::load(folder, options));
  }

  /// Continues `prompt`, which may be empty, until an end token or `max_tokens`.
  Generation generate(std::string_view prompt, const GenerateOptions& options = {}) const;
  /// Faster than one at a time. Each prompt has draws of its own, and `on_text` is not called.
  std::vector<Generation> generate_all(const std::vector<std::string>& prompts,
                                       const GenerateOptions& options = {}) const;

  /// Scores all of the text, even what it has trained on.
  LanguageScores evaluate(const datasets::Corpus& data) const;
  /// Each token of one text, scored as `evaluate` does.
  std::vector<TokenSurprise> explain(std::string_view text) const;
  /// [ids, vocabulary]: after each of at most `max_positions` ids, the logits of the next.
  Tensor logits(const std::vector<Index>& ids) const;

  /// The ids that `generate` starts from, before any cut.
  std::vector<Index> encode_prompt(std::string_view prompt, bool chat = false) const;
  /// Whether it has a chat template that `chat` can use.
  bool can_chat() const;
  /// Its tokeniser.
  const datasets::Vocabulary& vocabulary() const;
  /// The most tokens that it reads at once.
  Index max_positions() const;
};

}  // namespace heed::models
