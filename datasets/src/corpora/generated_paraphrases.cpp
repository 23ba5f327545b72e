#include <heed/core/random.h>
#include <heed/datasets/generated_paraphrases.h>

#include <array>
#include <cctype>
#include <set>

namespace heed::datasets {
namespace {

constexpr Index facts_in_a_scene = 3, values_of_a_fact = 5;
// With more, the training split would leave too few pairs for the test.
constexpr Index most_paraphrases = 50'000;

// By fact, value and wording.
constexpr std::string_view scene_words[facts_in_a_scene][values_of_a_fact][3] = {
    {{"a child", "a kid", "the child"},
     {"a woman", "a lady", "the woman"},
     {"a man", "a gentleman", "the man"},
     {"a doctor", "a physician", "the doctor"},
     {"a student", "a pupil", "the student"}},
    {{"is running", "jogs", "runs"},
     {"is sleeping", "naps", "sleeps"},
     {"is eating", "has lunch", "eats"},
     {"is talking", "chats", "talks"},
     {"is painting", "draws", "paints"}},
    {{"in the park", "in a park", "on the lawn"},
     {"on the beach", "on a beach", "by the sea"},
     {"at home", "in the house", "in a house"},
     {"in the street", "in a street", "on the road"},
     {"in the forest", "in a forest", "in the woods"}}};

using Scene = std::array<Index, facts_in_a_scene>;

std::string scene_in_words(const Scene& scene, Generator& random) {
  std::array<std::string_view, facts_in_a_scene> words;
  for (Index fact = 0; fact < facts_in_a_scene; ++fact)
    words[fact] = scene_words[fact][scene[fact]][random.below(3)];
  std::string text = random.below(3) == 0 ? fmt::format("{}, {} {}.", words[2], words[0], words[1])
                                          : fmt::format("{} {} {}.", words[0], words[1], words[2]);
  text[0] = static_cast<char>(std::toupper(text[0]));
  return text;
}

Scene with_facts_changed(Scene scene, Index count, Generator& random) {
  const Index first = random.below(facts_in_a_scene);
  for (Index fact = first; fact < first + count; ++fact) {
    Index& value = scene[fact % facts_in_a_scene];
    value = (value + 1 + random.below(values_of_a_fact - 1)) % values_of_a_fact;
  }
  return scene;
}

TextDataset draw_paraphrases(Index count, Generator random, bool scores,
                             const TextDataset& excluded) {
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (Index row = 0; row < excluded.size(); ++row) {
    seen.emplace(excluded.texts[row], excluded.pairs[row]);
    seen.emplace(excluded.pairs[row], excluded.texts[row]);
  }
  TextDataset data;
  if (!scores) data.classes = {"different", "same"};
  while (data.size() < count) {
    Scene scene;
    for (Index& value : scene) value = random.below(values_of_a_fact);
    const Index changes = scores                 ? data.size() % (facts_in_a_scene + 1)
                          : data.size() % 2 == 0 ? 0
                                                 : 1 + random.below(facts_in_a_scene);
    std::string text = scene_in_words(scene, random);
    std::string pair = scene_in_words(with_facts_changed(scene, changes, random), random);
    if (seen.contains({text, pair})) continue;
    data.texts.push_back(std::move(text));
    data.pairs.push_back(std::move(pair));
    if (scores) data.values.push_back(static_cast<double>(facts_in_a_scene - changes));
    if (!scores) data.labels.push_back(changes == 0 ? 1 : 0);
  }
  return data;
}

}  // namespace

TextSplits generate_paraphrases(Index examples, std::uint64_t seed,
                                const ParaphraseOptions& options) {
  if (examples < 0 || examples > most_paraphrases) {
    throw Error("generate_paraphrases: examples must be from 0 to {}, not {}", most_paraphrases,
                examples);
  }
  const Generator random = Generator(seed).fork("generate_paraphrases");
  TextSplits splits;
  splits.train = draw_paraphrases(examples, random.fork("train"), options.scores, {});
  splits.test = draw_paraphrases(examples / 5, random.fork("test"), options.scores, splits.train);
  return splits;
}

}  // namespace heed::datasets
