// Which words make a text's vector what it is.
#include "models/src/embed/embedding_task.h"

namespace heed::models {
namespace {

// Each deletion is a pass over the text, so the words of a longer one are deleted in runs.
constexpr Index most_embedding_deletions = 64;

// The positions of the tokens that start a word, and then the number of tokens.
std::vector<Index> word_bounds(const std::vector<datasets::EncodedToken>& tokens,
                               std::string_view text) {
  const std::vector<datasets::Token> words = datasets::Tokenizer()(text);
  std::vector<Index> bounds;
  auto word = words.begin();  // The first that no token has reached.
  for (Index i = 0; i < std::ssize(tokens); ++i) {
    const auto reached = word;
    while (word != words.end() && word->begin < tokens[i].end) ++word;
    if (i == 0 || word != reached) bounds.push_back(i);
  }
  bounds.push_back(std::ssize(tokens));
  return bounds;
}

}  // namespace

Attribution embedding_attribution(const EmbedModel& model, std::string_view text,
                                  const TextVector& target, const EmbedOptions& options) {
  const std::string whole = model.prompted(text, options);
  const Index prompt_bytes = std::ssize(whole) - std::ssize(text);
  const auto tokens = truncated(model.vocabulary.encode_with_offsets(whole),
                                *model.architecture().max_length, *model.architecture().keep);
  const std::vector<Index> bounds = word_bounds(tokens, whole);
  const Index words = std::ssize(bounds) - 1, runs = std::min(words, most_embedding_deletions);
  const auto first_word = [&](Index run) { return run * words / runs; };

  std::vector<double> cosines;  // Without each run, and last of the whole text.
  model.embed(
      runs + 1,
      [&](Index run) {
        std::vector<Index> ids = mapped(tokens, &datasets::EncodedToken::id);
        if (run < runs)
          ids.erase(ids.begin() + bounds[first_word(run)],
                    ids.begin() + bounds[first_word(run + 1)]);
        return EmbedInput{markers_of(model.vocabulary).apply(ids)};
      },
      [&](const TextVector& rest) { cosines.push_back(cosine(rest, target)); });

  Attribution reasons;
  for (Index run = 0; run < runs; ++run) {
    const Index first = first_word(run), end = first_word(run + 1);
    const double fall = (cosines.back() - cosines[run]) / static_cast<double>(end - first);
    for (Index i = bounds[first]; i < bounds[end]; ++i) {
      if (tokens[i].end <= prompt_bytes) continue;
      reasons.tokens.push_back({std::max<Index>(0, tokens[i].begin - prompt_bytes),
                                tokens[i].end - prompt_bytes,
                                tokens[i].id != model.vocabulary.unknown_id(), 0, fall});
    }
  }
  return reasons;
}

}  // namespace heed::models
