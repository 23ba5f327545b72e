// From a user's text to token ids, and from generated ids back to text.
#include "models/src/generate/chat.h"
#include "models/src/generate/sampling.h"

namespace heed::models {
namespace {

constexpr std::size_t decoding_context = 8;
constexpr std::string_view replacement_character = "\uFFFD";

// How many bytes the character at the start of `bytes` needs, and how many of them are sound so
// far (Unicode's table 3-7).
std::pair<std::size_t, std::size_t> utf8_progress(std::string_view bytes) {
  const int lead = bytes[0] & 0xff;
  if (lead < 0x80) return {1, 1};
  if (lead < 0xc2 || lead > 0xf4) return {1, 0};
  const std::size_t needed = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  int least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  int most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  std::size_t sound = 1;
  for (; sound < std::min(needed, bytes.size()); ++sound, least = 0x80, most = 0xbf) {
    if (const int byte = bytes[sound] & 0xff; byte < least || byte > most) break;
  }
  return {needed, sound};
}

}  // namespace

std::vector<Index> prompt_ids(const GptParts& model, std::string_view prompt, bool chat) {
  if (chat) {
    const std::string& text = model.markers.chat_template;
    if (text.empty()) throw SettingError("this model has no chat_template, so leave out `chat`");
    const ChatFormat format(model);
    if (!format.is_known_to_model()) {
      throw SettingError(
          "`chat` needs a chat_template that is plain ChatML, as SmolLM2's is, and this model's is "
          "another: {}",
          detail::shortened(text, 60));
    }
    return format.prompt(std::string(prompt));
  }
  // Without the template's suffix, which would end the text.
  std::vector<Index> ids = model.vocabulary.token_template().prefix;
  std::ranges::copy(model.vocabulary.encode(prompt), std::back_inserter(ids));
  if (ids.empty()) ids.push_back(model.markers.start);
  return ids;
}

TextStream::TextStream(datasets::TokenizerBase tokenizer, std::span<const Index> before)
    : tokenizer_(std::move(tokenizer)) {
  for (const Index id : before.last(std::min(before.size(), decoding_context))) {
    if (id < tokenizer_.size()) recent_.push_back(id);
  }
}

std::string TextStream::add(Index id) {
  if (recent_.size() > decoding_context) recent_.erase(recent_.begin());
  const std::size_t known = tokenizer_.decode(recent_).size();
  recent_.push_back(id);
  const std::string decoded = tokenizer_.decode(recent_);
  pending_.append(decoded, std::min(known, decoded.size()));

  std::string text;
  while (!pending_.empty()) {
    const auto [needed, sound] = utf8_progress(pending_);
    if (sound < needed && sound == pending_.size()) break;
    text += sound == needed ? std::string_view(pending_).substr(0, sound) : replacement_character;
    pending_.erase(0, std::max<std::size_t>(1, sound));
  }
  return text;
}

std::string TextStream::finish() {
  return std::string(std::exchange(pending_, {}).empty() ? "" : replacement_character);
}

}  // namespace heed::models
