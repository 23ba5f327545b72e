// Every opinion is as likely to be negated as not, and every overruled clause says the opposite of
// the verdict. So no word on its own says anything about the label.
#include <heed/core/random.h>
#include <heed/datasets/generated_reviews.h>

#include <array>
#include <string_view>
#include <unordered_set>

namespace heed::datasets {
namespace {

template <class... Words>
constexpr auto one_of(Words... words) {
  return std::array<std::string_view, sizeof...(words)>{words...};
}

constexpr auto praising_adjectives =
    one_of("good", "great", "wonderful", "brilliant", "excellent", "superb", "moving", "funny",
           "clever", "gripping", "beautiful", "charming", "amazing", "original");
constexpr auto damning_adjectives =
    one_of("bad", "awful", "dull", "slow", "terrible", "boring", "weak", "poor", "silly", "clumsy",
           "tedious", "predictable", "horrible", "disappointing");
// Each of these forms its past tense with -d or -ed.
constexpr auto praising_verbs = one_of("enjoy", "like", "love", "admire");
constexpr auto damning_verbs = one_of("hate", "dislike", "detest", "loathe");

constexpr auto film_names = one_of("this film", "this movie", "the film", "the movie", "it");
constexpr auto film_aspects =
    one_of("the acting", "the story", "the plot", "the ending", "the script", "the music",
           "the cast", "the dialogue", "the direction", "the photography", "the first half");
constexpr auto intensifiers = one_of("very ", "really ", "quite ", "so ", "truly ");
constexpr auto neutral_sentences =
    one_of("I saw it last night.", "We watched this on Sunday.", "It runs for two hours.",
           "A friend told me about it.", "It is based on a novel.", "I did not read the book.");

// Draws happen one to a statement, since compilers order a call's arguments as they please.
class ReviewGrammar {
 public:
  explicit ReviewGrammar(Generator random) : random_(random) {}

  std::string review(bool positive) {
    std::string text = verdict(positive);
    if (text[0] >= 'a') text[0] = static_cast<char>(text[0] - 'a' + 'A');
    text += chance(0.85) ? '.' : '!';
    if (chance(0.1)) return fmt::format("{} {}", pick(neutral_sentences), text);
    if (chance(0.1)) return fmt::format("{} {}", text, pick(neutral_sentences));
    return text;
  }

 private:
  bool chance(double probability) { return random_.uniform() < probability; }

  template <std::size_t count>
  std::string_view pick(const std::array<std::string_view, count>& words) {
    return words[random_.below(count)];
  }

  std::string verdict(bool positive) {
    if (chance(0.15)) return fragment(positive);
    std::string decisive = clause(positive);
    if (chance(0.3)) return decisive;
    if (chance(0.15)) return decisive + " and " + clause(positive);
    const std::string overruled = clause(!positive);
    if (chance(0.7)) return overruled + ", but " + decisive;
    if (chance(0.5)) return "although " + overruled + ", " + decisive;
    return decisive + ", although " + overruled;
  }

  std::string clause(bool positive) {
    return chance(0.25) ? feeling(positive) : judgement(positive);
  }

  // "not bad at all", "really dull"
  std::string fragment(bool positive) {
    if (chance(0.5)) return quality(positive);
    return "not " + denied_quality(positive);
  }

  // "the plot is slow", "it wasn't very good"
  std::string judgement(bool positive) {
    std::string text(subject());
    text += pick(one_of(" is", " was"));
    if (chance(0.5)) return text + " " + quality(positive);
    text += pick(one_of(" not ", " not ", "n't "));
    return text + denied_quality(positive);
  }

  // "I loved the music", "I did not enjoy this film"
  std::string feeling(bool positive) {
    const bool negated = chance(0.5);
    std::string text(pick(one_of("I ", "I ", "we ")));
    if (negated) text += pick(one_of("did not ", "didn't ", "do not ", "don't "));
    text += pick(positive != negated ? praising_verbs : damning_verbs);
    if (!negated && chance(0.5)) text += text.ends_with('e') ? "d" : "ed";
    text += ' ';
    return text += subject();
  }

  std::string_view subject() { return chance(0.35) ? pick(film_names) : pick(film_aspects); }

  std::string quality(bool positive) {
    std::string text(chance(0.25) ? pick(intensifiers) : "");
    return text += pick(positive ? praising_adjectives : damning_adjectives);
  }

  // What follows "not" in an opinion that is `positive` as a whole.
  std::string denied_quality(bool positive) {
    const std::string text = quality(!positive);
    return chance(0.3) ? text + " at all" : text;
  }

  Generator random_;
};

TextDataset draw_reviews(Index count, Generator random,
                         const std::unordered_set<std::string_view>& excluded) {
  ReviewGrammar grammar(random);
  TextDataset reviews{.classes = {"neg", "pos"}};
  while (reviews.size() < count) {
    const Index label = reviews.size() % 2;
    std::string text = grammar.review(label == 1);
    if (excluded.contains(text)) continue;
    reviews.texts.push_back(std::move(text));
    reviews.labels.push_back(label);
  }
  return reviews;
}

}  // namespace

TextSplits generate_reviews(Index examples_per_split, std::uint64_t seed) {
  if (examples_per_split < 0) {
    throw Error("generate_reviews: examples_per_split must be 0 or more, not {}",
                examples_per_split);
  }
  const Generator random = Generator(seed).fork("generate_reviews");
  TextSplits splits;
  splits.train = draw_reviews(examples_per_split, random.fork("train"), {});
  const std::unordered_set<std::string_view> seen(splits.train.texts.begin(),
                                                  splits.train.texts.end());
  splits.test = draw_reviews(examples_per_split, random.fork("test"), seen);
  return splits;
}

}  // namespace heed::datasets
