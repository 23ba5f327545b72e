#include <set>

#include "models/src/text/ngrams/ngram_branch.h"
#include "tests/models/internals.h"
#include "tests/models/variants.h"

namespace {

using models::NgramTable;
using models::TokenIds;

std::vector<TokenIds> random_texts(Index count, Index longest, Generator random) {
  std::vector<TokenIds> texts(count);
  for (TokenIds& text : texts) {
    text.resize(random.below(longest + 1));
    for (std::int32_t& id : text) id = static_cast<std::int32_t>(1 + random.below(6));
  }
  return texts;
}

std::set<TokenIds> ngrams_of(const TokenIds& text) {
  std::set<TokenIds> all;
  for (auto first = text.begin(); first != text.end(); ++first) {
    for (auto last = first; last != text.end() && last - first < 3 && *last != 1; ++last)
      all.emplace(first, last + 1);
  }
  return all;
}

Ids each_alone(Index texts) { return arange(texts).to_vector<Index>(); }

}  // namespace

TEST_CASE("The table finds just the n-grams that were counted, also after a file") {
  std::vector<TokenIds> texts = random_texts(40, 9, Generator(1));
  const auto largest = static_cast<std::int32_t>(NgramTable::largest_vocabulary - 1);
  texts.insert(texts.end(), 2, TokenIds(3, largest));
  std::map<TokenIds, Index> counts;
  for (const TokenIds& text : texts) {
    for (const TokenIds& ngram : ngrams_of(text)) ++counts[ngram];
  }
  const ScratchFolder folder;
  NgramTable::counted_in(texts, {3, 2, 1000}).save(folder / "table");
  const NgramTable table = NgramTable::load(detail::InputFile(folder / "table"));
  for (const TokenIds& text : texts) {
    std::multiset<TokenIds> found, expected;
    for (const NgramTable::Match& match : table.find(text))
      found.emplace(text.begin() + match.first_token, text.begin() + match.end_token);
    for (const TokenIds& ngram : ngrams_of(text)) {
      if (counts[ngram] >= 2) expected.insert(ngram);
    }
    CHECK(found == expected);
  }
  CHECK(NgramTable::counted_in(texts, {3, 2, 5}).find({2, 3, 4, 5, 6}).size() == 5);
  CHECK(NgramTable().find({2, 3}).empty());

  NgramTable().save(folder / "empty");
  CHECK(NgramTable::load(detail::InputFile(folder / "empty")).size() == 0);
  NgramTable({5, 5}).save(folder / "repeated");
  const NamedTensors sound = load_safetensors(folder / "table");
  const Tensor gaps = sound.at("gaps"), digits = sound.at("digits");
  for (const NamedTensors& bad :
       std::vector<NamedTensors>{load_safetensors(folder / "repeated"),
                                 {{"gaps", gaps}},
                                 {{"gaps", gaps}, {"digits", digits + 1}},
                                 {{"gaps", gaps}, {"digits", -digits}},
                                 {{"gaps", slice(gaps, 0, 0, 9)}, {"digits", digits}}}) {
    save_safetensors(folder / "bad", bad, load_safetensors_metadata(folder / "table"));
    CHECK_ERROR(NgramTable::load(detail::InputFile(folder / "bad")),
                "not a rising list of n-grams");
  }
}

TEST_CASE("The regression ends where its penalised loss has no slope") {
  const std::vector<TokenIds> texts = random_texts(30, 6, Generator(2));
  datasets::TextDataset data{std::vector<std::string>(30), {}, {"no", "yes"}};
  for (const TokenIds& text : texts) data.labels.push_back(std::ranges::count(text, 3) > 0);
  const auto table = std::make_shared<NgramTable>(NgramTable::counted_in(texts, {2, 1, 1000}));
  nn::Parameters parameters;
  models::NgramBranch branch(parameters.root(), table, {2, true, 4});
  parameters.freeze();
  const auto yes_counts_twice = [&](Index i, Index label) -> models::LinearTargets::Target {
    return {data.labels[i] == label ? 1.0 : -1.0, data.labels[i] == 1 ? 2.0 : 1.0};
  };
  branch.fit(texts, {models::LinearLoss::logistic, yes_counts_twice, data.labels},
             {0.3, 1, 0, each_alone(30)});

  Tensor has = zeros({30, table->size()});
  for (Index i = 0; i < 30; ++i) {
    for (const NgramTable::Match& match : table->find(texts[i]))
      has[i][match.row].assign(tensor(1.0F));
  }
  const Tensor labels = reshape(cast(tensor(data.labels), DType::f32), {30, 1});
  const Tensor yes = 1 + sum(has * labels, 0), no = 1 + sum(has * (1 - labels), 0);
  const Tensor ratios = log((yes / sum(yes)) / (no / sum(no)));
  const Tensor logits = matmul(has, parameters.at("weight")) + parameters.at("bias");
  const Tensor pull = 0.3 * (1 + labels) * (labels - sigmoid(logits));
  CHECK(difference(squeeze(parameters.at("weight"), 1), ratios * ratios * sum(has * pull, 0)) <
        5e-3);
  CHECK(difference(parameters.at("bias"), sum(pull, 0)) < 5e-3);
}

