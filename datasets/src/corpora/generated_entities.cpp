#include <heed/core/random.h>
#include <heed/datasets/generated_entities.h>

#include <cctype>

#include "datasets/src/io/strings.h"

namespace heed::datasets {
namespace {

constexpr std::string_view entity_frames =
    "PER joined ORG in LOC on DATE .|PER , who lives in LOC , works for ORG .|"
    "On DATE , ORG opened an office in LOC .|Nobody had heard of ORG before PER bought it .|"
    "PER flew from LOC to LOC with PER .|PER 's train reached LOC on DATE .|"
    "Shares of ORG fell after PER resigned .|It rained in LOC until DATE , said PER .|"
    "ORG and ORG will merge by DATE .|Is PER still the mayor of LOC ?|"
    "The meeting was short , and nothing was decided .|We asked PER about ORG 's plans for LOC .";

class EntityWriter {
 public:
  explicit EntityWriter(Generator random) : random_(random) {}

  TaggedDataset sentences(Index count) {
    TaggedDataset data;
    while (data.size() < count) {
      std::string text;
      std::vector<ByteRange> tokens;
      std::vector<std::string> tags;
      for (const std::string& slot : detail::split_at(any_of(entity_frames), " ")) {
        const bool is_entity = detail::is_one_of(slot, "PER ORG LOC DATE");
        const char* prefix = "B-";
        for (const std::string& word : detail::split_at(is_entity ? entity(slot) : slot, " ")) {
          if (!text.empty() && !detail::is_one_of(word, ". , ? 's")) text += ' ';
          tokens.push_back({std::ssize(text), std::ssize(text) + std::ssize(word)});
          text += word;
          tags.push_back(is_entity ? std::exchange(prefix, "I-") + slot : "O");
        }
      }
      data.texts.push_back(std::move(text));
      data.tokens.push_back(std::move(tokens));
      data.tags.push_back(std::move(tags));
    }
    return data;
  }

 private:
  std::string any_of(std::string_view choices) {
    const std::vector<std::string> all = detail::split_at(choices, "|");
    return all[random_.below(std::ssize(all))];
  }

  std::string name(std::string_view endings) {
    std::string word;
    for (Index left = 1 + random_.below(2); left > 0; --left) {
      word += any_of("b|d|f|g|h|k|l|m|n|p|r|s|t|v|br|st");
      word += any_of("a|e|i|o|u|ar|el|in");
    }
    word[0] = static_cast<char>(std::toupper(word[0]));
    return word + any_of(endings);
  }

  // Each draw is a statement of its own, since operands are evaluated in any order.
  std::string entity(const std::string& label) {
    if (label == "DATE") {
      const std::string day = std::to_string(1 + random_.below(28));
      return day + " " + any_of("January|March|April|May|June|August|October|December");
    }
    if (label == "LOC") {
      const std::string start = any_of("||||New |Port |Lake ");
      return start + name("ton|ville|burg|ford|ia|");
    }
    if (label == "ORG") return name("tech|ex| Bank| Motors| Group| & Sons|");
    const std::string start = any_of("||Anna |Omar |Mei |Jonas |Priya |Luis |Grace ");
    return start + name("son|ez|ski|man|i|");
  }

  Generator random_;
};

}  // namespace

TaggedSplits generate_entities(Index count, std::uint64_t seed) {
  if (count < 0) throw Error("generate_entities: count must be 0 or more, not {}", count);
  const Generator random(seed);
  return {.train = EntityWriter(random.fork("train")).sentences(count),
          .test = EntityWriter(random.fork("test")).sentences(count / 5)};
}

}  // namespace heed::datasets
