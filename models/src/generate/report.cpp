// A language model's scores, samples and explanations as text and tables.
#include <cmath>

#include "models/src/generate/chat.h"
#include "models/src/generate/generation_task.h"
#include "models/src/generate/gpt_model.h"

namespace heed::models {
namespace {

constexpr Index samples_shown = 3;
constexpr std::size_t letters_of_a_sample_prompt = 16, bytes_shaded_in_report = 600;
// A token that had a chance of 1 in 400 gets the deepest shade.
constexpr double nats_of_deepest_shade = 6;

std::string language_scores_text(const LanguageScores& scores) {
  return fmt::format("{:.4f} nats per token over {}; perplexity {:.2f}, {:.3f} bits per byte",
                     scores.loss, counted(scores.tokens, "token"), scores.perplexity,
                     scores.bits_per_byte);
}

// At most so many bytes, up to the end of a word if it can, and else of a character.
std::string start_of_text(const std::string& text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  if (const std::size_t gap = text.find_last_of(" \n", bytes); gap != text.npos && gap > 0)
    return text.substr(0, gap);
  while (bytes > 0 && (text[bytes] & 0xc0) == 0x80) --bytes;
  return text.substr(0, bytes);
}

Highlights shaded_by_surprise(const std::string& text, const std::vector<TokenSurprise>& tokens) {
  Highlights pieces;
  Index done = 0;
  for (const TokenSurprise& token : tokens) {
    if (token.begin > done) pieces.push_back({text.substr(done, token.begin - done)});
    // The tokens that divide one character share its shade.
    if (token.end > token.begin || pieces.empty())
      pieces.push_back({text.substr(token.begin, token.end - token.begin), true});
    pieces.back().value += token.nats;
    pieces.back().strength = std::min(1.0, pieces.back().value / nats_of_deepest_shade);
    done = std::max(done, token.end);
  }
  if (done < std::ssize(text)) pieces.push_back({text.substr(done)});
  return pieces;
}

}  // namespace

std::vector<Lines> sample_continuations(const LanguageModel& model, const datasets::Corpus& data) {
  const bool chats = data.has_conversations();
  if (chats && !ChatFormat(GptModel::of(model)).is_known_to_model()) return {};
  Lines prompts;
  for (Index row = 0; row < data.size() && std::ssize(prompts) < samples_shown; ++row) {
    if (row < std::ssize(prompts) * data.size() / samples_shown) continue;
    const std::string& text = data.rows[row].text;
    const std::vector<datasets::ChatMessage>& messages = data.rows[row].conversation.messages;
    const auto asked = std::ranges::find(messages, "user", &datasets::ChatMessage::role);
    if (asked != messages.end()) prompts.push_back(asked->content);
    if (!chats && text != "\n")
      prompts.push_back(start_of_text(text, std::min(letters_of_a_sample_prompt, text.size() / 2)));
  }
  const bool has_characters = model.settings().at("tokens") == "characters";
  const std::vector<Generation> written = model.generate_all(
      prompts, {.max_tokens = has_characters ? 200 : 50, .seed = model.seed(), .chat = chats});
  return mapped(first_positions(std::ssize(prompts)), [&](Index i) {
    return Lines{prompts[i], (chats ? "\n\n" : "") + written[i].text};
  });
}

std::vector<Section> sample_sections(const std::vector<Lines>& samples) {
  return mapped(samples, [](const Lines& sample) {
    Lines lines(1);
    for (const char letter : sample[0] + sample[1])
      letter == '\n' ? (void)lines.emplace_back() : lines.back().push_back(letter);
    return Section{fmt::format("A sample that continues '{}'", detail::shortened(sample[0])),
                   lines};
  });
}

ExplainedAnswer explain_surprises(const LanguageModel& model, const std::string& text) {
  const std::vector<TokenSurprise> tokens = model.explain(text);
  if (tokens.empty()) throw Error("the text has no tokens to explain");
  Json list = Json::array();
  double nats = 0;
  for (const TokenSurprise& token : tokens) {
    list.push_back({{"text", text.substr(token.begin, token.end - token.begin)},
                    {"begin", token.begin},
                    {"end", token.end},
                    {"surprise", token.nats}});
    nats += token.nats;
  }
  const double loss = nats / static_cast<double>(tokens.size());
  return {
      dumped({{"loss", loss}, {"perplexity", std::exp(loss)}, {"tokens", list}}),
      {fmt::format("Loss {:.4f} nats per token, perplexity {:.2f}", loss, std::exp(loss)),
       {{"The more a token surprised the model, the stronger", shaded_by_surprise(text, tokens)}}}};
}

TestResult language_result(const LanguageModel& model, const TestScores<LanguageScores>& scores,
                           const datasets::Corpus& data) {
  const LanguageScores& all = scores.all;
  TestResult result = test_result("loss", scores, language_scores_text);
  result.json["tokens"] = all.tokens;
  if (model.training_report().plan.parameters == 0) return result;
  result.figures = {{fmt::format("{:.4f}", all.loss),
                     "nats per token, over " + counted(all.tokens, "test token")},
                    {fmt::format("{:.2f}", all.perplexity), "perplexity"},
                    {fmt::format("{:.3f}", all.bits_per_byte), "bits per byte"}};
  result.report = sample_sections(sample_continuations(model, data));
  if (data.has_conversations()) return result;
  const std::string start = start_of_text(data.pieces()[0].text, bytes_shaded_in_report);
  result.report.push_back({"The start of the test, shaded by surprise",
                           shaded_by_surprise(start, model.explain(start))});
  return result;
}

}  // namespace heed::models