TEST_CASE("Each token's evidence is the ratios that end at it, held out in training") {
  // The classes alternate, so texts 0 to 3 are the first fold. Only they have the id 4. Each text
  // ends in an id of its own.
  std::vector<TokenIds> texts;
  datasets::TextDataset data{std::vector<std::string>(20), {}, {"no", "yes"}};
  for (std::int32_t i = 0; i < 20; ++i) {
    texts.push_back(i % 2 == 0 ? TokenIds{2} : i < 4 ? TokenIds{3, 4} : TokenIds{3});
    texts.back().push_back(10 + i);
    data.labels.push_back(i % 2);
  }
  const auto table = std::make_shared<NgramTable>(NgramTable::counted_in(texts, {3, 2, 1000}));
  nn::Parameters parameters;
  models::NgramBranch branch(parameters.root(), table, {2, true, 3});
  const auto head = head_of_classes(2);
  const models::HeldOutRatios held_out =
      branch.fit(texts, head->linear_targets(data), {1, 2, 0, each_alone(20)});
  parameters.at("evidence").assign(unsqueeze(eye(3), 0));

  // With one added, "2", "3", "3 4" and "4" count 1, 11, 3 and 3 for, and 11, 1, 1 and 1 against.
  const double common = std::log(11 * 14.0 / 18), rare = std::log(3 * 14.0 / 18);
  const Sequences tokens = sequences<Index>({{}, {3, 4, 1}});
  CHECK(difference(branch.evidence(tokens), {common, 0, 0, rare, rare, 0, 0, 0, 0}) < 1e-6);
  CHECK(difference(branch.evidence(tokens, {19, 3}, held_out),
                   {std::log(9), 0, 0, 0, 0, 0, 0, 0, 0}) < 1e-6);

  const Sequences two = sequences<Index>({{2, 3}, {4, 3, 4}});
  const std::vector<Tensor> leaves{parameters.at("evidence")};
  check_agree(result_and_gradients([&] { return slice(branch.evidence(two), 0, 2); }, leaves),
              result_and_gradients([&] { return branch.evidence(pack({two[1]})); }, leaves), 1e-6);
  CHECK(difference(branch.logits(two)[1], branch.logits(pack({two[1]}))[0]) < 1e-6);

  Tape tape;
  tape.backward(sum(branch.evidence(tokens)));
  CHECK(difference(select(parameters.at("evidence").grad(), 2, 1), {common + rare, rare, 0}) <
        1e-6);

  nn::Parameters more;
  models::NgramBranch grown(more.root(), table, {3, true, 3});
  grown.inherit(branch);
  CHECK(difference(grown.evidence(tokens), branch.evidence(tokens)) < 1e-6);

  // A few new texts unsettle no ratio, and train on the ratios that prediction will see.
  const Tensor before = branch.evidence(tokens);
  const std::vector<TokenIds> copies{{3}, {3}, {3, 1}, {3}, {2}};
  const datasets::TextDataset few{std::vector<std::string>(5), Ids(5, 0), data.classes};
  const models::HeldOutRatios later =
      branch.fit(copies, head->linear_targets(few), {1, 2, 0, {0, 0, 2, 0, 4}});
  CHECK(values(branch.evidence(tokens)) == values(before));
  CHECK(values(branch.evidence(tokens, {0, 0}, later)) == values(before));
  CHECK(later.fold_of == Ids{0, 0, 2, 0, 4});
  const models::HeldOutRatios again =
      branch.fit(texts, head->linear_targets(data), {1, 2, 0, each_alone(20), true});
  CHECK(values(again.ratios[0]) == values(held_out.ratios[0]));
}

TEST_CASE("The n-grams of an explanation add up to their part of the log-odds") {
  const auto classifier = models::TextClassifier::train(
      verdicts(), {}, options_for(variant_of("ngram-attention"), {{"ngram_weight", "0.999999"}}));
  const models::Explanation explanation = classifier.explain("The film was awful, so awful");
  double odds = -classifier.parameters().at("ngrams.bias").item<double>();
  for (const models::ExplainedNgram& ngram : explanation.ngrams) odds += ngram.weight;
  CHECK(1 / (1 + std::exp(-odds)) == Approx(explanation.prediction.probability));
  REQUIRE(explanation.ngrams.size() == 11);
  CHECK(Ids{explanation.ngrams[0].first_token, explanation.ngrams[0].end_token} == Ids{3, 4});
}

TEST_CASE("The n-grams serve several classes, sets of labels, and data with none that repeats") {
  const auto options =
      options_for(variant_of("ngram-attention"), {{"lr", "1e-9"}, {"epochs", "1"}});
  datasets::TextDataset data{.classes = {"a", "b", "c"}};
  for (Index i = 0; i < 30; ++i) {
    data.texts.push_back(std::array{"x y", "y x", "x x"}[i % 3]);
    data.labels.push_back(i % 3);
  }
  CHECK(models::TextClassifier::train(data, {}, options).evaluate(data).accuracy == 1);
  for (const Index label : std::exchange(data.labels, {}))
    data.label_sets.push_back(label == 0 ? Ids{} : label == 1 ? Ids{0, 1} : Ids{2});
  CHECK(models::TextClassifier::train(data, {}, options).evaluate(data).accuracy == 1);
  CHECK(models::TextClassifier::train({{"p", "q"}, {0, 1}, {"a", "b"}}, {}, options)
            .explain("p q")
            .ngrams.empty());
}
