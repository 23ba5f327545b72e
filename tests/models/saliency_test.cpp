// Saliency, held against deleting words from the text and predicting again.
#include "tests/models/tiny_bert.h"
#include "tests/models/variants.h"

namespace {

double odds_of_label(const models::TextClassifier& classifier, const std::string& text,
                     Index label) {
  const Values all = classifier.predict(text).probabilities;
  double rest = classifier.is_multi_label() ? 1 - all[label] : 0;
  for (Index other = 0; !classifier.is_multi_label() && other < std::ssize(all); ++other)
    rest += other == label ? 0 : all[other];
  return std::log(all[label] / rest);
}

// Of each word between spaces, and so of all its tokens.
void check_against_deletion(const models::TextClassifier& classifier,
                            const std::vector<std::string>& texts) {
  double largest = 0;
  for (const std::string& text : texts) {
    const models::Explanation explanation = classifier.explain(text);
    const Index label = explanation.prediction.top(1)[0];
    for (const models::ExplainedToken& token : explanation.tokens) {
      if (text[token.begin] == ' ' || text[token.begin] == '.') continue;
      const std::size_t begin = text.rfind(' ', token.begin) + 1;
      const std::string rest =
          std::string(text).erase(begin, text.find_first_of(" .", begin) - begin);
      CAPTURE(text, rest);
      const double fall =
          odds_of_label(classifier, text, label) - odds_of_label(classifier, rest, label);
      CHECK(token.saliency == Approx(fall).margin(1e-3));
      largest = std::max(largest, std::abs(fall));
    }
  }
  CHECK(largest > 0.01);  // A model that ignored its words would agree too easily.
}

}  // namespace

TEST_CASE("Saliency is what deleting a word costs the label, for every classifier") {
  datasets::TextDataset three = verdicts(), sets = verdicts();
  three.classes.emplace_back("meh");
  three.texts.insert(three.texts.end(), 6, "so so");
  three.labels.insert(three.labels.end(), 6, 2);
  for (const Index label : std::exchange(sets.labels, {})) sets.label_sets.push_back({label});
  for (const Variant& variant : variants) {
    for (const datasets::TextDataset& data : {verdicts(), three, sets}) {
      CAPTURE(variant.model, variant.settings, data.classes.size(), data.is_multi_label());
      const auto classifier = models::TextClassifier::train(data, {}, options_for(variant));
      check_against_deletion(classifier,
                             {"great", "the film was zzqx so awful", "So awful. It Was great"});
    }
  }
}

TEST_CASE("Saliency deletes a whole word, of characters or of word pieces") {
  check_against_deletion(
      models::TextClassifier::train(
          verdicts(), {},
          options_for(variant_of("bigru-attention"), {{"tokens", "characters"}, {"epochs", "3"}})),
      {"so great film"});
  const TinyBert published(false);
  const auto pieces = models::TextClassifier::train(
      verdicts(), {},
      {"pretrained", {{"from", published.path()}, {"epochs", "30"}, {"lr", "0.01"}}});
  REQUIRE(pieces.explain("awful").tokens.size() == 2);
  check_against_deletion(pieces, {"so awful great"});
}

TEST_CASE("In a text too long to delete each word, the one that decides is still found") {
  const auto classifier = models::TextClassifier::train(
      verdicts(), {}, options_for(variant_of("cnn"), {{"max_length", "0"}}));
  std::string before, after;
  for (int i = 0; i < 1700; ++i) before += "the film ";
  for (int i = 0; i < 900; ++i) after += " the film";
  for (const char* word : {"great", "awful"}) {
    const std::string text = fmt::format("{}{}{}", before, word, after);
    const models::Explanation explanation = classifier.explain(text);
    const Index label = explanation.prediction.top(1)[0];
    const auto strongest = std::ranges::max(
        explanation.tokens, {}, [](const auto& token) { return std::abs(token.saliency); });
    CHECK(strongest.begin == std::ssize(before));
    CHECK(strongest.saliency == Approx(odds_of_label(classifier, text, label) -
                                       odds_of_label(classifier, before + after, label))
                                    .margin(1e-3));
  }
}
