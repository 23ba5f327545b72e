// Unlike the tokenizers library's, these keep bytes that are no whole character, and never "clean
// up" the spaces round punctuation.
#include <charconv>

#include "datasets/src/tokens/published/piece_trie.h"
#include "datasets/src/tokens/published/stages/pattern.h"

namespace heed::datasets::detail {
namespace {

// A stage that calls rewrite(token, is_first, is_last) for each token.
template <class Rewrite>
DecoderStage token_decoder(Rewrite rewrite) {
  return [rewrite = std::move(rewrite)](std::vector<std::string>& tokens) {
    for (std::size_t at = 0; at < tokens.size(); ++at)
      rewrite(tokens[at], at == 0, at + 1 == tokens.size());
  };
}

void fuse_tokens(std::vector<std::string>& tokens) {
  std::string whole;
  for (const std::string& token : tokens) whole += token;
  tokens.assign(1, whole);
}

void replace_matches(std::string& token, const TextPattern& pattern, std::string_view content) {
  std::string replaced;
  Index done = 0;
  pattern(token, [&](Index begin, Index end) {
    replaced.append(token, done, begin - done).append(content);
    done = end;
  });
  token.replace(0, done, replaced);
}

DecoderStage byte_level_decoder(const std::set<std::string>& plain) {
  std::vector<PieceTrie::Entry> characters;
  characters.reserve(256);
  for (int byte = 0; byte < 256; ++byte)
    characters.emplace_back(byte_level_character(static_cast<char>(byte)), byte);
  return token_decoder([plain, alphabet = PieceTrie(characters)](std::string& token, bool, bool) {
    if (plain.contains(token)) return;
    std::string bytes;
    for (std::string_view rest = token; !rest.empty();) {
      const auto [byte, size] = alphabet.longest_prefix(rest);
      if (size == 0) return;
      bytes += static_cast<char>(byte);
      rest.remove_prefix(size);
    }
    token = bytes;
  });
}

void decode_byte_token(std::string& token, bool, bool) {
  if (token.size() != 6 || !token.starts_with("<0x") || !token.ends_with('>')) return;
  unsigned char byte = 0;
  if (std::from_chars(&token[3], &token[5], byte, 16).ptr == &token[5])
    token.assign(1, static_cast<char>(byte));
}

DecoderStage word_piece_decoder(const std::string& prefix) {
  return token_decoder([prefix](std::string& token, bool is_first, bool) {
    const bool continues = !prefix.empty() && token.starts_with(prefix) && token != prefix;
    token.replace(0, continues ? prefix.size() : 0, continues || is_first ? "" : " ");
  });
}

DecoderStage strip_decoder(const PublishedJson& stage) {
  const std::string content = stage["content"].text();
  if (content.empty()) stage["content"].refuse("one character");
  const Index start = stage["start"].whole(0), stop = stage["stop"].whole(0);
  return token_decoder([=](std::string& token, bool, bool) {
    std::string_view kept = token;
    for (Index count = 0; count < start && kept.starts_with(content); ++count)
      kept.remove_prefix(content.size());
    for (Index count = 0; count < stop && kept.ends_with(content); ++count)
      kept.remove_suffix(content.size());
    token = std::string(kept);
  });
}

void add_decoder(const PublishedJson& stage, const std::set<std::string>& plain,
                 std::vector<DecoderStage>& stages) {
  const std::string type = stage["type"].text();
  if (type == "ByteLevel") {
    stages.push_back(byte_level_decoder(plain));
    stages.emplace_back(fuse_tokens);
  } else if (type == "ByteFallback") {
    stages.push_back(token_decoder(decode_byte_token));
  } else if (type == "Fuse") {
    stages.emplace_back(fuse_tokens);
  } else if (type == "Strip") {
    stages.push_back(strip_decoder(stage));
  } else if (type == "WordPiece") {
    stages.push_back(word_piece_decoder(stage["prefix"].text_or("##")));
  } else if (type == "Metaspace") {
    const MetaspaceOptions options(stage);
    const TextPattern space = literal_pattern(options.replacement);
    stages.push_back(token_decoder([=](std::string& token, bool is_first, bool) {
      replace_matches(token, space, is_first && options.prepends ? "" : " ");
    }));
  } else if (type == "BPEDecoder") {
    const TextPattern suffix = literal_pattern(stage["suffix"].text_or("</w>"));
    stages.push_back(token_decoder([=](std::string& token, bool, bool is_last) {
      replace_matches(token, suffix, is_last ? "" : " ");
    }));
  } else if (type == "Replace") {
    const TextPattern pattern = read_pattern(stage["pattern"]);
    const std::string content = stage["content"].text();
    stages.push_back(token_decoder(
        [=](std::string& token, bool, bool) { replace_matches(token, pattern, content); }));
  } else {
    stage["type"].refuse(
        "BPEDecoder, ByteFallback, ByteLevel, Fuse, Metaspace, Replace, Sequence, Strip or "
        "WordPiece");
  }
}

}  // namespace

std::vector<DecoderStage> read_decoders(const PublishedJson& decoder,
                                        const std::set<std::string>& plain) {
  if (!decoder) return {word_piece_decoder("")};  // Spaces between the tokens.
  std::vector<DecoderStage> stages;
  for (const PublishedJson& stage : stages_in(decoder, "decoders"))
    add_decoder(stage, plain, stages);
  return stages;
}

}  // namespace heed::datasets::detail
