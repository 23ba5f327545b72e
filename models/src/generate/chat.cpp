#include "models/src/generate/chat.h"

#include <cctype>

namespace heed::models {
namespace {

// Jinja reads a backslash and n in a string as a line break, and drops one at the end.
std::string unescaped_template(std::string text) {
  for (std::size_t at = 0; (at = text.find("\\n", at)) != text.npos;) text.replace(at, 2, "\n");
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

// If the template is ChatML: the system message that it adds, which may be empty. heed runs no
// Jinja, so it knows templates by their text.
std::optional<std::string> chatml_system_message(const std::string& given) {
  constexpr std::string_view unset_is_false =
      "{% if not add_generation_prompt is defined %}{% set add_generation_prompt = false %}"
      "{% endif %}";
  constexpr std::string_view loop = "{% for message in messages %}";
  constexpr std::string_view before_system =
      "{% if loop.first and messages[0]['role'] != 'system' %}{{ '<|im_start|>system\n";
  constexpr std::string_view after_system = "<|im_end|>\n' }}{% endif %}";
  constexpr std::string_view turns =
      "{{'<|im_start|>' + message['role'] + '\n' + message['content'] + '<|im_end|>' + '\n'}}"
      "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}";
  const std::string text = unescaped_template(given);
  std::string_view rest = text;
  const auto strip = [&](std::string_view start, std::string_view end) {
    if (!rest.starts_with(start) || !rest.substr(start.size()).ends_with(end)) return false;
    rest = rest.substr(start.size(), rest.size() - start.size() - end.size());
    return true;
  };
  strip(unset_is_false, "");
  if (!strip(loop, turns)) return std::nullopt;
  if (rest.empty()) return "";
  if (!strip(before_system, after_system) || rest.empty() ||
      rest.find_first_of("'\\<") != rest.npos)
    return std::nullopt;
  return std::string(rest);
}

}  // namespace

ChatFormat::ChatFormat(const GptParts& model)
    : model_(model),
      system_(chatml_system_message(model.markers.chat_template)),
      start_(model.vocabulary.special_id("<|im_start|>")),
      end_(model.vocabulary.special_id("<|im_end|>")) {
  const datasets::Vocabulary& tokens = model.vocabulary;
  // Whether a tokeniser that marks a text's first word does so after a special token varies.
  if (system_ &&
      (!start_ || !end_ || tokens.token(tokens.encode("user").at(0)).starts_with("\u2581")))
    system_.reset();
}

std::string ChatFormat::plain_template() const {
  std::string text;
  for (const Index id : model_.vocabulary.token_template().prefix)
    text += model_.vocabulary.token(id);
  return text + R"({% for message in messages %}{{ message['role'] | capitalize }}{{ ':\n' }})"
                R"({{ message['content'] }}{% if message['role'] == 'assistant' %}{{ eos_token }})"
                R"({% endif %}{{ '\n\n' }}{% endfor %})"
                R"({% if add_generation_prompt %}{{ 'Assistant:\n' }}{% endif %})";
}

bool ChatFormat::is_known_to_model() const {
  return is_chatml() || model_.markers.chat_template == plain_template();
}

TextMarkers ChatFormat::markers_after_training() const {
  TextMarkers markers = model_.markers;
  if (!is_chatml()) {
    markers.chat_template = plain_template();
  } else if (std::ranges::count(markers.ends, *end_) == 0) {
    markers.ends.push_back(*end_);
  }
  return markers;
}

std::vector<Index> ChatFormat::prompt(const std::string& message) const {
  const TokenStream all = stream({{{"user", message}, {"assistant", ""}}, 1});
  return {all.ids.begin(), all.ids.begin() + all.first_scored + 1};
}

TokenStream ChatFormat::stream(const datasets::Conversation& conversation) const {
  TokenStream stream{.is_conversation = true};
  std::string text;  // Not yet in the stream. Whatever it spells, it gives no special token.
  const auto end_text = [&] {
    if (text.empty()) return;
    std::ranges::copy(model_.vocabulary.encode(std::exchange(text, {})),
                      std::back_inserter(stream.ids));
  };
  const auto add_special = [&](Index id) {
    end_text();
    stream.ids.push_back(static_cast<std::int32_t>(id));
  };
  const auto add = [&](const datasets::ChatMessage& message, bool starts_completion) {
    const bool is_answer = message.role == "assistant";
    if (is_chatml()) add_special(*start_);
    const std::size_t role_at = text.size();
    text += message.role + (is_chatml() ? "\n" : ":\n");
    if (!is_chatml()) text[role_at] = static_cast<char>(std::toupper(text[role_at] & 0xff));
    // A prompt ends here, so no token may span this point.
    if (is_answer || starts_completion) end_text();
    if (starts_completion) stream.first_scored = std::ssize(stream.ids) - 1;
    text += message.content;
    if (is_chatml()) {
      add_special(*end_);
    } else if (is_answer && !model_.markers.ends.empty()) {
      add_special(model_.markers.ends[0]);
    }
  };

  const std::vector<datasets::ChatMessage>& messages = conversation.messages;
  const char* const between = is_chatml() ? "\n" : "\n\n";
  if (!is_chatml()) {
    std::ranges::for_each(model_.vocabulary.token_template().prefix, add_special);
  } else if (!system_->empty() && messages[0].role != "system") {
    add({"system", *system_}, false);
    text += between;
  }
  for (Index i = 0; i < std::ssize(messages); ++i) {
    if (i > 0) text += between;
    add(messages[i], i > 0 && i == conversation.prompt_messages);
  }
  end_text();
  return stream;
}

}  // namespace heed::models
