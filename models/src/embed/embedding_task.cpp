#include "models/src/embed/embedding_task.h"

#include <heed/datasets/vector_writer.h>

#include "models/src/published/published_model.h"
#include "models/src/text/pairs.h"
#include "models/src/text/views.h"

namespace heed::models {
namespace {

constexpr Index retrievals_shown = 4;

EmbedOptions embed_options_of(const AnswerOptions& options) {
  return {options.prefix.empty() ? std::nullopt : std::optional(options.prefix)};
}

struct TextEmbedding final : TaskOn<datasets::TextSplits> {
  TextEmbedding()
      : TaskOn({"embed",
                embedding_task,
                {pretrained_embedder()},
                {"text_column", "label_column", "pair_column", "prefix"}},
               {"text_column", "label_column", "text", "scores"}) {}

  std::shared_ptr<ModelState> load(const StoredModel& stored) const override {
    return EmbedModel::load(stored);
  }

  std::shared_ptr<ModelState> adopt(PublishedModel& published) const override {
    if (!is_encoder(published) || published.has_head("ForSequenceClassification") ||
        published.has_head("ForTokenClassification"))
      return nullptr;
    for (const char* head : {"ForQuestionAnswering", "ForMultipleChoice"}) {
      if (published.has_head(head))
        throw Error("heed has no head {}; its encoder alone can be fine-tuned, or can embed", head);
    }
    return EmbedModel::adopt(published);
  }

  std::vector<Answer> answer(const Model& model, const Lines& inputs,
                             const AnswerOptions& given) const override {
    return mapped(Embedder(model).embed_all(inputs, embed_options_of(given)),
                  [&](const TextVector& one) {
                    const std::vector<float>& vector = one.vector;
                    return Answer{datasets::vector_json(vector),
                                  {mapped(vector, [](float x) { return fmt::format("{}", x); })},
                                  {std::vector<double>(vector.begin(), vector.end())},
                                  Embedder(model).caveats(one)};
                  });
  }

  std::vector<Answer> answer_pairs(const Model& model, const Lines& texts, const Lines& pairs,
                                   const AnswerOptions& given) const override {
    const Embedder embedder(model);
    const std::vector<TextVector> a = embedder.embed_all(texts, embed_options_of(given));
    const std::vector<TextVector> b = embedder.embed_all(pairs, embed_options_of(given));
    return mapped(first_positions(std::ssize(texts)), [&](Index i) {
      const double value = cosine(a[i], b[i]);
      return Answer{dumped({{"cosine", value}}),
                    {{fmt::format("{:.4f}", value)}},
                    {value},
                    embedder.caveats({{},
                                      a[i].tokens_cut + b[i].tokens_cut,
                                      a[i].is_mostly_unknown || b[i].is_mostly_unknown})};
    });
  }

  ExplainedAnswer explain(const Model& model, const std::string& input,
                          const AnswerOptions& given) const override {
    const EmbedOptions how = embed_options_of(given);
    const TextVector whole = Embedder(model).embed(input, how);
    const Attribution reasons = embedding_attribution(EmbedModel::of(model), input, whole, how);
    Json json = Json::parse(datasets::vector_json(whole.vector));
    json.update({{"input", input}, {"tokens_cut", whole.tokens_cut}});
    json.update(attribution_json(input, reasons));
    return {dumped(json),
            {"A vector of " + counted(std::ssize(whole.vector), "dimension"),
             attribution_views(input, reasons, "its direction")},
            cut_notes("text", whole.tokens_cut)};
  }

  ExplainedAnswer explain_pair(const Model& model, const std::string& text, const std::string& pair,
                               const AnswerOptions& given) const override {
    const EmbedOptions how = embed_options_of(given);
    const std::vector<TextVector> both = Embedder(model).embed_all({text, pair}, how);
    const EmbedModel& own = EmbedModel::of(model);
    Attribution reasons = embedding_attribution(own, text, both[1], how);
    for (const ExplainedToken& token : embedding_attribution(own, pair, both[0], how).tokens)
      reasons.tokens.emplace_back(token).in_pair = true;
    const double value = cosine(both[0], both[1]);
    const Index tokens_cut = both[0].tokens_cut + both[1].tokens_cut;
    Json json{{"cosine", value}, {"input", text}, {"pair", pair}, {"tokens_cut", tokens_cut}};
    json.update(attribution_json(text, reasons, pair));
    return {dumped(json),
            {fmt::format("Cosine {:.4f}", value),
             attribution_views(text, reasons, "a higher cosine", pair)},
            cut_notes("pair", tokens_cut)};
  }

  Lines answer_columns(const Model&, const AnswerOptions&) const override { return {"vector"}; }
  Lines pair_columns(const Model&, const AnswerOptions&) const override { return {"cosine"}; }
  bool tests_with_options() const override { return true; }
  Index inputs_at_once(const Model&) const override { return 512; }

  datasets::TextSplits read(Job& job, const std::string& path, const Model* earlier,
                            bool) const override {
    return read_embedding_pairs(job, path, earlier != nullptr ? earlier->reading() : Reading());
  }

  datasets::TextSplits take(const datasets::Examples& examples,
                            const std::string& name) const override {
    return as_texts(examples, name, datasets::TextTargets::similarity);
  }

  std::pair<datasets::TextSplits, std::string> demo_data(Job& job) const override {
    return demo_pairs(job, true);
  }

  Lines describe(Job& job, const datasets::TextSplits& data) const override {
    if (job.lacks_test(data))
      throw Error(
          "there are too few different pairs to hold any out for the test; give a `test` file");
    Lines lines{"Every pair is a match, and the other second texts of its batch are negatives"};
    if (const std::vector<double>& scores = data.train.values; !scores.empty()) {
      lines = {
          fmt::format("Scores in training: from {} to {}, higher for texts that are more alike",
                      std::ranges::min(scores), std::ranges::max(scores))};
    }
    job.note_lines(lines);
    std::ranges::move(describe_pairs(job, data), std::back_inserter(lines));
    job.warn_if_few(data.train.size());
    return lines;
  }

  std::shared_ptr<ModelState> fit(const Data& train, const Data& validation,
                                  const Training& training, const Run& run) const override {
    return fit_embedder(train, validation, training, run);
  }

  TestResult test(Job& job, const Model& model, const Data& data,
                  const AnswerOptions& given) const override {
    return test_embedder(job, EmbedModel::of(model), data, embed_options_of(given));
  }

  DemoExamples demo_examples(const Model& model, const Data& test) const override {
    const Embedder embedder(model);
    const std::vector<TextVector> candidates = embedder.embed_all(test.pairs);
    DemoExamples examples;
    Table table{{{"text", "nearest", "cosine"}}, 2};
    for (Index i = 0; i < std::min(retrievals_shown, test.size()); ++i) {
      const TextVector query = embedder.embed(test.texts[i]);
      const auto cosines =
          mapped(candidates, [&](const TextVector& other) { return cosine(query, other); });
      const auto best = std::ranges::max_element(cosines);
      const std::string& nearest = test.pairs[best - cosines.begin()];
      examples.json.push_back({{"input", test.texts[i]}, {"nearest", nearest}, {"cosine", *best}});
      table.rows.push_back({test.texts[i], nearest, fmt::format("{:.3f}", *best)});
    }
    examples.sections = {
        {fmt::format("New texts, and the nearest of {} others", grouped(test.size())), table}};
    return examples;
  }
};

}  // namespace

const Task& text_embedding() {
  static const TextEmbedding task;
  return task;
}

}  // namespace heed::models
